"""The raters of a study, as its plan stores them. Every job reads this, so it imports nothing heavy."""

from typing import TYPE_CHECKING, Any

from hodgerank.io.fingerprints import fingerprint
from hodgerank.settings import Settings

if TYPE_CHECKING:
    from hodgerank.ratings.interface import Rater


class PlannedRater(Settings):
    """A rater with the settings that its rating jobs use."""

    kind: str
    ratings: list[str]
    settings: dict[str, Any]
    search_only: bool = False  # if so, it leaves out the complexes and harmonic shares that the config asks for

    @classmethod
    def of(cls, rater: "Rater", search_only: bool = False) -> "PlannedRater":
        settings = rater.settings.model_dump(mode="json", exclude=set(rater.FIT_SETTINGS))
        return cls(kind=rater.KIND, ratings=list(rater.ratings), settings=settings, search_only=search_only)

    def create(self, **fit_settings: Any) -> "Rater":
        from hodgerank.ratings.registry import KINDS

        return KINDS[self.kind](self.ratings, KINDS[self.kind].SETTINGS(**self.settings, **fit_settings))

    @property
    def key(self) -> str:
        """A fingerprint of the settings that can change its ratings."""
        used = set().union(*map(self.create().settings_of, self.ratings))
        settings = {key: value for key, value in self.settings.items() if key in used}
        return fingerprint(sorted(self.ratings), settings, self.search_only)
