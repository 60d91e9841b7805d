"""From files, folders and typed text to a collection."""

import functools
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, TypeAlias

import pandas as pd

from melsim_core._support.checks import check_choice
from melsim_core._support.memory import without_garbage_collection
from melsim_core.accounts import TableAccount, Unsettled
from melsim_core.collection import Collection, as_collection, with_distinct_ids
from melsim_core.errors import MelsimError, Notice
from melsim_core.melody import Melody

from . import audio, note_tables
from .files import RECORDINGS, File, FileLike, is_hidden, natural_order, open_file, unzip
from .note_tables.units import read_unit
from .paths import files_of
from .piece import Piece, Unreadable
from .recognising import READERS, UNKNOWN_FORMAT, read_typed, reader_for
from .rules.conversion import to_melody
from .spreadsheets.columns import ColumnChoices

Source: TypeAlias = FileLike | pd.DataFrame
_CAUSES_SHOWN = 5
_RENDERED = "a score has the same name as this recording, and was read instead. Load it by itself."
_BYTES = (bytes, bytearray, memoryview)
_SINGLE = (str, pd.DataFrame, Mapping, io.IOBase, *_BYTES)  # iterable, but no list of sources


class Loader:
    """Gathers melodies and notices. Whatever cannot be read becomes a notice."""

    def __init__(
        self,
        part: int | str | None,
        repeats: str,
        columns: ColumnChoices | None = None,
        time: str | float | None = None,
    ) -> None:
        self.part = part
        self.repeats = check_choice("way to read repeats", repeats, ["written", "unfold"])
        self.read_table = functools.partial(note_tables.read, columns=columns, time=read_unit(time))
        self.accounts: list[TableAccount] = []
        self.rendered: set[str] = set()  # recordings that give way to a score
        self.doubts: list[Unsettled] = []
        self.batches: list[tuple[list[Melody], list[Notice]]] = []  # each has one melody, or none

    @without_garbage_collection()
    def add_pieces(self, source: str, read: Callable[[], Iterable[Piece]]) -> None:
        """Add the melody of each piece that `read` gives."""
        try:
            for piece in read():
                self._add_piece(source, piece)
        except MelsimError as error:
            self.skip(source, error)

    def _add_piece(self, source: str, piece: Piece) -> None:
        try:
            melody, notices = to_melody(piece, source, self.part, self.repeats)
        except Unreadable as error:
            self.skip(source, error, piece.id)
            return
        if isinstance(piece, note_tables.TablePiece):
            has_account = bool(self.accounts) and self.accounts[-1] is piece.account
            if piece.account and not has_account:
                self.accounts.append(piece.account)
            if piece.private_id:
                melody = melody.replace(private_id=piece.private_id)
        self.batches.append(([melody], notices))

    def add_file(self, source: FileLike, *, in_zip: bool = False) -> None:
        """Add the melodies of a file, or of every file in a zip."""
        name = _name_of(source)
        if name in self.rendered:
            self.skip(name, MelsimError(_RENDERED))
        else:
            self.add_pieces(name, functools.partial(self._read_file, source, in_zip))

    def _read_file(self, source: FileLike, in_zip: bool) -> Iterable[Piece]:
        file = open_file(source)
        if not file.data.strip():
            raise Unreadable("this file is empty. Save or copy it again.")
        if file.name.lower().endswith(".zip"):
            if in_zip:
                raise Unreadable(UNKNOWN_FORMAT)
            self._add_members(file)
            return []
        reader = reader_for(file)
        if reader is None:
            raise Unreadable(UNKNOWN_FORMAT)
        if reader is note_tables.read:
            return self.read_table(file)
        return reader(file)

    def _add_members(self, archive: File) -> None:
        members = [
            File(f"{archive.name}/{member.name}", member.data)
            for member in sorted(unzip(archive), key=lambda member: natural_order(member.name))
            if not is_hidden(PurePath(member.name))
        ]
        self.rendered |= _rendered([member.name for member in members])
        for member in members:
            self.add_file(member, in_zip=True)

    def skip(self, source: str, error: MelsimError, name: str = "") -> None:
        """Record why a file, or the melody called `name` in it, was not read."""
        if isinstance(error, Unsettled):
            self.doubts.append(error)
        place, message = _place_and_message(source, error)
        notice = Notice(source, place, name, "skipped", message[:1].upper() + message[1:])
        self.batches.append(([], [notice]))

    def collection(self) -> Collection:
        """What was read, or an error that gives the causes if nothing was."""
        melodies, notices = with_distinct_ids(self.batches)
        if melodies:
            return Collection(melodies, notices, self.accounts)
        if len(notices) == 1 and self.doubts:
            raise self.doubts[0]
        causes = [str(notice._replace(id="")) for notice in notices[:_CAUSES_SHOWN]]
        if len(causes) == 1:
            raise MelsimError(causes[0])
        if not causes:
            causes.append("Give at least one file that holds a melody.")
        if len(notices) > _CAUSES_SHOWN:
            causes.append(f"... and {len(notices) - _CAUSES_SHOWN:,} more.")
        raise MelsimError("\n".join(["No melody could be read.", *causes]))


