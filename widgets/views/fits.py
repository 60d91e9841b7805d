"""How well distances fit ratings: a map of systems, a scatter plot and estimates with intervals."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from melsim_core.evaluation import RatingStudy

from .base import View, on_click, picture, svg_text
from .charts import chart
from .colours import BLUE, GREY, INK, ORANGE, VIRIDIS, shades
from .figures import Source, real, simulated
from .findings import minus

_PITCH, _TIME = ("pitch", "interval", "contour"), ("onset", "ioi", "ioi_contour")
_CELL, _LEFT, _TOP, _GAP, _BELOW = 23, 136, 22, 10, 108
_MOST_POINTS = 3000


def study_source(study: RatingStudy) -> Source:
    """The label for a figure that rests on a rating study."""
    return (simulated if study.is_simulated else real)(f"{study.description}; {study.summary}")


def signed(value: float, places: int = 2) -> str:
    """A correlation as psychologists print it.

    >>> signed(-0.919), signed(0.5, 3), signed(float("nan"))
    ('−.92', '.500', '–')
    """
    return "–" if np.isnan(value) else minus(value, places).replace("0.", ".")


def system_words(system: str) -> str:
    return system.replace("_", " ").replace("ioi", "IOI")


def records(table: pd.DataFrame) -> dict[str, Any]:
    """A table as the data of a Vega-Lite chart."""
    return {"values": table.astype(object).where(table.notna(), None).to_dict("records")}


def _subsets(names: Sequence[str]) -> list[list[str]]:
    return [list(some) for size in range(len(names) + 1) for some in combinations(names, size)]


def system_map(
    correlations: pd.DataFrame, *, click: str | None = None, selected: Sequence[str] = ()
) -> View:
    """The paper's 63 systems, in a square for each distance: pitch viewpoints down, time across.

    A click gives ``(system, distance)``.
    """
    rows, columns = _subsets(_PITCH), _subsets(_TIME)
    side, values = 8 * _CELL, correlations.to_numpy()
    weakest, strongest = np.nanmax(values), np.nanmin(values)
    merits = np.nan_to_num((weakest - values) / (weakest - strongest or 1)) ** 2
    fills = np.reshape(shades(merits.ravel(), 0, 1, VIRIDIS), values.shape)
    position = {system: k for k, system in enumerate(correlations.index)}
    small, outline = 'font-size="11" text-anchor="end"', ""
    body = "".join(
        svg_text(", ".join(row) or "no pitch viewpoint", _LEFT - 6, _TOP + (k + 0.7) * _CELL, small)
        for k, row in enumerate(rows)
    )
    for square, distance in enumerate(correlations.columns):
        left = _LEFT + square * (side + _GAP)
        body += svg_text(distance, left + side / 2, 14, 'text-anchor="middle" font-weight="bold"')
        for k, column in enumerate(columns):
            x, y = left + (k + 0.65) * _CELL, _TOP + side + 7
            words = system_words(", ".join(column)) or "no time viewpoint"
            body += svg_text(words, x, y, f'{small} transform="rotate(-50 {x} {y})"')
        for down, across in list(product(range(8), repeat=2))[1:]:
            system = ", ".join(rows[down] + columns[across])
            cell, x, y = (position[system], square), left + across * _CELL, _TOP + down * _CELL
            place = f'x="{x}" y="{y}" width="{_CELL}" height="{_CELL}"'
            ink = "black" if merits[cell] > 0.5 else "white"
            style = f'font-size="9" text-anchor="middle" fill="{ink}"'
            tip = f"{distance} ({system_words(system)}): r = {signed(values[cell], 3)}"
            body += (
                f"<g{on_click(click, (system, distance))}><title>{escape(tip)}</title>"
                f'<rect {place} fill="{fills[cell]}"/>'
                f"{svg_text(signed(values[cell]), x + _CELL / 2, y + 15, style)}</g>"
            )
            if (system, distance) == tuple(selected):
                outline = f'<rect {place} fill="none" stroke="#d93a14" stroke-width="3"/>'
    width = _LEFT + len(correlations.columns) * (side + _GAP)
    return picture(body + outline, width, _TOP + side + _BELOW)


def rating_scatter(
    means: pd.DataFrame,
    x: Any,
    title: str,
    *,
    click: str | None = None,
    selected: int | None = None,
) -> View:
    """Mean ratings against `x`, with the line that fits them. A click gives a pair's row number."""
    points = means.assign(x=x, row=np.arange(len(means)))
    line = pd.DataFrame({"x": [np.min(x), np.max(x)], "rating": means["rating"].mean()})
    if np.ptp(x) > 1e-9:
        line["rating"] = np.polyval(np.polyfit(x, means["rating"], 1), line["x"])
    shown = points[:: len(points) // _MOST_POINTS + 1]
    numbers = {"type": "quantitative", "scale": {"zero": False, "padding": 10}}
    tips = [{"field": "first"}, {"field": "second"}, {"field": "rating", "format": ".2f"}]
    dots = {"type": "circle", "size": 70, "opacity": 0.75, "cursor": "pointer"}
    ring = {"type": "point", "size": 220, "color": ORANGE, "strokeWidth": 3, "opacity": 1}
    spec = {
        "width": 330,
        "height": 250,
        "encoding": {
            "x": {"field": "x", "title": title, **numbers},
            "y": {"field": "rating", "title": "Mean rating", **numbers},
        },
        "layer": [
            {"data": records(line), "mark": {"type": "line", "color": GREY, "strokeWidth": 1}},
            {"data": records(points[points["row"] == selected]), "mark": ring},
            {"data": records(shown), "mark": dots, "encoding": {"tooltip": tips}},
        ],
    }
    return chart(spec, click=click, fields="row")


def estimates(
    table: pd.DataFrame, title: str, *, click: str | None = None, width: int = 300
) -> View:
    """A row for each ``name``: a dot at its ``value``, on a line from ``low`` to ``high``.

    Rows are coloured by ``kind``, in order of appearance. A name may have one row of each kind.
    """
    kinds = table["kind"].unique().tolist()
    scale = {"zero": False, "nice": False, "padding": 10}
    is_shared = bool(table["name"].duplicated().any())
    across = {"type": "quantitative", "title": title, "scale": scale}
    tips = [{"field": "name"}, *({"field": f, "format": ".3f"} for f in ("value", "low", "high"))]
    encoding = {
        "y": {"field": "name", "type": "nominal", "title": None, "sort": [*table["name"].unique()]},
        "color": {
            "field": "kind",
            "scale": {"domain": kinds, "range": [BLUE, ORANGE, INK][: len(kinds)]},
            "legend": {"title": None, "orient": "top", "direction": "vertical"},
        },
        "tooltip": tips,
    }
    if is_shared:
        encoding["yOffset"] = {"field": "kind", "sort": kinds}
    lines = {"x": {"field": "low", **across}, "x2": {"field": "high"}}
    dots = {"type": "circle", "size": 80, "opacity": 1, "cursor": "pointer" if click else None}
    spec = {
        "data": records(table),
        "width": width,
        "height": table["name"].nunique() * (32 if is_shared else 17),
        "encoding": encoding,
        "layer": [
            {"mark": {"type": "rule", "strokeWidth": 2.5}, "encoding": lines},
            {"mark": dots, "encoding": {"x": {"field": "value", **across}}},
        ],
    }
    return chart(spec, click=click, fields="name")


def scaling_chart(points: pd.DataFrame, titles: Mapping[str, str] | None = None) -> View:
    """A `scaling_map` as labelled points, on one scale both ways. Only distances mean anything."""
    shown = points.assign(name=[(titles or {}).get(id, id) for id in points.index])
    reach = 1.15 * float(points.abs().to_numpy().max()) or 1
    axis = {"type": "quantitative", "axis": None, "scale": {"domain": [-reach, reach]}}
    labels = {"type": "text", "dy": -11, "fontSize": 11, "limit": 140}
    spec = {
        "data": records(shown),
        "width": 420,
        "height": 420,
        "encoding": {
            "x": {"field": "x", **axis},
            "y": {"field": "y", **axis},
            "tooltip": {"field": "name"},
        },
        "layer": [
            {"mark": {"type": "circle", "size": 70}},
            {"mark": labels, "encoding": {"text": {"field": "name"}}},
        ],
    }
    return chart(spec)
