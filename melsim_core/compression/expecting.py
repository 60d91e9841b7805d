"""How expected each note of a melody is, to a listener who knows other melodies."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..collection import Melodies, melodies_in
from ..errors import MelsimError, one_of
from ..melody import Melody
from .blending import settings
from .combining import MEMORY_BIAS, combined
from .encoding import System
from .model import Model, pool_of
from .tables import NOBODY
from .viewpoints import ATTRIBUTES, ViewpointName

MODELS = ("ltm", "ltm+", "stm", "both", "both+")


def expectation(
    x: Melody,
    train: Melodies | None = None,
    viewpoints: str | Iterable[ViewpointName] = ("pitch",),
    model: str = "both+",
    order: int | None = None,
) -> pd.DataFrame:
    """A row for each note of x: its surprise (``bits``), and the ``entropy`` just before it.

    Both are sums over pitch and onset, whose parts are in ``pitch_bits``, ``onset_entropy`` and so
    on. The alphabets come from `train` and x.

    Parameters
    ----------
    train
        What the long-term model knows. Any melody with the same notes as x is left out.
    model
        "ltm" is the long-term model; "stm" the short-term one, which starts empty and learns from
        x; "both" combines them. With "+", the long-term model learns from x too.
    viewpoints, order
        As in `Compression`.

    Examples
    --------
    >>> x = Melody([60, 62, 60, 62], [0, 1, 2, 3])
    >>> expectation(x, model="stm")["bits"].round(2).tolist()
    [1.0, 1.58, 1.0, 0.85]
    """
    model, system = one_of("model", model, MODELS), System(viewpoints)
    known, notes = melodies_in([] if train is None else train), system.notes(melodies_in([x]))
    if model == "ltm" and all(other.fingerprint == x.fingerprint for other in known):
        raise MelsimError("The long-term model needs other melodies to learn from: give train=.")
    corpus = system.notes([] if model == "stm" else known)
    long_term = Model(system, settings(order), pool_of(known), corpus, learns=model.endswith("+"))
    memories = [long_term] * (model != "stm") + [long_term.short_term()] * (model[:3] != "ltm")
    predictions = [memory.predict(notes, (0, NOBODY, NOBODY)) for memory in memories]

    parts = {f"{a}_{what}": np.zeros(len(x)) for what in ("bits", "entropy") for a in ATTRIBUTES}
    for attribute, first in predictions[0].items():
        p, given = first.combined.copy(), int(attribute == "onset")  # the first onset is certain
        if len(predictions) > 1:
            each = np.array([found[attribute].combined[given:, given:] for found in predictions])
            mixed = combined(each, MEMORY_BIAS)
            p[given:, given:] = mixed / mixed.sum(axis=1, keepdims=True)
        parts[f"{attribute}_bits"] += first.bits(p)
        parts[f"{attribute}_entropy"] -= (p * np.log2(np.where(p > 0, p, 1))).sum(axis=1)
    totals = {what: parts[f"pitch_{what}"] + parts[f"onset_{what}"] for what in ("bits", "entropy")}
    columns = {"pitch": x.pitches, "onset": x.onsets} | totals | parts
    return pd.DataFrame(columns, pd.RangeIndex(len(x), name="note"))
