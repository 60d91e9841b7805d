"""Is A as like B as B is like A, to a measure?"""

import functools
from collections.abc import Iterator
from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies, as_collection
from melsim_core.evaluation import CAUSES, Causes, has_memory
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.patient import Patient
from melsim_widgets.panels.base.two_tunes import TwoTunes
from melsim_widgets.views import View
from melsim_widgets.views.words import percent, places_to_differ

_AXES = {
    "length": "A is this many times as long",
    "containment": "A is this many times as long",
    "complexity": "Share of A’s pitches shuffled",
    "familiarity": "Hearings of A, out of 8",
}
_TRAITS = {
    "length": ("longer", "longer", "log₂ of A’s length over B’s"),
    "complexity": ("more_complex", "more complex", "A’s bits a note on its own, less B’s"),
    "number of pitches": ("more_pitches", "richer in pitches", "A’s different pitches, less B’s"),
}


def _some_of(count: int, total: int) -> str:
    return f"all {total:,}" if count == total else f"{count:,} of {total:,}"


def _staves(a: ms.Melody, b: ms.Melody, both: pd.Series, measure: ms.Measure | None) -> list[View]:
    """A and B with their distances; and with their notes' costs, if the measure has any."""
    staves = []
    directions = [(a, b, "A", "B", both["a_given_b"]), (b, a, "B", "A", both["b_given_a"])]
    for x, y, name, given, distance in directions:
        labels: dict[str, Any] = {
            "title": f"{name}: {x.title}",
            "remark": f"{len(x)} notes; distance given {given}: {views.minus(distance)}",
        }
        if isinstance(measure, ms.Compression):
            staves.append(views.cost_notation(x, measure.explain(x, y)["bits"], **labels))
        else:
            staves.append(views.notation(x, **labels))
    if isinstance(measure, ms.Compression):
        staves.append(views.cost_key())
    return staves


class BothWays(TwoTunes):
    """Two tunes compared in each direction. B can be cut short, to part of its notes.

    Its table holds both distances under each directed measure.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    x : str, optional
        The id of the first tune. By default, the first of `tunes`.
    y : str, optional
        The id of the second tune. By default, the one nearest to `x`.
    measure : str, default "d2"
        The name in ``ms.MEASURES`` to start with.
    kept : int, default 30
        The percentage of B's notes that are kept, from its start.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.BothWays(tunes, kept=50)
    >>> list(panel.values)  # the controls, for panel.set
    ['x', 'y', 'measure', 'kept']
    """

    labels = ("A", "B")

    def __init__(
        self,
        tunes: Melodies,
        x: str | None = None,
        y: str | None = None,
        *,
        measure: str = "d2",
        kept: int = 30,
    ) -> None:
        super().__init__(
            tunes,
            x,
            y,
            measure=controls.measure(value=measure),
            kept=controls.slider("% of B kept", kept, 10, 100, 5),
        )

    def draw(self, x: str, y: str, measure: str, kept: int) -> Result:
        a, whole = self.opened(x, y)
        chosen = ms.MEASURES[measure]
        notes = max(round(len(whole) * kept / 100), chosen.min_notes)
        b = whole.excerpt(0, notes)
        chosen.checked([a, b])
        names = list(dict.fromkeys([*ms.evaluation.directed(), measure]))
        found = ms.evaluation.both_ways(a, b, names)
        both = found.loc[measure]
        distances = both[["a_given_b", "b_given_a"]]
        a_given_b, b_given_a = (views.minus(d, places_to_differ(*distances)) for d in distances)
        headings = {"a_given_b": "A given B", "b_given_a": "B given A"}
        content = [
            _both_ways_headline(measure, both["lean"], a, b, is_cut=len(b) < len(whole)),
            views.text(f"A given B is {a_given_b}, and B given A {b_given_a}."),
            views.figure(
                f"Both ways: {chosen.name}", self.source(x, y), *_staves(a, b, both, chosen)
            ),
            views.figure(
                "The same pair under every directed measure",
                self.source(x, y),
                views.table(found.rename(columns=headings), click="measure", selected=[measure]),
            ),
        ]
        call = f"ms.evaluation.both_ways(x, y.excerpt(0, {notes}), {names})"
        return Result(content, found, f"{self.opening_code(x, y)}\n{call}")