def _name_of(source: FileLike) -> str:
    return str(source[0] if isinstance(source, tuple) else source)


def _rendered(names: list[str]) -> set[str]:
    """The recordings that have a score's name. Stimuli are often kept in both forms."""
    recordings = [name for name in names if name.lower().endswith(RECORDINGS)]
    if not recordings:
        return set()
    not_scores = (None, audio.read, audio.refuse_other_kind)
    paths = [PurePath(name.lower()) for name in names]
    stems = {path.stem for path in paths if READERS.get(path.suffix) not in not_scores}
    return {name for name in recordings if PurePath(name.lower()).stem in stems}


def _place_and_message(source: str, error: MelsimError) -> tuple[str, str]:
    """Where an error arose, and its message without the file's name and line in front."""
    message = str(error)
    place = ""
    prefix = re.match(rf"{re.escape(source)}(?:, (line \d+))?: ", message)
    if prefix:
        message = message[prefix.end() :]
        place = prefix[1] or ""
    if isinstance(error, Unreadable):
        place = error.place
    return place, message


def with_progress(files: list[Any], what: str) -> Iterable[Any]:
    """The files, with a progress bar if there are many."""
    if len(files) < 20:  # too few to be worth importing numba
        return files
    from melsim_core._support.runtime import progress

    return progress(files, what)


def _is_upload(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], _BYTES)


def _files_and_tables(source: Source | Iterable[Source], rendered: set[str]) -> list[Any]:
    """Every path, upload and DataFrame that `source` stands for.

    A folder's recordings that give way to a score are added to `rendered`.
    """
    is_many = isinstance(source, Iterable) and not isinstance(source, _SINGLE)
    sources: Any = source if is_many and not _is_upload(source) else [source]
    items: list[Any] = []
    for item in sources:
        if isinstance(item, str | os.PathLike):
            paths = files_of(item)
            rendered |= _rendered(list(map(str, paths)))
            items += paths
        elif isinstance(item, pd.DataFrame) or _is_upload(item):
            items.append(item)
        elif isinstance(item, Melody):
            raise MelsimError("These melodies are already read. Use them without ms.load.")
        else:
            raise MelsimError(
                f"Expected a file name in quotes, but got {item!r:.60}. For typed notes use "
                "ms.parse('60 62 64'); for a table of notes, give a DataFrame."
            )
    return items


