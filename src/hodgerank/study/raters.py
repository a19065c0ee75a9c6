"""The raters of a study, as its plan stores them. Every job reads this, so it imports nothing heavy."""

from collections.abc import Collection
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
    search_only: bool = (
        False  # if so, it leaves out the complexes and harmonic shares that the config asks for
    )

    @classmethod
    def of(cls, rater: "Rater", search_only: bool = False) -> "PlannedRater":
        settings = rater.settings.model_dump(mode="json", exclude=set(rater.FIT_SETTINGS))
        return cls(
            kind=rater.KIND, ratings=list(rater.ratings), settings=settings, search_only=search_only
        )

    def create(self, **fit_settings: Any) -> "Rater":
        from hodgerank.ratings.registry import KINDS

        return KINDS[self.kind](
            self.ratings, KINDS[self.kind].SETTINGS(**self.settings, **fit_settings)
        )

    @property
    def key(self) -> str:
        """A fingerprint of the settings that can change its ratings."""
        return self._fingerprint(ignored=())

    @property
    def family(self) -> str:
        """A fingerprint that is the same for the variants that can share a job."""
        return self._fingerprint(ignored=self.create().VARIANT_SETTINGS)

    def _fingerprint(self, ignored: Collection[str]) -> str:
        used = set().union(*map(self.create().settings_of, self.ratings)).difference(ignored)
        settings = {key: value for key, value in self.settings.items() if key in used}
        return fingerprint(sorted(self.ratings), settings, self.search_only)
