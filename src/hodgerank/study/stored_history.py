"""Checking which results a stored history was made from."""

from pathlib import Path
from typing import Any

from hodgerank.contests.history import KIND
from hodgerank.errors import InputError
from hodgerank.io import hdf5
from hodgerank.study.plan import Plan


def history_parameters(path: Path) -> dict[str, Any]:
    with hdf5.read(path, KIND) as file:
        return hdf5.parameters(file)


def holds_simulated(history: Path) -> bool:
    return bool(history_parameters(history).get("simulated"))


def check_history(plan: Plan) -> None:
    if history_parameters(plan.history).get("source") != plan.source:
        raise InputError(
            f"{plan.history} holds other results than this job was planned for: run the study again"
        )
