"""Plaine & Easie Code, the notation of RISM's incipits: as @fields, or as JSON."""

import itertools
import re
from collections.abc import Iterator
from pathlib import PurePath

from ..keys import Key
from ..melody import bar_length
from .abc_fields import read_metre
from .files import File
from .score import MAX_EVENTS, Note, Part, Piece, Unreadable, dotted, signature, spelt, too_long

_VALUES = dict(zip("0912486357", (16 / 2**k for k in range(10)), strict=True))
_ACCIDENTALS = {"xx": 2, "x": 1, "n": 0, "b": -1, "bb": -2}
_FIELD = re.compile(
    r'^[ \t]*@(\w+):(.*)|"(clef|keysig|timesig|key|data)"\s*:\s*"([^"]*)"', re.MULTILINE
)
_TOKEN = re.compile(
    r"""(?P<note>[A-G-]) | (?P<octave>'+|,+) | (?P<values>(?:\d\.*)+) | (?P<accidental>xx?|bb?|n)
    | (?P<bar>:?//?:?) | (?P<rest>=\d{0,6}) | (?P<count>;\d*) | (?P<clef>%[A-Za-z][-+]\d)
    | (?P<key>\$[xbn]?[A-G\[\]]*) | (?P<metre>@(?:\d+/\d+|[co]\.?/?(?:\d(?:/\d)?)?|\d))
    | (?P<ignored>[\s{}t?]|~.*) | (?P<sign>qq|.)""",
    re.VERBOSE | re.ASCII,
)


def read(file: File) -> Iterator[Piece]:
    text, stem = file.text.replace("\r\n", "\n").replace("\r", "\n"), PurePath(file.name).stem
    records: list[dict[str, str]] = [{}]
    line, position = 1, 0
    for match in _FIELD.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        name = (match[1] or match[3]).lower()
        if name in records[-1] or (name == "start" and records[-1]):
            records.append({})
        records[-1][name] = (match[2] or match[4] or "").strip()
        if name == "data":
            records[-1]["place"] = f"line {line}"
    records = [record for record in records if "data" in record]
    records = records or [{"data": text if not position and "@data" not in text else ""}]
    for position, record in enumerate(records, 1):
        name = stem if len(records) == 1 else record.get("start") or f"{stem}-{position}"
        incipit = _Incipit(record.get("place", "line 1"))
        piece = Piece(name, [incipit.part], place=incipit.place)
        try:
            incipit.key(record.get("keysig", ""))
            incipit.metre(record.get("timesig", ""))
            incipit.data(record["data"])
        except Unreadable as error:
            piece.error = error
        yield piece


