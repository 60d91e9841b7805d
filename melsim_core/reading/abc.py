"""ABC (standard 2.1, and the older habits of real collections): files, tunes and fields."""

import copy
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from ..melody import bar_length
from .abc_fields import read_key, read_metre, read_order, read_text, read_unit
from .abc_voice import Voice
from .files import File
from .score import Piece, Unreadable

_FIELD = re.compile(r"(?![A-Ga-gzxyXZ] ?:[|:\]])([A-Za-z+]) ?:\s*(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")
_TOKEN = re.compile(
    r"""[ \t)]*(?:
      (?P<note>(\^\^?|__?|=)?([A-Ga-g])([,']*)([\d/]*))
    | (?P<field>\[[A-Za-z]:[^\]]{0,200}\])
    | (?P<bar>(:*\[?\|[|\]]*:*|::+|:\]) (?:\[?(\d\d?(?:[,-]\d\d?){0,20}))?)
    | \[(?P<ending>\d\d?(?:[,-]\d\d?){0,20})
    | (?P<text>"[^"]*"|![^!\s|\[\]]{1,30}!|!D\.[CS]\.[^!|]{0,20}!
        |\+(?![A-Ga-g,'^_=\d/]+\+)[^+\s|]{1,30}\+|\+f+\+)
    | \+(?P<chord>[A-Ga-g,'^_=\d/ -]{1,40})\+
    | \((?P<tuplet>\d\d?(?::\d{0,2}){0,2})
    | (?P<rest>[zxZX][\d/]*)
    | (?P<broken>>{1,3}|<{1,3})
    | (?P<close>\][\d/]*)
    | (?P<segno>S)
    | (?P<ignored>y[\d/]*|[ \t)\\`$*.~H-RT-Wh-w\xa0]+|[(!]|$)
    | (?P<sign>.)
    )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r'"[^"]*"|![^!|]*!|\+[^+|]*\+|\[[A-Za-z]:[^\]]{0,200}\]')
_MARKS = re.compile(
    r"(?i)(?P<dacapo>\bD\. ?C\b|da ?capo)|(?P<dalsegno>\bD\. ?S\b|dal ?segno)|(?P<coda>coda)"
    r"|^\W+(?:(?P<segno>segno)|(?P<fine>fine))\W+$"
)
_META = {"T": "title", "C": "composer", "O": "origin", "R": "rhythm", "B": "book"}


class Source(NamedTuple):
    """One tune of a file, not yet read."""

    text: str
    line: int  # where it starts
    shared: list[str]  # the fields that hold for the whole file

    @property
    def number(self) -> str:
        match = re.match(r"\s*X: *0*(\w+)", self.text)
        return match[1] if match else ""

    def read(self, name: str) -> Piece:
        piece = Piece(name, [], place=f"line {self.line}")
        tune = _Tune(piece, has_key=bool(re.search(r"(?m)^[ \t]*K:", self.text)))
        try:
            for line in self.shared:
                tune.line(line, "the file's header")
            for number, line in enumerate(io.StringIO(self.text), self.line):
                tune.line(line.strip(), f"line {number}")
        except Unreadable as error:
            piece.error = error
        piece.parts = [voice.part for voice in tune.voices.values()]
        return piece


def read(file: File) -> Iterator[Piece]:
    tunes, stem = split(file.text), PurePath(file.name).stem
    for position, tune in enumerate(tunes, 1):
        yield tune.read(stem if len(tunes) == 1 else f"{stem}-{tune.number or position}")


def split(text: str) -> list[Source]:
    """A tune starts at X:, or at a T: that follows another tune and an empty line."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    text = re.sub("[“”„]", '"', text).replace("’", "'")  # as word processors save them
    if "K:" not in text:
        text = re.sub(r"(?m)^[xtmlk]:(?![|:])", lambda field: field[0].upper(), text)
    starts, has_key = [0], False
    for match in re.finditer(r"(?m)^[ \t]*(?:(X:)|(K:)|\n[ \t]*T:)", text):
        if match[1] or (has_key and not match[2]):
            starts.append(match.start() if match[1] else match.end() - 2)
        has_key = bool(match[2])
    blocks = [text[a:b] for a, b in itertools.pairwise([*starts, None])]
    lines = itertools.accumulate((block.count("\n") for block in blocks), initial=1)
    is_tune = len(blocks) == 1 or ("|" in blocks[0] and re.search(r"(?m)^[ \t]*K:", blocks[0]))
    shared = [] if is_tune else re.findall(r"(?m)^(?:[LMCORB]:|(?:%%|I:)propagate).*", blocks[0])
    tunes = [Source(block, line, shared[-20:]) for block, line in zip(blocks, lines, strict=False)]
    return tunes if is_tune else tunes[1:]


def _is_prose(line: str) -> bool:
    """Whether a line has too many letters that are not notes to be music."""
    letters = re.sub(r"[\W\d_]+", "", _QUOTED.sub("", line[:2000]))
    odd = len(re.sub("[A-Za-gkuvxyz]+", "", letters))
    return odd > max(len(letters) / 5, 1 + 4 * ("|" in line))


class _Tune:
    """A tune being read. The header sets up a voice of which every other starts as a copy."""

    def __init__(self, piece: Piece, has_key: bool) -> None:
        self.piece = piece
        self.awaits_key = has_key
        self.in_header = True
        self.after_gap = False
        self.in_text = False
        self.voice = Voice()
        self.defaults = self.voice
        self.declared: dict[str, str] = {}
        self.voices: dict[str, Voice] = {}

    def line(self, line: str, place: str) -> None:
        self.voice.place = place
        if line.startswith("%%"):
            self.in_text = line.startswith("%%begin") or (self.in_text and line[2:5] != "end")
            self.field("I", line[2:])
        elif not line:
            self.after_gap = bool(self.voice.part.notes)
        elif not self.in_text and (line := _COMMENT.sub("", line) if "%" in line else line):
            if match := _FIELD.fullmatch(line):
                self.field(match[1], match[2].strip())
            elif "|" not in line and self.after_gap and _is_prose(line + " ii"):
                pass  # free text between tunes
            elif _is_prose(line) or (
                self.awaits_key and not re.search(r"[A-Ga-g][^|]?\W*\||\|\W*[A-Ga-g]", line[:300])
            ):
                self.voice.part.remark("dropped", "A line of text was not read as music.", place)
            else:
                if self.after_gap:
                    message = "Music after an empty line was read as part of the tune above it."
                    self.voice.part.remark("chosen", message, place)
                    self.after_gap = False
                self.music(line)

    def end_header(self) -> None:
        metre = self.voice.part.bars[0].metre
        self.voice.unit = self.voice.unit or (0.25 if metre and bar_length(metre) < 3 else 0.5)
        self.in_header = self.awaits_key = False
        self.defaults = copy.copy(self.voice)
        self.opening = metre, self.voice.part.key
        self.voices[""] = self.voice
        for name, settings in reversed(self.declared.items()):
            self.switch(name, settings)
        self.voices = {name: self.voices[name] for name in self.declared or self.voices}

    def switch(self, name: str, settings: str) -> None:
        place = self.voice.place
        if name not in self.voices:
            if "" in self.voices:  # music before the first V: belongs to the first voice
                self.voices[name] = self.voices.pop("")
            else:
                first = self.defaults
                voice = self.voices[name] = Voice(unit=first.unit, altered=first.altered)
                voice.carry = first.carry
                voice.part.bars[0].metre, voice.part.key = self.opening
            self.voices[name].part.name = name
        self.voice = self.voices[name]
        self.voice.place = place
        if title := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', settings):
            self.voice.part.name = title[1] or title[2] or name
        self.clef(settings)

    def clef(self, settings: str) -> None:
        settings = _QUOTED.sub("", settings)
        shifts = self.voice.shifts = dict(self.voice.shifts)
        if match := re.search(r"(?:treble|bass|alto|tenor|clef=[A-G])\d?([+-]8)?", settings):
            shifts["clef"] = int(match[1] or 0) // 8 * 12
        for name, number in re.findall(r"\b(transpose|octave)[= ] ?([+-]?\d{1,3})", settings):
            shifts[name] = int(number) * (12 if name == "octave" else 1)
        self.voice.is_drum |= bool(re.search(r"\bperc\b|MIDI channel 10\b", settings))

    def field(self, letter: str, text: str) -> None:
        voice, part = self.voice, self.voice.part
        if letter == "K":
            if key := read_key(text, voice.place):
                part.set_key(key[0], voice.place)
                voice.altered = key[1]
            self.clef(text)
            if self.in_header:
                self.end_header()
        elif letter == "M":
            metre = part.bars[-1].metre = read_metre(text)
            if not metre and text.lower() not in ("", "none"):
                message = f"M:{text:.30} is not a metre such as M:6/8, so it was ignored."
                part.remark("dropped", message, voice.place)
        elif letter == "L":
            voice.unit = read_unit(text, voice.place)
        elif letter == "V" and text:
            name, _, settings = text.replace("\t", " ").partition(" ")
            if self.in_header:
                self.declared[name] = settings
            else:
                self.switch(name, settings)
        elif letter == "I":
            if match := re.match(r"propagate-accidentals\s+(not|octave|pitch)", text):
                voice.carry = match[1]
            elif text.startswith("MIDI"):
                self.clef(text)
        elif letter == "w":
            part.has_lyrics = True
        elif letter == "P" and self.in_header:
            self.piece.order = read_order(text)
        elif letter == "P" and self.piece.order and len(text) == 1:
            part.barline(voice.time)
            part.bars[-1].section = text
        elif letter in _META and text and not part.notes:
            self.piece.meta.setdefault(_META[letter], read_text(text))

    def music(self, line: str) -> None:
        if self.in_header:
            self.end_header()
        self.tokens(line)
        self.voice.end_line()

    def tokens(self, text: str) -> None:
        voice = self.voice
        for match in _TOKEN.finditer(text):
            kind = match.lastgroup
            if kind == "note":
                voice.note(*match.group(2, 3, 4, 5))
            elif kind == "bar":
                voice.barline(match[8])
                if match[9]:
                    voice.ending(match[9])
            elif kind and kind != "ignored":
                self.mark(kind, match[kind])
                voice = self.voice

    def mark(self, kind: str, text: str) -> None:
        voice = self.voice
        if kind == "sign" and text == "-":
            voice.tie()
        elif kind == "broken":
            voice.broken_rhythm(text)
        elif kind == "rest":
            voice.rest(text[0], text[1:])
        elif kind == "tuplet":
            voice.tuplet(text)
        elif kind == "ending":
            voice.ending(text)
        elif kind == "segno":
            self.piece.marks.setdefault(kind, voice.time)
        elif kind == "text":
            for name in (match.lastgroup or "" for match in _MARKS.finditer(text)):
                time = voice.time if name == "segno" else voice.part.bars[-1].start
                self.piece.marks.setdefault(name, time)
        elif kind == "field":
            self.field(text[1], text[3:-1].strip())
        elif text in ("{", "}"):
            voice.in_grace = text == "{"
        elif kind == "chord":  # the old spelling, +CEG+
            self.tokens(f"[{text}]")
        elif text == "[":
            voice.open_chord()
        elif kind == "close":
            voice.close_chord(text[1:])
        elif text == ":" and voice.time == voice.part.bars[-1].start:
            voice.barline("|:")  # its barline ended the line above
        elif text == "&":
            voice.overlay()
        elif not (text == "/" and voice.in_grace):
            hint = " A sharp is written before its note, as ^F." if text == "#" else ""
            message = f"{text!r} means nothing here in ABC, and was ignored.{hint}"
            voice.part.remark("dropped", message, voice.place)
