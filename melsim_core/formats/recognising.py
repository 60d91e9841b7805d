"""Which reader a file or a typed text needs."""

import functools
import importlib
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from . import audio, note_tables
from .files import RECORDINGS, File
from .piece import Piece

Reader = Callable[[File], Iterable[Piece]]


@functools.cache
def _reader(module: str) -> Reader:
    """The ``read`` of one of this package's modules, which is imported only when it is needed."""
    return lambda file: importlib.import_module(f".{module}", __package__).read(file)


def read_typed(file: File) -> Iterator[Piece]:
    """Read music that was typed, and record its notation in each piece's ``meta["notation"]``."""
    from . import typed

    if reader := reader_for(file):
        notation = _NOTATIONS.get(reader, "a file")
        pieces = reader(file)
    else:
        notation, pieces = typed.read(file)
    for piece in pieces:
        piece.meta["notation"] = notation
        yield piece


def _read_list(file: File) -> Iterable[Piece]:
    """Read a text file that starts as a list of notes."""
    from . import typed

    return typed.read(file)[1]


READERS: dict[str, Reader] = {
    ".abc": _reader("abc"),
    **dict.fromkeys([".mid", ".midi", ".kar", ".smf", ".rmi"], _reader("midi")),
    **dict.fromkeys([".musicxml", ".mxl", ".xml"], _reader("musicxml")),
    **dict.fromkeys([".krn", ".kern", ".hum"], _reader("kern")),
    **dict.fromkeys([".mscz", ".mscx"], _reader("musicxml")),  # which says how to export them
    ".mei": _reader("mei"),
    ".pae": _reader("pae"),
    **dict.fromkeys([".csv", ".tsv", ".mcsv", ".xlsx", ".xls"], note_tables.read),
    **dict.fromkeys([".txt", ".dat", ".tab", ".lab", ".notes"], note_tables.read),
    **dict.fromkeys([".sm", ".esac"], _reader("esac")),
    ".volpiano": _reader("volpiano"),
    **dict.fromkeys([".jsonl", ".gz"], _reader("mtc")),
    **dict.fromkeys(RECORDINGS, audio.read),
    **dict.fromkeys([".m4a", ".aac", ".webm", ".wma"], audio.refuse_other_kind),
}
SUFFIXES = (*READERS, ".zip")
UNKNOWN_FORMAT = (
    "this is not a kind of file that melsim reads. Save it as MIDI, MusicXML, MEI, ABC, "
    "**kern, Plaine & Easie, EsAC, volpiano, a table of notes (CSV or Excel), or a recording "
    "(WAV, FLAC, OGG or MP3)."
)
# What gives a format away, whatever the file is called.
_SIGNS: dict[bytes, Reader] = {
    rb"\A(RIFF.{16})?MThd": _reader("midi"),
    rb"\A(RIFF(?s:....)WAVE|fLaC|OggS)": audio.read,
    rb"\A\s*(\xef\xbb\xbf)?(<(?s:.*))?<score-(part|time)wise": _reader("musicxml"),
    rb"\A\s*(\xef\xbb\xbf)?(<(?s:.*))?<mei[\s>]": _reader("mei"),
    rb"(^|\t|\xbf)\*\*kern(\t| *\r|\s*$)": _reader("kern"),
    rb'(^|\xbf|\r)[ \t]*@data:|\A\s*\{[^{]*"data"\s*:': _reader("pae"),
    rb"(^|\xbf)X: *\d+\s*$(?s:.*)^K:|^K: *[A-G]\w*\s*\n.*\|": _reader("abc"),
    rb"(^|\r)[ \t]*MEL\[": _reader("esac"),
    rb"(^|\xbf) *[12](--|\xe2\x80[\x93\x94])[-\w()\x80-\xff]*[ \r]*$": _reader("volpiano"),
}
_NOTATIONS: dict[Reader, str] = {
    _reader("abc"): "ABC",
    _reader("esac"): "EsAC",
    _reader("kern"): "**kern",
    _reader("mei"): "MEI",
    _reader("musicxml"): "MusicXML",
    _reader("pae"): "Plaine & Easie",
    _reader("volpiano"): "volpiano",
}


def reader_for(file: File) -> Reader | None:
    """The reader that a file's content calls for, or failing that its name."""
    head = file.data[:4000]
    if head.startswith(b"PK\3\4"):
        if b"xl/workbook" in file.data:
            return note_tables.read
        if b"META-INF/container.xml" in file.data:
            return _reader("musicxml")
    else:
        for sign, reader in _SIGNS.items():
            if re.search(sign, head, re.MULTILINE):
                return reader
    suffix = PurePath(file.name).suffix.lower()
    if suffix == ".txt":
        from . import typed

        text = File(file.name, head).text
        if len(file.data) > len(head):
            text = re.sub(r"\S*\Z", "", text.rpartition("\n")[0] or text)  # cut between words
        if typed.is_list(text):
            return _read_list
    return READERS.get(suffix)
