"""A rating study: melodies, ratings, who passed screening, and where it all came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from .. import datasets, variants
from ..collection import Collection, as_collection
from ..errors import MelsimError, notify
from ..measures import MeasureLike, as_measure
from ..melody import Melody
from ..reading import load
from .ratings import Ratings
from .replication import EXPERIMENT_2, experiment_2
from .screening import screen
from .sources import TruthLike, read_ratings

_EXPERIMENT_2 = "Experiment 2 of Pearce & Müllensiefen (2017), rated by 12 musicology students"


@dataclass(frozen=True, eq=False)
class RatingStudy:
    """What `rating_study` returns.

    Attributes
    ----------
    everyone
        All the ratings. `ratings` has only those of the raters who passed screening.
    description
        Which data this is, in words for a figure's label.
    errors
        How each variant was made, as `error_regression` takes it, if that is known.
    rule
        As in `screen`, or "none" to keep every rater.
    """

    melodies: Collection
    everyone: Ratings
    description: str
    is_simulated: bool = False
    errors: pd.DataFrame | None = None
    rule: str | None = None
    seed: int = 0

    @property
    def is_experiment_2(self) -> bool:
        return self.description == _EXPERIMENT_2

    @cached_property
    def screening(self) -> pd.DataFrame | None:
        """The table that `screen` gives; None if there are only mean ratings."""
        if not self.everyone.raters:
            return None
        if self.rule == "none":
            return screen(self.everyone, self.melodies).assign(passed=True)
        return screen(self.everyone, self.melodies, rule=self.rule)

    @cached_property
    def ratings(self) -> Ratings:
        """The ratings of those who passed screening; everyone's, if fewer than two did."""
        if self.screening is None or (passed := self.screening["passed"]).all():
            return self.everyone
        if passed.sum() < 2:
            notify(f"Only {passed.sum()} of {len(passed)} raters pass screening, so all are used.")
            return self.everyone
        if not self.is_simulated:
            notify(
                f"{(~passed).sum()} of {len(passed)} raters failed screening on identical or "
                "repeated pairs, and were left out. The screening rule 'none' keeps them."
            )
        return self.everyone.of_raters(passed.index[passed])

    def screened_by(self, rule: str | None) -> "RatingStudy":
        """The same study under another `rule`."""
        return self if rule == self.rule else replace(self, rule=rule)

    def with_raters(self) -> "RatingStudy":
        """This study if it has several raters' own ratings, or else a simulated one."""
        return self if len(self.everyone.raters) > 1 else self._stand_in

    def with_errors(self) -> "RatingStudy":
        """This study if its variants' errors are known, or else a simulated one."""
        return self if self.errors is not None else self._stand_in

    @cached_property
    def _stand_in(self) -> "RatingStudy":
        return _simulated(None, self.seed)

    def rated_by(self, measure: MeasureLike) -> Ratings:
        """The same pairs with a measure as their judge: minus its distance, logged if it is."""
        distances = self.ratings.observe(as_measure(measure), self.melodies)[:, 0]
        return Ratings(self.ratings.means.assign(rating=-distances), source=str(measure))

    @property
    def summary(self) -> str:
        """How many pairs and raters there are, and how many raters count."""
        kept, heard = len(self.ratings.raters), len(self.everyone.raters)
        who = f"rated by {kept:,}" if heard else "as mean ratings"
        screened = (
            f" of {heard:,} raters, after screening" if kept < heard else " raters" * bool(heard)
        )
        return f"{len(self.ratings.means):,} pairs, {who}{screened}"

    def __repr__(self) -> str:
        return (
            f"<{'Simulated' if self.is_simulated else 'Real'}: {self.description}; {self.summary}>"
        )


def rating_study(
    melodies: Any = None,
    ratings: TruthLike | None = None,
    *,
    errors: pd.DataFrame | None = None,
    rule: str | None = None,
    seed: int = 0,
) -> RatingStudy:
    """Your own study; or, without one, Experiment 2 if it is downloaded; or else a simulated one.

    `melodies` is a collection or anything that `load` reads, and `ratings` anything that
    `read_truth` reads. Melodies without ratings get variants, and simulated raters for them.
    """
    tunes = None if melodies is None else collection_from(melodies)
    if ratings is None:
        if tunes is None and datasets.is_present(EXPERIMENT_2):
            return RatingStudy(*experiment_2(), _EXPERIMENT_2, seed=seed)
        return _simulated(tunes, seed).screened_by(rule)
    if tunes is None:
        raise MelsimError("Ratings need their melodies. Name the folder or file that holds them.")
    everyone = read_ratings(ratings, tunes)
    name, is_simulated = everyone.source, everyone.source == variants.experiment.SOURCE
    description = name if is_simulated else f"ratings from {name}"
    errors = everyone.errors if errors is None else errors
    return RatingStudy(tunes, everyone, description, is_simulated, errors, rule, seed)


def collection_from(melodies: Any) -> Collection:
    """Melodies that are already read, or else whatever `load` reads."""
    is_read = isinstance(melodies, Collection | Melody) or (
        isinstance(melodies, list | tuple) and all(isinstance(item, Melody) for item in melodies)
    )
    return as_collection(melodies) if is_read else load(melodies)


def _simulated(tunes: Collection | None, seed: int) -> RatingStudy:
    which = "built-in tunes" if tunes is None else "the given tunes"
    made = variants.simulate_experiment(tunes or datasets.load("examples"), seed=seed)
    description = f"variants of {which}, with {made.ratings.source}"
    return RatingStudy(made.melodies, made.ratings, description, True, made.errors, seed=seed)
