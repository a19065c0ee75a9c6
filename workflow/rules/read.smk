rule read_results:
    """Store the checked results as HDF5. They count by content, which the plan has compared, and not by time."""
    input:
        results=ancient(plan.results),
        outdated=session.outdated([plan.history]),
    output:
        history=plan.history,
    log:
        plan.logs / "read.log",
    localrule: True
    params:
        **session.params,
    run:
        session.store_results(log[0])


rule flag_outdated:
    """Make Snakemake redo the files that the plan found damaged, and a history of other results."""
    output:
        flag=temp(touch(session.outdated_flag)),
    localrule: True
