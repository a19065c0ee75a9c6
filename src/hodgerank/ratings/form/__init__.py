"""The `form` rating: ridge least squares on the differences within contests, and its forecast."""

from hodgerank.ratings.form.forecaster import FormForecaster
from hodgerank.ratings.form.rater import FormRater

__all__ = ["FormForecaster", "FormRater"]
