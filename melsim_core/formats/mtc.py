"""The Meertens Tune Collections as MTCFeatures holds them: a JSON object for each melody."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from typing import Any

from melsim_core.formats.fields import is_compound
from melsim_core.keys import Key
from melsim_core.melody import bar_length

from . import files
from .fields import parse_number, read_metre
from .files import File, check_size, damaged
from .note_names import read_pitch
from .piece import Part, Piece, ScoreNote, Unreadable


def read(file: File) -> Iterator[Piece]:
    data = file.data
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(files.MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise damaged(file.name, "a gzip file") from None
        check_size(file.name, len(data))
    for number, line in enumerate(data.splitlines(), 1):
        if line.strip():
            try:
                yield _piece(json.loads(line), f"line {number}")
            except (
                ValueError,
                LookupError,
                TypeError,
                AttributeError,
                ArithmeticError,
                RecursionError,
            ):
                message = "this is not a melody in the MTCFeatures format. Fetch the file again."
                yield Piece("", [], error=Unreadable(message, f"line {number}"))


def _piece(record: dict[str, Any], place: str) -> Piece:
    features = record["features"]
    durations = [parse_number(text) or 0.0 for text in features["duration_frac"]]
    ticks = features["onsettick"]
    # Each melody has its own tick. No note outlasts the gap to the next, and some fill it.
    spans = zip(durations, ticks, ticks[1:], strict=False)
    tick = max((duration / (end - start) for duration, start, end in spans), default=1)
    part = Part(key=Key.parse(f"{features['tonic'][0].replace('-', 'b')} {features['mode'][0]}"))
    metre = part.bars[0].metre = read_metre(features["timesignature"][0] or "")
    start = 0.0
    if metre:
        beat = features["beat"][0] - 1
        units_in_beat = 3 if is_compound(metre) else 1
        start = beat * 4 / metre[1] * units_in_beat % bar_length(metre)
    rows = zip(ticks, durations, features["midipitch"], features["pitch"], strict=True)
    for count, duration, pitch, name in rows:
        named = read_pitch(name.replace("-", "b"))
        onset = start + (count - ticks[0]) * tick
        part.add(ScoreNote(onset, duration, int(pitch), named and named[1], place))
    phrases = features.get("phrase_ix") or []
    for k, (note, phrase) in enumerate(zip(part.notes, phrases, strict=False)):
        if phrase is not None and (k == 0 or phrase != phrases[k - 1]):
            part.breaks.append(note.onset)
    if len(set(features["timesignature"])) > 1:
        part.remark("chosen", "The metre changes. The melody is labelled with its first.")
    meta = {"family": record.get("tunefamily"), "year": record.get("year")}
    known = {name: value for name, value in meta.items() if value not in (None, "", -1)}
    return Piece(str(record["id"]), [part], known, place=place)
