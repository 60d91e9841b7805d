"""Finding the melodies that a table of judgements names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from melsim_core.collection import Collection
from melsim_core.errors import MelsimError, notify, quote_names
from melsim_core.formats import SUFFIXES

_BETWEEN = re.compile(r"\s+(?:vs?\.?|versus|and|with|x)\s+|_vs?_|\s*(?:->|[^\w\s]|_)+\s*|\s+", re.I)
_HEARD_FIRST = re.compile("orig|ref|standard|source|plaintiff|complain|query|theme|target|first")
_AUDIO = (".wav", ".mp3", ".ogg", ".flac", ".m4a", ".aac", ".aif", ".aiff", ".opus", ".webm")
_ENDINGS = frozenset([*SUFFIXES, *_AUDIO])
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_CLAUSE = re.compile(r"[^\[\](){}?:\n]+")
_RANGE = re.compile(r"\s*\d+\s*(-|–|to)\s*\d+\s*")  # of a scale, as in "1 to 7"
_TOKEN = re.compile(r"[^\W_]+")
_JOINING = {"v", "vs", "versus", "and", "with", "to", "x", "und", *(end[1:] for end in _AUDIO)}
_LONGEST_LABEL = 1_000  # characters
_LONGEST_NAME = 12  # tokens, of a name inside a label


class Mention(NamedTuple):
    """Two melodies that a label names, and the rest of its text."""

    first: str
    second: str
    rest: str
    is_clear: bool  # whether punctuation parts the rest from the names


class _Name(NamedTuple):
    """A melody's name, as a run of a label's tokens."""

    start: int
    stop: int
    id: str


def _without_suffix(name: str) -> str:
    name = normalize("NFC", name).strip().casefold().replace("\\", "/")
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in _ENDINGS else name


def _loose(name: str) -> str:
    """A name without letter case, folder, file ending or leading zeros."""
    stem = _without_suffix(name).rpartition("/")[2]
    return _LEADING_ZEROS.sub("", stem).replace(" ", "_")


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+|[^\W\d_]+", _loose(name)))


def _numbers(name: str) -> tuple[str, ...]:
    return tuple(filter(str.isdigit, _words(name)))


class Finder:
    """Matches names, as people type them, to the ids of a collection."""

    def __init__(self, tunes: Collection, source: str) -> None:
        self.tunes = tunes
        self.source = source
        self._found: dict[str, list[str]] = {}
        self._mentions: dict[str, Mention | None] = {}

    @cached_property
    def _names(self) -> list[tuple[str, str]]:
        """Each name that a melody goes by, and its id."""
        private = [(m.private_id, m.id) for m in self.tunes]
        return [(id, id) for id in self.tunes.ids] + [(name, id) for name, id in private if name]

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for melody in self.tunes:
            path = str(melody.meta.get("source", "")).casefold().replace("\\", "/").split("/")
            for start in range(len(path)):
                found["file", "/".join(path[start:])].append(melody.id)
        for name, id in self._names:
            found["exact", name].append(id)
            loose = _loose(name)
            found["id", loose].append(id)
            found["tokens", " ".join(_TOKEN.findall(loose))].append(id)
        return found

    @cached_property
    def _by_stem(self) -> dict[tuple[str, ...], list[str]]:
        found = defaultdict(list)
        for id, name in {id: name for name, id in self._names}.items():
            for kind, parts in (("words", _words(name)), ("numbers", _numbers(name))):
                for length in range(1, len(parts) + 1):
                    found[(kind, *parts[:length])].append(id)
        return found

    def candidates(self, name: str) -> list[str]:
        """The ids that `name` may mean: itself, its file's, or the same but for spelling."""
        if name not in self._found:
            self._found[name] = self._candidates(name)
        return self._found[name]

    def _candidates(self, name: str) -> list[str]:
        if name in self.tunes:
            return [name]
        if exact := self._by_name.get(("exact", name)):
            return exact
        in_file = self._by_name.get(("file", name.casefold().replace("\\", "/")), [])
        return in_file if len(in_file) == 1 else self._by_name.get(("id", _loose(name)), [])

    def ids(self, names: Iterable[str]) -> dict[str, str]:
        """The id for each name, or an error that lists the names without one."""
        found = {name: self.candidates(name) for name in dict.fromkeys(names)}
        if missing := [name for name, ids in found.items() if not ids]:
            raise MelsimError(
                f"{self.source}: no melody is called {quote_names(missing, 20)}. The melodies are "
                f"called {quote_names(self.tunes.ids, 5)}. Correct the names, add the missing "
                "files, or delete those rows."
            )
        claimed: dict[str, str] = {}
        for name, ids in found.items():
            if len(ids) > 1:
                raise MelsimError(
                    f"{self.source}: {name!r} could be any of {quote_names(ids)}. "
                    "Write the one meant."
                )
            other = claimed.setdefault(ids[0], name)
            if other != name and "/" in _without_suffix(name) and "/" in _without_suffix(other):
                raise MelsimError(
                    f"{self.source}: {other!r} and {name!r} would both be the melody {ids[0]!r}. "
                    "Load both folders, or write the name in one way."
                )
        return {name: ids[0] for name, ids in found.items()}

    def pairs(self, labels: Iterable[str]) -> dict[str, tuple[str, str]]:
        """The two ids for each label: "a vs b" names them, and "case7" is the stem of both."""
        named = self._named(list(dict.fromkeys(labels)))
        stems = {label: self.sharing(label) for label, pair in named.items() if not pair}
        self._check_stems(stems)
        if stems:
            label, (first, second) = next(iter(stems.items()))
            notify(
                f"{self.source}: pairs were found by name, so {label!r} is {first!r} heard first "
                f"and {second!r} second. To change that, add a sheet: pair, first, second.",
                shared=f"Pairs were found by name, with {first!r} heard before {second!r}.",
            )
        return {label: (ids[0], ids[1]) for label, ids in (named | stems).items()}

    def _check_stems(self, stems: dict[str, list[str]]) -> None:
        """Refuse a label that is not the stem of just two ids, or that shares them with another."""
        lost = [label for label, ids in stems.items() if len(ids) != 2]
        if lost:
            which = quote_names(lost, 20)
            if stems[lost[0]]:
                which += f" ({lost[0]!r} fits {quote_names(stems[lost[0]])})"
            raise MelsimError(
                f"{self.source}: cannot tell which two melodies are meant by {which}. The melodies "
                f"are called {quote_names(self.tunes.ids, 5)}. Name each pair as 'one vs other', "
                "or add a sheet with the columns pair, first and second. Delete whatever is not a "
                "rating or has no melodies."
            )
        claimed: dict[str, str] = {}
        for label, ids in stems.items():
            other = claimed.setdefault(ids[0], label)
            if _words(other) != _words(label):
                raise MelsimError(
                    f"{self.source}: {other!r} and {label!r} both fit {quote_names(ids)}. Delete "
                    "one, or give both the same name if the pair was repeated."
                )

    def _named(self, labels: list[str]) -> dict[str, list[str]]:
        """The two ids that each label names, or none.

        Text that runs on into a name must be common to most labels. Or else "air vs jig_slow"
        could be taken for "air vs jig".
        """
        mentions = {label: self.mention(label) for label in labels}
        shapes = {
            label: re.sub(r"\d+", "#", " ".join(_TOKEN.findall(mention.rest)))
            for label, mention in mentions.items()
            if mention
        }
        counts = Counter(shapes.values())
        found: dict[str, list[str]] = {label: [] for label in labels}
        for label, mention in mentions.items():
            if not mention:
                continue
            rest_is_common = 2 * counts[shapes[label]] > max(len(labels), 2)
            if mention.is_clear or rest_is_common:
                found[label] = [mention.first, mention.second]
        return found

    def mention(self, label: str) -> Mention | None:
        """The two melodies in a label such as "air_jig" or "How alike? [air vs jig]"."""
        if label not in self._mentions:
            is_short = len(label) <= _LONGEST_LABEL
            self._mentions[label] = self._mention(label) if is_short else None
        return self._mentions[label]

    def _mention(self, label: str) -> Mention | None:
        if pair := self._named_in(label):
            return Mention(pair[0], pair[1], "", True)
        clauses = list(_CLAUSE.finditer(re.sub(" [-–—] ", " : ", label)))
        found = []
        for clause in clauses:
            if len(clauses) == 1 or _RANGE.fullmatch(clause[0]):
                continue
            pair = self._named_in(clause[0].strip(" .,;"))
            if pair:
                rest = f"{label[: clause.start()]} {label[clause.end() :]}"
                found.append(Mention(pair[0], pair[1], rest, True))
        if found:
            return found[0] if len(found) == 1 else None
        return self._among_words(label)

    def _names_among(self, words: list[str]) -> list[_Name]:
        """The names of melodies from left to right, taking the longest that fits at each word."""
        names: list[_Name] = []
        for start in range(len(words)):
            if names and start < names[-1].stop:
                continue
            for stop in range(min(len(words), start + _LONGEST_NAME), start, -1):
                ids = self._by_name.get(("tokens", " ".join(words[start:stop])), [])
                if len(ids) == 1 and not ids[0].isdigit():
                    names.append(_Name(start, stop, ids[0]))
                    break
        return names

    def _among_words(self, label: str) -> Mention | None:
        """The only two melodies in a label that stand together, as in "Q1_air_jig"."""
        tokens = list(_TOKEN.finditer(label))
        words = [_loose(token[0]) for token in tokens]
        couples = []
        for first, second in pairwise(self._names_among(words)):
            between = set(words[first.stop : second.start])
            # A word that also precedes the first name is a prefix, as in "tune air tune jig".
            if between.difference(words[: first.start]) <= _JOINING:
                couples.append((first, second))
        if len(couples) != 1:
            return None
        first, second = couples[0]
        before = label[: tokens[first.start].start()]
        after = label[tokens[second.stop - 1].end() :]
        return Mention(first.id, second.id, f"{before} {after}", is_clear=False)

    def _named_in(self, label: str) -> list[str]:
        """The two ids, if there is just one way to cut the whole label into two names."""
        pairs = set()
        for cut in _BETWEEN.finditer(label):
            before = self.candidates(label[: cut.start()])
            after = self.candidates(label[cut.end() :])
            if len(before) == len(after) == 1:
                pairs.add((before[0], after[0]))
        return list(pairs.pop()) if len(pairs) == 1 else []

    def sharing(self, label: str, *, by_number: bool = True) -> list[str]:
        """The ids that begin with a label's words or, failing that, with its number."""
        ids = self._by_stem.get(("words", *_words(label)), [])
        if not ids and by_number and len(_numbers(label)) == 1:
            ids = self._by_stem.get(("numbers", *_numbers(label)), [])
        return sorted(ids, key=lambda id: (not _HEARD_FIRST.search(id.casefold()), _words(id)))