def load(
    source: Source | Iterable[Source],
    *,
    part: int | str | None = None,
    repeats: str = "written",
    columns: ColumnChoices | None = None,
    time: str | float | None = None,
) -> Collection:
    """Read melodies from ABC, MIDI, MusicXML, MEI, kern, Plaine & Easie or note tables.

    EsAC, volpiano, MCSV and MTCFeatures files are read too. A file may hold up to 100 MB.

    So are recordings of one unaccompanied voice, of up to 15 minutes, as WAV, FLAC, OGG or MP3.
    They need the extra "audio". In a folder, a recording gives way to a score of the same name.

    Parameters
    ----------
    source : str, path, tuple, DataFrame or list
        A file, a folder (with its subfolders), a zip, a pattern such as ``"tunes/*.mid"``, a
        ``(name, bytes)`` pair, a DataFrame of notes, or a list of these.
    part : int or str, optional
        Which part or track to read, by name or by number from 1. By default, the melody.
    repeats : {"written", "unfold"}, default "written"
        "written" leaves repeats as they are written; "unfold" plays them out.
    columns : dict, optional
        For tables: the heading, or the number from 1, of the column that has a role, as in
        ``{"pitch": "F0", "id": ["singer", "trial"], "unused": "take"}``. The main roles are
        "pitch", "onset", "duration", "end", "ioi", "id", "part", "label" and "unused".
    time : str or number, optional
        For tables whose headings give no unit: "crotchets", "quavers", "semiquavers",
        "semibreves", "note values" (durations in which a quaver is 8), "seconds", "milliseconds",
        or the number of ticks to a crotchet.

    Returns
    -------
    Collection
        Whatever was chosen, dropped or rounded is in its ``notices``. So is a file that cannot be
        read, unless nothing can: that is a `MelsimError`. Its ``accounts`` tell what became of
        each column of a table.

    Examples
    --------
    >>> load(("air.abc", b"X:1\\nM:3/4\\nL:1/4\\nK:G\\nD|G2F|"))["air"].onsets.tolist()
    [2.0, 3.0, 5.0]
    """
    loader = Loader(part, repeats, columns, time)
    for item in with_progress(_files_and_tables(source, loader.rendered), "Reading"):
        if isinstance(item, pd.DataFrame):
            loader.add_pieces("the table", functools.partial(loader.read_table, item))
        else:
            loader.add_file(item)
    return loader.collection()


def parse(
    text: str, *, id: str = "typed", part: int | str | None = None, repeats: str = "written"
) -> Collection:
    """Read typed music: ABC, with or without its header, or a list of note names or numbers.

    Kern, Plaine & Easie, EsAC, volpiano, MusicXML and MEI are recognised too. Text that could be
    either note names or ABC is refused, and the error shows a spelling for each.

    Parameters
    ----------
    text : str
        The music. In a list, such as "C4 E4 G4" or "60 64 67", every note is a crotchet.
    id : str, default "typed"
        The melody's id. If the text holds several tunes, each gets a number after it.
    part : int or str, optional
        Which part to read, by name or by number from 1. By default, the melody.
    repeats : {"written", "unfold"}, default "written"
        Whether to leave repeats as they are written, or to play them out.

    Returns
    -------
    Collection
        The melodies. Each has the notation that it was read in as ``meta["notation"]``.

    Examples
    --------
    >>> parse("C4 E4 F#4")[0].pitches.tolist(), parse("K:D\\nDF A2|")[0].pitches.tolist()
    ([60, 64, 66], [62, 66, 69])
    """
    if not isinstance(text, str) or not text.strip():
        raise MelsimError("Type some notes as text, such as 'C4 E4 G4' or the ABC 'CE G2 | c4 |'.")
    loader = Loader(part, repeats)
    file = open_file(("tune", text.encode(errors="replace")))

    def read() -> Iterator[Piece]:
        for piece in read_typed(file):
            piece.id = id + piece.id.removeprefix("tune")
            yield piece

    loader.add_pieces("the typed text", read)
    return loader.collection()


def collection_from(
    melodies: Any, columns: Mapping[str, Any] | None = None, time: str | float | None = None
) -> Collection:
    """Melodies that are already read, or else whatever `load` reads."""
    is_sequence = isinstance(melodies, list | tuple)
    are_melodies = is_sequence and all(isinstance(item, Melody) for item in melodies)
    if are_melodies or isinstance(melodies, Collection | Melody):
        return as_collection(melodies)
    return load(melodies, columns=columns, time=time)
