"""Making variants of a melody, with chosen or random numbers of errors."""

import bisect
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from melsim_core._support.checks import check_whole_number, generator
from melsim_core.collection import melodies_in
from melsim_core.errors import MelsimError
from melsim_core.estimation import keys_of, metres_of
from melsim_core.judgements import ratings
from melsim_core.keys import Key
from melsim_core.melody import TICKS, Melody, Metre, bar_length

from . import slips
from .phrases import reorder_phrases
from .records import Change, Variant

Seed = int | np.random.Generator


class ErrorType(NamedTuple):
    """How likely a variant is to have errors of a type, and how many it may then have."""

    probability: float
    degrees: tuple[int, int, int]


ERRORS = dict(
    zip(
        ratings.ERRORS,
        [
            ErrorType(0.6, (3, 6, 9)),  # rhythm
            ErrorType(0.4, (3, 6, 9)),  # interval
            ErrorType(0.2, (3, 6, 9)),  # contour
            ErrorType(0.2, (1, 2, 3)),  # phrase order
            ErrorType(0.2, (1, 2, 3)),  # modulation
        ],
        strict=True,
    )
)
_TRANSPOSITIONS = (-5, -4, -3, -2, -1, 1, 2, 3, 4, 5)


def make_variant(
    melody: Melody,
    *,
    rhythm: int = 0,
    interval: int = 0,
    contour: int = 0,
    phrase_order: int = 0,
    modulation: int = 0,
    transposition: int = 0,
    seed: Seed = 0,
    id: str | None = None,
) -> Variant:
    """Make a variant with exactly these numbers of errors, in places chosen at random.

    The types are those of Pearce and Müllensiefen (2017, section 3.2). The paper does not say
    how each was carried out, so the details are melsim's own.

    Parameters
    ----------
    melody : Melody
        The original. It is an error if it has too little room for the errors.
    rhythm : int, default 0
        Notes that come early or late, are struck twice, or are tied to an equal note before.
    interval : int, default 0
        Wrong pitches that keep the contour.
    contour : int, default 0
        Wrong pitches that change the contour. A variant cannot have interval errors as well.
    phrase_order : int, default 0
        Swaps of unlike phrases, which are groups of four, two or single bars.
    modulation : int, default 0
        Bars from which the rest of the melody is a tone or semitone higher or lower.
    transposition : int, default 0
        The semitones by which to move the whole variant.
    seed : int or numpy.random.Generator, default 0
        Fixes the random draws.
    id : str, optional
        The variant's id. By default, the melody's id followed by "-variant".

    Returns
    -------
    Variant
        The new ``melody``, with the ``counts`` of its errors and a table of its ``changes``.

    Examples
    --------
    >>> tune = Melody([60, 64, 67, 64, 65, 62, 59, 60], range(8), metre="4/4", key="C")
    >>> variant = make_variant(tune, contour=3, seed=1)
    >>> int((variant.melody.pitches != tune.pitches).sum()), len(variant.changes)
    (3, 3)
    """
    asked = dict(zip(ERRORS, (rhythm, interval, contour, phrase_order, modulation), strict=True))
    counts = {name: check_whole_number(name, count) for name, count in asked.items()}
    if interval and contour:
        raise MelsimError(
            "A variant has interval errors or contour errors, never both. Set one to 0."
        )
    transposition = check_whole_number("transposition", transposition, -127)
    variant = _vary(melody, counts, transposition, generator(seed), id)
    for name, made in variant.counts.items():
        if made < counts[name]:
            raise MelsimError(
                f"Found room in {melody.id!r} for only {made} of the {counts[name]} "
                f"{name.replace('_', ' ')} errors. Ask for fewer, or use a longer melody."
            )
    return variant


