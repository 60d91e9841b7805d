"""Edit distance between sequences of Narmour's structures, after Grachten and colleagues."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.checks import check_non_negative
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled
from melsim_core.analysis.narmour import STRUCTURES, Structure, structures_of
from melsim_core.errors import MelsimError
from melsim_core.estimation import metres_of
from melsim_core.measures.batching import over_pairs
from melsim_core.measures.pair_alignment import (
    AligningMeasure,
    Link,
    Moves,
    Step,
    empty_moves,
    links_of,
    retrace,
)
from melsim_core.melody import Melody

# A structure is a row of five numbers.
_KIND, _RETROSPECTIVE, _SIZE, _DIRECTION, _OVERLAP = range(5)
_KIND_NUMBERS = {kind: number for number, kind in enumerate(STRUCTURES)}


class Weights(NamedTuple):
    """The costs of editing, as in the parameters of `ImplicationRealisation`."""

    insertion: float
    deletion: float
    label: float
    size: float
    direction: float
    overlap: float
    retrospective: float


def _rows(structures: Sequence[Structure]) -> Ints:
    rows = [
        (_KIND_NUMBERS[each.kind], each.is_retrospective, each.size, each.direction, each.overlap)
        for each in structures
    ]
    return np.array(rows, dtype=np.int64)


@compiled(forceinline=True)
def _replacement(x: Ints, i: int, y: Ints, j: int, weights: Weights) -> float:
    label = 0.0
    if x[i, _KIND] != y[j, _KIND]:
        label = 1.0
    elif x[i, _RETROSPECTIVE] != y[j, _RETROSPECTIVE]:
        label = weights.retrospective
    return (
        weights.label * label
        + weights.size * abs(x[i, _SIZE] - y[j, _SIZE])
        + weights.direction * (x[i, _DIRECTION] != y[j, _DIRECTION])
        + weights.overlap * abs(x[i, _OVERLAP] - y[j, _OVERLAP])
    )


@compiled()
def _cost(x: Ints, y: Ints, weights: Weights, moves: Moves | None) -> float:
    """The least total cost of turning y into x, keeping one row of the table."""
    row = np.zeros(len(y) + 1)
    for j in range(len(y)):
        row[j + 1] = row[j] + weights.deletion * y[j, _SIZE]
    for i in range(len(x)):
        insertion = weights.insertion * x[i, _SIZE]
        corner = row[0]
        left = corner + insertion
        row[0] = left
        for j in range(len(y)):
            replaced = corner + _replacement(x, i, y, j, weights)
            corner = row[j + 1]
            inserted = corner + insertion
            left = min(min(replaced, inserted), left + weights.deletion * y[j, _SIZE])
            row[j + 1] = left
            if moves is not None and left != replaced:
                moves[i + 1, j + 1] = (1, 0) if left == inserted else (0, 1)
    return row[-1]


@compiled()
def _costs(xs: Sequences, ys: Sequences, i: Ints, j: Ints, weights: Weights) -> Floats:
    costs = np.empty(len(i))
    for k in range(len(i)):
        costs[k] = _cost(sequence_at(xs, i[k]), sequence_at(ys, j[k]), weights, None)
    return costs


def _total_sizes(melodies: Sequences) -> Ints:
    return np.add.reduceat(melodies.values[:, _SIZE], melodies.starts[:-1])


class _Edit(NamedTuple):
    """One operation on structures. An insertion has no y, and a deletion no x."""

    x: Structure | None
    y: Structure | None
    operation: str
    cost: float


class ImplicationRealisation(AligningMeasure):
    """Edit distance on Narmour's structures, after Grachten, Arcos and López de Mántaras (2005).

    Each melody is divided as by ``ms.analysis.narmour_structures``. Inserting or deleting a
    structure costs in proportion to its notes. Replacing one costs a weighted sum of the
    differences in label, size, direction and overlap. The authors tuned their weights to rankings
    of similarity. The defaults here are plain and untuned, so this is not their MIREX entry.

    melsim divides the least total by the cost of deleting all of y and inserting all of x. The
    distance then runs from 0 to 1. It is symmetric if `insertion` equals `deletion`. It ignores
    key but not tempo or delay, which move barlines. It takes 3 to 5,000 notes.

    Parameters
    ----------
    insertion, deletion : float, default 1.0
        The cost for each note of a structure that only x has, or that only y has.
    label : float, default 1.0
        The cost of another label.
    size : float, default 1.0
        The cost for each note by which two structures differ in size.
    direction : float, default 1.0
        The cost of another direction.
    overlap : float, default 1.0
        The cost for each note by which two structures differ in their overlap with the next.
    retrospective : float, default 0.5
        The share of `label` that is paid between a label and its retrospective form.
    scaled : bool, default True
        False gives the least total cost itself.

    Examples
    --------
    >>> x = Melody([60, 62, 64], range(3), metre="4/4")
    >>> y = Melody([60, 62, 64, 65], range(4), metre="4/4")
    >>> ImplicationRealisation(scaled=False)(x, y), round(ImplicationRealisation()(x, y), 3)
    (1.0, 0.143)
    """

    invariances = frozenset({"transposition"})
    min_notes = 3
    length_limit = 5_000

    def __init__(
        self,
        *,
        insertion: float = 1.0,
        deletion: float = 1.0,
        label: float = 1.0,
        size: float = 1.0,
        direction: float = 1.0,
        overlap: float = 1.0,
        retrospective: float = 0.5,
        scaled: bool = True,
    ) -> None:
        given = (insertion, deletion, label, size, direction, overlap, retrospective)
        self._weights = Weights(*map(check_non_negative, Weights._fields, given))
        if insertion == 0 and deletion == 0:
            raise MelsimError("With free insertions and deletions, every distance is 0. Raise one.")
        self.scaled = scaled
        self.symmetric = insertion == deletion
        weights = ", ".join(f"{weight:g}" for weight in self._weights)
        what = "distance" if scaled else "cost"
        self.name = f"Implication–realisation {what} (weights {weights})"

    def prepare(self, melodies: Sequence[Melody]) -> Sequences:
        each = map(structures_of, melodies, metres_of(melodies))
        return Sequences.of([_rows(structures) for structures in each])

    def compare(self, xs: Sequences, ys: Sequences, i: Ints, j: Ints) -> Floats:
        costs = over_pairs(_costs, xs, ys, i, j, self._weights)
        if not self.scaled:
            return costs
        inserting = self._weights.insertion * _total_sizes(xs)[i]
        deleting = self._weights.deletion * _total_sizes(ys)[j]
        return costs / (inserting + deleting)

    def _edits(self, x: Melody, y: Melody) -> Iterator[_Edit]:
        """The cheapest edits that turn y into x, in order."""
        of_x, of_y = map(structures_of, (x, y), metres_of([x, y]))
        a = _rows(of_x)
        b = _rows(of_y)
        moves = empty_moves(a, b)
        _cost(a, b, self._weights, moves)
        for i, j, operation in links_of(retrace(moves, a, b)):
            if i is not None and j is not None:
                cost = _replacement(a, i, b, j, self._weights)
                yield _Edit(of_x[i], of_y[j], operation, cost)
            elif i is not None:
                yield _Edit(of_x[i], None, operation, self._weights.insertion * of_x[i].size)
            elif j is not None:
                yield _Edit(None, of_y[j], operation, self._weights.deletion * of_y[j].size)

    def links(self, x: Melody, y: Melody) -> Iterator[Link]:
        # A shared note belongs to the earlier structure. Two structures pair from their ends.
        steps: list[Step] = []
        x_done = y_done = 0
        for edit in self._edits(x, y):
            down = edit.x.last + 1 - x_done if edit.x else 0
            across = edit.y.last + 1 - y_done if edit.y else 0
            paired = min(down, across)
            if down != across:
                steps.append((down - paired, across - paired, False))
            steps += [(1, 1, edit.operation == "match")] * paired
            x_done += down
            y_done += across
        return links_of(steps)

    def explain(self, x: Melody, y: Melody) -> pd.DataFrame:
        """Show the cheapest edits that turn the structures of y into those of x.

        Parameters
        ----------
        x, y : Melody
            The two melodies.

        Returns
        -------
        pandas.DataFrame
            A row for each edit, in order. ``x_label``, ``x_first`` and ``x_last`` give the label
            and notes of x's structure, and three more columns give y's. Notes count from 0. The
            ``operation`` is "match", "substitute", "insert" (only x has the structure) or "delete"
            (only y has it). ``cost`` adds up to the distance before it is scaled.

        Examples
        --------
        >>> x = Melody([60, 62, 64], range(3), metre="4/4")
        >>> y = Melody([60, 62, 60], range(3), metre="4/4")
        >>> ImplicationRealisation().explain(x, y)[["x_label", "y_label", "operation", "cost"]]
          x_label y_label   operation  cost
        0       P      ID  substitute   2.0
        """
        self.checked([x, y])
        rows = [
            (*_described(edit.x), *_described(edit.y), edit.operation, edit.cost)
            for edit in self._edits(x, y)
        ]
        columns = ["x_label", "x_first", "x_last", "y_label", "y_first", "y_last"]
        table = pd.DataFrame(rows, columns=[*columns, "operation", "cost"])
        table = table.astype(dict.fromkeys(["x_first", "x_last", "y_first", "y_last"], "Int64"))
        table.attrs["measure"] = self.name
        return table


def _described(structure: Structure | None) -> tuple[str | None, int | None, int | None]:
    if structure is None:
        return None, None, None
    return structure.label, structure.first, structure.last
