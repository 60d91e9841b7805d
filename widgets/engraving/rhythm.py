"""From onsets and durations to bars of written note values.

Times are whole numbers, with `CROTCHET` to the crotchet.
"""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from melsim_core.melody import TICKS, Melody, Metre, to_ticks

_PER_TICK = 4  # makes the shortest dotted value a whole number
CROTCHET = _PER_TICK * TICKS
_SEMIQUAVER = CROTCHET // 4
_DEMISEMIQUAVER = CROTCHET // 8
_ODD = CROTCHET // (CROTCHET & -CROTCHET)  # divides every time that is outside a tuplet
_FINEST = CROTCHET // _ODD // 32  # divides every time on a grid of 32 parts, in a tuplet or not
_TUPLETS = (1, 3, 5, 7, 9, 11, 13)
_LONGEST = 32 * CROTCHET  # a longer note is drawn at this length
# Each length that one symbol can show, longest first: (1 for a semibreve, 2 for a minim..., dots).
_VALUES = {
    4 * CROTCHET // 2**power * (2 + dots) // 2: (2**power, dots)
    for power in range(11)
    for dots in (1, 0)
}


class WrittenSpan(NamedTuple):
    """The time that a note or a rest takes up on the page."""

    start: int
    end: int
    note: int | None  # None is a rest


class Symbol(NamedTuple):
    """A written note or rest. A note of the melody is one symbol, or several tied together."""

    start: int  # from the barline
    note: int | None
    value: int  # 1 for a semibreve, 2 for a minim, and so on
    dots: int


class Group(NamedTuple):
    """Consecutive symbols: a tuplet such as (3, 2), or plain notes if `ratio` is None."""

    symbols: list[Symbol]
    ratio: tuple[int, int] | None = None


def _odd_part(time: int) -> int:
    """The odd factor of a time's denominator: 3 within a triplet, and 1 outside any tuplet."""
    return _ODD // math.gcd(time, _ODD)


def _is_writable(time: int) -> bool:
    return _odd_part(time) in _TUPLETS and time % _FINEST == 0


def _nearest(time: int, step: int) -> int:
    return round(Fraction(time, step)) * step


