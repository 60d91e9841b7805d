"""The first lesson: its panels in Python, and from click to page in JupyterLab."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

import melsim_core as ms
import melsim_widgets as mw
from benchmarks.timing import Row, seconds, timing_melodies
from tests.support import browsing

_TARGET = "under 200 ms"
# Clicks an element, and gives the milliseconds until its panel's next drawing is on the page.
_CLICK = """element => new Promise(done => {
    const screen = element.closest(".jp-OutputArea-output").querySelector(".melsim-live");
    const start = performance.now();
    new MutationObserver(() => requestAnimationFrame(() => done(performance.now() - start)))
        .observe(screen, {childList: true});
    const {x, y, width, height} = element.getBoundingClientRect();
    const place = {clientX: x + width * Math.random(), clientY: y + height * Math.random()};
    element.dispatchEvent(new MouseEvent("click", {bubbles: true, ...place}));
})"""


def _control(job: str, size: str, change: Callable[[Any], None], values: Iterable[Any]) -> Row:
    settings = itertools.cycle(values)
    return Row(job, "panel", size, 1000 * seconds(lambda: change(next(settings))), "ms", _TARGET)


def _live(panel: Any) -> Any:
    assert panel.widget
    return panel


def _panels() -> Iterator[Row]:
    examples = ms.datasets.load("examples")
    rng = np.random.default_rng(0)
    long = ms.Collection(
        ms.Melody(rng.integers(60, 80, 4000), rng.choice([0.5, 1], 4000).cumsum(), id=str(k))
        for k in range(8)
    )
    for tunes, size in ((examples, "about 90 notes"), (long, "4,000 notes")):
        panel = _live(mw.Surprise(tunes))
        yield _control("Choose a tune", size, lambda id, p=panel: p.set(x=id), tunes.ids[2:])
        yield _control("Move the order bound", size, lambda k, p=panel: p.set(order=k), range(9))
        yield _control("Open a note", size, lambda k, p=panel: p.press("x note", k), range(9, 20))
        panel = _live(mw.Changes(tunes))
        yield _control("Transpose", size, lambda k, p=panel: p.set(transpose=k), range(-9, 0))
    many = timing_melodies(6)
    panel = _live(mw.CollectionMap(many, measure="d3"))
    cells = zip(many.ids, many.ids[7:], strict=False)
    yield _control("Open a pair on the map", "360 × 360", lambda c: panel.press("cell", c), cells)


def _in_jupyterlab() -> Iterator[Row]:
    with browsing.chromium() as browser, browsing.jupyterlab(browser) as lab:
        notebook = lab.open("01_surprise.ipynb")
        start = time.perf_counter()
        notebook.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
        notebook.page.wait_for_selector(".melsim-score", state="attached")
        taken = time.perf_counter() - start
        yield Row("Run All to the first result", "JupyterLab", "60 tunes", taken, "s", "under 3 s")
        notebook.wait_for_cells()
        first, collection = notebook.panel(0), notebook.panel(3)
        clicks = {
            "Switch a viewpoint": lambda k: first.get_by_role("button", name="onset"),
            "Open a note": lambda k: first.locator(f"[data-note='{k + 9}']").first,
            "Open a pair on the map": lambda k: collection.locator("image"),
        }
        for job, target in clicks.items():
            times = []
            for k in range(7):
                target(k).evaluate("element => element.scrollIntoView()")
                times.append(target(k).evaluate(_CLICK))
            yield Row(job, "JupyterLab", "60 tunes", statistics.median(times), "ms", _TARGET)


def rows() -> Iterator[Row]:
    yield from _panels()
    if browsing.find_browser():
        yield from _in_jupyterlab()
