"""``melsim compare``: how unusual a pair's resemblance is, and its shared passages, as a page."""

from __future__ import annotations  # so that "melsim --help" need not import the measures

import argparse
import contextlib
import io

import melsim_core as ms
from melsim_cli import console
from melsim_core.errors import quote_names

HELP = "write a page on how alike two melodies are, and where"
_GIVEN = "the files given"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Say how often unrelated tunes come as close as two melodies, and show the passages that "
        "they share. Resemblance does not prove copying."
    )
    parser.add_argument("a", metavar="A", help="the file of the first melody")
    parser.add_argument("b", metavar="B", help="the file of the second melody")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: report.html")
    parser.add_argument("--first", metavar="ID", help="the melody to take, if A holds several")
    parser.add_argument("--second", metavar="ID", help="the melody to take, if B holds several")
    parser.add_argument(
        "--reference",
        metavar="MELODIES",
        help="a file, folder or data set that shows what is usual (default: the built-in music)",
    )
    parser.add_argument("-m", "--measure", help="a measure's name (default: the recommended one)")
    parser.add_argument("--title", help="the page's title")
    parser.add_argument(
        "--include-inputs", action="store_true", help="put the files that were read in the page"
    )
    console.add_reading_options(parser)


def _read(sources: list[str], arguments: argparse.Namespace) -> ms.Collection:
    with contextlib.redirect_stderr(io.StringIO()):  # the report prints the notices
        return console.load_melodies(sources, arguments)


def _chosen(source: str, id: str | None, option: str, arguments: argparse.Namespace) -> ms.Melody:
    """The one melody that a file and its option mean."""
    if console.names_dataset(source):
        raise ms.MelsimError(
            f"Give a file, not a data set. Make one first: melsim notes {source} > {source}.csv"
        )
    tunes = _read([source], arguments)
    if id is not None:
        return tunes[id]
    if len(tunes) != 1:
        raise ms.MelsimError(
            f"{source} holds {len(tunes):,} melodies. Choose one with {option}, from "
            f"{quote_names(tunes.ids)}."
        )
    return tunes[0]


def _positions(pair: list[ms.Melody], tunes: ms.Collection) -> list[int]:
    """Where the pair lies among all that is read. The page gets no ids, which may name people."""
    positions: list[int] = []
    for melody in pair:
        same = [k for k, tune in enumerate(tunes) if tune.fingerprint == melody.fingerprint]
        same.sort(key=lambda k: (tunes[k].title != melody.title, k in positions))
        positions.append(same[0])
    return positions


def run(arguments: argparse.Namespace) -> None:
    from melsim_cli.reports.exporting import export
    from melsim_cli.reports.planning import Request, plan
    from melsim_core.alignment.reference import as_reference, check_pair

    x = _chosen(arguments.a, arguments.first, "--first", arguments)
    y = _chosen(arguments.b, arguments.second, "--second", arguments)
    sources = list(dict.fromkeys([arguments.a, arguments.b]))
    reference = arguments.reference
    if reference is not None and not console.names_dataset(reference):
        sources.append(reference)
        reference = _GIVEN
    tunes = _read(sources, arguments)
    check_pair(x, y)
    if reference == _GIVEN:
        as_reference(tunes).unrelated_to(x, y)  # refuses one that is too small
    ms.measures.as_measure(arguments.measure).checked([x, y])
    parameters = {
        "PAIR": _positions([x, y], tunes),
        "REFERENCE": reference,
        "MEASURE": arguments.measure,
        "PART": arguments.part,
        "REPEATS": arguments.repeats,
        "TIME": arguments.time,
    }
    request = Request(
        melodies=sources, parameters=parameters, columns=arguments.columns, title=arguments.title
    )
    export(plan(request), output=arguments.output, with_inputs=arguments.include_inputs)
