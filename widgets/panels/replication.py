"""Our figures for Experiment 2, beside the paper's."""

import pandas as pd

import melsim_core as ms
from melsim_core.evaluation.replication import EXPERIMENT_2

from ..panel import Result
from ..views.base import View, row
from ..views.charts import chart
from ..views.colours import GREY
from ..views.figures import figure, quoted, real
from ..views.fits import estimates, records, signed
from ..views.text import folded, headline, strong, table, text, viewpoint_words
from .downloading import Downloading


class Replication(Downloading):
    """Tables 3–7 of Pearce and Müllensiefen (2017), recomputed if Experiment 2 is downloaded."""

    def __init__(self) -> None:
        super().__init__(EXPERIMENT_2, "Experiment 2")

    def draw(self) -> Result:
        if self.is_present:
            return _beside_ours()
        return _quoted_only(self.terms(" Run the lesson again afterwards to use it throughout."))


def _quoted_only(terms: View) -> Result:
    printed = ms.papers.table("pearce", 7)
    shown = printed.filter(regex=r"\d$").rename(columns=lambda name: f"Experiment {name[-1]}")
    views = [
        text("Experiment 2 is not on this computer, so these figures are the paper's alone."),
        terms,
        figure(
            "Size of the correlation with listeners", quoted(printed.attrs["source"]), table(shown)
        ),
    ]
    return Result(views, printed, 'ms.papers.table("pearce", 7)')


def _beside_ours() -> Result:
    cells, measures = ms.evaluation.published_cells(), ms.evaluation.published_measures()
    computed = real("our figures, on Experiment 2's 24 mean ratings")
    paper = "Pearce & Müllensiefen (2017)"
    gaps, ours, printed = cells["difference"].abs(), measures["ours"], measures["paper"]
    worst = cells.loc[gaps.idxmax()]
    both = pd.concat(
        measures.filter(like=side).set_axis(["value", "low", "high"], axis=1).assign(kind=kind)
        for side, kind in (("ours", "Ours"), ("paper", "The paper's"))
    )
    of_cells = [computed, quoted(f"{paper}, Tables 3–6")]
    views = [
        headline(
            f"Our {len(cells)} correlations for Experiment 2 differ from the paper's by ",
            strong(signed(gaps.mean(), 3)),
            " on average.",
        ),
        text(
            f"The largest gap is {signed(gaps.max())}, for {worst['distance']} "
            f"({viewpoint_words(worst['system'])}). The paper's best system gives "
            f"{signed(ours['best D3'], 3)} here, against {signed(printed['best D3'], 3)}. "
            f"Edit distance on pitch gives {signed(ours['edit distance'], 3)}, but only once the "
            "variants are put back in their reference's key; every other figure uses the pitches "
            "as heard. Nothing was tuned to close these gaps."
        ),
        row(
            figure("Each cell of Tables 3–6", of_cells, _diagonal(cells)),
            figure(
                "Table 7",
                [computed, quoted(f"{paper}, Table 7")],
                estimates(
                    both.reset_index(names="name"), "Size of r, with 95% interval", width=260
                ),
            ),
        ),
        folded("All the cells", figure("Tables 3–6, Experiment 2", of_cells, table(cells))),
    ]
    return Result(views, cells, "ms.evaluation.published_cells()")


def _diagonal(cells: pd.DataFrame) -> View:
    across = {"type": "quantitative", "scale": {"domain": [-1, 0.1], "nice": False}}
    equal = pd.DataFrame({"paper": [-1, 0.1], "ours": [-1, 0.1]})
    tips = [{"field": "system"}, *({"field": name, "format": ".3f"} for name in ("paper", "ours"))]
    by_distance = {"field": "distance", "title": None}
    marks = {"color": by_distance, "shape": by_distance, "tooltip": tips}
    spec = {
        "width": 260,
        "height": 260,
        "encoding": {
            "x": {"field": "paper", "title": "The paper's r", **across},
            "y": {"field": "ours", "title": "Our r", **across},
        },
        "layer": [
            {"data": records(equal), "mark": {"type": "line", "color": GREY, "strokeWidth": 1}},
            {"data": records(cells), "mark": {"type": "point", "filled": True}, "encoding": marks},
        ],
    }
    return chart(spec)
