"""How often unrelated tunes come as close as a given pair does."""

import warnings
import zlib
from dataclasses import dataclass, replace

import numpy as np

from melsim_core._support.arrays import Floats
from melsim_core._support.runtime import progress
from melsim_core.collection import Melodies
from melsim_core.errors import MelsimError, MelsimNotice, Shareable
from melsim_core.measures import Measure, MeasureLike, as_measure
from melsim_core.measures.chance import search_p_values
from melsim_core.melody import Melody

from .made_up import MADE_UP_NAME, made_up_strangers
from .reference import FEWEST_TUNES, as_reference, check_pair
from .stand_ins import MOST, stand_ins

MAX_CELLS = 25_000_000  # two melodies of 5,000 notes
_RELATIVE = 0.01  # a stand-in with a smaller p, as the result of a search, is no stranger
_TIE = 1e-9
_AT_ONCE = 50  # pairs between chances to interrupt
_USUAL_WORK = 100_000_000  # pairs of notes
_FEWEST_STAND_INS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Unusualness:
    """A pair's distance beside those of unrelated pairs, as `how_unusual` gives it.

    Attributes
    ----------
    distance : float
        The distance of x given y.
    strangers : ndarray
        The distances of the unrelated pairs, in rising order.
    measure : str
        The measure's name.
    reference : str
        What the unrelated tunes were taken from.
    reference_size : int
        How many tunes the reference has, without the versions of x and y.
    among_real : Unusualness or None
        If the unrelated tunes were made up, the result with real ones. Its p is smaller.

    Examples
    --------
    >>> tunes = ms.datasets.load("examples")
    >>> found = ms.how_unusual(tunes[0], tunes[0].transpose(2), reference=tunes)
    >>> found.as_close, found.p_value == found.resolution
    (0, True)
    """

    distance: float
    strangers: Floats
    measure: str
    reference: str
    reference_size: int
    among_real: "Unusualness | None" = None

    @property
    def pairs(self) -> int:
        """How many unrelated pairs were measured."""
        return len(self.strangers)

    @property
    def is_simulated(self) -> bool:
        """Whether the unrelated tunes were made up in the style of x or y."""
        return self.among_real is not None

    @property
    def as_close(self) -> int:
        """How many of them are at least as close as x and y."""
        return int(np.sum(self.strangers <= self.distance + _TIE))

    @property
    def tied(self) -> int:
        """How many of them are exactly as close. Short melodies often tie."""
        return int(np.sum(np.abs(self.strangers - self.distance) <= _TIE))

    @property
    def p_value(self) -> float:
        """The share of unrelated pairs that come as close, with this pair. A tie counts half."""
        return (self.as_close - self.tied / 2 + 1) / (self.pairs + 1)

    @property
    def resolution(self) -> float:
        """The least `p_value` that so many pairs can give. The true share may be smaller."""
        return 1 / (self.pairs + 1)

    def __repr__(self) -> str:
        ties = f" ({self.tied} of them tie, and count half)" if self.tied else ""
        real = ""
        if self.among_real:
            real = f" Against {self.among_real.reference}, p = {self.among_real.p_value:.3g}."
        return (
            f"p = {self.p_value:.3g}: {self.as_close} of {self.pairs} unrelated pairs from "
            f"{self.reference} come as close as {self.distance:.3g}, by {self.measure}{ties}. "
            f"No p below {self.resolution:.2g} can be told.{real}"
        )


def _strangers(xs: list[Melody], ys: list[Melody], measure: Measure) -> Floats:
    """The pairs' distances, without those that stand out as a relative does in a search."""
    starts = progress(range(0, len(xs), _AT_ONCE), "Comparing strangers")
    parts = [measure.pairs(xs[k : k + _AT_ONCE], ys[k : k + _AT_ONCE]) for k in starts]
    distances = np.sort(np.concatenate(parts))
    return distances[search_p_values(distances, len(distances)) >= _RELATIVE]


