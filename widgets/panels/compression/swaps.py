"""How much context does the model need to notice swapped phrases?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies, as_collection
from melsim_core.evaluation import CONDITIONS, SwapTest
from melsim_widgets import controls, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.patient import Patient
from melsim_widgets.views import View
from melsim_widgets.views.colours import GREEN, PINK
from melsim_widgets.views.words import percent

_SLIGHT = 0.1  # a slope: ten more notes of phrase would call for one more of context


class PhraseSwaps(Patient):
    """The order bound that the model needs to notice swapped phrases, by length of phrase.

    Its table holds the order needed in each condition, for each length of phrase.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes from which excerpts are taken.
    seed : int, default 0
        The seed of the random draws.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.PhraseSwaps(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['viewpoint', 'bits', 'four_phrases', 'point', 'example']
    """

    def __init__(self, tunes: Melodies, *, seed: int = 0) -> None:
        self.tunes = as_collection(tunes)
        self.seed = seed
        self._tests = Cached(self._run)
        self._costs = Cached(self._mean_costs)
        self._worth = Cached(self._in_wrong_notes)
        super().__init__(
            viewpoint=controls.choice("Viewpoint", ["pitch", "interval", "contour"]),
            bits=controls.steps("Bits to notice", [0.5, 1, 2, 3, 4, 6], 1),
            four_phrases=controls.switch("Melodies grow with their phrases"),
            another=controls.button("Another example"),
            point=controls.State((CONDITIONS[0], 4)),
            example=controls.State(0),
        )

    def clicked(self, name: str, value: Any) -> None:
        if name == "another":
            self.set(example=self.values["example"] + 1)
        else:
            super().clicked(name, value)

    def _run(self, viewpoint: str, four_phrases: bool) -> SwapTest:
        return ms.evaluation.phrase_swap_test(
            self.tunes, viewpoint, four_phrases=four_phrases, seed=self.seed
        )

    def _mean_costs(self, viewpoint: str, four_phrases: bool) -> pd.DataFrame:
        return self._tests(viewpoint, four_phrases).costs()

    def _in_wrong_notes(self, viewpoint: str, four_phrases: bool) -> pd.DataFrame:
        return self._tests(viewpoint, four_phrases).in_wrong_notes()

    def draw(
        self, viewpoint: str, bits: float, four_phrases: bool, point: tuple[str, int], example: int
    ) -> Iterator[Result]:
        if not self._tests.has(viewpoint, four_phrases):
            yield from self.waiting("Running the test…")
        test = self._tests(viewpoint, four_phrases)
        condition, length = point
        needed = test.needed(bits)
        trends = test.trends(bits)
        worth = self._worth(viewpoint, four_phrases)
        used = self.tunes[list(test.trials["tune"].unique())]
        source = views.simulated(
            f"{len(test.trials):,} swaps in excerpts of {len(used)} {views.source_of(used).detail}"
        )
        costs = self._costs(viewpoint, four_phrases).query(
            "condition == @condition and length == @length"
        )
        by_length = views.curves(
            needed,
            ("length", "Notes in a phrase"),
            ("order", "Least order bound that notices"),
            "condition",
            size=(480, 260),
            click="point",
            fields=["condition", "length"],
            selected={"condition": condition, "length": length},
        )
        by_order = views.curves(
            costs,
            ("order", "Order bound"),
            ("bits", "Extra bits"),
            "change",
            size=(480, 170),
            level=bits,
        )
        content = [
            *_findings(test.orders(bits), needed, trends, worth, bits),
            views.figure(
                "The context needed to notice a swap, with 95% intervals", source, by_length
            ),
            views.hint("Click a point to see its costs, and to hear one of its trials."),
            views.figure(
                f"What a swap costs: phrases of {length} notes, {condition}", source, by_order
            ),
            self._example(test, viewpoint, bits, point, example, source),
        ]
        arguments = f"tunes, {viewpoint!r}, four_phrases={four_phrases}, seed={self.seed}"
        code = f"test = ms.evaluation.phrase_swap_test({arguments})\ntest.needed(bits={bits})"
        more = {
            "Slopes": trends,
            "A swap, in wrong notes": worth,
            "Costs": self._costs(viewpoint, four_phrases),
        }
        yield self.finished(Result(content, needed, code, more_tables=more))

    def _example(
        self,
        test: SwapTest,
        viewpoint: str,
        bits: float,
        point: tuple[str, int],
        example: int,
        source: views.Source,
    ) -> View | None:
        trials = test.orders(bits)
        condition, length = point
        trials = trials[(trials["condition"] == condition) & (trials["length"] == length)]
        if trials.empty:
            return None
        trial = trials.iloc[example % len(trials)]
        order = int(trial["order"]) if trial["noticed"] else None
        model = ms.Compression([viewpoint], "D1", order)
        staves = []
        copies = [
            ("known", "An exact copy", (GREEN, PINK)),
            ("swapped", "With the two phrases swapped", (PINK, GREEN)),
        ]
        for column, title, colours in copies:
            costs = model.explain(trial[column], trial["known"])["bits"]
            marks = {trial["start"] + k: colours[k // length] for k in range(2 * length)}
            remark = f"{costs.sum():.1f} bits"
            staves.append(
                views.cost_notation(trial[column], costs, title=title, marks=marks, remark=remark)
            )
        outcome = "never noticed" if order is None else f"first noticed at order {order}"
        title = f"One trial, from “{self.tunes[trial['tune']].title}”: {outcome}"
        return views.figure(title, source, *staves, views.cost_key())


def _findings(
    orders: pd.DataFrame,
    needed: pd.DataFrame,
    trends: pd.DataFrame,
    in_wrong_notes: pd.DataFrame,
    bits: float,
) -> list[View]:
    """Sentences about the tables that `SwapTest` gives under these names."""
    as_written = CONDITIONS[0]
    trends = trends.set_index("condition").reindex(CONDITIONS)
    _, low, high = trends.loc[as_written]
    if pd.isna(low) or pd.isna(high):
        return [views.headline(f"Too few swaps cost {views.counted(bits, 'bit')} to show a trend.")]
    needed = needed.set_index("condition").loc[[as_written]].dropna(subset="order")
    worth = in_wrong_notes.set_index("condition").loc[as_written]
    beta = ms.papers.table("pearce", 2)["beta"]
    findings = [
        _headline(needed, low, high),
        views.text(
            "With no bound, a swap in the tunes as written costs the model as much as "
            f"{views.with_range(*worth)} wrong notes. To the paper’s listeners, in other melodies, "
            f"it was worth {beta['phrase_order'] / beta['interval']:.1f} (quoted: Table 2)."
        ),
    ]
    missed = 1 - orders.groupby("condition")["noticed"].mean()
    if missed.any():
        shares = [f"{name}, {percent(missed[name])}" for name in CONDITIONS if name in missed]
        words = "The means leave out swaps that no bound noticed. Their share in each condition is"
        findings.append(views.text(f"{words}: {'; '.join(shares)}."))
    slopes = [
        views.text(views.strong(f"{name}: "), views.with_range(*slope))
        for name, *slope in trends.dropna().itertuples()
    ]
    key = views.text("0 means that length plays no part, and 1 that the whole phrase is needed.")
    findings.append(views.folded("The slope of each line", key, *slopes))
    return findings


def _headline(needed: pd.DataFrame, low: float, high: float) -> View:
    """`low` and `high` bound the slope of the order needed against the length of phrase."""
    if max(-low, high) < _SLIGHT:
        verdict = "The context needed to notice swapped phrases hardly depends on their length"
    elif low > 0:
        verdict = "Longer phrases need more context to notice a swap"
    elif high < 0:
        verdict = "Longer phrases need less context to notice a swap"
    else:
        verdict = "These tunes cannot show whether longer phrases need more context"
    ends = " and ".join(
        f"{row.order:.1f} for phrases of {row.length} notes"
        for row in needed.iloc[[0, -1]].itertuples()
    )
    return views.headline(
        f"{verdict}: in the tunes as written, a mean order of ", views.strong(ends), "."
    )