class _Incipit:
    def __init__(self, place: str) -> None:
        self.part, self.place = Part(), place
        self.time, self.octave = 0.0, 4
        self.values: Iterator[float] = itertools.repeat(1.0)
        self.value = self.last = 0.0  # the latest note's value, and its onset
        self.altered = signature(0)
        self.accidentals: dict[tuple[str, int], int] = {}
        self.accidental: int | None = None
        self.written: tuple[tuple[str, int], int] | None = None
        self.graces = 0.0  # how many of the coming notes are grace notes
        self.in_chord = False
        self.group: tuple[float, int, float] | None = None  # since "(": time, note, total value
        self.count = self.events = 0
        self.figure: list[tuple[float, int]] = []  # the time and note at each "!"
        self.bar_starts = [(0.0, 0)]

    def key(self, text: str) -> None:
        sign = {"x": 1, "b": -1}.get(text.lstrip("$")[:1], 0)
        letters = set(re.findall("[A-G]", text))
        self.altered = signature(0) | dict.fromkeys(letters, sign)
        self.part.set_key(Key(sign * len(letters)), self.place, has_mode=False)

    def metre(self, text: str) -> None:
        common = {"c": (4, 4), "c/": (2, 2)}.get(text.lower())
        self.part.bars[-1].metre = common or read_metre(text.lstrip("co./"))

    def data(self, text: str) -> None:
        if len(text) > 10 * MAX_EVENTS:
            raise too_long(self.place)
        previous = ""
        for match in _TOKEN.finditer(text):
            kind, token = match.lastgroup, match[0]
            if kind == "note":
                self.note(token)
            elif kind == "octave":
                self.octave = 3 + len(token) if token[0] == "'" else 4 - len(token)
            elif kind == "values":
                found = re.findall(r"(\d)(\.*)", token)
                self.values = itertools.cycle([dotted(_VALUES[n], len(dots)) for n, dots in found])
            elif kind == "accidental":
                self.accidental = _ACCIDENTALS[token]
            elif kind == "bar":
                self.barline(token)
            elif kind == "rest":
                self.time += int(token[1:] or 1) * bar_length(self.part.bars[-1].metre or (4, 4))
            elif kind == "count":
                self.count = int(token[1:4] or 0)
            elif kind == "key":
                self.key(token)
            elif kind == "metre":
                self.metre(token[1:])
            elif token == "(":
                has_total = (
                    previous == "values"
                    and text[match.end() : match.end() + 9].lstrip("{',")[:1].isdigit()
                )
                self.group = self.time, len(self.part.notes), next(self.values) * has_total
                self.count = self.events = 0
            elif kind == "sign":
                self.sign(token, match.start())
            previous = previous if kind in ("octave", "ignored") else kind or ""

    def sign(self, token: str, position: int) -> None:
        notes = self.part.notes
        if token == ")":
            self.close_group()
        elif token == "+":
            for note in itertools.takewhile(lambda note: note.onset == self.last, notes[:-99:-1]):
                note.tied = True
        elif token == "^":
            self.in_chord = True
        elif token in ("g", "q", "qq", "r"):
            self.graces = {"qq": float("inf"), "r": 0}.get(token, max(self.graces, 1))
        elif token == "!":
            self.figure = [*self.figure[: len(self.figure) % 2], (self.time, len(notes))]
        elif token == "f" and len(self.figure) == 2:
            self.repeat(*self.figure)
        elif token == "i" and len(self.bar_starts) > 1:
            self.repeat(*self.bar_starts[-2:])
        else:
            message = (
                f"{token!r} (character {position + 1}) is not Plaine & Easie Code. Correct it."
            )
            raise Unreadable(message, self.place)

    def note(self, letter: str) -> None:
        position, notes = (letter, self.octave), self.part.notes
        if self.accidental is not None:
            self.accidentals[position] = self.accidental
        sharps = self.accidentals.get(position, self.altered.get(letter, 0))
        if self.accidental is None and self.written and self.written[0] == position:
            sharps = self.written[1] if notes[-1].tied else sharps
        self.accidental = None
        if self.graces:
            self.graces -= 1
            self.part.drop_grace(self.place)
            return
        if not (self.in_chord and self.value):
            self.last, self.value = self.time, next(self.values)
            self.time += self.value
            self.events += 1
        self.in_chord, self.written = False, None
        if letter != "-":
            self.part.add(
                Note(self.last, self.value, *spelt(letter, sharps, self.octave), self.place)
            )
            self.written = position, sharps

    def close_group(self) -> None:
        """Brackets round one note are a fermata, and round more a tuplet."""
        if self.group and self.events > 1 and self.time > self.group[0]:
            start, first, total = self.group
            count = self.count or 3
            usual = (3 if count in (2, 4) else 2 ** (count.bit_length() - 1)) / count
            scale = total / (self.time - start) if total else usual
            for note in self.part.notes[first:]:
                note.onset = start + (note.onset - start) * scale
                note.duration *= scale
            self.last = start + (self.last - start) * scale
            self.time = start + (self.time - start) * scale
        self.group = None

    def repeat(self, start: tuple[float, int], stop: tuple[float, int]) -> None:
        shift = self.time - start[0]
        for note in self.part.notes[start[1] : stop[1]]:
            self.last = note.onset + shift
            self.part.add(
                Note(self.last, note.duration, note.pitch, note.fifths, self.place, note.tied)
            )
        self.time += stop[0] - start[0]

    def barline(self, token: str) -> None:
        self.part.barline(self.time)
        self.bar_starts = [self.bar_starts[-1], (self.time, len(self.part.notes))]
        self.accidentals = {}
        if token[0] == ":":
            self.part.close_repeat()
        self.part.bars[-1].opens |= token[-1] == ":"
