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
        settings=lambda _: as_params.as_json(settings=session.config.model_dump(mode="json")),
    shell:
        "{STAGE} archive --params {params:q} -- {input:q} --to {layout.archive:q} 2>&1 | tee -- {log.messages:q}"
