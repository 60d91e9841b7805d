"""Note tables: a row for each note, of one melody or many."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from statistics import median

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..collection import Melodies, as_collection
from ..errors import MelsimError
from ..keys import Key
from ..melody import TICKS, Melody, bar_length, to_ticks
from . import mcsv
from .abc_fields import read_metre
from .files import File
from .note_names import RESTS, read_pitch
from .score import EPSILON, MAX_EVENTS, Note, Part, Piece, Unreadable, too_long
from .tables import MISSING, Table, TableLike, plain, read_table

_BEATS = ("", "crotchets", "quarters", "beats", "beat", "in beats", "ql", "quarter notes")
_SECONDS = ("s", "sec", "secs", "seconds", "ms")
_STARTS = ("onset", "onsets", "start", "onset time", "start time", "time")
_LENGTHS = ("duration", "durations", "dur", "length", "quarter length")
_ENDS = ("end", "end time", "offset", "offset time", "stop")
_COLUMNS = {
    "pitch": (
        *("pitch", "midi", "note", "midi pitch", "pitch midi", "midi note", "midi number"),
        *("note number", "note name", "pitch name", "pitches", "notes"),
    ),
    "onset": tuple(f"{name} {unit}" for name in _STARTS for unit in _BEATS),
    "duration": tuple(f"{name} {unit}" for name in _LENGTHS for unit in _BEATS),
    "end": tuple(f"{name} {unit}" for name in _ENDS for unit in _BEATS),
    "id": (
        *("melody id", "tune id", "song id", "id", "melody", "tune", "song", "piece", "stimulus"),
        *("file", "file name"),
    ),
    "part": ("part", "voice", "track", "channel"),
    "spelling": ("spelling",),
    "octave": ("octave",),
    "metre": ("metre", "meter", "time signature"),
    "key": ("key",),
    "exact": ("exact",),
}
_CLOCK_COLUMNS = {
    "onset": tuple(f"{name} {unit}" for unit in _SECONDS for name in _STARTS),
    "duration": tuple(f"{name} {unit}" for unit in _SECONDS for name in _LENGTHS),
    "end": tuple(f"{name} {unit}" for unit in _SECONDS for name in _ENDS),
}
_HEADINGS = [*itertools.chain(*_COLUMNS.values(), *_CLOCK_COLUMNS.values()), *mcsv.HEADINGS]
_COMPUTED = ("notes", "source")
_TITLES = re.compile(r"(tune|melody|song)?(title|name)")
_BARS = re.compile(r"(bar|measure|takt)(number|no)?")
_SLOWEST = 6  # crotchets. If the usual note is as long, times are in some other unit.


def read(source: TableLike) -> Iterator[Piece]:
    if isinstance(source, File) and _is_one_endless_melody(source):
        raise too_long()
    table = read_table(source, expect=_HEADINGS)
    stem = "melody" if isinstance(source, pd.DataFrame) else PurePath(table.name).stem
    pieces = [mcsv.read(table, stem)] if mcsv.is_mcsv(table) else _NoteTable(table).pieces(stem)
    for piece in pieces:
        for notice in table.notices if piece.parts else ():
            piece.parts[0].remark(notice.kind, notice.message, notice.place)
        table.notices = []
        yield piece


def _is_one_endless_melody(file: File) -> bool:
    """Whether a table has too many rows for one melody and no column that could name others."""
    lines = re.finditer(rb"\w[^\r\n]*", file.data)
    heading = next(lines, None)
    known = {plain(name) for column in ("pitch", "onset", "duration") for name in _COLUMNS[column]}
    cells = re.split("[,;\t]", heading[0][:200].decode(errors="replace")) if heading else [""]
    return known.issuperset(map(plain, cells)) and any(itertools.islice(lines, MAX_EVENTS, None))


class _NoteTable:
    def __init__(self, table: Table) -> None:
        self.table = table
        pitch = table.require(*_COLUMNS["pitch"])
        found = {name: table.find(*headings) for name, headings in _COLUMNS.items()}
        clock = {name: table.find(*headings) for name, headings in _CLOCK_COLUMNS.items()}
        self.in_seconds = found["onset"] is None and (
            clock["onset"] is not None
            or (found["duration"] is None and clock["duration"] is not None)
        )
        found |= clock if self.in_seconds else {}
        if found["onset"] is None:  # music21 calls an onset an offset
            found["end"] = None
        self.columns = {name: k for name, k in found.items() if k is not None}
        self.others = [k for k, name in enumerate(table.header) if name and k not in found.values()]
        self.onsets, self.durations = self.times("onset"), self.times("duration")
        counts_notes = "id" in self.columns and plain(table.header[pitch]) == "notes"
        if counts_notes and len(set(table.texts(self.columns["id"]))) == len(table.rows):
            raise table.error("it lists melodies, not their notes. Give a row for each note.")
        if self.onsets is not None and self.durations is None and "end" in self.columns:
            self.durations = table.numbers(self.columns["end"], missing=True)
            self.durations = self.durations / self.per_unit("end") - self.onsets
        if self.onsets is None:
            for k in self.others:
                if re.search("(?i)onset|start|offset|tick|beat|time|dur", table.header[k]):
                    raise table.error(
                        f"the meaning of column {table.header[k]!r} is not clear. Give times in "
                        "crotchets, in columns headed 'onset' and 'duration'."
                    )

    def times(self, name: str) -> Floats | None:
        if (column := self.columns.get(name)) is None:
            return None
        values = self.table.numbers(column, missing=name == "duration" and "onset" in self.columns)
        if (huge := np.abs(values) > 1e12).any():
            message = f"the {name} is far too large. Correct it."
            raise self.table.error(message, self.table.rows[int(huge.argmax())])
        return values / self.per_unit(name)

    def per_unit(self, name: str) -> int:
        return 1000 if re.search(r"(?i)ms\W*$", self.table.header[self.columns[name]]) else 1

    def cell(self, name: str, row: int) -> str:
        return self.table.rows[row].cells[self.columns[name]] if name in self.columns else ""

    def is_exact(self, row: int) -> bool:
        return self.cell("exact", row).lower() == "yes"

    def ids(self, stem: str) -> list[str]:
        """Each row's melody: by the id column, and by others that change as the onsets restart."""
        count = len(self.table.rows)
        restarts = np.zeros(count - 1, bool) if self.onsets is None else np.diff(self.onsets) < 0
        chosen: list[list[str]] = []
        explained = np.zeros(count - 1, bool)
        named = [self.columns[name] for name in ("id", "part") if name in self.columns]
        for column in named + self.others:
            texts = list(itertools.accumulate(self.table.texts(column), _filled_down))
            if column in named and self.onsets is not None:
                texts = _in_one_case(texts, np.diff(self.onsets) > 0)
            changes = np.array([a != b for a, b in itertools.pairwise(texts)], np.bool_)
            if column in named:
                numbers_notes = count > 1 and len(set(texts)) == count and not restarts.any()
                is_id = not numbers_notes or "exact" in self.columns
            else:
                is_new = bool((changes & restarts & ~explained).any())
                is_id = is_new and bool(restarts[changes].mean() > 0.8)
                heading = plain(self.table.header[column])
                if is_id and _BARS.fullmatch(heading):
                    raise self.table.error(
                        "the onsets start again in each bar. Count them from the melody's start.",
                        self.table.rows[int((changes & restarts).argmax()) + 1],
                    )
                if not chosen and _TITLES.fullmatch(heading):
                    is_id |= 1 < len(set(texts)) == changes.sum() + 1 and not read_pitch(texts[0])
            if is_id:
                explained |= changes
                chosen += [texts] * (column != self.columns.get("part"))
        overlaid = self.onsets is not None and len(np.unique(self.onsets)) < 0.8 * count
        if overlaid and restarts.any() and not explained.any():
            raise self.table.error(
                "the onsets start again here. If a new melody begins, add a column 'id' that "
                "names each row's melody. Otherwise sort the rows by onset.",
                self.table.rows[int(restarts.argmax()) + 1],
            )
        return ["-".join(cells) or stem for cells in zip(*chosen, strict=True)] or [stem] * count

    def pieces(self, stem: str) -> Iterator[Piece]:
        groups: dict[str, list[int]] = {}
        for row, name in enumerate(self.ids(stem)):
            groups.setdefault(name, []).append(row)
        for name, rows in groups.items():
            piece = Piece(name, [], place=f"line {self.table.rows[rows[0]].line}")
            try:
                self.fill(piece, rows)
            except Unreadable as error:
                piece.error = error
            yield piece

    def fill(self, piece: Piece, rows: list[int]) -> None:
        for column in self.others:
            values = {self.table.rows[row].cells[column] for row in rows} - {""}
            if len(values) == 1 and (name := self.table.header[column].lower()) not in _COMPUTED:
                piece.meta[name] = values.pop()
        voices: dict[str, list[int]] = {}
        for row in rows:
            voices.setdefault(self.cell("part", row), []).append(row)
        if max(map(len, voices.values())) > MAX_EVENTS:
            raise too_long(piece.place)
        piece.parts = [self.part(name, rows) for name, rows in voices.items()]
        if self.is_exact(rows[0]):
            piece.timing = "exact"
        else:
            timed = {self.cell(name, row) for row in rows for name in ("onset", "duration")}
            decimals = max(len(re.split("[.,]", text + ".")[1]) for text in timed)
            piece.resolution = max(0.7 * 10.0**-decimals * (decimals > 1), 2 * EPSILON)
            piece.timing = "measured"

    def part(self, name: str, rows: list[int]) -> Part:
        part, place = Part(name), f"line {self.table.rows[rows[0]].line}"
        if self.onsets is not None:
            onsets = self.onsets[rows]
        elif self.durations is not None:
            onsets = np.append(0, np.cumsum(_tuplets(self.durations[rows]))[:-1])
        else:
            onsets = np.arange(len(rows), dtype=float)
            part.remark("chosen", "The table gives no times, so every note is a crotchet.")
        times = np.unique(onsets)
        gaps = np.append(np.diff(times), times[-1] - times[-2] if len(times) > 1 else 1)
        durations = gaps[times.searchsorted(onsets)]
        if self.durations is not None:
            durations = np.where(np.isnan(self.durations[rows]), durations, self.durations[rows])
        if self.in_seconds:
            beat = max(median(gaps), 0.01)
            onsets, durations = (onsets - times[0]) / beat, durations / beat
            message = f"Times are in seconds. The usual gap, {beat:.3g} s, was taken as a crotchet."
            part.remark("chosen", message)
        elif len(times) > 2 and median(gaps) >= _SLOWEST and not self.is_exact(rows[0]):
            raise Unreadable(
                f"the usual note would last {median(gaps):g} crotchets. Give times in crotchets "
                "(a quaver is 0.5), or head them 'onset (ms)' if they are milliseconds.",
                place,
            )
        elif "onset" in self.columns and plain(self.table.header[self.columns["onset"]]).endswith(
            "time"
        ):
            part.remark("chosen", "Times were read as crotchets. For seconds, write 'onset (s)'.")
        for row, onset, duration in zip(rows, onsets.tolist(), durations.tolist(), strict=True):
            self.add_note(part, row, onset, duration)

        if (text := self.cell("metre", rows[0])).lower() not in MISSING:
            part.bars[0].metre = read_metre(text)
            if not part.bars[0].metre:
                part.remark("dropped", f"{text!r:.30} is not a metre such as 6/8.", place)
        if (text := self.cell("key", rows[0])).lower() not in MISSING:
            try:
                part.key = Key.parse(text)
            except MelsimError as error:
                part.remark("dropped", str(error), place)
        return part

    def add_note(self, part: Part, row: int, onset: float, duration: float) -> None:
        text, place = self.cell("pitch", row), f"line {self.table.rows[row].line}"
        if text.lower() in RESTS:
            return
        if text[:1].isalpha() and not text[-1].isdigit() and read_pitch(text):
            text += self.cell("octave", row)
        if text.lower() in MISSING or (text in ("0", "-1") and not self.is_exact(row)):
            part.remark("chosen", "A row without a pitch, or with 0 or -1, is a rest.", place)
        elif not (pitch := read_pitch(text)):
            message = (
                f"{text!r:.30} is not a pitch. Write a MIDI number (0 to 127) or a name like F#4."
            )
            raise Unreadable(message, place)
        elif duration < 0:
            raise Unreadable(f"the duration {duration:g} is negative. Correct it.", place)
        elif duration == 0:
            part.drop_grace(place)
        else:
            named = read_pitch(self.cell("spelling", row))
            fifths = named[1] if named and (named[0] - pitch[0]) % 12 == 0 else pitch[1]
            part.add(Note(onset, duration, pitch[0], fifths, place))
            if not text[-1].isdigit():
                part.remark("chosen", "Names without an octave were put in middle C's.", place)