def note_spans(melody: Melody) -> tuple[list[WrittenSpan], bool]:
    """Each note's written start and end, and whether any onset had to be rounded."""
    exact = [_PER_TICK * ticks for ticks in melody.onset_ticks.tolist()]
    is_rounded = not all(map(_is_writable, exact))
    starts = _rounded_onsets(exact) if is_rounded else exact
    next_starts = [*starts[1:], starts[-1] + 2 * _LONGEST]
    spans = []
    for k, ticks in enumerate(to_ticks(melody.durations).tolist()):
        start = starts[k]
        next_start = next_starts[k]
        end = exact[k] + min(_PER_TICK * ticks, _LONGEST)
        fits_tuplet = _odd_part(end) in (1, 3, _odd_part(start), _odd_part(next_start))
        if is_rounded or not _is_writable(end) or not fits_tuplet:
            next_semiquaver = (start // _SEMIQUAVER + 1) * _SEMIQUAVER
            end = max(_nearest(end, _SEMIQUAVER), next_semiquaver)
        shortest_rest = min(_SEMIQUAVER, (next_start - start) / 4)
        if next_start - end < shortest_rest:
            end = next_start
        spans.append(WrittenSpan(start, end, k))
    return spans, is_rounded


def _rounded_onsets(onsets: list[int]) -> list[int]:
    """Onsets on the nearest semiquavers; or if two would meet, on separate demisemiquavers."""
    starts = [_nearest(time, _SEMIQUAVER) for time in onsets]
    if len(set(starts)) == len(starts):
        return starts
    starts = [_nearest(onsets[0], _DEMISEMIQUAVER)]
    for time in onsets[1:]:
        starts.append(max(_nearest(time, _DEMISEMIQUAVER), starts[-1] + _DEMISEMIQUAVER))
    return starts


def beat_length(metre: Metre) -> int:
    """The length under one beam: a crotchet, or a dotted one in metres such as 6/8."""
    beats, unit = metre
    return 12 * CROTCHET // unit if unit >= 8 and beats % 3 == 0 else CROTCHET


def _plain_symbols(span: WrittenSpan, beat: int) -> Iterator[Symbol]:
    """A span as tied symbols, cut at the beats wherever one symbol would hide them."""
    start, end, note = span
    while start < end:
        length = _first_symbol_length(start, end, beat, is_rest=note is None)
        yield Symbol(start, note, *_VALUES[length])
        start += length


def _first_symbol_length(start: int, end: int, beat: int, is_rest: bool) -> int:
    length = end - start
    into_beat = start % beat
    is_off_beat = beat == CROTCHET and 2 * into_beat == beat
    is_syncopation = not is_rest and is_off_beat and length in (beat, 1.5 * beat)
    if into_beat and not is_syncopation:
        length = min(length, beat - into_beat)
    elif length > beat:
        hides_dotted_beat = beat != CROTCHET and length % beat != 0
        if length not in _VALUES or hides_dotted_beat:
            length -= length % beat
    if length in _VALUES:
        return length
    return next(
        value for value in _VALUES if value < length and (value <= beat or value % beat == 0)
    )


def _tuplet(spans: list[WrittenSpan], *, allow_ties: bool) -> Group | None:
    """The spans as one tuplet, or None if that would need ties and they are not allowed."""
    # The tuplet has `count` notes in the time of `time`.
    count = math.lcm(*(_odd_part(span.end) for span in spans))
    power_of_two = 2 ** (count.bit_length() - 1)
    total = Fraction(spans[-1].end - spans[0].start, CROTCHET)
    time = power_of_two
    if total.numerator == 3 and count > 3:  # it fills a dotted value
        time = 3 * 2 ** max(count.bit_length() - 3, 0)
    stretched = [(span.end - span.start) * count for span in spans]
    if time % 3 == 0 and any(_odd_part(length // 3) > 1 for length in stretched):
        time = power_of_two
    lengths = [length // time for length in stretched]
    is_simple = total.numerator <= 4 and all(length in _VALUES for length in lengths)
    if not is_simple and not allow_ties:
        return None
    symbols = []
    for span, length in zip(spans, lengths, strict=True):
        symbols += [Symbol(span.start, span.note, *_VALUES[value]) for value in _tied(length)]
    return Group(symbols, (count, time))


def _tied(length: int) -> list[int]:
    """Note values that add up to a length, longest first. There is always at least one."""
    values = []
    for value in _VALUES:
        while value <= length:
            values.append(value)
            length -= value
    return values or [min(_VALUES)]


def _runs(spans: list[WrittenSpan]) -> Iterator[list[WrittenSpan]]:
    """The spans, cut wherever one ends outside a tuplet."""
    run: list[WrittenSpan] = []
    for span in spans:
        run.append(span)
        if _odd_part(span.end) == 1:
            yield run
            run = []


def _cut_at_beats(span: WrittenSpan, beat: int) -> Iterator[WrittenSpan]:
    """A span, cut at the beats that divide it from the tuplets at its ends."""
    cuts = {span.start, span.end}
    for edge in (span.start, span.end):
        if _odd_part(edge) > 1:
            cuts |= {edge // beat * beat, (edge // beat + 1) * beat}
    inside = sorted(cut for cut in cuts if span.start <= cut <= span.end)
    return (WrittenSpan(start, end, span.note) for start, end in itertools.pairwise(inside))


def _groups(spans: list[WrittenSpan], beat: int, *, was_cut: bool = False) -> Iterator[Group]:
    """A bar's spans as plain symbols and tuplets. An awkward tuplet is first cut at the beats."""
    for run in _runs(spans):
        if len(run) == 1:
            yield Group(list(_plain_symbols(run[0], beat)))
            continue
        tuplet = _tuplet(run, allow_ties=was_cut)
        if tuplet:
            yield tuplet
        else:
            pieces = [piece for span in run for piece in _cut_at_beats(span, beat)]
            yield from _groups(pieces, beat, was_cut=True)


def _cut_at_barlines(spans: list[WrittenSpan], bar: int) -> dict[int, list[WrittenSpan]]:
    """The pieces of notes in each bar, timed from its barline."""
    pieces: dict[int, list[WrittenSpan]] = {}
    for start, end, note in spans:
        for number in range(start // bar, (end - 1) // bar + 1):
            line = number * bar
            piece = WrittenSpan(max(start, line) - line, min(end - line, bar), note)
            pieces.setdefault(number, []).append(piece)
    return pieces


def _with_rests(notes: list[WrittenSpan], start: int, end: int) -> list[WrittenSpan]:
    """Notes, with a rest in every gap between `start` and `end`."""
    spans = []
    for note in notes:
        spans += [WrittenSpan(start, note.start, None), note]
        start = note.end
    spans.append(WrittenSpan(start, end, None))
    return [span for span in spans if span.start < span.end]


def written_bars(spans: list[WrittenSpan], metre: Metre) -> dict[int, list[Group]]:
    """The contents of each bar that has a note, by its number from 0.

    An upbeat has no rests before it, and the last bar none after its last beat.
    """
    bar = 4 * CROTCHET * metre[0] // metre[1]
    beat = beat_length(metre)
    bars = {}
    for number, notes in _cut_at_barlines(spans, bar).items():
        first = notes[0].start
        last = notes[-1].end
        is_upbeat = number == spans[0].start // bar and number <= 0 and 2 * first >= bar
        is_final = notes[-1].note == spans[-1].note and number * bar + last == spans[-1].end
        start = 0
        if is_upbeat:
            start = first if _odd_part(first) == 1 else first // beat * beat
        end = bar
        if is_final:
            end = last if _odd_part(last) == 1 else min((last // beat + 1) * beat, bar)
        bars[number] = list(_groups(_with_rests(notes, start, end), beat))
    return bars
