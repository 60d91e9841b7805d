"""A melody as MEI, the format that Verovio engraves."""

import functools
import itertools
from collections import Counter

import numpy as np

from melsim_core.errors import notify
from melsim_core.estimation import estimate_key, estimate_metre
from melsim_core.keys import Key, signature, written_note
from melsim_core.melody import Melody, Metre

from .rhythm import CROTCHET, Group, Symbol, beat_length, note_spans, written_bars

ACCIDENTALS = {-3: "tf", -2: "ff", -1: "f", 0: "n", 1: "s", 2: "x", 3: "ts"}
_LOWEST_TREBLE = 59  # the lowest median pitch that takes the treble clef
# Notes beyond these need more than three ledger lines, and so a change of clef.
_TREBLE_FLOOR = 52
_BASS_CEILING = 69
_TREBLE = ("G", 2)  # its shape and its line
_BASS = ("F", 4)
_written_note = functools.cache(written_note)


def pitch_name(pitch: int, name: str) -> str:
    """A pitch's name with its octave, for people to read.

    >>> pitch_name(70, "Bb"), pitch_name(59, "Cb")
    ('B♭4', 'C♭4')
    """
    letter, sharps, octave = _written_note(pitch, name)
    return f"{letter}{'♯' * sharps}{'♭' * -sharps}{octave}"


def spelling_of(melody: Melody) -> tuple[str, ...]:
    """Each note's name without its octave: as written, or else as its key suggests."""
    if melody.spelling:
        return melody.spelling
    key = melody.key or estimate_key(melody)
    return tuple(map(key.spell, melody.pitches.tolist()))


def clefs_of(melody: Melody) -> dict[int, tuple[str, int]]:
    """The opening clef under 0, and each change of clef under the note that it stands before."""
    clefs: dict[int, tuple[str, int]] = {}
    current = None
    for note, pitch in enumerate(melody.pitches.tolist()):
        if _TREBLE_FLOOR <= pitch <= _BASS_CEILING:
            continue
        needed = _BASS if pitch < _TREBLE_FLOOR else _TREBLE
        if needed != current:
            clefs[note if clefs else 0] = needed
            current = needed
    return clefs or {0: _TREBLE if np.median(melody.pitches) >= _LOWEST_TREBLE else _BASS}


class _Writer:
    """Writes bars in order, keeping track of ties and of the accidentals in force."""

    def __init__(
        self,
        notes: list[tuple[str, int, int]],
        sharps: int,
        metre: Metre,
        pieces: Counter,
        clefs: dict[int, tuple[str, int]],
    ) -> None:
        self.notes = notes  # the letter, sharps and octave of each
        self.signature = signature(sharps)
        self.metre = metre
        self.clefs = clefs
        self.pieces = pieces  # how many tied symbols each note has
        self.written: Counter[int] = Counter()  # and how many of them are written so far
        self.in_force: dict[tuple[str, int], int] = {}

    def bar(self, groups: list[Group]) -> str:
        self.in_force = {}
        is_common_time = self.metre in ((4, 4), (2, 2))
        beam_length = 2 * CROTCHET if is_common_time else beat_length(self.metre)
        text = ""
        for ratio, run in itertools.groupby(groups, lambda group: group.ratio):
            if ratio is None:
                symbols = [symbol for group in run for symbol in group.symbols]
                text += self.beamed(symbols, beam_length)
                continue
            for group in run:
                notes = self.beamed(group.symbols, None)
                text += f'<tuplet num="{ratio[0]}" numbase="{ratio[1]}">{notes}</tuplet>'
        return text

    def beamed(self, symbols: list[Symbol], beam_length: int | None) -> str:
        """Symbols, with a beam over the short notes in each stretch of `beam_length`."""

        def beam_of(symbol: Symbol) -> int | None:
            if symbol.note is None or symbol.value < 8:
                return None
            return symbol.start // beam_length if beam_length else 0

        text = ""
        for beam, together in itertools.groupby(symbols, beam_of):
            run = list(together)
            is_four_quavers = [(symbol.value, symbol.dots) for symbol in run] == [(8, 0)] * 4
            if beam is None or len(run) == 1:
                text += "".join(map(self.symbol, run))
            elif beam_length == 2 * CROTCHET and not is_four_quavers:
                text += self.beamed(run, CROTCHET)
            else:
                text += f"<beam>{''.join(map(self.symbol, run))}</beam>"
        return text

    def symbol(self, symbol: Symbol) -> str:
        length = f'dur="{symbol.value}"'
        if symbol.dots:
            length += f' dots="{symbol.dots}"'
        if symbol.note is None:
            return f"<rest {length}/>"
        letter, sharps, octave = self.notes[symbol.note]
        piece = self.written[symbol.note]
        self.written[symbol.note] += 1
        attributes = f'pname="{letter.lower()}" oct="{max(octave, 0)}" {length}'
        attributes += _tie(piece, self.pieces[symbol.note])
        expected = self.in_force.get((letter, octave), self.signature[letter])
        if piece == 0 and sharps != expected:
            self.in_force[letter, octave] = sharps
            attributes += f' accid="{ACCIDENTALS[sharps]}"'
        note = f'<note xml:id="note-{symbol.note}-{piece}" {attributes}/>'
        if piece == 0 and symbol.note > 0 and symbol.note in self.clefs:
            shape, line = self.clefs[symbol.note]
            return f'<clef shape="{shape}" line="{line}"/>{note}'
        return note


