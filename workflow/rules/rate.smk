from hodgerank.study.planning.batching import memory_mb, runtime_minutes

SEARCHED = plan.marker("search")


rule rate_windows:
    """Solve a batch of daily windows. The history is no input, since new results leave most batches as they are."""
    input:
        lambda wildcards: SEARCHED if wildcards.batch in plan.waiting else [],
    output:
        plan.batch_file("{batch}"),
    log:
        plan.logs / "rate-{batch}.log",
    threads: plan.ranks
    resources:
        tasks=plan.ranks,
        cpus_per_task=1,
        launcher="mpiexec",
        # The Slurm plugin only asks whether `mpi` is set, and refuses it with one task.
        mpi=lambda wildcards: "yes" if plan.ranks > 1 else None,
        mem_mb_per_cpu=lambda wildcards, attempt: memory_mb(plan.costliest(wildcards.batch), attempt),
        mem_mb=lambda wildcards, attempt: plan.ranks * memory_mb(plan.costliest(wildcards.batch), attempt),
        runtime=lambda wildcards, attempt: runtime_minutes(plan.costliest(wildcards.batch), attempt),
    params:
        launch=lambda wildcards, resources: f"{resources.launcher} -n {plan.ranks}" if plan.ranks > 1 else "",
    shell:
        # The job's cores are for its ranks, so each gets one thread.
        "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 GOTO_NUM_THREADS=1 MKL_NUM_THREADS=1"
        " VECLIB_MAXIMUM_THREADS=1 NUMBA_NUM_THREADS=1;"
        " {params.launch} {HODGERANK} stage rate -- {PLAN_FILE:q} {wildcards.batch:q} 2>&1 | tee -- {log:q}"
