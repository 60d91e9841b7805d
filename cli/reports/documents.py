"""The notebook that `melsim report` writes for itself, when it is given only files.

It has a part for each kind of input. A part's sections each hold one panel, whose headline is the
finding; a section whose cell shows nothing, because the data cannot support it, is left out.
"""

from collections.abc import Collection
from typing import NamedTuple

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from melsim_core.errors import MelsimError

from .notebooks import lesson_list, notebook_of


class _Part(NamedTuple):
    title: str
    parameters: dict[str, object]
    reading: str  # code
    sections: list[tuple[str, str, str]]  # heading, introduction, code
    methods: str  # an expression


_RATINGS = _Part(
    "Melodic similarity: measures against listeners’ ratings",
    {"RATINGS": None, "SEED": 0},
    "rated = study = ms.evaluation.rating_study(tunes, RATINGS, seed=SEED)",
    [
        (
            "Agreement between raters",
            "A mean rating stands for the listeners only if they agree.",
            "mw.Raters(study) if len(study.everyone.raters) > 1 else None",
        ),
        (
            "Measures against the ratings",
            "Measures are distances, so a good one correlates negatively with rated similarity.",
            "mw.Rivals(study)",
        ),
        (
            "Compression distance",
            "A model that knows the first melody predicts the second, note by note, from some of "
            "its features (*viewpoints*). D1, D2, D3 and NCD are ways to total its surprise. "
            "IOI is the time from one note’s start to the next.",
            "mw.SystemMap(study)",
        ),
        (
            "Context",
            "The *order bound* is the most notes that the compression model may look back.",
            "mw.ContextCurves(study, seed=SEED)",
        ),
        (
            "Order of presentation",
            "Some pairs were heard in both orders, which tests whether similarity is symmetric.",
            "mw.OrderTest(study, seed=SEED) if ms.evaluation.is_testable(study.ratings) else None",
        ),
    ],
    "mw.rating_methods(rated)",
)
_RANKINGS = _Part(
    "Melodic similarity: an analysis of judges’ rankings",
    {"RANKINGS": None, "DEALT": None, "SEED": 0},
    "ranked = study = ms.rankings.ranking_study(tunes, RANKINGS, dealt=DEALT, seed=SEED)",
    [
        ("The rankings", "", "mw.RankingOverview(study)"),
        (
            "Independence of candidates",
            "If each candidate is judged on its own, pairs of candidates should behave as they do "
            "in rankings simulated from a model with no influence between them.",
            "mw.PairTest(study, seed=SEED)",
        ),
        (
            "Co-movement",
            "Do candidates that resemble each other rise and fall together from judge to judge?",
            'test = mw.Independence(study, SEED)\ntest.set(test="comovement")\n'
            "test if tunes else None",
        ),
        (
            "A third melody",
            "Judges were dealt different hands, which shows whether the order of two candidates "
            "depends on the others present.",
            "mw.Independence(study, SEED) if tunes and any(r.is_dealt for r in study) else None",
        ),
    ],
    "mw.ranking_methods(ranked)",
)
_CLASS = _Part(
    "Melodic similarity: a listening experiment",
    {"RESPONSES": None, "STUDY": None, "SEED": 0},
    "results = ms.listening.class_results(RESPONSES, STUDY, tunes, seed=SEED)",
    [("Responses", "", "inbox = mw.Inbox(results)\ninbox")]
    + [
        (heading, "", f"mw.{panel}(results) if mw.{panel}.applies(results) else None")
        for heading, panel in {
            "Agreement between listeners": "ClassAgreement",
            "Order of presentation": "ClassOrder",
            "Familiarity": "ClassFamiliarity",
            "Agreement between tasks": "ClassParadigms",
            "A third melody": "ClassThirdMelody",
            "Measures against the listeners": "ClassModels",
        }.items()
    ],
    "mw.class_methods(results)",
)
_KNOWN = _Part(
    "Melodic similarity: finding known relatives",
    {"FAMILIES": None, "GROUPS": None, "SEED": 0},
    "judged, truth = ms.relatives.with_answers(tunes, GROUPS or FAMILIES)",
    [
        (
            "Finding known relatives",
            "Each measure searches the collection, and is scored on how early the relatives come.",
            "mw.SearchScores(judged, truth, seed=SEED)",
        )
    ],
    "mw.retrieval_methods(truth)",
)
_COLLECTION = _Part(
    "Melodic similarity in a collection of tunes",
    {"FAMILIES": None},
    "families = ms.relatives.known_families(tunes, FAMILIES)\n"
    "finder = mw.FamilyFinder(tunes, families)",
    [
        ("The melodies", "", "mw.stack(*map(mw.notation, tunes)) if len(tunes) <= 4 else None"),
        (
            "Closest pairs",
            "Only the notes count, never the titles. A copy in any key is at distance 0, and "
            "unrelated tunes are at about 0.9.",
            "mw.ClosestPairs(finder.kinship) if len(tunes) > 1 else None",
        ),
        (
            "Families",
            "Tunes are grouped while the links between them are stronger than chance.",
            "finder if len(tunes) >= ms.relatives.kinship.FEW else None",
        ),
        ("Duplicates", "", "mw.Duplicates(tunes) if len(tunes) > 1 else None"),
        (
            "All distances",
            "Each cell is a pair: bright is near, and dark is far. Near tunes are placed side by "
            "side, so a family shows as a bright square on the diagonal.",
            "mw.CollectionMap(tunes, most=400) if len(tunes) > 2 else None",
        ),
    ],
    "mw.collection_methods(tunes)",
)


