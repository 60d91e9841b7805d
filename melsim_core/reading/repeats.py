"""Playing out repeats, endings and lists of sections."""

import dataclasses
from collections.abc import Iterator

from .score import EPSILON, MAX_EVENTS, Bar, Note, Part, Unreadable, too_long


def unfold(part: Part, order: list[str]) -> None:
    """Rewrite a part's notes and bars in the order of playing."""
    bars, notes = part.bars, part.notes
    contents: list[list[Note]] = [[] for _ in bars]
    k = 0
    for note in notes:
        while k + 1 < len(bars) and note.onset > bars[k + 1].start - EPSILON:
            k += 1
        contents[k].append(note)
    ends = [bar.start for bar in bars[1:]]
    ends.append(max([bars[-1].start, *(note.onset + note.duration for note in contents[-1])]))

    part.notes, part.bars, time = [], [], 0.0
    for k in _by_sections(bars, order) if order else _by_signs(bars):
        if len(part.bars) > MAX_EVENTS:
            raise too_long()
        shift = time - bars[k].start
        part.bars.append(Bar(time, bars[k].metre))
        for note in contents[k]:
            part.add(dataclasses.replace(note, onset=note.onset + shift))
        time = ends[k] + shift


def _by_sections(bars: list[Bar], order: list[str]) -> Iterator[int]:
    sections: dict[str, list[int]] = {}
    current: list[int] = []
    sections[""] = current
    for k, bar in enumerate(bars):
        if bar.section:
            current = sections.setdefault(bar.section, [])
        current.append(k)
    for name in ["", *order]:
        if name not in sections:
            raise Unreadable(f"its list of sections names {name!r}, but no section is so labelled.")
        yield from sections[name]


def _by_signs(bars: list[Bar]) -> Iterator[int]:
    """A repeat with no opening sign starts where the previous one ended."""
    start = k = 0
    while k < len(bars):
        if bars[k].opens and k > start:
            yield from range(start, k)
            start = k
        if bars[k].ending:
            endings = _endings(bars, k)
            passes = {number: span for span in endings for number in bars[span.start].ending}
            repeats = any(bars[span[-1]].plays > 1 for span in endings)
            for number in range(1, max(2, *passes) + 1 if repeats else 1):
                yield from range(start, k)
                yield from passes.get(number, ())
            if not repeats:
                yield from range(start, endings[-1].stop)
            start = k = endings[-1].stop
        elif bars[k].plays > 1:
            for _ in range(bars[k].plays):
                yield from range(start, k + 1)
            start = k = k + 1
        else:
            k += 1
    yield from range(start, len(bars))


def _endings(bars: list[Bar], k: int) -> list[range]:
    """The run of endings that starts at bar `k`. The last is at most as long as the first."""
    spans: list[range] = []
    seen: set[int] = set()
    while k < len(bars) and bars[k].ending and seen.isdisjoint(bars[k].ending):
        seen.update(bars[k].ending)
        stop = k + 1
        while stop < len(bars) and not (
            bars[stop - 1].plays > 1 or bars[stop].opens or bars[stop].ending
        ):
            stop += 1
        spans.append(range(k, stop))
        k = stop
    if len(spans) > 1:
        spans[-1] = spans[-1][: len(spans[0])]
    return spans
