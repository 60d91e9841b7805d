"""Vega-Lite charts in one theme, and the parts from which they are built."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from melsim_core.errors import MelsimError
from melsim_widgets.page import VEGA_LITE

from .base import View, component
from .colours import BLUE, CATEGORIES, GREY, INK, ORANGE, VIRIDIS
from .svg import FONT, Svg, parse_svg

Spec = dict[str, Any]  # a Vega-Lite specification, or a part of one

MAX_ROWS = 20_000
DASHES = [4, 3]

_GUIDE = {
    "labelColor": INK,
    "titleColor": INK,
    "labelFontSize": 12,
    "titleFontSize": 13,
    "titleFontWeight": "normal",
    "labelLimit": 260,
}
THEME: Spec = {
    "background": "transparent",
    "font": FONT,
    "view": {"stroke": None, "continuousWidth": 420, "continuousHeight": 240},
    "axis": {
        **_GUIDE,
        "domainColor": INK,
        "tickColor": INK,
        "gridColor": INK,
        "domainOpacity": 0.5,
        "tickOpacity": 0.5,
        "gridOpacity": 0.12,
    },
    "legend": {**_GUIDE, "symbolBaseFillColor": INK, "symbolBaseStrokeColor": INK},
    "header": _GUIDE,
    "title": {"color": INK, "subtitleColor": INK, "anchor": "start", "fontSize": 13},
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 12},
    "rule": {"color": INK},
    "range": {"category": CATEGORIES, "heatmap": VIRIDIS, "ramp": VIRIDIS},
}


def chart(drawing: Any, *, click: str | None = None, fields: str | Sequence[str] = ()) -> View:
    """Show an Altair chart in melsim's theme.

    Tooltips and selections work in reports. Clicks need a running notebook.

    Parameters
    ----------
    drawing : altair.Chart or dict
        A chart of at most 20,000 rows. A Vega-Lite dict is quicker to build than Altair's objects.
    click : str, optional
        The control that a click on a mark sets.
    fields : str or sequence of str, optional
        The column whose value a click gives. A list of columns gives a tuple.

    Returns
    -------
    View
        The chart.

    Raises
    ------
    KeyError
        If the chart uses a field that its data lacks.

    Examples
    --------
    >>> import altair as alt
    >>> import pandas as pd
    >>> import melsim_widgets as mw
    >>> costs = pd.DataFrame({"note": ["C", "D"], "bits": [1.5, 4.0]})
    >>> view = mw.chart(alt.Chart(costs).mark_bar().encode(x="note", y="bits"))
    """
    spec = _as_spec(drawing)
    datasets = spec.get("datasets", {})
    rows = max(map(len, datasets.values()), default=0)
    if rows > MAX_ROWS:
        raise MelsimError(f"A chart can show {MAX_ROWS:,} points, not {rows:,}. Choose fewer.")
    _check_fields(spec, datasets, None)
    _check_click_fields(fields, datasets)
    spec["config"] = _themed(spec.get("config", {}))
    spec.pop("$schema", None)

    def svg() -> Svg:
        import vl_convert

        markup = vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE, allowed_base_urls=[])
        return parse_svg(markup)

    data = {"spec": spec, "click": click, "fields": fields}
    return View(component("chart", "<div></div>", data), svg, needs_source=True)


def records(table: pd.DataFrame) -> Spec:
    """A table as the data of a chart. Missing values become null."""
    names = table.columns.tolist()
    cells = table.to_numpy(dtype=object, copy=True)
    cells[table.isna().to_numpy(dtype=bool)] = None
    rows = [[_plain(cell) for cell in row] for row in cells.tolist()]
    return {"values": [dict(zip(names, row, strict=True)) for row in rows]}


def _plain(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) else cell


def axis(field: str, title: str | None = None, *, ticks: int | None = None, **scale: Any) -> Spec:
    """The encoding of a numeric column on an axis with about `ticks` ticks.

    Other keywords are Vega-Lite's for a scale, such as ``domain``, ``zero`` and ``padding``.

    >>> axis("r", "Correlation", domain=[-1, 1])["scale"]
    {'domain': [-1, 1]}
    """
    encoding: Spec = {"field": field, "type": "quantitative", "title": title}
    if scale:
        encoding["scale"] = scale
    if ticks is not None:
        encoding["axis"] = {"tickCount": ticks}
    return encoding


def centred_domain(values: pd.Series | pd.DataFrame, margin: float) -> list[float]:
    """A domain with 0 in the middle, that reaches `margin` times the largest absolute value."""
    reach = margin * float(values.abs().max(axis=None)) or 1
    return [-reach, reach]


def tooltip(*fields: str, **formats: str) -> list[Spec]:
    """The encoding of a tooltip: `fields` as they are, then numbers in their `formats`."""
    plain = [{"field": field} for field in fields]
    return plain + [{"field": field, "format": form} for field, form in formats.items()]


def scatter(
    points: pd.DataFrame,
    x: Spec,
    y: Spec,
    *,
    size: tuple[int, int],
    tips: Sequence[Spec] = (),
    mark: Mapping[str, Any] | None = None,
    encoding: Mapping[str, Any] | None = None,
    labels: str | None = None,
    line: pd.DataFrame | None = None,
    dashed: bool = False,
    vertical: float | None = None,
    ringed: pd.DataFrame | None = None,
    click: str | None = None,
    fields: str | Sequence[str] = (),
) -> View:
    """A scatter plot.

    Parameters
    ----------
    points : pandas.DataFrame
        A row for each point.
    x, y : dict
        From `axis`.
    size : tuple of int
        The width and height, in pixels.
    tips : sequence of dict, optional
        From `tooltip`.
    mark, encoding : dict, optional
        Further Vega-Lite properties and channels of the points, such as opacity or colour.
    labels : str, optional
        The column whose words are written above the points.
    line : pandas.DataFrame, optional
        The ends of a grey line, in the columns of `x` and `y`.
    dashed : bool, default False
        Whether that line is dashed.
    vertical : float, optional
        The x of a dashed vertical line.
    ringed : pandas.DataFrame, optional
        Rows of `points` to ring.
    click, fields : optional
        As in `chart`.

    Returns
    -------
    View
        The chart.
    """
    position = {"x": x, "y": y}
    layers: list[Spec] = []
    if vertical is not None:
        rule = {"type": "rule", "strokeDash": DASHES}
        place = {"values": [{x["field"]: vertical}]}
        layers.append({"data": place, "mark": rule, "encoding": {"x": x}})
    if line is not None:
        style = {"strokeDash": DASHES} if dashed else {"strokeWidth": 1}
        stroke = {"type": "line", "color": GREY, **style}
        layers.append({"data": records(line), "mark": stroke, "encoding": position})
    if ringed is not None:
        ring = {"type": "point", "size": 250, "color": ORANGE, "strokeWidth": 3, "opacity": 1}
        layers.append({"data": records(ringed), "mark": ring, "encoding": position})

    dots = {"type": "circle", "size": 70, **(mark or {})}
    if click:
        dots["cursor"] = "pointer"
    channels: Spec = {**position, **(encoding or {})}
    if tips:
        channels["tooltip"] = tips
    layers.append({"mark": dots, "encoding": channels})
    if labels:
        words = {"type": "text", "dy": -11, "fontSize": 11, "limit": 140}
        layers.append({"mark": words, "encoding": {**channels, "text": {"field": labels}}})

    width, height = size
    spec = {"data": records(points), "layer": layers, "width": width, "height": height}
    return chart(spec, click=click, fields=fields)


def values_of(key: str, tree: Any) -> Iterator[Any]:
    """Everything stored under `key` in nested dicts and lists, at any depth."""
    if isinstance(tree, dict):
        if key in tree:
            yield tree[key]
        for branch in tree.values():
            yield from values_of(key, branch)
    elif isinstance(tree, list):
        for branch in tree:
            yield from values_of(key, branch)


def _as_spec(drawing: Any) -> Spec:
    if isinstance(drawing, dict):
        return dict(drawing)
    import altair as alt

    with alt.data_transformers.enable("default", max_rows=None), alt.theme.enable("none"):
        return drawing.to_dict(validate=False)


def _themed(own: Spec) -> Spec:
    """The theme, overridden by a chart's own configuration."""
    config = dict(THEME)
    for key, value in own.items():
        if isinstance(value, dict):
            config[key] = THEME.get(key, {}) | value
        else:
            config[key] = value
    return config


