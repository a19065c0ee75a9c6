rule archive:
    """Pack the study into `outdir/archive.tar.gz`. With no declared output it always runs, so it is never stale."""
    input:
        study=STUDY_FILES,
        outdated=session.outdated(STUDY_FILES),
    log:
        plan.logs / "archive.log",
    localrule: True
    params:
        **session.params,
    shell:
        "{params.hodgerank} archive -- {params.plan:q} 2>&1 | tee -- {log:q}"
