"""Sparse Gaussian elimination over the integers, on a linear form for each edge.

The unknowns, or *generators*, are themselves edges, and each is its own form. Eliminating one gives
it a form in the others. Forms that still name it are stale, and are brought up to date only when
they are next read.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from hodgerank.numerics.jit.decorator import compiled

MAX_FACTOR = 2**15  # so that no sum of products overflows
MAX_READS_PER_TERM = 30
Integer = int | np.int64
TERMS, LISTED, WORK, FAILED = range(4)


class LinearForms(NamedTuple):
    """Edge `e`'s form is the sum of `factor * generator` over the terms `span[e, 0]:span[e, 1]`."""

    span: np.ndarray
    generator: np.ndarray
    factor: np.ndarray
    birth: np.ndarray
    """For each generator a positive number, larger for newer ones, or 0 once it is eliminated."""
    total: np.ndarray
    """The sparse accumulator, by generator. Those in it are `listed`, and marked in `is_listed`."""
    listed: np.ndarray
    is_listed: np.ndarray
    stack: np.ndarray
    counts: np.ndarray

    @classmethod
    def zeros(cls, edges: int, capacity: int) -> "LinearForms":
        """Return zero forms, with `capacity` for that many terms, stale ones included."""
        span, stack = np.zeros((2, edges + 1, 2), np.int64)
        return cls(
            span=span[:edges],
            generator=np.empty(capacity, np.uint32),
            factor=np.empty(capacity, np.int32),
            birth=np.zeros(edges, np.int64),
            total=np.zeros(edges, np.int64),
            listed=np.empty(edges, np.int64),
            is_listed=np.zeros(edges, bool),
            stack=stack,
            counts=np.zeros(4, np.int64),
        )

    def matrix(self) -> sp.csr_array | None:
        """Return the forms as a matrix (edges, remaining generators), or None after an overflow."""
        _refresh_all(self)
        if self.counts[FAILED]:
            return None
        lengths = self.span[:, 1] - self.span[:, 0]
        starts = np.append(0, np.cumsum(lengths)).astype(np.int32)
        terms = np.repeat(self.span[:, 0] - starts[:-1], lengths) + np.arange(starts[-1])
        column = np.cumsum(self.birth > 0, dtype=np.int32) - 1
        shape = len(lengths), np.count_nonzero(self.birth)
        entries = (self.factor[terms].astype(float), column[self.generator[terms]], starts)
        return sp.csr_array(entries, shape)


@compiled
def add_generator(forms: LinearForms, edge: int) -> None:
    forms.total[edge] = 1
    forms.listed[0] = edge
    forms.counts[LISTED] = 1
    _store(forms, edge, 1)
    forms.birth[edge] = forms.counts[TERMS]


@compiled
def impose(
    forms: LinearForms, edges: tuple[Integer, ...], signs: tuple[int, ...], new: int
) -> None:
    """Make the signed sum of three forms zero.

    This solves for `edges[new]` or, if `new` is -1, eliminates a generator.
    """
    for edge in edges:
        if _is_stale(forms, edge):
            _refresh(forms, edge)
    for side in range(3):
        _add(forms, edges[side], signs[side])
    if new >= 0:
        _store(forms, edges[new], -signs[new])
        return
    # The smallest factor is the likeliest to divide the rest, and the newest generator is in the
    # fewest forms.
    total = forms.total
    birth = forms.birth
    pivot = -1
    for each in forms.listed[: forms.counts[LISTED]]:
        forms.is_listed[each] = False
        if total[each] and (
            pivot < 0 or (abs(total[each]), -birth[each]) < (abs(total[pivot]), -birth[pivot])
        ):
            pivot = each
    if pivot >= 0:
        divisor = -total[pivot]
        total[pivot] = 0
        birth[pivot] = 0
        _store(forms, pivot, divisor)
    forms.counts[LISTED] = 0


@compiled
def _add(forms: LinearForms, edge: Integer, times: Integer) -> None:
    for term in range(forms.span[edge, 0], forms.span[edge, 1]):
        each = forms.generator[term]
        forms.total[each] += times * forms.factor[term]
        if not forms.is_listed[each]:
            forms.is_listed[each] = True
            forms.listed[forms.counts[LISTED]] = each
            forms.counts[LISTED] += 1
    forms.counts[WORK] += forms.span[edge, 1] - forms.span[edge, 0]
    forms.counts[FAILED] |= forms.counts[WORK] > MAX_READS_PER_TERM * len(forms.factor)


@compiled
def _store(forms: LinearForms, edge: Integer, divisor: int) -> None:
    """Move the accumulator, divided by `divisor`, to the form of `edge`."""
    first = last = forms.counts[TERMS]
    for each in forms.listed[: forms.counts[LISTED]]:
        value = forms.total[each]
        forms.total[each] = 0
        forms.is_listed[each] = False
        if abs(value) > MAX_FACTOR or value % divisor or last == len(forms.factor):
            forms.counts[FAILED] = 1
        elif value:
            forms.generator[last] = each
            forms.factor[last] = value // divisor
            last += 1
    forms.span[edge, 0] = first
    forms.span[edge, 1] = last
    forms.counts[TERMS] = last
    forms.counts[LISTED] = 0


@compiled
def _is_stale(forms: LinearForms, edge: Integer) -> bool:
    stale = False
    for term in range(forms.span[edge, 0], forms.span[edge, 1]):
        stale |= forms.birth[forms.generator[term]] == 0
    return stale


@compiled
def _refresh(forms: LinearForms, edge: Integer) -> None:
    """Substitute for the eliminated generators, depth first, since their forms may be stale too."""
    stack = forms.stack
    depth = 0
    stack[0, 0] = edge
    stack[0, 1] = forms.span[edge, 0]
    while depth >= 0:
        top = stack[depth, 0]
        reached = stack[depth, 1]
        if reached < forms.span[top, 1]:
            stack[depth, 1] += 1
            each = np.int64(forms.generator[reached])
            if _is_stale(forms, each):
                depth += 1
                stack[depth, 0] = each
                stack[depth, 1] = forms.span[each, 0]
        else:
            for term in range(forms.span[top, 0], reached):
                _add(forms, np.int64(forms.generator[term]), np.int64(forms.factor[term]))
            _store(forms, top, 1)
            depth -= 1


@compiled
def _refresh_all(forms: LinearForms) -> None:
    for edge in range(len(forms.span)):
        if not forms.counts[FAILED] and _is_stale(forms, edge):
            _refresh(forms, edge)