def _check_click_fields(fields: str | Sequence[str], datasets: Spec) -> None:
    wanted = {fields} if isinstance(fields, str) else set(fields)
    is_found = any(not rows or wanted <= set(rows[0]) for rows in datasets.values())
    if datasets and not is_found:
        raise KeyError(f"A click should give {sorted(wanted)}, which the chart's data lacks.")


def _check_fields(spec: Spec, datasets: Spec, known: set[str] | None) -> None:
    """Raise if a field is not in the data, which Vega-Lite would draw as a blank chart.

    `known` holds the fields of the enclosing chart, or is None if they cannot be told.
    """
    if "data" in spec:
        rows = datasets.get(spec["data"].get("name")) or spec["data"].get("values")
        known = set(rows[0]) if rows else None
    for transform in spec.get("transform", []):
        known = _fields_after(transform, known)
    for name in values_of("field", [spec.get("encoding"), spec.get("facet")]):
        if known is None or not isinstance(name, str):
            continue
        if name.replace("\\", "") not in known:
            raise KeyError(f"The chart uses {name!r}, but its data has only {sorted(known)}.")
        if re.search(r"(?<!\\)[.\[\]]", name):
            raise KeyError(f"Rename the column {name!r}: charts misread dots and brackets.")
    for key in ("layer", "hconcat", "vconcat", "concat"):
        for part in spec.get(key, []):
            _check_fields(part, datasets, known)
    if "spec" in spec:
        _check_fields(spec["spec"], datasets, known)


def _fields_after(transform: Spec, known: set[str] | None) -> set[str] | None:
    """The fields that may exist after a transform, or None if they cannot be told."""
    if known is None or transform.keys() & {"pivot", "lookup", "quantile"}:
        return None
    added: set[str] = set()
    for names in values_of("as", transform):
        added.update([names] if isinstance(names, str) else names)
    default_names = {"key", "value", "density"}
    return known | (added or default_names)