def _both_ways_headline(
    measure: str, lean: float, a: ms.Melody, b: ms.Melody, *, is_cut: bool
) -> View:
    if lean == 0:
        verdict = "A is exactly as like B as B is like A"
    elif lean > 0:
        verdict = "B is more like A than A is like B"
    else:
        verdict = "A is more like B than B is like A"
    second = f"the opening of “{b.title}”" if is_cut else f"“{b.title}”"
    return views.headline(
        f"To {measure}, ", views.strong(verdict), f", where A is “{a.title}” and B is {second}."
    )


@functools.cache
def _tversky(alpha: float) -> ms.Measure:
    return ms.measures.Tversky(alpha, round(1 - alpha, 2))


class AsymmetryCauses(Patient):
    """Four causes of asymmetry, one at a time, under any measure and under Tversky's ratio.

    The ratio's β is 1 − α. Its table holds the mean lean at each strength of each cause.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes from which pairs are made.
    measure : str, default "d2"
        The name in ``ms.MEASURES`` to start with.
    seed : int, default 0
        The seed of the random draws.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.AsymmetryCauses(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['measure', 'alpha', 'point']
    """

    def __init__(self, tunes: Melodies, *, measure: str = "d2", seed: int = 0) -> None:
        self.tunes = as_collection(tunes)
        self.seed = seed
        self._found = Cached(self._find_causes)
        super().__init__(
            measure=controls.measure(value=measure),
            alpha=controls.steps("Tversky’s α", [0, 0.25, 0.5, 0.75, 1], 0.75),
            point=controls.State(("containment", 2)),
        )

    def _find_causes(self, measure: ms.Measure) -> Causes:
        return ms.evaluation.asymmetry_causes(self.tunes, measure, seed=self.seed)

    def draw(self, measure: str, alpha: float, point: tuple[str, float]) -> Iterator[Result]:
        both = {measure: ms.MEASURES[measure], f"Tversky, α = {alpha:g}": _tversky(alpha)}
        if not all(map(self._found.has, both.values())):
            yield from self.waiting("Making the pairs…")
        own = self._found(both[measure])
        cause, strength = point
        leans = pd.concat(
            self._found(each).leans.assign(measure=name) for name, each in both.items()
        )
        used = self.tunes[list(own.trials["tune"].unique())]
        source = views.simulated(f"pairs made from {len(used)} {views.source_of(used).detail}")
        charts = [
            views.curves(
                leans[leans["cause"] == name],
                ("strength", words),
                ("lean", "Lean" if name == "length" else ""),
                "measure",
                title=name.capitalize(),
                size=(165, 200),
                level=0,
                legend="bottom" if name == "length" else None,
                click="point",
                fields=["cause", "strength"],
                selected={"cause": cause, "strength": strength, "measure": measure},
            )
            for name, words in _AXES.items()
        ]
        trials = own.trials[(own.trials["cause"] == cause) & (own.trials["strength"] == strength)]
        trial = trials.sort_values("lean").iloc[len(trials) // 2]
        has_costs = cause != "familiarity"  # there the costs depend on what was heard before
        content = [
            *_cause_findings(leans, measure, both[measure]),
            views.figure(
                "Which way the distance leans, with 95% intervals. Each chart has its own scale",
                source,
                views.row(*charts),
            ),
            views.hint("Click a point to see and hear a typical pair."),
            views.figure(
                f"A typical pair for {cause}. {_AXES[cause]}: {strength:g}",
                source,
                *_staves(trial["a"], trial["b"], trial, both[measure] if has_costs else None),
            ),
        ]
        code = f"ms.evaluation.asymmetry_causes(tunes, {measure!r}, seed={self.seed}).leans"
        yield self.finished(Result(content, own.leans, code, more_tables={"Both measures": leans}))


def _cause_findings(leans: pd.DataFrame, name: str, measure: ms.Measure) -> list[View]:
    by_strength = leans[leans["measure"] == name].set_index(["cause", "strength"])
    if not by_strength["lean"].any():
        return [views.headline(f"{name} gives the same distance both ways, whatever the pair.")]
    strongest = {
        cause: by_strength.loc[(cause, strengths[-1]), ["lean", "low", "high"]]
        for cause, strengths in CAUSES.items()
    }
    if not has_memory(measure):
        del strongest["familiarity"]
    groups = {
        "as Tversky predicts for": [cause for cause, lean in strongest.items() if lean["low"] > 0],
        "the opposite way for": [cause for cause, lean in strongest.items() if lean["high"] < 0],
        "no clear way for": [
            cause for cause, lean in strongest.items() if lean["low"] <= 0 <= lean["high"]
        ],
    }
    clauses = [f"{words} {views.with_and(causes)}" for words, causes in groups.items() if causes]
    if not clauses:
        return [views.headline(f"These tunes are too few to show which way {name} leans.")]
    findings: list[View] = [
        views.headline("The asymmetry of ", views.strong(name), f" runs {'; and '.join(clauses)}.")
    ]
    if not has_memory(measure):
        findings.append(views.text("It has no memory, so familiarity cannot move it."))
    sizes = [
        views.text(views.strong(f"{cause}: "), views.with_range(*lean))
        for cause, lean in strongest.items()
    ]
    findings.append(views.folded("The mean lean at each cause’s greatest strength", *sizes))
    return findings


class RealAsymmetries(Panel):
    """How lopsided each pair of a collection is, against the ways in which its tunes differ.

    Its table holds each pair's two distances, its lean and its differences.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    measure : str, default "d2"
        The name in ``ms.MEASURES`` to start with.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.RealAsymmetries(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['measure', 'trait', 'opened']
    """

    def __init__(self, tunes: Melodies, *, measure: str = "d2") -> None:
        self.tunes = as_collection(tunes)
        self._pairs = Cached(functools.partial(ms.evaluation.asymmetries, self.tunes))
        super().__init__(
            measure=controls.measure(value=measure),
            trait=controls.choice("Against", list(_TRAITS)),
            opened=controls.State(0),
        )

    def draw(self, measure: str, trait: str, opened: int) -> Result:
        chosen = ms.MEASURES[measure]
        pairs = self._pairs(chosen)
        column, _, axis = _TRAITS[trait]
        both = pairs.iloc[opened]
        a = self.tunes[both["a"]]
        b = self.tunes[both["b"]]
        used = self.tunes[list(pd.unique(pairs[["a", "b"]].to_numpy().ravel()))]
        source = views.real(
            f"{_some_of(len(used), len(self.tunes))} {views.source_of(self.tunes).detail}"
        )
        content = [
            *_lean_findings(pairs, measure),
            views.figure(
                f"Each pair’s lean, against {trait}: {chosen.name}",
                source,
                views.lean_scatter(pairs, column, axis, click="opened", selected=opened),
            ),
            views.hint("Click a point to open that pair."),
            views.figure(
                "The most lopsided pair" if both["lean"] and not opened else "The chosen pair",
                views.source_of([a, b]),
                *_staves(a, b, both, chosen),
            ),
        ]
        return Result(content, pairs, f"ms.evaluation.asymmetries(tunes, {measure!r})")


def _lean_findings(pairs: pd.DataFrame, measure: str) -> list[View]:
    lopsided = pairs[pairs["lean"] > 0]
    if lopsided.empty:
        return [views.headline(f"Under {measure}, no pair leans: each is the same both ways.")]
    typical = lopsided["lean"].median()
    places = max(places_to_differ(typical, 0), 3)
    if len(pairs) == 1:
        size = views.strong(views.minus(typical, places))
        return [views.headline(f"Under {measure}, the only pair leans by ", size, ".")]
    verb = "leans" if len(lopsided) == 1 else "lean"
    headline = views.headline(
        f"Under {measure}, {_some_of(len(lopsided), len(pairs))} pairs {verb} one way: ",
        views.strong(f"typically by {views.minus(typical, places)}"),
        f", and at most by {views.minus(lopsided['lean'].max(), places)}.",
    )
    shares = []
    for column, words, _ in _TRAITS.values():
        differences = lopsided[column][lopsided[column] != 0]
        if len(differences):
            shares.append(f"{words} in {percent((differences > 0).mean())}")
    if not shares:
        return [headline]
    traits = views.text(
        "Call A the tune that is the less like the other. Of the pairs that differ in each "
        f"way, A is {views.with_and(shares)}. With no connection, each would be near 50%."
    )
    return [headline, traits]
