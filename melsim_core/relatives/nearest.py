"""A tune's likeliest relatives."""

import pandas as pd

from ..collection import Collection, Melodies, as_collection
from ..errors import MelsimError, listing, notify
from ..measures import Measure, MeasureLike, as_measure, search
from ..melody import Melody


def long_enough(tunes: Melodies, measure: Measure) -> Collection:
    """The tunes that `measure` can take, with a notice of the rest. Two at least must remain."""
    tunes = as_collection(tunes)
    if short := [tune.id for tune in tunes if len(tune) < measure.min_notes]:
        notify(f"{measure.name} needs {measure.min_notes} notes, so it left out {listing(short)}.")
        tunes = tunes[[len(tune) >= measure.min_notes for tune in tunes]]
    if len(tunes) < 2:
        raise MelsimError("Finding relatives takes at least two tunes. Load a folder of them.")
    return tunes


def closest(
    x: Melody, tunes: Melodies, *, measure: MeasureLike | None = None, k: int = 10
) -> pd.DataFrame:
    """As `search`, with titles, and passing over x itself and any tunes that are too short."""
    measure = as_measure(measure)
    tunes = long_enough(tunes, measure)
    found = search(x, tunes, measure=measure, k=k + 1)
    found = found[[tunes[id] != x for id in found["id"]]].head(k).reset_index(drop=True)
    found.insert(1, "title", [tunes[id].title for id in found["id"]])
    return found
