"""Built-in collections, kept on disk once they are parsed."""

import contextlib
import functools
import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from melsim_core._support.memory import without_garbage_collection
from melsim_core._support.storage import cache_folder, write_whole
from melsim_core.collection import Collection
from melsim_core.errors import Notice, Shareable
from melsim_core.keys import Key
from melsim_core.melody import Melody

from . import built_in


def cached_collection(name: str, part: int | str | None, repeats: str) -> Collection:
    """A built-in collection, parsed again only if its files or the code that reads them change."""
    key = _key(name)
    options = hashlib.sha256(repr((part, repeats)).encode()).hexdigest()[:8]
    path = cache_folder() / f"{name}-{options}.npz"
    with contextlib.suppress(Exception), path.open("rb") as file:  # damage can raise anything
        saved = np.load(file, allow_pickle=False)
        if saved["key"] == key:
            return _unpacked(saved)
    tunes = built_in.read_collection(name, part, repeats)
    packed = io.BytesIO()
    np.savez(packed, key=key, **_packed(tunes))
    with contextlib.suppress(OSError):  # without a cache, it is parsed again next time
        write_whole(path, packed.getvalue())
    return tunes


def reading_code() -> list[Path]:
    """The source files that can change what is read from the built-in music."""
    core = Path(__file__).parents[1]
    paths = sorted(core.glob("*.py"))
    for package in ("_support", "datasets", "formats"):
        paths += sorted((core / package).rglob("*.py"))
    return paths


@functools.cache
def _code_hash() -> bytes:
    code = b"".join(path.read_bytes() for path in reading_code())
    return hashlib.sha256(code + built_in.EXAMPLES.read_bytes()).digest()


def _key(name: str) -> str:
    """A hash of the code that reads a collection, and of the names and sizes of its files."""
    sizes = [(path.name, path.stat().st_size) for path in built_in.paths(name)]
    return hashlib.sha256(_code_hash() + repr(sizes).encode()).hexdigest()


def _packed(tunes: Collection) -> dict[str, Any]:
    """Numbers and JSON, which unlike a pickle cannot run as code when they are read."""
    melodies = [
        {
            "id": tune.id,
            "metre": tune.metre,
            "key": tune.key and (tune.key.sharps, tune.key.mode),
            "spelling": tune.spelling,
            "chords": tune.chords,
            "phrases": tune.phrases,
            "tempo": tune.tempo,
            "tempos": None if tune.tempos is None else tune.tempos.tolist(),
            "meta": dict(tune.meta),
        }
        for tune in tunes
    ]
    # `notices` would leave out their words while a shared page is being made.
    text = json.dumps([melodies, tunes._notices])
    return {
        "lengths": np.array([len(tune) for tune in tunes]),
        "notes": np.hstack([(tune.pitches, tune.onsets, tune.durations) for tune in tunes]),
        "text": np.frombuffer(text.encode(), np.uint8),
    }


@without_garbage_collection()
def _unpacked(saved: Any) -> Collection:
    each_melody, notice_rows = json.loads(saved["text"].tobytes())
    each_notes = np.split(saved["notes"], np.cumsum(saved["lengths"][:-1]), axis=1)
    melodies = []
    for notes, arguments in zip(each_notes, each_melody, strict=True):
        if arguments["key"]:
            arguments["key"] = Key(*arguments["key"])
        melodies.append(Melody(*notes, **arguments))
    notices = [Notice(*row)._replace(message=Shareable(row[-1])) for row in notice_rows]
    return Collection(melodies, notices)