def random_variant(
    melody: Melody, *, transpose: bool = False, seed: Seed = 0, id: str | None = None
) -> Variant:
    """Make a variant whose errors are drawn with the probabilities and degrees in `ERRORS`.

    One variant in ten has no errors.

    Parameters
    ----------
    melody : Melody
        The original. With too little room it gets fewer errors, and the record says how many.
    transpose : bool, default False
        Whether to move the variant as well, by one to five semitones up or down.
    seed : int or numpy.random.Generator, default 0
        Fixes the random draws.
    id : str, optional
        The variant's id. By default, the melody's id followed by "-variant".

    Returns
    -------
    Variant
        The new ``melody``, with the ``counts`` of its errors and a table of its ``changes``.

    Examples
    --------
    >>> tune = Melody([60, 64, 67, 64, 65, 62, 59, 60], range(8), metre="4/4", key="C")
    >>> list(random_variant(tune).counts)
    ['rhythm', 'interval', 'contour', 'phrase_order', 'modulation']
    """
    rng = generator(seed)
    draws = dict(zip(ERRORS, rng.random(len(ERRORS)), strict=True))
    draws["contour"] = 1 - draws["interval"]  # each keeps its probability, and they never meet
    counts = dict.fromkeys(ERRORS, 0)
    for name, kind in ERRORS.items():
        if draws[name] < kind.probability:
            counts[name] = kind.degrees[rng.integers(len(kind.degrees))]
    semitones = int(rng.choice(_TRANSPOSITIONS))  # always drawn, so `transpose` changes no error
    return _vary(melody, counts, semitones if transpose else 0, rng, id)


def _vary(
    melody: Melody,
    counts: Mapping[str, int],
    transposition: int,
    rng: np.random.Generator,
    id: str | None,
) -> Variant:
    """A variant with as many of the errors in `counts` as the melody has room for."""
    [key] = keys_of(melodies_in([melody]))
    [metre] = metres_of([melody])
    scale = frozenset(7 * (key.sharps + fifths) % 12 for fifths in range(-1, 6))
    bar = round(bar_length(metre) * TICKS)
    order, onsets, durations, moves = reorder_phrases(melody, bar, counts["phrase_order"], rng)
    columns = np.array([melody.pitches[order], onsets, onsets + durations, order])
    notes = [slips.VariantNote(*values) for values in columns.T.tolist()]
    # Rhythm errors come after those of pitch and spare them, so that none is hidden.
    made = {
        "interval": slips.interval_errors(notes, counts["interval"], scale, rng),
        "contour": slips.contour_errors(notes, counts["contour"], scale, rng),
        "rhythm": slips.rhythm_errors(notes, counts["rhythm"], rng),
        "modulation": slips.modulations(notes, counts["modulation"], bar, rng),
        "phrase_order": [],
    }
    for move in moves:
        [onset] = onsets[order == move.first_note]
        words = f"phrase {move.old_place + 1} comes in place {move.new_place + 1}"
        made["phrase_order"].append(slips.Slip(_nearest_note(notes, onset), move.first_note, words))

    place = {note: k for k, note in enumerate(notes)}
    changes = []
    for name, errors in made.items():
        for note, source, words in errors:
            changes.append(Change(name, place[note], source, note.onset // bar + 1, words))
    changes.sort(key=lambda change: change.note)
    varied = _as_melody(notes, melody, key, metre, f"{melody.id}-variant" if id is None else id)
    sources = np.array([note.source for note in notes])
    return Variant(melody, varied.transpose(transposition), sources, transposition, tuple(changes))


def _nearest_note(notes: list[slips.VariantNote], time: int) -> slips.VariantNote:
    """The note that starts nearest to a time."""
    after = bisect.bisect_left(notes, time, key=lambda note: note.onset)
    return min(notes[max(after - 1, 0) : after + 1], key=lambda note: abs(note.onset - time))


def _as_melody(
    notes: list[slips.VariantNote], original: Melody, key: Key, metre: Metre, id: str
) -> Melody:
    pitches, onsets, ends = np.array([(note.pitch, note.onset, note.end) for note in notes]).T
    ends[:-1] = np.minimum(ends[:-1], onsets[1:])
    spelling = None
    if original.spelling:
        names = dict(zip(original.pitches.tolist(), original.spelling, strict=True))
        spelling = [names.get(pitch) or key.spell(pitch) for pitch in pitches.tolist()]
    return original.replace(
        pitches=pitches,
        onsets=onsets / TICKS,
        durations=(ends - onsets) / TICKS,
        spelling=spelling,
        id=id,
        key=key,
        metre=metre,
        origin="simulated",
        meta={"title": f"{original.title} (variant)", "source": "variant", "original": original.id},
    )
