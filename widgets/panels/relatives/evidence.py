"""How unusual a pair's resemblance is, and which passages it rests on."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.alignment import Unusualness
from melsim_core.collection import Melodies, as_collection
from melsim_widgets import controls, page, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.patient import Patient
from melsim_widgets.panels.base.two_tunes import TwoTunes
from melsim_widgets.views import View, evidence


class Evidence(TwoTunes, Patient):
    """How often strangers come as close as two tunes do, and the passages that the two share.

    Its table holds the passages.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    x : str, optional
        The id of the first tune. By default, the first of `tunes`.
    y : str, optional
        The id of the second tune. By default, the one nearest to `x`.
    reference : Collection or list of Melody, optional
        The tunes that show what is usual. By default, the built-in music.
    measure : str, optional
        The name in ``ms.MEASURES`` to start with. By default, the recommended measure.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.Evidence(tunes, reference=tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['x', 'y', 'measure', 'passage']
    """

    labels = ("This tune", "and")

    def __init__(
        self,
        tunes: Melodies,
        x: str | None = None,
        y: str | None = None,
        *,
        reference: Melodies | None = None,
        measure: str | None = None,
    ) -> None:
        self._reference = None if reference is None else as_collection(reference)
        self._reference_code = ""
        if reference is not None:
            self._reference_code = f", reference={'tunes' if reference is tunes else 'reference'}"
        self._found = Cached(self._compare)
        passage = controls.State()  # (the id of x, the id of y, the passage's number)
        super().__init__(tunes, x, y, measure=controls.measure(value=measure), passage=passage)

    def clicked(self, name: str, value: Any) -> None:
        if name == "passage":
            value = (self.values["x"], self.values["y"], value)
        super().clicked(name, value)

    def _compare(
        self, x: ms.Melody, y: ms.Melody, measure: ms.Measure
    ) -> tuple[Unusualness, pd.DataFrame]:
        unusual = ms.how_unusual(x, y, reference=self._reference, measure=measure)
        return unusual, ms.shared_passages(x, y, reference=self._reference)

    def draw(
        self, x: str, y: str, measure: str, passage: tuple[str, str, int] | None
    ) -> Iterator[Result]:
        first, second = self.opened(x, y)
        key = (first, second, ms.MEASURES[measure])
        if not self._found.has(*key):
            yield from self.waiting("Comparing with unrelated tunes…")
        unusual, passages = self._found(*key)
        opened = passage[2] if passage and passage[:2] == (x, y) else 1
        source = views.source_of([first, second, *(self._reference or ())])
        sources = [source]
        if unusual.is_simulated:
            sources.append(views.simulated(unusual.reference))
        content = [
            evidence.verdict(first, second, unusual),
            views.text(evidence.chance_words(unusual)),
            views.text(views.strong("Resemblance does not prove copying. "), evidence.CAUTION),
            views.figure(
                "This pair among unrelated pairs", sources, evidence.among_strangers(unusual)
            ),
            views.text(evidence.passage_words(passages)),
            *_passage_views(first, second, passages, opened, source),
        ]
        code = (
            f"{self.opening_code(x, y)}\n"
            f"print(ms.how_unusual(x, y{self._reference_code}, measure={measure!r}))\n"
            f"ms.shared_passages(x, y{self._reference_code})"
        )
        yield self.finished(Result(content, passages, code))


def _passage_views(
    x: ms.Melody, y: ms.Melody, passages: pd.DataFrame, opened: int, source: views.Source
) -> Iterator[View]:
    """The table, the passages to hear, and both tunes with their passages marked."""
    if passages.empty:
        yield views.pair(x, y)
        return
    opened = min(opened, len(passages))
    heard = [opened]
    if page.is_static():  # a reader cannot click
        heard = list(range(1, min(len(passages), evidence.MOST_MARKED) + 1))
    table = evidence.passage_table(passages, click="passage", selected=opened)
    yield views.figure("The shared passages", source, table)
    if len(passages) > len(heard) and not page.is_static():
        yield views.hint("Click a row to see and hear that passage.")
    pair = views.source_of([x, y])
    for number in heard:
        yield views.figure(f"Passage {number}", pair, evidence.one_passage(x, y, passages, number))
    marked = evidence.marked_tunes(x, y, passages, opened)
    yield views.figure("Both tunes, with their shared passages marked", pair, marked)
