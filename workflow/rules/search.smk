from hodgerank.workflow.resources import requests, trial_cost

if plan.trials:

    rule score_trial:
        """Validate one choice of a rating's settings, walking forward inside the training dates."""
        input:
            history=lambda wildcards: session.history([plan.trial_file(wildcards.trial)]),
            batches=lambda wildcards: plan.training_files(wildcards.trial),
            outdated=lambda wildcards: session.outdated([plan.trial_file(wildcards.trial)]),
        output:
            trial=plan.trial_file("{trial}"),
        log:
            plan.logs / "trial-{trial}.log",
        benchmark:
            plan.benchmarks / "trial-{trial}.tsv"
        resources:
            **session.site,
            **requests(lambda wildcards: trial_cost(plan, wildcards.trial)),
        params:
            **session.params,
        shell:
            "{params.hodgerank} stage trial -- {params.plan:q} {wildcards.trial:q} 2>&1 | tee -- {log:q}"

    rule choose_settings:
        """Compare the search's candidates, and name the winner."""
        input:
            history=ancient(plan.history),
            trials=[plan.trial_file(trial) for trial in plan.trials],
            outdated=session.outdated(plan.outputs("search")),
        output:
            **session.outputs("search"),
        log:
            plan.logs / "search.log",
        benchmark:
            plan.benchmarks / "search.tsv"
        localrule: session.is_light("search")
        resources:
            **session.resources("search"),
        params:
            **session.params,
        shell:
            "{params.hodgerank} stage search -- {params.plan:q} 2>&1 | tee -- {log:q}"
