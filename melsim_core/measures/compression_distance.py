"""Pearce and Müllensiefen's compression distances."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from melsim_core._support.arrays import Bools, Floats, Ints
from melsim_core._support.checks import check_choice
from melsim_core.collection import Melodies, melodies_in
from melsim_core.melody import Melody
from melsim_core.prediction import explaining
from melsim_core.prediction.blending import make_settings
from melsim_core.prediction.encoding import EncodedNotes, alphabets_of, encode
from melsim_core.prediction.model import Prediction, ViewpointModel
from melsim_core.prediction.system import System
from melsim_core.prediction.workspace import NOBODY
from melsim_core.viewpoints import ViewpointName, invariances_of

from .base import Measure

DISTANCES = ("D1", "D2", "D3", "NCD")


class Compression(Measure):
    """The bits needed for one melody by a PPM* model that has learnt the other.

    With C(x|y) the bits for x once y is learnt, and C(x) its bits under a model that starts empty
    and learns as it goes (Pearce & Müllensiefen 2017, section 2):

    - D1 = C(x|y), in bits, and D2 = C(x|y) / len(x), in bits per note. Both are x given y.
    - D3 is the larger of the two D2s; NCD = max(C(x|y), C(y|x)) / max(C(x), C(y)), or 0 for 0/0.
      Both are symmetric.

    All are at least 0 and have no upper limit, and a melody is at some distance from itself. One
    note is enough. Without "onset" they ignore a delay. No system quite ignores key or tempo,
    because the alphabets hold the pitches and note values of both melodies.

    Parameters
    ----------
    viewpoints : str or list
        Names from `VIEWPOINTS`; a tuple of names is a link. The default is the system that best
        fitted the paper's Experiment 2.
    distance : str, default "D3"
        "D1", "D2", "D3" or "NCD".
    order : int, optional
        The longest context used. None means no bound.
    alphabet : Collection or list of Melody, optional
        Melodies whose pitches and note values join the pair's, to put all pairs on one scale.
    prior : Collection or list of Melody, optional
        Melodies that the model knows before it learns y; they join the alphabets too. Any with
        the same notes as x or y is left out.
    escape : str, default "C"
        As in `PPM`, for C(x|y). C(x) always uses method X.
    exclusion : bool, default True
        As in `PPM`, for C(x|y). C(x) always uses it.
    update_exclusion : bool, default False
        As in `PPM`, for C(x|y). C(x) always uses it.

    Examples
    --------
    >>> x = Melody([60, 62, 64, 62], [0, 1, 2, 4])
    >>> y = Melody([60, 62, 64, 60, 62], [0, 1, 2, 3, 5])
    >>> round(Compression(["pitch", "interval", "onset"], distance="D3")(x, y), 3)
    2.23
    """

    logged = True

    def __init__(
        self,
        viewpoints: str | Iterable[ViewpointName] = ("pitch", "interval", "onset"),
        distance: str = "D3",
        order: int | None = None,
        alphabet: Melodies | None = None,
        *,
        prior: Melodies | None = None,
        escape: str = "C",
        exclusion: bool = True,
        update_exclusion: bool = False,
    ) -> None:
        system = System(viewpoints)
        pooled = melodies_in([] if alphabet is None else alphabet)
        known = melodies_in([] if prior is None else prior)
        self._model = ViewpointModel(
            system,
            make_settings(order, escape, exclusion, update_exclusion),
            alphabets_of(system, pooled + known),
            encode(system, known),
            learns=False,
        )
        self._arguments: dict[str, Any] = {
            "viewpoints": system.links,
            "distance": distance,
            "order": order,
            "alphabet": pooled,
            "escape": escape,
            "exclusion": exclusion,
            "update_exclusion": update_exclusion,
        }
        self.viewpoints = system.labels
        self.distance = check_choice("distance", distance, DISTANCES)
        self.order = order
        self.symmetric = self.distance in ("D3", "NCD")
        self.invariances = _invariances(system)

        details = [", ".join(system.labels)]
        if order is not None:
            details.append(f"order {order}")
        if pooled:
            details.append(f"alphabet of {len(pooled)} melodies")
        if known:
            details.append(f"prior of {len(known)} melodies")
        if escape.upper() != "C":
            details.append(f"escape {escape.upper()}")
        if not exclusion:
            details.append("no exclusion")
        if update_exclusion:
            details.append("update exclusion")
        self.name = f"{self.distance} ({'; '.join(details)})"

    def knowing(self, prior: Melodies | None) -> "Compression":
        """Make the same measure with another prior corpus.

        Parameters
        ----------
        prior : Collection, list of Melody or None
            What the new measure knows before it learns y.

        Returns
        -------
        Compression
            A new measure. This one is unchanged.
        """
        return Compression(**self._arguments, prior=prior)

    def prepare(self, melodies: Sequence[Melody]) -> EncodedNotes:
        return encode(self._model.system, melodies)

    def compare(self, xs: EncodedNotes, ys: EncodedNotes, i: Ints, j: Ints) -> Floats:
        notes = xs
        if ys is not xs:
            notes = xs.joined(ys)
            j = j + len(xs.melodies)
        (found,) = distances(self._model, notes, i, j, [self.distance])
        return found[:, 0]

    def _predict(self, x: Melody, y: Melody) -> dict[str, Prediction]:
        return self._model.predict(self.prepare(self.checked([x, y])), (0, 1, 1))

    def explain(self, x: Melody, y: Melody) -> pd.DataFrame:
        """Show what each note of x costs, given y.

        Parameters
        ----------
        x : Melody
            The melody to predict.
        y : Melody
            The melody that the model has learnt.

        Returns
        -------
        DataFrame
            A row for each note: its ``pitch``, ``onset`` and ``bits``, which sum to C(x|y).
            ``pitch_bits`` and ``onset_bits`` add up to ``bits``. For each viewpoint,
            ``bits[NAME]`` is the cost under it alone, and ``context[NAME]`` is the order that its
            prediction started from. Both are empty where the viewpoint is undefined.
        """
        table = explaining.note_costs(x, self._predict(x, y))
        table.attrs["measure"] = self.name
        return table

    def distribution(self, x: Melody, y: Melody, note: int) -> pd.DataFrame:
        """Show what the model expected of one note of x, given y.

        Parameters
        ----------
        x : Melody
            The melody to predict.
        y : Melody
            The melody that the model has learnt.
        note : int
            A note of x, counting from 0.

        Returns
        -------
        DataFrame
            The columns are ``attribute``; ``value``, a MIDI pitch or the crotchets since the
            previous onset; ``viewpoint``, a name or "combined"; ``probability``; and ``actual``,
            which is true for the note's own value.
        """
        return explaining.distribution(self._predict(x, y), explaining.check_note(x, note))

    def sources(self, x: Melody, y: Melody, note: int) -> pd.DataFrame:
        """Find the places in y that the prediction of one note of x came from.

        Parameters
        ----------
        x : Melody
            The melody to predict.
        y : Melody
            The melody that the model has learnt.
        note : int
            A note of x, counting from 0.

        Returns
        -------
        DataFrame
            A row for each place, longest context first: the ``viewpoint``; the ``context``, how
            many of the symbols before match, up to the order that the model used; the ``note`` of
            y that came next; and ``agrees``, whether it continues as x does. Every other note of y
            counts too, with a context of 0.
        """
        note = explaining.check_note(x, note)
        return explaining.sources(self._model.system, x, y, note, self._predict(x, y))


def _invariances(system: System) -> frozenset[str]:
    """What a system ignores. Any alphabet of pitches or of IOIs depends on key or on tempo."""
    found = invariances_of(system.parts)
    if not {"pitch", "key_signature", "staff_position", "accidental"}.isdisjoint(system.attributes):
        found -= {"transposition"}
    if not {"onset", "ioi", "duration", "rest"}.isdisjoint(system.attributes):
        found -= {"tempo"}
    return found


def distances(
    model: ViewpointModel,
    notes: EncodedNotes,
    i: Ints,
    j: Ints,
    kinds: Sequence[str],
    subsets: Bools | None = None,
) -> list[Floats]:
    """Each kind of distance ``[pair, subset of the viewpoints]``, of melodies i given j."""
    lengths = np.array([len(melody) for melody in notes.melodies])[:, None]
    count = len(i)
    x = i
    y = j
    if "D3" in kinds or "NCD" in kinds:  # these need both directions
        x = np.append(i, j)
        y = np.append(j, i)
    # Jobs are sorted by y, so that each y is indexed once. Small integers sort fastest.
    order = np.argsort(y.astype(np.min_scalar_type(len(lengths))), kind="stable")

    def bits(model: ViewpointModel, *job: Ints) -> Floats:
        in_order = model.bits(notes, np.stack([side[order] for side in job], axis=1), subsets)
        unsorted = np.empty_like(in_order)
        unsorted[order] = in_order
        return unsorted

    def larger_direction(values: Floats) -> Floats:
        return np.maximum(values[:count], values[count:])

    given = bits(model, x, y, y)
    per_note = given / lengths[x]
    found = {"D1": given[:count], "D2": per_note[:count]}
    if "D3" in kinds:
        found["D3"] = larger_direction(per_note)
    if "NCD" in kinds:
        alone = larger_direction(bits(model.short_term(), y, np.full_like(y, NOBODY), x))
        zeros = np.zeros_like(alone)
        found["NCD"] = np.divide(larger_direction(given), alone, out=zeros, where=alone > 0)
    return [found[kind] for kind in kinds]
