"""Give less weight to mismatches if their margins are noisier, so that one rout decides nothing."""

from dataclasses import replace

import numpy as np

from hodgerank.pairwise.hodge.model.fitting import Fit
from hodgerank.pairwise.hodge.model.paired import Paired

CLEAR = 4  # standard errors
MIN_SLOPE = 0.05  # a smaller one is not worth a second fit, even if it is significant
MAX_SLOPE = 0.9


def with_uneven_noise(fit: Fit, model: Paired) -> Paired | None:
    """Return the model with new weights, or None if the noise is even.

    The variance is taken to be linear in the square of the expected margin.
    """
    design = model.design
    difference = design.forward(fit.unknowns)[design.cell]
    count = model.count * model.decay
    residual = design.result - difference
    # Shrinkage leaves a share of each difference in its residual, which would pass for noise.
    weighted = design.row_weight * difference
    residual -= difference * (weighted @ residual) / (weighted @ difference or 1)
    squares = design.row_weight * residual**2 / count / fit.dispersion
    mean_square = np.average(squares, weights=count)
    size = difference**2 / (np.average(difference**2, weights=count) or 1)

    # This is Breusch and Pagan's test.
    centred_size = count * (size - 1)
    terms = centred_size * (squares - mean_square)
    if terms.sum() <= CLEAR * np.sqrt(np.sum(terms**2 / model.count)):
        return None
    slope = min(terms.sum() / (centred_size @ size) / mean_square, MAX_SLOPE)
    if slope <= MIN_SLOPE:
        return None
    weight = design.row_weight / (1 + slope * (size - 1))
    return replace(model, design=replace(design, row_weight=weight))
