"""The `params` of the rules. Each is JSON, which the rule passes on to its job.

Snakemake runs a job again when one of its params changes, so each holds only what the job uses.
"""

import json
from typing import Any

from hodgerank.io.fingerprints import fingerprint
from hodgerank.settings import Settings
from hodgerank.study.layout import market_of
from hodgerank.study.plan import Plan


def as_json(**values: Any) -> str:
    return json.dumps(values)


def settings(config: Settings, *groups: type[Settings]) -> str:
    """Give the config's values for the keys of some groups of settings."""
    keys = {key for group in groups for key in group.model_fields}
    return as_json(settings=config.model_dump(mode="json", include=keys))


def digest(*parts: object) -> str:
    """Give a digest of what reaches the job through its inputs.

    Snakemake does not look behind an input that a failed run left missing, so the job's own params
    must show what has changed there.
    """
    return as_json(digest=fingerprint(*parts))


def market(prefix: str) -> str:
    """Give the market whose files start with `prefix`."""
    return as_json(market=market_of(prefix))


def batch(plan: Plan, name: str) -> str:
    """Give a batch's days, its raters, and the digest of the results that they see."""
    return as_json(batch=plan.batches[name].model_dump(mode="json"))


def trial(plan: Plan, name: str) -> str:
    """Give a trial's settings and models, its batches, and the digest of the training results."""
    return as_json(trial=plan.trials[name].model_dump(mode="json"))


def candidates(plan: Plan) -> str:
    """Give each candidate's settings and trials."""
    return as_json(candidates=[each.model_dump(exclude={"parts"}) for each in plan.candidates])
