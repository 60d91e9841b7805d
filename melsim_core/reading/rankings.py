"""Rankings from tables (long, or a row for each judge) and from PrefLib files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from ..errors import MelsimError, notify
from . import headings as h
from .files import File, open_file
from .rating_tables import names_in, spellings
from .tables import MISSING, Row, Table, TableLike, parse_number, plain, read_table

_JUDGE = ("judge", *h.RATER, "voter", "expert", "assessor")
_RANK = ("rank", "ranking", "position", "place", "order")
_SHOWN = ("shown", "seen", "dealt", "presented")
_EXPECTED = (*_JUDGE, *h.QUERY, *h.CANDIDATE, *_RANK, "rank 1", "rank 2", "1st", "2nd")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_PLACE = re.compile(
    r"(?:rank|ranked|choice|place|position|pos|r)?(\d{1,4})(?:st|nd|rd|th)?(?:choice|place)?"
)
_YES_NO = dict.fromkeys(("1", "true", "yes", "y", "x", "wahr"), True) | dict.fromkeys(
    ("0", "false", "no", "n", "falsch"), False
)
_PREFLIB = (".soi", ".soc", ".toi", ".toc")
_LAYOUTS = (
    "Use the headings judge, candidate and rank; or judge, rank 1, rank 2 and so on; or judge and "
    "then the candidates' ids."
)
_MOST_VOTERS = 1_000_000


class Entry(NamedTuple):
    candidate: str
    rank: float  # 0 if the judge saw it and left it out; -1 if they did not see it
    line: int


@dataclass
class Ballots:
    """What a file says, by query and then by judge."""

    name: str
    entries: dict[str, dict[str, list[Entry]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )
    candidates: list[str] = field(default_factory=list)  # if the file lists them for all queries
    is_dealt: bool | None = None  # whether judges saw only their entries, if the file tells
    simulated: bool = False


def read_ballots(source: TableLike, sheet: str | None = None) -> Ballots:
    """Read a file of rankings in any layout."""
    if not isinstance(source, pd.DataFrame):
        source = open_file(source)
        if source.name.lower().endswith(_PREFLIB) or b"# ALTERNATIVE NAME" in source.data[:5000]:
            return _preflib(source)
        bare = read_table(source, expect=_EXPECTED, header=False, sheet=sheet)
        if not _has_headings(bare):
            return _unheaded(bare)
    table = read_table(source, expect=_EXPECTED, sheet=sheet)
    for notice in table.notices:
        notify(f"{table.name}: {notice.message}")
    is_long = table.find(*_RANK) is not None and table.find(*h.CANDIDATE) is not None
    return _long(table) if is_long else _wide(table)


def _has_headings(table: Table) -> bool:
    """Whether a known heading is near the top, or nothing in the first row occurs again."""
    top = {plain(cell) for row in table.rows[:50] for cell in row.cells}
    below = {cell for row in table.rows[1:] for cell in row.cells if cell}
    return not top.isdisjoint(map(plain, _EXPECTED)) or below.isdisjoint(table.rows[0].cells)


def _whose(table: Table, judge: int | None) -> Iterator[tuple[str, str, Row]]:
    """Each row's query and judge."""
    query, count = table.find(*h.QUERY), len(table.rows)
    queries = ["query"] * count if query is None else names_in(table, query)
    judges = [str(k + 1) for k in range(count)] if judge is None else names_in(table, judge)
    asked, named = (spellings(table.name, names) for names in (queries, judges))
    return zip(
        map(asked.__getitem__, queries), map(named.__getitem__, judges), table.rows, strict=True
    )


def _rank(table: Table, judge: str, row: Row, column: int) -> float:
    text = row.cells[column]
    rank = 0 if text.lower() in MISSING else parse_number(text)
    if rank is None or (rank < 0 and rank != -1):
        raise table.error(
            f"judge {judge!r} has {text!r:.40} under {table.header[column]!r}, which is not a "
            f"rank. Write 1 for the most similar, and nothing for one left out. {_LAYOUTS}",
            row,
        )
    return rank


def _long(table: Table) -> Ballots:
    judge, candidate, rank = (table.require(*names) for names in (_JUDGE, h.CANDIDATE, _RANK))
    ballots, shown = Ballots(table.name), table.find(*_SHOWN)
    for query, name, row in _whose(table, judge):
        entries, place = ballots.entries[query][name], _rank(table, name, row, rank)
        seen = place >= 0 if shown is None else _YES_NO.get(row.cells[shown].lower())
        if seen is None or (place > 0 and not (seen and row.cells[candidate])):
            raise table.error(
                f"judge {name!r} needs a candidate here, and to have been shown it if it has a "
                "rank. Fill in the row (yes or no for shown), or delete it.",
                row,
            )
        if row.cells[candidate]:
            entries.append(Entry(row.cells[candidate], max(place, 0) if seen else -1, row.line))
    if (label := table.find("simulated")) is not None:
        ballots.simulated = any(_YES_NO.get(text.lower()) for text in set(table.texts(label)))
    ballots.is_dealt = True if shown is not None else None
    return ballots


def _place(heading: str) -> int | None:
    """The place in a list that a heading such as "rank 2" or "2nd" stands for."""
    word = plain(heading)
    if (word := word.removesuffix("choice") or word) in _ORDINALS:
        return _ORDINALS.index(word) + 1
    return int(match[1]) if (match := _PLACE.fullmatch(word)) else None


