import re
from pathlib import Path


rule publish_file:
    """Copy a finished file to `outdir`. Snakemake deletes a job's outputs first, so no job that may fail writes there."""
    input:
        original=lambda wildcards: plan.original(Path(wildcards.name).name),
        outdated=lambda wildcards: session.outdated([plan.outdir / wildcards.name]),
    output:
        published=plan.outdir / "{name}",
    wildcard_constraints:
        name="|".join(re.escape(str(path.relative_to(plan.outdir))) for path in plan.published),
    localrule: True
    params:
        aside=lambda wildcards, input: f"{input.original}.partial",
    shell:
        "cp -- {input.original:q} {params.aside:q} && mv -- {params.aside:q} {output.published:q}"
