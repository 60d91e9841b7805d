"""Humdrum **kern. Each spine is a part, and its pitches are as they sound."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from ..keys import Key
from .abc_fields import read_metre
from .files import File
from .score import Note, Part, Piece, Unreadable, dotted, spelt

_RECORDS = {"OTL": "title", "COM": "composer", "ARE": "origin"}
_VOICES = {"soprn": "Soprano", "vox": "Voice", "alto": "Alto", "tenor": "Tenor", "bass": "Bass"}
_VALUE = re.compile(r"(\d{1,9})(?:%([1-9]\d{0,8}))?")
_PITCH = re.compile(r"([A-Ga-g])\1*")


@dataclass
class _Spine:
    part: Part | None  # None unless it is **kern
    time: float = 0.0


def read(file: File) -> Iterator[Piece]:
    pieces = [piece := Piece(PurePath(file.name).stem, [])]
    spines: list[_Spine] = []
    for number, line in enumerate(io.StringIO(file.text, newline=None), 1):
        line, place = line.strip(), f"line {number}"
        if line.startswith(("**", "!!!!SEGMENT")) and not spines and piece.parts:
            pieces.append(piece := Piece(piece.id, [], place=place))
        if record := re.match(r"!!!(OTL|COM|ARE)[^:]*:\s*(.+)", line):
            piece.meta.setdefault(_RECORDS[record[1]], record[2])
        if not line or line[0] == "!":
            continue
        tokens = [token.strip() for token in re.split("\t+", line)]
        if not spines:
            if line.startswith("**"):
                spines = [_Spine(Part() if token == "**kern" else None) for token in tokens]
                piece.parts = [spine.part for spine in reversed(spines) if spine.part]
            continue
        while len(tokens) > len(spines) and tokens[-1].startswith("!"):
            tokens.pop()
        if len(tokens) != len(spines):
            message = (
                f"this line has {len(tokens)} columns, not {len(spines)}. Put a tab between each."
            )
            raise Unreadable(message, place)
        if line[0] == "*":
            for spine, token in zip(spines, tokens, strict=True):
                if spine.part:
                    _interpret(piece, spine.part, spine.time, token, place)
            spines = _rearranged(spines, tokens)
            continue
        for spine, token in zip(spines, tokens, strict=True):
            if spine.part and token.startswith("="):
                _barline(spine.part, spine.time, token)
            elif spine.part and token != "." and not token.startswith("!"):
                spine.time += _notes(spine.part, spine.time, token, place)
    for part in piece.parts if spines else ():
        part.remark("chosen", "The file does not end with *-, so it may have been cut short.")
    for position, piece in enumerate(pieces, 1):
        piece.id += f"-{position}" * (len(pieces) > 1)
        yield piece


def _rearranged(spines: list[_Spine], tokens: list[str]) -> list[_Spine]:
    """The spines after any split, join, exchange, addition or end."""
    if len(swapped := [k for k, token in enumerate(tokens) if token == "*x"]) == 2:
        a, b = swapped
        spines[a], spines[b] = spines[b], spines[a]
    result: list[_Spine] = []
    for spine, token, previous in zip(spines, tokens, ["", *tokens], strict=False):
        if token == previous == "*v":
            result[-1].time = max(result[-1].time, spine.time)
        elif token != "*-":
            result.append(spine)
        if token in ("*^", "*+"):
            result.append(_Spine(spine.part if token == "*^" else None, spine.time))
    return result


def _interpret(piece: Piece, part: Part, time: float, token: str, place: str) -> None:
    if re.match(r"\*M\d", token):
        part.bars[-1].metre = read_metre(token[2:])
    elif token.startswith("*k["):
        sharps = token.count("#") - token.count("-")
        if abs(sharps) < 15 and not (part.key and part.key.sharps == sharps):
            part.set_key(Key(sharps), place, has_mode=False)
    elif match := re.fullmatch(r"\*([A-Ga-g])([#-]?):(dor|phr|lyd|mix|aeo|ion|loc)?", token):
        part.set_key(Key.parse(f"{match[1]}{match[2].replace('-', 'b')} {match[3] or ''}"), place)
    elif token.startswith('*I"'):
        part.name = token[3:]
    elif re.match(r"\*I[a-z]", token):
        part.name = part.name or _VOICES.get(token[2:], token[2:])
    elif token.startswith("*>["):
        piece.order = [name.strip() for name in token[3:].rstrip("]").split(",")]
        piece.order_repeats = True
    elif token.startswith("*>") and "[" not in token:
        if piece.order and part.notes:
            part.barline(time)
        part.bars[-1].section = token[2:]


def _barline(part: Part, time: float, token: str) -> None:
    part.barline(time)
    if re.search(r":[|!]", token):
        part.close_repeat()
    if re.search(r"[|!]:", token):
        part.bars[-1].opens = True


def _notes(part: Part, time: float, token: str, place: str) -> float:
    """Add a note or chord, and return how long it lasts."""
    durations: list[float] = []
    for text in token.split():
        value, letters = _VALUE.search(text), _PITCH.search(text)
        if "q" in text.lower():
            part.drop_grace(place)
            continue
        if not (value or durations) or not (letters or "r" in text):
            message = f"{text!r:.30} is not a note or rest. Write it like 4c#, 8.GG or 2r."
            raise Unreadable(message, place)
        if value:
            wholes = int(value[2] or 1) / int(value[1]) if int(value[1]) else 2 ** len(value[1])
            durations.append(dotted(4 * wholes, text.count(".")))
        if letters and "r" not in text:
            count = len(letters[0])
            octave = 3 + count if letters[1].islower() else 4 - count
            pitch, fifths = spelt(letters[1].upper(), text.count("#") - text.count("-"), octave)
            part.add(Note(time, durations[-1], pitch, fifths, place, "[" in text or "_" in text))
    return durations[0] if durations else 0.0