def _filled_down(above: str, cell: str) -> str:
    return cell or above


def _in_one_case(names: list[str], goes_on: Iterable[bool]) -> list[str]:
    """While the onsets go on rising, "air" after "Air" is the same name."""
    for k, rises in enumerate(goes_on):
        if rises and names[k] != names[k + 1] and names[k].casefold() == names[k + 1].casefold():
            names[k + 1] = names[k]
    return names


def _tuplets(durations: Floats) -> Floats:
    """Durations with 0.33 and 0.167 made exact, so that their errors do not add up."""
    twelfths = np.rint(durations * 12) / 12
    return np.where(np.abs(durations - twelfths) < 0.007, twelfths, durations)


def _survives_reading(melody: Melody) -> bool:
    """Whether the reading rules are sure to leave a melody as it is."""
    starts, lengths = melody.onset_ticks, to_ticks(melody.durations)
    times = np.append(starts, lengths)
    return bool(
        len(melody) > 1
        and melody.pitches.all()
        and median([*np.diff(melody.onsets), melody.onsets[-1] - melody.onsets[-2]]) < _SLOWEST
        and (not melody.metre or 0 <= melody.onsets[0] < bar_length(melody.metre))
        and (lengths[:-1] <= np.diff(starts)).all()
        and ((times % (TICKS // 8) == 0) | (times % (TICKS // 6) == 0)).all()
    )


def to_table(melodies: Melodies) -> pd.DataFrame:
    """A row for each note, from which `ms.load` gives the same melodies back."""
    tunes = list(as_collection(melodies))
    if not tunes:
        raise MelsimError("There are no melodies. Read some with ms.load(path).")
    taken = {*map(plain, _HEADINGS), *_COMPUTED}
    facts = pd.DataFrame(
        [
            {
                "id": melody.id,
                "metre": melody.metre and "{}/{}".format(*melody.metre),
                "key": melody.key and str(melody.key),
                "exact": None if _survives_reading(melody) else "yes",
            }
            | {name: value for name, value in melody.meta.items() if plain(str(name)) not in taken}
            for melody in tunes
        ],
        dtype=object,
    ).dropna(axis="columns", how="all")
    table = facts.loc[facts.index.repeat([len(m) for m in tunes])].reset_index(drop=True)
    table.insert(1, "onset", np.concatenate([melody.onsets for melody in tunes]))
    table.insert(2, "duration", np.concatenate([melody.durations for melody in tunes]))
    table.insert(3, "pitch", np.concatenate([melody.pitches for melody in tunes]))
    if any(melody.spelling for melody in tunes):
        table.insert(4, "spelling", [name for m in tunes for name in m.spelling or [""] * len(m)])
    return table
