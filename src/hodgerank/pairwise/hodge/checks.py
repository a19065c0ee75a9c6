"""Checks of keyword arguments."""

import numpy as np

from hodgerank.errors import InputError


def check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value}")


def check_needs(name: str, value: object, /, **dependents: object) -> None:
    """Refuse any of `dependents` that is not None or False, while the setting `name` is off."""
    for dependent, given in dependents.items():
        if given is not None and given is not False and not value:
            raise InputError(f"{dependent} has no effect without {name}")
