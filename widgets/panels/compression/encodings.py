"""How do DMC and COSIATEC write a pair of tunes?"""

from collections.abc import Iterator, Mapping

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies
from melsim_widgets import controls, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.two_tunes import TwoTunes
from melsim_widgets.views import View

_QUICK_NOTES = 400  # in both tunes, up to which no wait is announced


class Encodings(TwoTunes):
    """What DMC pays for each note of a tune, and the patterns that COSIATEC finds in the pair.

    A click on a pattern shows its occurrences. Its table holds the notes of every occurrence.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    x : str, optional
        The id of the first tune. By default, the first of `tunes`.
    y : str, optional
        The id of the second tune. By default, the one nearest to `x`.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> panel = mw.Encodings(ms.datasets.load("examples"))
    >>> list(panel.values)  # the controls, for panel.set
    ['x', 'y', 'pattern']
    """

    def __init__(self, tunes: Melodies, x: str | None = None, y: str | None = None) -> None:
        self._explained = Cached(ms.measures.Cosiatec().explain, most=8)
        super().__init__(tunes, x, y, pattern=controls.State())

    def draw(self, x: str, y: str, pattern: int | None) -> Iterator[Result]:
        first, second = self.opened(x, y)
        if len(first) + len(second) > _QUICK_NOTES:
            yield Result([views.message("Finding the patterns…")])
        costs = ms.measures.DynamicMarkov().explain(first, second)
        explanation = self._explained(first, second)
        patterns = _patterns(explanation)
        if pattern not in patterns.index:
            pattern = int(patterns["saved"].idxmax())
        assert pattern is not None

        source = self.source(x, y)
        content = [
            _headline(costs, explanation.attrs["sizes"], first.title, second.title),
            views.figure(
                "DMC: what each interval costs, after the other tune",
                source,
                views.cost_notation(first, costs["bits"]),
                views.cost_key(),
            ),
            views.figure(
                _pattern_title(pattern, patterns.loc[pattern]),
                source,
                views.pattern_occurrences(first, second, explanation, pattern),
            ),
            views.figure(
                "COSIATEC: the patterns, in the order chosen",
                source,
                views.table(patterns, click="pattern", selected=[pattern]),
            ),
            views.hint("Click a row to see that pattern. Number 0 is the notes left over."),
        ]
        code = (
            f"{self.opening_code(x, y)}\nbits = ms.measures.DynamicMarkov().explain(x, y)\n"
            "ms.measures.Cosiatec().explain(x, y)"
        )
        yield Result(content, explanation, code, more_tables={"DMC, note by note": costs})


def _patterns(explanation: pd.DataFrame) -> pd.DataFrame:
    """A row for each pattern of `Cosiatec.explain`."""
    by_pattern = explanation.groupby("pattern", sort=False)
    occurrences = by_pattern["occurrence"].max()
    written = by_pattern["cost"].sum()
    notes = explanation.drop_duplicates(["melody", "note"])
    covered = pd.crosstab(notes["pattern"], notes["melody"])
    columns = {
        "notes": by_pattern.size() // occurrences,
        "occurrences": occurrences,
        "covered in this tune": covered["x"],
        "covered in the other": covered["y"],
        "written": written,
        "saved": covered.sum(axis=1) - written,
    }
    return pd.DataFrame(columns, occurrences.index)


def _pattern_title(pattern: int, row: pd.Series) -> str:
    if not pattern:
        return f"COSIATEC: {views.counted(row['notes'], 'note')} in no pattern"
    return (
        f"COSIATEC: pattern {pattern} has {row['notes']} notes (orange), and "
        f"{views.counted(row['occurrences'] - 1, 'more occurrence')} (blue)"
    )


def _headline(costs: pd.DataFrame, sizes: Mapping[str, int], x: str, y: str) -> View:
    """`costs` and `sizes` are from the two explanations. `x` and `y` are the tunes' titles."""
    return views.headline(
        f"After “{y}”, DMC needs ",
        views.strong(f"{costs['bits'].sum():,.1f} bits"),
        f" for “{x}”, against {costs['bits_alone'].sum():,.1f} alone. COSIATEC needs ",
        views.strong(f"{sizes['both']:,} points and vectors"),
        f" for the two together, against {sizes['x'] + sizes['y']:,} apart.",
    )
