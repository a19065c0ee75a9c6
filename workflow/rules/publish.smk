import re


rule publish_file:
    """Copy a finished file to `outdir`. Snakemake deletes a job's outputs first, so no job that may fail writes there."""
    input:
        lambda wildcards: plan.original(Path(wildcards.name).name),
    output:
        plan.outdir / "{name}",
    wildcard_constraints:
        name="|".join(re.escape(str(path.relative_to(plan.outdir))) for path in plan.published),
    localrule: True
    params:
        aside=lambda wildcards, input: f"{input}.partial",
    shell:
        "cp -- {input:q} {params.aside:q} && mv -- {params.aside:q} {output:q}"