def _tie(piece: int, pieces: int) -> str:
    """The attribute of the initial, a medial or the terminal symbol of a tied note."""
    if pieces == 1:
        return ""
    if piece == 0:
        return ' tie="i"'
    return ' tie="t"' if piece == pieces - 1 else ' tie="m"'


def _measures(bars: dict[int, list[Group]], writer: _Writer) -> str:
    """Every bar, with a rest in place of each run of empty ones."""
    layers = []
    next_number = 0
    for number, groups in bars.items():
        empty = number - next_number
        if empty == 1:
            layers.append("<mRest/>")
        elif empty > 1:
            layers.append(f'<multiRest num="{min(empty, 999)}"/>')
        layers.append(writer.bar(groups))
        next_number = number + 1
    text = ""
    for count, layer in enumerate(layers, 1):
        barline = "end" if count == len(layers) else "single"
        staff = f'<staff n="1"><layer n="1">{layer}</layer></staff>'
        text += f'<measure right="{barline}">{staff}</measure>'
    return text


def staff_definition(
    clef: tuple[str, int], sharps: int, metre: Metre | None, number: int = 1
) -> str:
    """The clef, the key signature and any time signature."""
    shape, line = clef
    key = "0"
    if sharps:
        key = f"{sharps}s" if sharps > 0 else f"{-sharps}f"
    attributes = f'n="{number}" lines="5" clef.shape="{shape}" clef.line="{line}" keysig="{key}"'
    if metre:
        attributes += f' meter.count="{metre[0]}" meter.unit="{metre[1]}"'
    return f"<staffDef {attributes}/>"


def as_document(staves: str, measures: str) -> str:
    """A whole document, from its staff definitions and its bars."""
    return (
        '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><meiHead/><music><body>'
        f"<mdiv><score><scoreDef><staffGrp>{staves}</staffGrp></scoreDef>"
        f"<section>{measures}</section></score></mdiv></body></music></mei>"
    )


def _signature_of(key: Key) -> int:
    """The sharps of a key, or of its enharmonic twin if it has more than can be written."""
    return key.sharps if abs(key.sharps) <= 7 else Key.on(key.tonic, key.mode).sharps


@functools.lru_cache(maxsize=256)
def _document(
    melody: Melody, spelling: tuple[str, ...], key: Key, metre: Metre
) -> tuple[str, bool]:
    """The MEI, and whether its rhythm had to be rounded."""
    beats, unit = metre
    is_usual = unit in (1, 2, 4, 8, 16, 32) and 0.125 <= beats / unit <= 8
    if not is_usual:
        metre = (4, 4)
    sharps = _signature_of(key)
    spans, is_rounded = note_spans(melody)
    bars = written_bars(spans, metre)
    pieces = Counter(
        symbol.note for groups in bars.values() for group in groups for symbol in group.symbols
    )
    notes = list(map(_written_note, melody.pitches.tolist(), spelling))
    clefs = clefs_of(melody)
    measures = _measures(bars, _Writer(notes, sharps, metre, pieces, clefs))
    staff = staff_definition(clefs[0], sharps, metre if is_usual else None)
    return as_document(staff, measures), is_rounded


def system_opening(melody: Melody, note: int) -> str:
    """MEI for the clef and the key signature of a system whose first note is this one."""
    clefs = clefs_of(melody)
    clef = clefs[max(change for change in clefs if change < max(note, 1))]
    staff = staff_definition(clef, _signature_of(melody.key or estimate_key(melody)), None)
    layer = '<staff n="1"><layer n="1"><space dur="256"/></layer></staff>'
    return as_document(staff, f'<measure right="invis" metcon="false">{layer}</measure>')


def as_mei(melody: Melody) -> str:
    """The melody as MEI. Note k is ``note-k-0``; what is tied to it is ``note-k-1`` and so on."""
    key = melody.key or estimate_key(melody)
    metre = melody.metre or estimate_metre(melody)
    document, is_rounded = _document(melody, spelling_of(melody), key, metre)
    if is_rounded:
        notify(
            f"The rhythm of {melody.id!r} cannot be written exactly, so its notation is rounded. "
            "What you hear, and every number, uses the exact times.",
            shared=True,
        )
    return document