def _section(heading: str, introduction: str, code: str) -> list[NotebookNode]:
    words = new_markdown_cell(f"## {heading}\n\n{introduction}".strip())
    return [words, new_code_cell(code, metadata={"tags": ["section"]})]


def _parts(given: Collection[str], has_tunes: bool) -> list[_Part]:
    if "STUDY" in given and "RESPONSES" not in given:
        raise MelsimError("Name the folder of response files too, with --responses.")
    if "FAMILIES" in given and "GROUPS" in given:
        raise MelsimError("Give --families or --groups. For both, make two reports.")
    asked = {"RESPONSES": _CLASS, "RATINGS": _RATINGS, "RANKINGS": _RANKINGS}
    asked |= {"FAMILIES": _KNOWN, "GROUPS": _KNOWN}
    parts = [part for name, part in asked.items() if name in given]
    if not has_tunes and not parts:
        raise MelsimError(
            "Say what to report on: a folder of melodies, as in 'melsim report my_tunes', your "
            f"own notebook, or a lesson ({lesson_list()})."
        )
    if not has_tunes and (_RATINGS in parts or _KNOWN in parts):
        raise MelsimError(
            "Name the melodies too, before the options: melsim report my_tunes --ratings r.csv"
        )
    return parts + [_COLLECTION] * ("FAMILIES" in given or not parts)


def compose(given: Collection[str]) -> NotebookNode:
    """The document for the parameters that were `given`."""
    source = next((name for name in ("MELODIES", "DATASET") if name in given), None)
    parts = _parts(given, bool(source))
    parameters: dict[str, object] = (
        {source: None, "PART": None, "REPEATS": "written"} if source else {}
    )
    for part in parts:
        parameters |= part.parameters
    reader = "ms.datasets.load" if source == "DATASET" else "ms.load"
    tunes = f"{reader}({source}, part=PART, repeats=REPEATS)" if source else "None"
    assignments = "\n".join(f"{name} = {value!r}" for name, value in parameters.items())
    cells = [
        new_markdown_cell(f"# {parts[0].title}"),
        new_code_cell(assignments, metadata={"tags": ["parameters"]}),
        new_code_cell(f"import melsim_core as ms\nimport melsim_widgets as mw\n\ntunes = {tunes}"),
    ]
    for part in parts:
        cells.append(new_code_cell(part.reading))
        cells += [cell for section in part.sections for cell in _section(*section)]
    methods = [f"mw.reading_methods(tunes{', DATASET' * (source == 'DATASET')})"] * bool(source) + [
        part.methods for part in parts
    ]
    cells += _section("Methods", "", f"mw.methods({', '.join(methods)})")
    if source:
        cells += _section("Reading the melodies", "", "mw.WhatWasRead(tunes)")
    return notebook_of(cells)
