checkpoint read_results:
    """Check and store the results, and plan the study."""
    input:
        claim=session.claim,
        reminder=session.reminder,
        results=session.results,
    output:
        # With `update`, bad input leaves the earlier study whole, and `predict` can still use it.
        history=update(layout.history),
        plan=update(layout.plan),
    log:
        messages=layout.logs / "read.log",
        benchmark=layout.benchmarks / "read.tsv",
    retries: 0
    localrule: True
    params:
        hodgerank=hodgerank,
        settings=as_params.as_json(settings=session.planned_settings),
        source=as_params.as_json(source=session.source),
    shell:
        "{params.hodgerank} stage read --params {params.settings:q} {params.source:q}"
        " --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"


session.checkpoint = checkpoints.read_results
