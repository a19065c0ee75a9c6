from hodgerank.ratings.windows.parameters import WindowSettings


rule rate_windows:
    """Rate the batch of days that starts on `day`. One that depends on the search waits for it."""
    input:
        history=session.history,
        search=search_if_awaited,
    output:
        batch=layout.batch("{rater}/{day}"),
    log:
        messages=layout.logs / "ratings/{rater}/{day}.log",
        benchmark=layout.benchmarks / "ratings/{rater}/{day}.tsv",
    priority: costs.once_planned(batch_priority, meanwhile=0)
    threads: RANKS
    resources:
        **costs.requests(batch_cost, lambda _: RANKS),
        tasks=RANKS,
        cpus_per_task=1,
        launcher="mpiexec",
        # The Slurm plugin only asks whether `mpi` is set, and refuses it with one task.
        mpi=lambda wildcards: "yes" if RANKS > 1 else None,
        mem_mb_per_cpu=costs.once_planned(batch_memory),
    params:
        hodgerank=hodgerank,
        batch=lambda wildcards: as_params.batch(session.plan, f"{wildcards.rater}/{wildcards.day}"),
        # Snakemake redoes no job for a change in the next two, since they take `resources`.
        launch=launch,
        solver=lambda wildcards, resources: as_params.as_json(solver=session.given.solver),
    shell:
        "{params.launch} {params.hodgerank} stage rate --params {params.batch:q} {params.solver:q}"
        " --cores {resources.tasks} --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"


rule split_window:
    """Find the harmonic share of the window of one of `harmonic_days`."""
    input:
        history=session.history,
        search=SEARCH,
    output:
        share=layout.harmonic("{day}"),
    log:
        messages=layout.logs / "harmonic/{day}.log",
        benchmark=layout.benchmarks / "harmonic/{day}.tsv",
    resources:
        **session.site,
        **costs.requests(harmonic_cost),
    params:
        hodgerank=hodgerank,
        settings=lambda _: as_params.settings(session.config, WindowSettings),
        digest=harmonic_digest,
    shell:
        "{params.hodgerank} stage harmonic --params {params.settings:q} {params.digest:q}"
        " --benchmark={log.benchmark:q}"
        " -- {input:q} --to {output:q} 2>&1 | tee -- {log.messages:q}"
