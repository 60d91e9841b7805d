"""Standard MIDI files, read and written by symusic."""

import itertools
import json
import math
import zlib
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np

from ..keys import Key
from ..melody import TICKS, Melody, bar_length, to_ticks
from .files import File, damaged
from .score import MAX_EVENTS, Bar, Note, Part, Piece, too_long

_MARKER = (
    "melsim "  # starts a marker that holds what MIDI cannot: the mode, and that times are exact
)
_MAX_DIVISION = 32_767


def read(file: File) -> Iterator[Piece]:
    import symusic

    data = file.data[max(file.data.find(b"MThd", 0, 200), 0) :]
    if _is_cut_short(data):
        raise damaged(file.name, "a MIDI file")
    try:
        score: Any = symusic.Score.from_midi(data)
        division, markers = score.ticks_per_quarter, [marker.text for marker in score.markers]
        names = [track.name.strip() for track in score.tracks]
    except (RuntimeError, ValueError, IndexError, MemoryError):
        raise damaged(file.name, "a MIDI file") from None
    if division <= 0:
        raise damaged(file.name, "a MIDI file that counts time in beats")
    bars = _bars(score)
    piece = Piece(
        PurePath(file.name).stem, [], timing="measured", resolution=1.01 / max(division, 96)
    )
    piece.usual_bar = 4.0
    has_drums = False
    for name, track in zip(names, score.tracks, strict=True):
        has_drums |= track.is_drum
        if not track.is_drum and len(track.notes):
            part = Part(name, _notes(track, division, bars), bars, has_lyrics=len(track.lyrics) > 0)
            _add(piece.parts, part)
    for part in piece.parts:
        _set_key(part, score, division)
        if has_drums:
            part.remark("dropped", "Drums were left out.")
    if len(piece.parts) == 1:
        _restore(piece, [text[len(_MARKER) :] for text in markers if text.startswith(_MARKER)])
    yield piece


def _is_cut_short(data: bytes) -> bool:
    """Whether tracks are missing, which symusic would pass over in silence."""
    end = 0
    for _ in range(1 + int.from_bytes(data[10:12])):
        end += 8 + int.from_bytes(data[end + 4 : end + 8])
    return end > len(data)


def _bars(score: Any) -> list[Bar]:
    metres = {
        sign.time / score.ticks_per_quarter: (sign.numerator, sign.denominator)
        for sign in score.time_signatures
        if sign.numerator and sign.denominator
    }
    bars = [Bar(start, metre) for start, metre in sorted(({0.0: None} | metres).items())]
    if len(bars) > 1 and (first := bars[0].metre) and (second := bars[1].metre):
        # Notation programs give an upbeat a time signature of its own.
        is_upbeat = bars[1].start == bar_length(first) < bar_length(second)
        bars[0].metre = second if is_upbeat else first
    return bars


def _notes(track: Any, division: int, bars: list[Bar]) -> list[Note]:
    if len(track.notes) > MAX_EVENTS:
        raise too_long()
    columns = track.notes.numpy()
    onsets = columns["time"] / division
    durations = np.maximum(columns["duration"], 1) / division
    starts = np.array([bar.start for bar in bars])
    lengths = np.array([bar_length(bar.metre or (4, 4)) for bar in bars])
    before = np.append(0, np.ceil(np.diff(starts) / lengths[:-1]).cumsum())
    k = starts.searchsorted(onsets, "right") - 1
    numbers = (before[k] + (onsets - starts[k]) // lengths[k] + 1).astype(int)
    rows = zip(*(a.tolist() for a in (onsets, durations, columns["pitch"], numbers)), strict=True)
    return [Note(onset, length, pitch, None, f"bar {n}") for onset, length, pitch, n in rows]


def _add(parts: list[Part], part: Part) -> None:
    """symusic splits a track where its instrument or channel changes. Join such pieces again."""
    if parts and (last := parts[-1]).name == part.name:
        notes = sorted([*last.notes, *part.notes], key=lambda note: note.onset)
        if all(a.onset + 0.8 * a.duration < b.onset for a, b in itertools.pairwise(notes)):
            last.notes = notes
            last.remark("chosen", "Instruments that take turns at one line were read as one part.")
            return
    parts.append(part)


def _set_key(part: Part, score: Any, division: int) -> None:
    first = min(note.onset for note in part.notes) * division
    for sign in score.key_signatures:
        if abs(sign.key) <= 7 and (sign.time <= first or not part.key):
            part.key = Key(sign.key, "minor" if sign.tonality else "major")
    part.key_source = "default" if part.key == Key(0) else "stated"


def _restore(piece: Piece, markers: list[str]) -> None:
    """Take the times of a file that melsim saved as they are, unless it was edited since."""
    part = piece.parts[0]
    try:
        saved = json.loads(markers[0])
        onsets = np.array([note.onset for note in part.notes])
        if saved["onsets"] == zlib.crc32(to_ticks(onsets).astype("<i8").tobytes()):
            part.key, part.key_source = saved["key"] and Key.parse(saved["key"]), "stated"
            piece.timing = "exact"
            piece.meta = {"title": str(saved["title"])} if saved["title"] else {}
    except (IndexError, KeyError, TypeError, ValueError):
        pass


def write(melody: Melody) -> bytes:
    """The melody as a file, or nothing if its times do not fit MIDI's ticks."""
    import symusic

    starts, lengths = melody.onset_ticks, to_ticks(melody.durations)
    division = TICKS // math.gcd(TICKS, *starts.tolist(), *lengths.tolist())
    division = next(
        (d for d in (math.lcm(division, 480), math.lcm(division, 24)) if d <= _MAX_DIVISION),
        division,
    )
    starts, lengths = starts // (TICKS // division), lengths // (TICKS // division)
    if division > _MAX_DIVISION or starts[0] < 0 or (starts + lengths).max() >= 2**28:
        return b""
    score: Any = symusic.Score(division)
    track: Any = symusic.Track(melody.title)
    velocities = np.full(len(melody), 80, np.int8)
    track.notes = symusic.Note.from_numpy(
        starts.astype(np.int32),
        lengths.astype(np.int32),
        melody.pitches.astype(np.int8),
        velocities,
    )
    score.tracks.append(track)
    score.tempos.append(symusic.Tempo(0, 100))
    if melody.metre and max(melody.metre) < 256 and melody.metre[1].bit_count() == 1:
        score.time_signatures.append(symusic.TimeSignature(0, *melody.metre))
    if melody.key and abs(melody.key.sharps) <= 7:
        is_minor = melody.key.mode == "minor"
        score.key_signatures.append(symusic.KeySignature(0, melody.key.sharps, int(is_minor)))
    saved = {
        "key": melody.key and str(melody.key),
        "title": melody.meta.get("title"),
        "onsets": zlib.crc32(melody.onset_ticks.astype("<i8").tobytes()),
    }
    score.markers.append(symusic.TextMeta(0, _MARKER + json.dumps(saved, default=str)))
    return score.dumps_midi()
