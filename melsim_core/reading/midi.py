"""Standard MIDI files. Each channel of each track is a part."""

import bisect
import itertools
import json
import math
import zlib
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np

from ..keys import Key
from ..melody import MAX_NOTES, TICKS, Melody, bar_length, to_ticks
from . import midi_events as events
from .files import File, damaged
from .score import Bar, Note, Part, Piece

_MARKER = (
    "melsim "  # starts a marker that holds what MIDI cannot: the mode, and that times are exact
)
_MAX_DIVISION = 32_767
_DRUMS = 9


def read(file: File) -> Iterator[Piece]:
    data = file.data[max(file.data.find(b"MThd", 0, 200), 0) :]
    if not data.startswith(b"MThd") or len(data) < 14:
        raise damaged(file.name, "a MIDI file")
    if not 0 < (division := int.from_bytes(data[12:14])) <= _MAX_DIVISION:
        raise damaged(file.name, "a MIDI file that counts time in beats")
    try:
        tracks = [events.Track(chunk) for chunk in events.chunks(data)]
    except IndexError:
        raise damaged(file.name, "a MIDI file") from None

    def meta(kind: int) -> list[tuple[float, bytes]]:
        found = [(tick / division, text) for track in tracks for tick, text in track.meta[kind]]
        return sorted((sign for sign in found if len(sign[1]) > 1), key=lambda sign: sign[0])

    bars, keys = _bars(meta(events.METRE)), meta(events.KEY)
    piece = Piece(
        PurePath(file.name).stem, [], timing="measured", resolution=1.01 / max(division, 96)
    )
    piece.usual_bar = 4.0
    has_drums = False
    for track in tracks:
        names, channels = track.meta[events.NAME], track.notes()
        name = names[0][1].decode(errors="replace").strip(" \0") if names else ""
        has_drums |= channels.pop(_DRUMS, None) is not None
        for played in channels.values():
            part = Part(name, bars=bars, has_lyrics=bool(track.meta[events.LYRIC]))
            _add_notes(part, played, division)
            _add(piece.parts, part)
    for part in piece.parts:
        _set_key(part, keys)
        if has_drums:
            part.remark("dropped", "Drums were left out.")
    if len(piece.parts) == 1:
        markers = [text.decode(errors="replace") for _, text in meta(events.MARKER)]
        _restore(piece, [text[len(_MARKER) :] for text in markers if text.startswith(_MARKER)])
    yield piece


def _bars(signs: list[tuple[float, bytes]]) -> list[Bar]:
    metres = {time: (sign[0], 2 ** sign[1]) for time, sign in signs if sign[0] and sign[1] < 8}
    bars = [Bar(start, metre) for start, metre in sorted(({0.0: None} | metres).items())]
    if len(bars) > 1 and (first := bars[0].metre) and (second := bars[1].metre):
        # Notation programs give an upbeat a time signature of its own.
        is_upbeat = bars[1].start == bar_length(first) < bar_length(second)
        bars[0].metre = second if is_upbeat else first
    return bars


def _add_notes(part: Part, played: list[tuple[int, int, int | None]], division: int) -> None:
    ticks = [tick for tick, _, _ in played]
    onsets = np.array(ticks) / division
    starts = np.array([bar.start for bar in part.bars])
    lengths = np.array([bar_length(bar.metre or (4, 4)) for bar in part.bars])
    before = np.append(0, np.ceil(np.diff(starts) / lengths[:-1]).cumsum())
    k = starts.searchsorted(onsets, "right") - 1
    numbers = (before[k] + (onsets - starts[k]) // lengths[k] + 1).astype(int)
    ticks.append(ticks[-1] + division)
    for (start, pitch, end), number in zip(played, numbers.tolist(), strict=True):
        place = f"bar {number}"
        if end is None:
            end = ticks[bisect.bisect(ticks, start)]
            part.remark("chosen", "A note that is never released was held until the next.", place)
        part.add(Note(start / division, max(end - start, 1) / division, pitch, None, place))


def _add(parts: list[Part], part: Part) -> None:
    """Add a part, or join it to the last if one line passes from channel to channel."""
    if parts and (last := parts[-1]).name == part.name and len(last.notes) <= MAX_NOTES:
        notes = sorted([*last.notes, *part.notes], key=lambda note: note.onset)
        if all(a.onset + 0.8 * a.duration < b.onset for a, b in itertools.pairwise(notes)):
            last.notes = notes
            last.remarks |= part.remarks
            last.remark("chosen", "Instruments that take turns at one line were read as one part.")
            return
    parts.append(part)


def _set_key(part: Part, signs: list[tuple[float, bytes]]) -> None:
    for time, sign in signs:
        sharps = int.from_bytes(sign[:1], signed=True)
        if abs(sharps) <= 7 and (time <= part.notes[0].onset or not part.key):
            part.key = Key(sharps, "minor" if sign[1] else "major")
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