def _wide(table: Table) -> Ballots:
    """A row for each judge. Its cells are candidates in order, or else the candidates' ranks."""
    judge = table.find(*_JUDGE)
    if judge is None and plain(table.header[0]) in ("", "id", "name", "index"):
        judge = 0
    used = (judge, table.find(*h.QUERY))
    columns = [k for k in range(len(table.header)) if k not in used]
    places = {k: place for k in columns if (place := _place(table.header[k])) is not None}
    if (start := table.find(*_RANK)) is not None:
        places = {
            k: k - start + 1 for k in columns if k == start or (k > start and not table.header[k])
        }
    elif _holds_ranks(table, columns, places):
        places = {}
    aside = set(map(plain, (*h.ASIDE, "comment", "comments", "remarks", "notes", "name"))) - {"n"}
    kept = list(places) or [k for k in columns if plain(table.header[k]) not in aside]
    if not kept or (not places and "" in (table.header[k] for k in kept)):
        raise table.error(f"cannot tell where the rankings are. {_LAYOUTS}")
    if ignored := [repr(table.header[k]) for k in columns if k not in kept]:
        notify(f"{table.name}: the columns {', '.join(ignored)} were not read.")
    ballots = Ballots(table.name, candidates=[] if places else [table.header[k] for k in kept])
    for query, name, row in _whose(table, judge):
        if name in ballots.entries[query]:
            raise table.error(f"judge {name!r} has a second row. Rename or delete it.", row)
        found: list[tuple[str, float]]
        if not places:
            found = [(table.header[k], _rank(table, name, row, k)) for k in kept if row.cells[k]]
        elif len(places) == 1:
            found = [
                (id.strip(), k + 1) for k, id in enumerate(re.split("[>,;|]", row.cells[kept[0]]))
            ]
        else:
            found = [(row.cells[k], place + (0 in places.values())) for k, place in places.items()]
        ballots.entries[query][name] = [
            Entry(id, rank, row.line) for id, rank in found if id.lower() not in MISSING
        ]
    return ballots


def _holds_ranks(table: Table, columns: list[int], places: dict[int, int]) -> bool:
    """Whether headings that look like places are the candidates' ids instead."""
    cells = {row.cells[k] for row in table.rows for k in places}
    numbers = [parse_number(cell) for cell in cells if cell.lower() not in MISSING]
    if not places or None in numbers:
        return not places
    if sorted(places.values()) != list(range(1, len(places) + 1)):
        return True
    is_bare = all(re.fullmatch(r"r?\d+", plain(table.header[k])) for k in places)
    if is_bare and all(number <= len(columns) for number in numbers):  # type: ignore[operator]
        raise table.error(
            "both the headings and the cells are numbers, so either could be the candidates. If "
            "the cells are, head the columns rank 1, rank 2 and so on. If the headings are, give "
            "a row for each judge and candidate, headed judge, candidate and rank."
        )
    return False


def _unheaded(table: Table) -> Ballots:
    """Lists without headings. They begin with judges' names if those never occur as candidates."""
    firsts = [row.cells[0] for row in table.rows]
    others = {cell for row in table.rows for cell in row.cells[1:]}
    is_named = len(set(firsts)) == len(firsts) and others.isdisjoint(firsts)
    if all(parse_number(row.cells[-1]) is not None for row in table.rows if row.cells[1:]):
        raise table.error(f"it has no headings, so its numbers could be ids or ranks. {_LAYOUTS}")
    notify(
        f"{table.name} has no headings, so each row was read as "
        f"{'a name and then ' if is_named else ''}one judge's list, most similar first."
    )
    ballots = Ballots(table.name)
    for k, (line, cells) in enumerate(table.rows):
        ballots.entries["query"][cells[0] if is_named else str(k + 1)] = [
            Entry(id, place, line)
            for place, id in enumerate(cells[is_named:], 1)
            if id.lower() not in MISSING
        ]
    return ballots


def _preflib(file: File) -> Ballots:
    """Lines of "count: 3,1,2". Candidates tied for last place, in braces, count as unranked."""
    text, ballots = "\n".join(file.text.splitlines()), Ballots(file.name)
    names = dict(re.findall(r"(?m)^\s*# *ALTERNATIVE NAME (\d+): *(.*?)\s*?$", text))
    if len(set(names.values()) - {""}) < len(names):
        names = {number: number for number in names}
    title = re.search(r"(?m)^# *TITLE: *(\S.*?)\s*$", text)
    judges = ballots.entries[title[1] if title else "query"]
    ballots.candidates = list(names.values())
    for line, content in enumerate(text.splitlines(), 1):
        if not (content := re.sub(r"\s", "", content)) or content.startswith("#"):
            continue
        match = re.fullmatch(r"(\d{1,9}):([\d,{}]*)", content)
        order, _, last = re.sub(r"\{(\d+)\}", r"\1", match[2] if match else "").partition("{")
        if not match or not re.fullmatch(r"([\d,]*\})?", last) or "}" in order:
            raise MelsimError(
                f"{file.name}, line {line}: judge '{len(judges) + 1}' has {content!r:.40}. Write "
                "a count and an order, as in '2: 3,1,4', with ties only for last place."
            )
        ranked, tied = re.findall(r"\d+", order), re.findall(r"\d+", last)
        if (len(judges) + int(match[1])) > _MOST_VOTERS:
            raise MelsimError(f"{file.name}, line {line}: there are too many judges. Use a sample.")
        entries = [Entry(names.get(id, id), k, line) for k, id in enumerate(ranked, 1)]
        entries += [Entry(names.get(id, id), 0, line) for id in tied]
        for _ in range(int(match[1])):
            judges[str(len(judges) + 1)] = entries
    stated = re.search(r"(?m)^# *NUMBER VOTERS: *(\d{1,9})", text)
    if not judges or (stated and int(stated[1]) != len(judges)):
        raise MelsimError(
            f"{file.name}: it holds {len(judges):,} rankings"
            f"{f', but says that it has {stated[1]}' if stated else ''}. Check that it is whole."
        )
    ballots.is_dealt = False if "{" in text else None
    return ballots
