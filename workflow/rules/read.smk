checkpoint read_results:
    """Check and store the results, and plan the study. They count by content, and not by time."""
    input:
        claim=session.claim,
        reminder=session.reminder,
        results=ancient(session.files),
    output:
        history=layout.history,
        plan=layout.plan,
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
        " --benchmark={log.benchmark:q} -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"


session.checkpoint = checkpoints.read_results
