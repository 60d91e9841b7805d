"""ABC (standard 2.1, and the older habits of real collections): files, tunes and fields."""

import copy
import html
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePath

from ..melody import bar_length
from .abc_fields import read_key, read_metre, read_unit
from .abc_voice import Voice
from .files import File
from .score import Piece, Unreadable

Lines = list[tuple[int, str]]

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
    | (?P<ignored>y[\d/]*|[ \t()\\`$!*.~H-Wh-w\xa0]|$)
    | (?P<sign>.)
    )""",
    re.VERBOSE,
)
_QUOTED = re.compile(r'"[^"]*"|![^!|]*!|\+[^+|]*\+|\[[A-Za-z]:[^\]]{0,200}\]')
_JUMP = re.compile(r"D\. ?[CS]\b|(?i:da ?capo|dal ?segno)")
_META = {"T": "title", "C": "composer", "O": "origin", "R": "rhythm", "B": "book"}
_ACCENTS = dict(
    zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=True)
)
_LETTERS = {"ss": "ß", "ae": "æ", "AE": "Æ", "oe": "œ", "/o": "ø", "/O": "Ø", "aa": "å", "AA": "Å"}


def read(file: File) -> Iterator[Piece]:
    header, tunes = split(file.text)
    stem = PurePath(file.name).stem
    for position, lines in enumerate(tunes, 1):
        name = stem if len(tunes) == 1 else f"{stem}-{number_of(lines) or position}"
        yield read_tune(header + lines, name, f"line {lines[0][0]}")


def split(text: str) -> tuple[Lines, list[Lines]]:
    """The fields that hold for a whole file, and the numbered lines of each tune."""
    blocks: list[Lines] = [[]]
    has_key, previous = False, ""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip().lstrip("\ufeff")
        if line[:2] == "X:" or (line[:2] == "T:" and has_key and not previous):
            blocks.append([])
            has_key = False
        has_key, previous = has_key or line[:2] == "K:", line
        blocks[-1].append((number, line))
    first = [line for _, line in blocks[0]]
    if len(blocks) == 1 or (any(line[:2] == "K:" for line in first) and "|" in "".join(first)):
        return [], blocks
    shared = ("L:", "M:", "C:", "O:", "R:", "B:", "%%propagate", "I:propagate")
    return [line for line in blocks[0] if line[1].startswith(shared)][-20:], blocks[1:]


def number_of(lines: Lines) -> str:
    """The tune's X: number."""
    match = re.match(r"X:\s*0*(\w+)", lines[0][1])
    return match[1] if match else ""


def read_tune(lines: Lines, name: str, place: str) -> Piece:
    tune = _Tune(Piece(name, [], place=place), any(line[:2] == "K:" for _, line in lines))
    try:
        for number, line in lines:
            tune.line(line, f"line {number}")
    except Unreadable as error:
        tune.piece.error = error
    tune.piece.parts = [voice.part for voice in tune.voices.values()]
    return tune.piece


def _is_prose(line: str) -> bool:
    """Whether a line has too many letters that are not notes to be music."""
    letters = re.sub(r"[\W\d_]+", "", _QUOTED.sub("", line))
    odd = len(re.sub("[A-Za-gkuvxyz]+", "", letters))
    return odd > max(len(letters) / 5, 1 + 4 * ("|" in line))


def _plain_text(text: str) -> str:
    r"""Text with ABC's escapes, such as \"u and &amp;, replaced."""

    def letter(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 5:
            return html.unescape(f"&#x{code[1:]};")
        if code[0] in _ACCENTS and len(code) == 2:
            return unicodedata.normalize("NFC", code[1] + _ACCENTS[code[0]])
        return _LETTERS.get(code, match[0] if len(code) == 2 else code)

    text = re.sub(r"&#?\w{1,8};", lambda match: html.unescape(match[0]), text)
    return re.sub(r"\\(u[0-9a-fA-F]{4}|[%&\\]|.[A-Za-z])", letter, text)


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
                self.voice.part.remark("skipped", "A line of text was not read as music.", place)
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
            self.piece.has_jumps = len(text) > 1
        elif letter in _META and text and not part.notes:
            self.piece.meta.setdefault(_META[letter], _plain_text(text))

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
        elif kind == "text":
            self.piece.has_jumps |= bool(_JUMP.search(text))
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
