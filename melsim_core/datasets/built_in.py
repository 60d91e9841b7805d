"""The built-in music, read from the files that come with music21."""

import functools
import importlib.util
import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from melsim_core.collection import Collection
from melsim_core.errors import MelsimError
from melsim_core.formats import abc, musicxml
from melsim_core.formats.files import open_file
from melsim_core.formats.loading import Loader, with_progress
from melsim_core.formats.piece import Piece

EXAMPLES = files("melsim_data") / "examples.json"
# Each collection's folder, and the files in it that belong.
_FOLDERS = {
    "bach": ("bach", r"bwv(?!846).*\.(mxl|xml)"),
    "oneill": ("oneills1850", r".*\.abc"),
    "ryan": ("ryansMammoth", r".*\.abc"),
    "aird": ("airdsAirs", r".*\.abc"),
    "essen": ("essenFolksong", r"(?!test).*\.abc"),
}
_DANCES = "reel|jig|jigg|hornpipe|strathspey|clog|fling"
_ANY_TUNE = re.compile(
    rf"(an? |new |old |irish |scots |scotch |french |german |favou?rite |highland )*"
    rf"({_DANCES}|air|march|quick ?step|minuet|dance|country dance|song|tune"
    r"|allemand[ae]?|cotillon|do|)"
)


def _folder(name: str) -> Path:
    spec = importlib.util.find_spec("music21")  # importing it would take half a second
    root = Path(spec.origin if spec and spec.origin else "").parent / "corpus" / _FOLDERS[name][0]
    if not root.is_dir():
        raise MelsimError("The built-in music is missing. Install it with: pip install music21")
    return root


def _examples() -> list[dict[str, str]]:
    return json.loads(EXAMPLES.read_text("utf-8"))["tunes"]


def paths(name: str) -> list[Path]:
    """The files of a collection. For the examples, that is the file of each."""
    if name == "examples":
        folders = {each: _folder(each) for each in _FOLDERS}
        sources = [example["source"].split("/") for example in _examples()]
        return [folders[collection] / file for collection, file in sources]
    _, pattern = _FOLDERS[name]
    found = [path for path in _folder(name).iterdir() if re.fullmatch(pattern, path.name)]
    # Unlike `formats.natural_order`, this order minds letter case. Users index tunes by it.
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(4), path.stem))


def read_collection(name: str, part: int | str | None, repeats: str) -> Collection:
    if name == "examples":
        return _read_examples(part, repeats)
    loader = Loader(part, repeats)
    for path in with_progress(paths(name), f"Reading {name}, once"):
        pieces = _pieces(name, path, part)
        for piece in pieces:
            title = _chorale_title(path) if name == "bach" else piece.meta.get("title", "")
            piece.meta |= _title_and_family(title, is_dance=name not in ("bach", "essen"))
            if name == "bach":
                piece.meta["title"] = f"{title or 'Chorale'} (BWV {path.stem[3:]})"
        loader.add_pieces(f"{name}/{path.name}", pieces.copy)
    return loader.collection()


def _read_examples(part: int | str | None, repeats: str) -> Collection:
    """The tunes listed in ``examples.json``, without reading the rest of their collections."""
    loader = Loader(part, repeats)
    for example, path in zip(_examples(), paths("examples"), strict=True):
        name, _ = example["source"].split("/")
        pieces = _pieces(name, path, part, example.get("number"))[:1]
        for piece in pieces:
            piece.id = example["id"]
            piece.meta = {key: example[key] for key in ("title", "family") if key in example}
        loader.add_pieces(example["source"], pieces.copy)
    return loader.collection()


def _pieces(name: str, path: Path, part: int | str | None, only: str | None = None) -> list[Piece]:
    if name == "bach":
        (piece,) = musicxml.read(open_file(path))
        piece.id = path.stem
        if part is None:  # the collection is defined as the sopranos, so this is no choice
            piece.parts = [p for p in piece.parts if p.name == "Soprano" and p.notes] or piece.parts
        return [piece]
    prefix = {"ryan": f"ryan-{path.stem}", "essen": f"essen-{path.stem}-"}.get(name, f"{name}-")
    return [
        tune.read(prefix if name == "ryan" else prefix + tune.number, is_essen=name == "essen")
        for tune in abc.split(open_file(path).text)
        if only in (None, tune.number)
    ]


@functools.cache
def _chorales() -> dict[str, dict[str, Any]]:
    from music21.corpus.chorales import ChoraleListRKBWV

    return ChoraleListRKBWV().byBWV


def _chorale_title(path: Path) -> str:
    return _chorales().get(path.stem[3:], {}).get("title", "")


def _title_and_family(title: str, *, is_dance: bool) -> dict[str, str]:
    """A readable title, and a family that tunes of the same name share in every collection."""
    title = re.sub(
        r"(?i)^(.*?)\.?, *(the|an?)\.?(?=:|$)", r"\2 \1", title.replace(" -- ", ": ")
    ).strip('." ')
    if title.isupper():
        title = re.sub(r"[^\W\d_]+('S\b)?", lambda word: word[0].capitalize(), title)
    family = " ".join(re.findall(r"\w+", re.sub("['’]", "", title.casefold())))
    if is_dance:
        family = family.removeprefix("the ")
        family = "" if _ANY_TUNE.fullmatch(family) else re.sub(rf" ({_DANCES})$", "", family)
    return {"title": title} | ({"family": family} if family else {})
