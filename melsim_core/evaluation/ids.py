"""Finding the melodies that a table of judgements names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from unicodedata import normalize

from ..collection import Collection
from ..errors import MelsimError, listing, notify
from ..reading import SUFFIXES

_BETWEEN = re.compile(r"\s+(?:vs?\.?|versus|and|with|x)\s+|_vs?_|\s*(?:->|[^\w\s]|_)+\s*|\s+", re.I)
_HEARD_FIRST = re.compile("orig|ref|standard|source|plaintiff|complain|query|theme|target|first")
_AUDIO = (".wav", ".mp3", ".ogg", ".flac")


def _without_suffix(name: str) -> str:
    name = normalize("NFC", name).strip().casefold().replace("\\", "/")
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in (*SUFFIXES, *_AUDIO) else name


def _loose(name: str) -> str:
    """A name without letter case, folder, file ending or leading zeros."""
    stem = _without_suffix(name).rpartition("/")[2]
    return re.sub(r"(?<!\d)0+(?=\d)", "", stem).replace(" ", "_")


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+|[^\W\d_]+", _loose(name)))


def _numbers(name: str) -> tuple[str, ...]:
    return tuple(filter(str.isdigit, _words(name)))


class Finder:
    """Matches names, as people type them, to the ids of a collection."""

    def __init__(self, tunes: Collection, source: str) -> None:
        self.tunes, self.source = tunes, source

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for melody in self.tunes:
            path = str(melody.meta.get("source", "")).casefold().replace("\\", "/").split("/")
            for start in range(len(path)):
                found["file", "/".join(path[start:])].append(melody.id)
            found["id", _loose(melody.id)].append(melody.id)
        return found

    @cached_property
    def _by_stem(self) -> dict[tuple[str, ...], list[str]]:
        found = defaultdict(list)
        for id in self.tunes.ids:
            for kind, parts in (("words", _words(id)), ("numbers", _numbers(id))):
                for length in range(1, len(parts) + 1):
                    found[(kind, *parts[:length])].append(id)
        return found

    def candidates(self, name: str) -> list[str]:
        """The ids that `name` may mean: itself, its file's, or the same but for spelling."""
        if name in self.tunes:
            return [name]
        in_file = self._by_name.get(("file", name.casefold().replace("\\", "/")), [])
        return in_file if len(in_file) == 1 else self._by_name.get(("id", _loose(name)), [])

    def ids(self, names: Iterable[str]) -> dict[str, str]:
        """The id for each name, or an error that lists the names without one."""
        found = {name: self.candidates(name) for name in dict.fromkeys(names)}
        if missing := [name for name, ids in found.items() if not ids]:
            raise MelsimError(
                f"{self.source}: no melody is called {listing(missing, 20)}. The melodies are "
                f"called {listing(self.tunes.ids, 5)}. Correct the names, add the missing files, "
                "or delete those rows."
            )
        claimed: dict[str, str] = {}
        for name, ids in found.items():
            if len(ids) > 1:
                raise MelsimError(
                    f"{self.source}: {name!r} could be any of {listing(ids)}. Write the one meant."
                )
            other = claimed.setdefault(ids[0], name)
            if "/" in _without_suffix(name) and "/" in _without_suffix(other) and other != name:
                raise MelsimError(
                    f"{self.source}: {other!r} and {name!r} would both be the melody {ids[0]!r}. "
                    "Load both folders, or write the name in one way."
                )
        return {name: ids[0] for name, ids in found.items()}

    def pairs(self, labels: Iterable[str]) -> dict[str, tuple[str, str]]:
        """The two ids for each label: "a vs b" names them, and "case7" is the stem of both."""
        named = {label: self._named_in(label) for label in dict.fromkeys(labels)}
        stems = {label: self._sharing(label) for label, pair in named.items() if not pair}
        if lost := [label for label, ids in stems.items() if len(ids) != 2]:
            near = stems[lost[0]]
            raise MelsimError(
                f"{self.source}: cannot tell which two melodies are meant by {listing(lost, 20)}"
                f"{f' ({lost[0]!r} fits {listing(near)})' if near else ''}. The melodies are "
                f"called {listing(self.tunes.ids, 5)}. Name each pair as 'one vs other', or add a "
                "sheet with the columns pair, first and second. Delete whatever is not a rating "
                "or has no melodies."
            )
        claimed: dict[str, str] = {}
        for label, ids in stems.items():
            if _words(other := claimed.setdefault(ids[0], label)) != _words(label):
                raise MelsimError(
                    f"{self.source}: {other!r} and {label!r} both fit {listing(ids)}. Delete one, "
                    "or give both the same name if the pair was repeated."
                )
        if stems:
            label, (first, second) = next(iter(stems.items()))
            notify(
                f"{self.source}: pairs were found by name, so {label!r} is {first!r} heard first "
                f"and {second!r} second. To change that, add a sheet: pair, first, second."
            )
        return {label: (ids[0], ids[1]) for label, ids in (named | stems).items()}

    def _named_in(self, label: str) -> list[str]:
        sides = [(label[: cut.start()], label[cut.end() :]) for cut in _BETWEEN.finditer(label)]
        found = {(*self.candidates(a), "", *self.candidates(b)) for a, b in sides}
        pairs = [[ids[0], ids[2]] for ids in found if len(ids) == 3 and not ids[1]]
        return pairs[0] if len(pairs) == 1 else []

    def _sharing(self, label: str) -> list[str]:
        ids = self._by_stem.get(("words", *_words(label)), [])
        if not ids and len(_numbers(label)) == 1:
            ids = self._by_stem.get(("numbers", *_numbers(label)), [])
        return sorted(ids, key=lambda id: (not _HEARD_FIRST.search(id.casefold()), _words(id)))
