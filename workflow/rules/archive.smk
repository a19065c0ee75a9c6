rule archive:
    """Pack the study into `outdir/archive.tar.gz`. With no declared output it always runs, so it is never stale."""
    input:
        rules.all.input,
    localrule: True
    shell:
        "{HODGERANK} archive {PLAN_FILE:q}"
