rule archive:
    """Pack the study into `outdir/archive.tar.gz`. With no declared output it is never stale."""
    input:
        history=session.history,
        published=session.published,
        search=SEARCH,
    log:
        messages=layout.logs / "archive.log",
    localrule: True
    params:
        hodgerank=hodgerank,
        settings=lambda _: as_params.as_json(settings=session.config.model_dump(mode="json")),
        archive=layout.archive,
    shell:
        "{params.hodgerank} stage archive --params {params.settings:q}"
        " -- {input:q} --to {params.archive:q} 2>&1 | tee -- {log.messages:q}"
