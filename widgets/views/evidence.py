"""A pair's standing among strangers and its shared passages, in words and in notation."""

import math

import pandas as pd

from melsim_core.alignment import Unusualness
from melsim_core.alignment.reference import BUILT_IN_NAME
from melsim_core.melody import Melody

from .base import View, stack
from .chances import LEVEL, marked_histogram
from .colours import CATEGORIES, GREY
from .method_sentences import measure_words
from .staves import notation
from .tables import table
from .texts import headline, strong
from .words import counted, p_words

MOST_MARKED = 6  # passages that have a colour of their own
CAUTION = (
    "Two tunes may draw on a common source or a common style. And if this pair was picked from "
    "many for being alike, chance had many tries."
)
_STOCK_SHARE = 0.01  # of the reference tunes
_STOCK_TUNES = 3


def verdict(x: Melody, y: Melody, unusual: Unusualness) -> View:
    """The headline: whether the pair is closer than chance."""
    opening = f"“{x.title}” and “{y.title}” are "
    real = unusual.among_real
    if real and real.p_value < LEVEL <= unusual.p_value:
        return headline(
            opening,
            f"closer than the built-in tunes usually come ({p_words(real.p_value)}), but ",
            strong("a shared style and rhythm could account for that"),
            f" ({p_words(unusual.p_value)}).",
        )
    finding = "closer than" if unusual.p_value < LEVEL else "not clearly closer than"
    return headline(
        opening,
        strong(f"{finding} unrelated tunes usually come"),
        f" ({p_words(unusual.p_value)}).",
    )


def chance_words(unusual: Unusualness) -> str:
    """The counts behind the p, and how finely they can tell."""
    words = (
        f"Their distance by {unusual.measure} is {unusual.distance:#.3g}. Of {unusual.pairs:,} "
        f"unrelated pairs of these lengths from {unusual.reference}, {unusual.as_close or 'none'} "
        "came as close."
    )
    if unusual.tied:
        words += f" Of those, {unusual.tied} tied with this pair, and a tie counts half."
    if not unusual.as_close:
        words += " So many pairs can give no smaller p, and the true share may be smaller."
    if unusual.reference == BUILT_IN_NAME:
        words += " Those were chorales and dances."
    if unusual.is_simulated:
        words += (
            " Each has the rhythm of one melody, and its steps in a new order. If you can, give "
            "a reference from the pair's own repertoire."
        )
    return words


def search_words(p_value: float, count: int) -> str:
    """Whether the first result in a search of `count` tunes is closer than chance."""
    if math.isnan(p_value):
        return "There are too few tunes to say whether that is more than chance."
    finding = "is closer than" if p_value < LEVEL else "is not clearly closer than"
    return f"That {finding} the nearest of {count:,} unrelated tunes would be ({p_words(p_value)})."


def among_strangers(unusual: Unusualness) -> View:
    """A histogram of the unrelated pairs' distances, with a line at this pair's."""
    subtitle = counted(unusual.pairs, "unrelated pair")
    return marked_histogram(unusual.strangers, unusual.distance, "Distance", subtitle, width=480)


def _is_stock(passages: pd.DataFrame) -> pd.Series:
    least = max(_STOCK_TUNES, _STOCK_SHARE * passages.attrs["reference_size"])
    return passages["held_by"] >= least


def passage_words(passages: pd.DataFrame) -> str:
    """How many passages there are, and how common the strongest is."""
    if passages.empty:
        return "They share no passage that is long or rare enough to list."
    first = passages.iloc[0]
    holders = first["held_by"] or "none"
    which = "It" if len(passages) == 1 else "The strongest"
    words = (
        f"They share {counted(len(passages), 'passage')}. {which} earns {first['bits']:,.0f} bits, "
        f"and is in {holders} of {passages.attrs['reference_size']:,} other tunes"
    )
    if _is_stock(passages).iloc[0]:
        words += ", so it is a stock figure"
    return f"{words}. Unrelated tunes often share a passage, but seldom one of over 20 bits."


def passage_table(passages: pd.DataFrame, *, click: str, selected: int) -> View:
    """The passages, numbered from 1."""
    rows = pd.DataFrame(
        {
            "bars of the first": passages["x_bars"],
            "bars of the second": passages["y_bars"],
            "notes": passages["x_stop"] - passages["x_start"],
            "semitones up": passages["transposition"],
            "bits": passages["bits"],
            "other tunes with it": passages["held_by"],
            "stock figure": _is_stock(passages).map({True: "yes", False: "no"}),
        }
    )
    rows.index = pd.RangeIndex(1, len(rows) + 1, name="passage")
    return table(rows, formats={"bits": ".0f"}, click=click, selected=[selected])


def _colour(number: int) -> str:
    return CATEGORIES[number - 1] if number <= MOST_MARKED else GREY


def _notes(passages: pd.DataFrame, number: int, side: str) -> range:
    """The notes of a passage, numbered from 1, in "x" or in "y"."""
    row = passages.iloc[number - 1]
    return range(row[f"{side}_start"], row[f"{side}_stop"])


def one_passage(x: Melody, y: Melody, passages: pd.DataFrame, number: int) -> View:
    """A passage alone, as each tune has it, to see and hear."""
    staves = []
    for side, melody in (("x", x), ("y", y)):
        notes = _notes(passages, number, side)
        bars = passages[f"{side}_bars"].iloc[number - 1]
        remark = f"bars {bars}" if " to " in bars else f"bar {bars}"
        part = melody.excerpt(notes.start, notes.stop)
        staves.append(notation(part, remark=remark, colours=[_colour(number)] * len(part)))
    return stack(*staves)


def marked_tunes(x: Melody, y: Melody, passages: pd.DataFrame, opened: int) -> View:
    """Both tunes, with a band behind each passage. A long tune shows the page of that `opened`."""
    staves = []
    for side, melody in (("x", x), ("y", y)):
        marks = {}
        tooltips = ["Not shared"] * len(melody)
        for number in [*range(len(passages), 0, -1), opened]:  # the last is on top
            for note in _notes(passages, number, side):
                marks[note] = _colour(number)
                tooltips[note] = f"Passage {number}"
        around = _notes(passages, opened, side).start
        staves.append(notation(melody, marks=marks, tooltips=tooltips, around=around))
    return stack(*staves)


def comparison_methods(measure: str | None = None, reference: str | None = None) -> str:
    """Describe how a pair was judged against chance, and how its shared passages were found.

    Parameters
    ----------
    measure : str, optional
        A name in ``ms.MEASURES``. By default, the recommended measure.
    reference : str, optional
        What the reference tunes were. By default, the built-in music.

    Returns
    -------
    str
        The paragraph, for `methods`.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> "NoisyCopy" in mw.comparison_methods()
    True
    """
    other_side = ""
    if not reference:
        reference = "the built-in chorales and dance tunes of the music21 corpus"
        other_side = (
            "The longer melody was replaced in its turn. Each melody with at least 16 different "
            "runs of four intervals was also replaced by simulated tunes, which had its rhythm "
            "and repeats, and a Markov chain of its pitches. The largest p was taken. "
        )
    return (
        f"The melodies were compared by {measure_words(measure)}. The reference tunes were from "
        f"{reference}, without versions of the two melodies. The shorter melody was replaced by "
        "up to 200 of them, of like style, cut or lengthened to its number of notes. p is the "
        "share of these pairs that came as close, counting the pair itself, and a tie as half. "
        f"{other_side}Passages were found by local alignment in any key and at any tempo. They "
        "were scored in bits, by the rarity of their intervals and rhythms. A reference tune was "
        "counted as holding a passage if it earned 80% of those bits."
    )
