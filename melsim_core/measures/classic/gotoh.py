"""Needleman–Wunsch alignment with Gotoh's affine gaps."""

from collections.abc import Iterator, Sequence

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.checks import check_non_negative
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled
from melsim_core.errors import MelsimError
from melsim_core.measures.batching import over_pairs
from melsim_core.measures.pair_alignment import (
    AligningMeasure,
    Link,
    Moves,
    empty_moves,
    links_of,
    retrace,
)
from melsim_core.melody import Melody
from melsim_core.viewpoints import (
    ViewpointName,
    invariances_of,
    link_name,
    link_parts,
    notes_before,
    symbol_sequences,
)

Penalties = tuple[float, float, float]


@compiled()
def _score(x: Ints, y: Ints, penalties: Penalties, moves: Moves | None) -> float:
    """The best total score, keeping one row of each table."""
    mismatch, opening, extension = penalties
    best = np.zeros(len(y) + 1)
    x_gaps = np.zeros(len(y) + 1)  # the best score that ends in symbols of x alone
    for j in range(1, len(y) + 1):
        best[j] = -opening - extension * (j - 1)
        x_gaps[j] = -np.inf
    x_runs = np.zeros(len(y) + 1, dtype=np.int64)  # the length of that gap
    for i in range(1, len(x) + 1):
        corner = best[0]
        left = -opening - extension * (i - 1)
        best[0] = left
        y_gap = -np.inf
        y_run = 0
        for j in range(1, len(y) + 1):
            above = best[j]
            paired = corner + (1.0 if x[i - 1] == y[j - 1] else -mismatch)
            x_gap = max(above - opening, x_gaps[j] - extension)
            y_gap = max(left - opening, y_gap - extension)
            score = max(max(paired, x_gap), y_gap)
            if moves is not None:
                x_runs[j] = 1 if x_gap == above - opening else x_runs[j] + 1
                y_run = 1 if y_gap == left - opening else y_run + 1
                if score != paired:
                    moves[i, j] = (x_runs[j], 0) if score == x_gap else (0, y_run)
            x_gaps[j] = x_gap
            best[j] = score
            corner = above
            left = score
    return best[-1]


@compiled()
def _scores(xs: Sequences, ys: Sequences, i: Ints, j: Ints, penalties: Penalties) -> Floats:
    scores = np.empty(len(i))
    for k in range(len(i)):
        scores[k] = _score(sequence_at(xs, i[k]), sequence_at(ys, j[k]), penalties, None)
    return scores


class Gotoh(AligningMeasure):
    """Global alignment in which one long gap costs less than several short ones.

    Equal symbols score 1 and unequal ones ``-mismatch``. A gap of n symbols costs
    ``gap_open + (n - 1) * gap_extend`` (Needleman & Wunsch 1970; Gotoh 1982). The distance is
    1 − best score / the shorter length. That rule and the gap penalties follow van Kranenburg
    (2010), but his pitch bands, metric weights and phrases are not used. It is 0 or more, is
    symmetric, ignores whatever the viewpoint ignores, and needs enough notes for one symbol.

    Parameters
    ----------
    viewpoint : str or tuple of str, default "interval"
        A name from `VIEWPOINTS`, or a tuple of names for a link.
    mismatch : float, default 1.0
        The cost of pairing unequal symbols.
    gap_open : float, default 0.6
        The cost of a gap's first symbol.
    gap_extend : float, default 0.2
        The cost of each further symbol. It may not exceed `gap_open`.

    Examples
    --------
    >>> x, y = Melody([60, 62, 64, 65, 67, 69], range(6)), Melody([60, 62, 67, 69], range(4))
    >>> round(Gotoh("pitch")(x, y), 3)
    0.2
    """

    symmetric = True

    def __init__(
        self,
        viewpoint: ViewpointName = "interval",
        *,
        mismatch: float = 1.0,
        gap_open: float = 0.6,
        gap_extend: float = 0.2,
    ) -> None:
        self._link = link_parts(viewpoint)
        self._penalties = (
            check_non_negative("mismatch", mismatch),
            check_non_negative("gap_open", gap_open),
            check_non_negative("gap_extend", gap_extend),
        )
        if gap_extend > gap_open:
            raise MelsimError("Extending a gap cannot cost more than opening it. Lower gap_extend.")
        costs = "mismatch {:g}, gap {:g} then {:g}".format(*self._penalties)
        self.name = f"Needleman–Wunsch–Gotoh ({link_name(self._link)}; {costs})"
        self.invariances = invariances_of(self._link)
        self.min_notes = notes_before(self._link) + 1

    def prepare(self, melodies: Sequence[Melody]) -> Sequences:
        return Sequences(*symbol_sequences(melodies, self._link))

    def compare(self, xs: Sequences, ys: Sequences, i: Ints, j: Ints) -> Floats:
        scores = over_pairs(_scores, xs, ys, i, j, self._penalties)
        return 1 - scores / np.minimum(xs.lengths[i], ys.lengths[j])

    def links(self, x: Melody, y: Melody) -> Iterator[Link]:
        a, b = self.prepare([x, y]).split()
        moves = empty_moves(a, b)
        _score(a, b, self._penalties, moves)
        return links_of(retrace(moves, a, b), notes_before(self._link))
