"""How much context does the model use?"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies, as_collection
from melsim_core.errors import Shareable
from melsim_widgets import controls, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.two_tunes import TwoTunes
from melsim_widgets.views import View
from melsim_widgets.views.colours import PINK

_MOST_ORDER = 8
_COMFORTABLE_NOTES = 40
_CHANGES: dict[str, dict[str, Any]] = {
    "two phrases swapped": {"phrase_order": 1},
    "three wrong notes": {"contour": 3},
    "nothing changed": {},
}


def _bound_words(order: object) -> str:
    return "no bound" if str(order).lower() == "none" else f"a bound of {order}"


def _can_swap(tune: ms.Melody) -> bool:
    try:  # any key and metre will do here, and giving them avoids a notice
        known = tune.replace(key="C", metre=tune.metre or ms.estimation.estimate_metre(tune))
        return bool(ms.variants.make_variant(known, phrase_order=1))
    except ms.MelsimError:
        return False


def _costs(x: ms.Melody, y: ms.Melody, viewpoints: tuple[Any, ...], most: int) -> pd.DataFrame:
    return ms.evaluation.costs_by_order(x, y, viewpoints, most=most)


class SlidingBound(TwoTunes):
    """What each note of a tune, or of a changed copy, costs as the order bound slides.

    At first the model knows a tune of about 40 notes, and hears it with two phrases swapped. Its
    table holds each note's cost under each bound.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    x : str, optional
        The id of the tune that is heard. By default, the one nearest to 40 notes long.
    y : str, optional
        The id of the tune that the model knows. By default, `x` itself.
    viewpoints : sequence, default ("pitch",)
        The viewpoints to start with, as in `Compression`.
    order : int or None, default 2
        The order bound, or None for no bound.
    seed : int, default 0
        The seed that chooses where the tune is changed.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.SlidingBound(tunes, order=1)
    >>> list(panel.values)  # the controls, for panel.set
    ['x', 'y', 'change', 'order', 'viewpoints']
    """

    def __init__(
        self,
        tunes: Melodies,
        x: str | None = None,
        y: str | None = None,
        *,
        viewpoints: Sequence[Any] = ("pitch",),
        order: int | None = 2,
        seed: int = 0,
    ) -> None:
        tunes = as_collection(tunes)
        self.seed = seed
        self._costs = Cached(_costs, most=2)
        if x is None and len(tunes):
            x = min(tunes, key=lambda tune: abs(len(tune) - _COMFORTABLE_NOTES)).id
        change = "nothing changed"
        if x is not None and y in (None, x) and _can_swap(tunes[x]):
            change = "two phrases swapped"
        super().__init__(
            tunes,
            x,
            y or x,
            change=controls.choice("Heard with", list(_CHANGES), change),
            order=controls.order(order, _MOST_ORDER),
            viewpoints=controls.viewpoints(viewpoints),
        )
        self.controls["x"].observe(self._follow, "value")

    def _follow(self, change: Any) -> None:
        """If a tune was being compared with itself, compare the newly chosen one with itself."""
        if change.old == self.values["y"] and not self._is_held:
            self.set(y=change.new)

    def draw(
        self, x: str, y: str, order: int | None, change: str, viewpoints: tuple[Any, ...]
    ) -> Result:
        if not viewpoints:
            raise ms.MelsimError(Shareable("Switch on at least one viewpoint."))
        heard, known = self.opened(x, y)
        bound = str(order).lower()
        most = max(order or 0, _MOST_ORDER)
        costs = self._costs(heard, known, viewpoints, most)
        code = self.opening_code(x, y)
        sources = [self.source(x, y)]
        title = heard.title
        marks = {}
        columns = {}
        errors = _CHANGES[change]
        if errors:
            unchanged = costs
            variant = ms.variants.make_variant(heard, seed=self.seed, **errors)
            heard = variant.melody
            title += f", with {change}"
            costs = self._costs(heard, known, viewpoints, most)
            marks = dict.fromkeys(variant.joins or variant.changes["note"], PINK)
            extra = costs.sum() - unchanged.sum()
            columns = {"bits for the change": [views.minus(bits, 1) for bits in extra]}
            [(name, count)] = errors.items()
            code += f"\nx = ms.variants.make_variant(x, {name}={count}, seed={self.seed}).melody"
            sources.append(views.simulated("the change, by the variant maker"))
            verdict = _change_headline(extra, bound, change)
        else:
            verdict = _cost_headline(costs.mean(), bound, title)
        columns = {"bits a note": [f"{bits:.2f}" for bits in costs.mean()]} | columns
        staves = [
            views.cost_notation(
                heard, costs[bound], title=title, marks=marks, around=min(marks or [0])
            ),
            views.notation(known, remark="the tune that the model knows"),
        ]
        content = [
            verdict,
            views.figure(
                f"What each note costs, with {_bound_words(order)}",
                sources,
                *staves,
                views.cost_key(),
            ),
            views.figure(
                "The same notes under every bound",
                sources,
                views.cost_rows(costs, columns, bound, "order"),
            ),
            views.hint("Slide the order bound, or click a row."),
        ]
        call = f"ms.evaluation.costs_by_order(x, y, {list(viewpoints)}, most={most})"
        return Result(content, costs, f"{code}\n{call}", settings={"Seed": self.seed})


def _change_headline(extra: pd.Series, bound: str, change: str) -> View:
    """`extra` holds the bits that the change adds, under each bound."""
    others = " and ".join(
        f"{views.minus(extra[other], 1)} with {_bound_words(other)}"
        for other in ("0", "none")
        if other != bound
    )
    return views.headline(
        f"With {_bound_words(bound)} on the order, hearing {change} costs the model ",
        views.strong(f"{views.minus(extra[bound], 1)} bits"),
        f". It costs {others}.",
    )


def _cost_headline(means: pd.Series, bound: str, title: str) -> View:
    """`means` holds the mean cost of a note, under each bound."""
    other = "none" if bound == "0" else "0"
    return views.headline(
        f"With {_bound_words(bound)} on the order, a note of “{title}” costs ",
        views.strong(f"{means[bound]:.2f} bits"),
        f" on average. With {_bound_words(other)} it costs {means[other]:.2f}.",
    )
