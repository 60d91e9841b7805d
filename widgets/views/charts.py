"""Altair charts in the one theme."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from melsim_core.errors import MelsimError

from .base import FONT, View, component
from .colours import BLUE, CATEGORIES, INK, VIRIDIS

VEGA_LITE = "6.4"
MAX_ROWS = 20_000

_WORDS = {"labelColor": INK, "titleColor": INK, "labelFontSize": 12, "titleFontSize": 13}
_GUIDE = _WORDS | {"titleFontWeight": "normal", "labelLimit": 260}
THEME: dict[str, Any] = {
    "background": "transparent",
    "font": FONT,
    "view": {"stroke": None, "continuousWidth": 420, "continuousHeight": 240},
    "axis": _GUIDE
    | {"domainColor": INK, "tickColor": INK, "gridColor": INK}
    | {"domainOpacity": 0.5, "tickOpacity": 0.5, "gridOpacity": 0.12},
    "legend": _GUIDE | {"symbolBaseFillColor": INK, "symbolBaseStrokeColor": INK},
    "header": _GUIDE,
    "title": {"color": INK, "subtitleColor": INK, "anchor": "start", "fontSize": 13},
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 12},
    "rule": {"color": INK},
    "range": {"category": CATEGORIES, "heatmap": VIRIDIS, "ramp": VIRIDIS},
}


def _values_of(key: str, tree: Any) -> Iterator[Any]:
    """Everything stored under `key`, at any depth."""
    if isinstance(tree, dict) and key in tree:
        yield tree[key]
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _values_of(key, branch)


def _check_fields(spec: dict[str, Any], datasets: dict[str, Any], known: set[str] | None) -> None:
    """Raise if a field is not in the data, which Vega-Lite would draw as a blank chart."""
    if "data" in spec:
        rows = datasets.get(spec["data"].get("name")) or spec["data"].get("values")
        known = set(rows[0]) if rows else None
    for step in spec.get("transform", []):
        if known is not None and not step.keys() & {"pivot", "lookup", "quantile"}:
            made = [
                [names] if isinstance(names, str) else names for names in _values_of("as", step)
            ]
            known = known.union(*made, ("key", "value", "density") if not made else ())
        else:
            known = None
    for name in _values_of("field", [spec.get("encoding"), spec.get("facet")]):
        if known is not None and isinstance(name, str):
            if name.replace("\\", "") not in known:
                raise KeyError(f"The chart uses {name!r}, but its data has only {sorted(known)}.")
            if re.search(r"(?<!\\)[.\[\]]", name):
                raise KeyError(f"Rename the column {name!r}: charts misread dots and brackets.")
    inner = [
        part for key in ("layer", "hconcat", "vconcat", "concat") for part in spec.get(key, [])
    ]
    for part in inner + ([spec["spec"]] if "spec" in spec else []):
        _check_fields(part, datasets, known)


def chart(drawing: Any, *, click: str | None = None, fields: str | Sequence[str] = ()) -> View:
    """An Altair chart, or a Vega-Lite specification as a dict, in melsim's theme.

    A click on a mark sets the control named `click` to the mark's value of `fields`: one value if
    that is a column's name, and a tuple if it is a list of names.
    """
    if isinstance(drawing, dict):
        spec = dict(drawing)
    else:
        import altair as alt

        with alt.data_transformers.enable("default", max_rows=None), alt.theme.enable("none"):
            spec = drawing.to_dict(validate=False)
    datasets = spec.get("datasets", {})
    if (rows := max(map(len, datasets.values()), default=0)) > MAX_ROWS:
        raise MelsimError(f"A chart can show {MAX_ROWS:,} points, not {rows:,}. Choose fewer.")
    _check_fields(spec, datasets, None)
    wanted = {fields} if isinstance(fields, str) else set(fields)
    if datasets and not any(not data or wanted <= set(data[0]) for data in datasets.values()):
        raise KeyError(f"A click should give {sorted(wanted)}, which the chart's data lacks.")
    own = spec.get("config", {})
    spec["config"] = THEME | {
        key: THEME.get(key, {}) | value if isinstance(value, dict) else value
        for key, value in own.items()
    }
    spec.pop("$schema", None)

    def svg() -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE, allowed_base_urls=[])

    data = {"spec": spec, "click": click, "fields": fields}
    return View(component("chart", "<div></div>", data), svg, needs_source=True)
