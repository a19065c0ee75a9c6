from hodgerank.workflow.resources import batch_cost, memory_mb, requests


rule rate_windows:
    """Solve a batch of daily windows. A batch that depends on the search's winner waits for it."""
    input:
        history=lambda wildcards: session.history([plan.batch_file(wildcards.batch)]),
        search=lambda wildcards: plan.search_files if wildcards.batch in plan.waiting else [],
        outdated=lambda wildcards: session.outdated([plan.batch_file(wildcards.batch)]),
    output:
        batch=plan.batch_file("{batch}"),
    log:
        plan.logs / "rate-{batch}.log",
    benchmark:
        plan.benchmarks / "rate-{batch}.tsv"
    threads: plan.ranks
    resources:
        **requests(lambda wildcards: batch_cost(plan, wildcards.batch)),
        tasks=plan.ranks,
        cpus_per_task=1,
        launcher="mpiexec",
        # The Slurm plugin only asks whether `mpi` is set, and refuses it with one task.
        mpi=lambda wildcards: "yes" if plan.ranks > 1 else None,
        mem_mb_per_cpu=lambda wildcards, attempt: memory_mb(batch_cost(plan, wildcards.batch), attempt),
    params:
        **session.params,
        launch=lambda wildcards, resources: f"{resources.launcher} -n {plan.ranks}" if plan.ranks > 1 else "",
    shell:
        # The job's cores are for its ranks, so each gets one thread.
        "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 GOTO_NUM_THREADS=1 MKL_NUM_THREADS=1"
        " VECLIB_MAXIMUM_THREADS=1 NUMBA_NUM_THREADS=1;"
        " {params.launch} {params.hodgerank} stage rate -- {params.plan:q} {wildcards.batch:q} 2>&1 | tee -- {log:q}"