def _size(melody: Melody) -> tuple[int, int]:
    """A melody's length, and then an arbitrary number, so that the pair's order does not matter."""
    return len(melody), zlib.crc32(np.diff(melody.pitches).tobytes())


def _stand_in_count(x: Melody, y: Melody) -> int:
    """How many stand-ins to measure. Long melodies get fewer, so that the wait is short."""
    cells = len(x) * len(y)
    if cells > MAX_CELLS:
        raise MelsimError(
            Shareable(
                f"{x.id!r} and {y.id!r} are too long to judge: their lengths may multiply to "
                f"{MAX_CELLS:,} at most. Take parts, with melody.excerpt()."
            )
        )
    return int(np.clip(_USUAL_WORK // cells, _FEWEST_STAND_INS, MOST))


def how_unusual(
    x: Melody, y: Melody, *, reference: Melodies | None = None, measure: MeasureLike | None = None
) -> Unusualness:
    """Find how often unrelated tunes of these lengths come as close as x and y.

    The shorter melody is replaced by up to 200 reference tunes of like style, which are cut or
    lengthened to its number of notes. Copies and relatives of x and y are left out. A small p says
    that the resemblance is rare. It does not prove copying.

    The built-in music may lack the pair's style. So by default each melody is replaced in its turn,
    by real tunes and by tunes that are made up in its own style. The largest p is given.

    Parameters
    ----------
    x, y : Melody
        The pair, of at least four notes each. Their lengths may multiply to 25 million at most.
    reference : Collection or list of Melody, optional
        At least 20 other tunes, best of the same repertoire. By default, the built-in chorales and
        dance tunes, which take some seconds to read the first time.
    measure : Measure, str or callable, optional
        A measure, its name in `MEASURES`, or a function of two melodies. The default is
        `NoisyCopy`.

    Returns
    -------
    Unusualness
        Its ``p_value`` is the share of unrelated pairs that come as close, and a tie counts half.
        It is never below the ``resolution``. The result also has the pair's ``distance``, and
        those of the ``strangers``.

    Examples
    --------
    >>> tunes = ms.datasets.load("examples")
    >>> x, y = tunes["soldiers-joy-aird"], tunes["soldiers-joy-ryan"]
    >>> ms.how_unusual(x, y, reference=tunes).p_value < 0.05
    True
    """
    measure = as_measure(measure)
    check_pair(x, y)
    count = _stand_in_count(x, y)
    distance = measure(x, y)
    tunes = as_reference(reference)
    pool = tunes.unrelated_to(x, y)

    def replacing(is_x: bool, others: list[Melody], name: str) -> Unusualness:
        xs, ys = (others, [y] * len(others)) if is_x else ([x] * len(others), others)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MelsimNotice)  # they would be about the stand-ins
            strangers = _strangers(xs, ys, measure)
        return Unusualness(distance, strangers, measure.name, name, len(pool))

    # The sides are not pooled, which would make p too large wherever some tunes are near to all.
    sides = [(x, True), (y, False)] if _size(x) < _size(y) else [(y, False), (x, True)]
    shorter, longer = sides

    def against_real(melody: Melody, is_x: bool) -> Unusualness:
        return replacing(is_x, stand_ins(melody, tunes, pool, measure, count), tunes.name)

    if reference is not None:
        return against_real(*shorter)
    real = max(against_real(*shorter), against_real(*longer), key=lambda side: side.p_value)
    found = [real]
    for melody, is_x in sides:
        others = made_up_strangers(melody, count)
        if len(others) >= FEWEST_TUNES:
            simulated = replacing(is_x, others, MADE_UP_NAME)
            # If all of them tie, the measure ignores pitch, and takes them for copies.
            if simulated.as_close and simulated.tied < simulated.pairs:
                found.append(replace(simulated, among_real=real))
    return max(found, key=lambda side: side.p_value)
