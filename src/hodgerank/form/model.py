"""The first stage: a forecast from the features of `form`, without the odds of the race itself."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hodgerank.form.parameters import FormParameters
from hodgerank.market.logit import fit_logit
from hodgerank.market.races import Races


class FormModel(BaseModel):
    """Stored by `model_dump_json` and read by `model_validate_json`."""

    coefficients: dict[str, float]

    def strength(self, rows: pd.DataFrame) -> np.ndarray:
        """Each runner's log chance, up to a constant for its race. `rows` holds whole races."""
        return rows[list(self.coefficients)].to_numpy(float) @ np.array(list(self.coefficients.values()))


def fit_form(rows: pd.DataFrame, parameters: FormParameters) -> FormModel:
    """`rows` holds whole races that have a winner: the columns of the runs, and those of `rate_form`."""
    fit = fit_logit(rows[["form", "form_2"]], rows["won"].to_numpy(), Races.of(rows))
    return FormModel(coefficients=dict(zip(fit.features, fit.estimate, strict=True)))
