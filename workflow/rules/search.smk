from hodgerank.study.planning.batching import trial_memory_mb, trial_minutes

if plan.trials:

    rule mark_ready:
        """Stand in for a queued job's inputs, whose paths Snakemake would pass through a shell badly quoted."""
        input:
            lambda wildcards: plan.awaited(wildcards.name),
        output:
            temp(touch(plan.marker("{name}"))),
        localrule: True

    rule score_trial:
        """Validate one choice of a rating's settings, walking forward inside the training dates."""
        input:
            plan.marker("{trial}"),
        output:
            plan.trial_file("{trial}"),
        log:
            plan.logs / "trial-{trial}.log",
        resources:
            mem_mb=lambda wildcards, attempt: trial_memory_mb(plan.trials[wildcards.trial], attempt),
            runtime=lambda wildcards, attempt: trial_minutes(plan.trials[wildcards.trial], attempt),
        shell:
            "{HODGERANK} stage trial -- {PLAN_FILE:q} {wildcards.trial:q} 2>&1 | tee -- {log:q}"

    rule choose_settings:
        """Compare the search's candidates, and name the winner."""
        input:
            [plan.trial_file(trial) for trial in plan.trials],
        output:
            plan.outputs("search"),
        log:
            plan.logs / "search.log",
        localrule: True
        shell:
            "{HODGERANK} stage search -- {PLAN_FILE:q} 2>&1 | tee -- {log:q}"
