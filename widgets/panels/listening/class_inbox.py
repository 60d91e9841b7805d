"""What a class has handed in, and the base of the panels that analyse it."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import ipywidgets as ui
import pandas as pd

from melsim_core.collection import Melodies
from melsim_core.errors import MelsimError, Shareable
from melsim_core.listening import ClassResults
from melsim_core.listening.opening import study_from
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.views import View, panel_parts

from .links import link
from .study_builder import StudyBuilder

_MOST_ROWS = 2000


def class_source(results: ClassResults) -> views.Source:
    return (views.simulated if results.is_simulated else views.real)(results.source)


def listeners_words(results: ClassResults, count: int) -> str:
    return views.counted(count, "simulated listener" if results.is_simulated else "listener")


class Inbox(Panel):
    """The files behind a class's results, and what became of each.

    More can be uploaded or pasted, and each can be removed. Panels that are given this one follow
    it. Its table holds every listener's answers.

    Parameters
    ----------
    results : ClassResults
        The results so far, from ``ms.listening.class_results``.
    tunes : Collection, list of Melody or StudyBuilder, optional
        Tunes that lend their titles to an uploaded study. A builder lends those that it offers,
        uploads included.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> results = ms.listening.class_results()  # a simulated class
    >>> panel = mw.Inbox(results)
    >>> panel.results.is_simulated
    True
    """

    def __init__(self, results: ClassResults, tunes: Melodies | StudyBuilder = ()) -> None:
        self._tunes = tunes
        if isinstance(tunes, StudyBuilder) and tunes.offer.added_ids and not results.is_simulated:
            results = replace(results, study=study_from(results.study.content, self.tunes))
        self._first = results
        self._added: dict[str, bytes] = {}
        self._removed: set[str] = set()  # the first files, and parts of added ones
        self._problem: MelsimError | None = None  # why the files give no results yet
        self.pasted = ui.Textarea(placeholder="Or paste responses here", rows=1)
        self._upload = controls.upload(
            "Add the study and its responses…",
            functools.partial(self.press, "files"),
            multiple=True,
        )
        super().__init__(
            results=controls.State(results),
            paste=controls.button("Add what I pasted"),
            restart=controls.button("Take them all out"),
        )

    @property
    def results(self) -> ClassResults:
        return self.values["results"]

    @property
    def tunes(self) -> Melodies:
        return self._tunes.offer.tunes if isinstance(self._tunes, StudyBuilder) else self._tunes

    def arrange(self) -> Sequence[Sequence[Any]]:
        return [[self._upload, self.pasted, *super().arrange()[0]]]

    def clicked(self, name: str, value: Any) -> None:
        if name == "restart":
            self._added = {}
            self._removed = set()
        elif name == "paste":
            if not self.pasted.value.strip():
                raise MelsimError(Shareable("Paste a response into the box first."))
            self._add("pasted text", self.pasted.value.encode(errors="replace"))
            self.pasted.value = ""
        elif name == "remove":
            if self._added.pop(value, None) is None:
                self._removed.add(value)
        else:
            for file_name, content in value:
                self._add(file_name, content)
        self._merge()

    def _add(self, name: str, content: bytes) -> None:
        """Add a file under a name of its own, so that it can be removed alone."""
        taken = {*self._added, *self._first.files["file"]}
        path = PurePath(name)
        number = 1
        while name in taken:
            number += 1
            name = f"{path.stem} ({number}){path.suffix}"
        self._added[name] = content

    def _merge(self) -> None:
        """Show the results of the present files. If they give none, say why, and show the first."""
        results = self._first.screened_by(self.results.rule)
        self._problem = None
        try:
            if self._added or (self._removed and not results.is_simulated):
                files = list(self._added.items())
                results = results.with_files(files, self.tunes, without=self._removed)
        except MelsimError as error:
            self._problem = error
            self._removed -= set(results.files["file"])
        self.set(results=results)

    def draw(self, results: ClassResults) -> Result:
        files = results.files
        listeners = results.listeners
        source = class_source(results)
        if results.files is not self._first.files or not results.is_simulated:
            files = _removable(files)
        doubtful = files[files["remark"] != ""]
        warning = None
        if self._problem and self._added:
            waiting = views.table(_removable(pd.DataFrame({"file": list(self._added)})))
            warning = views.figure("Files not used yet", views.real("what you added"), waiting)
        elif len(doubtful):
            table = views.table(doubtful, most=_MOST_ROWS)
            warning = views.figure("Files that need a look", source, table)
        everybody = files.join(listeners, on="listener").astype({"trials": "Int64"})
        table = views.table(
            everybody.drop(columns="remark"), formats={"minutes": ".1f"}, most=_MOST_ROWS
        )
        every_file = views.folded("Every file and listener", views.figure("Files", source, table))
        problem = panel_parts.error_message(self._problem) if self._problem else None
        content = [problem, *_inbox_findings(results), views.private(warning, every_file)]
        training = [
            views.figure(question, source, _answer_counts(listeners[question]))
            for question in listeners.columns[3:]
        ]
        if training:
            content.append(views.folded("Musical training", views.row(*training)))
        return Result(content, results.answers, "inbox.results.answers")


def _removable(files: pd.DataFrame) -> pd.DataFrame:
    """A table of files, with a link beside each name that removes it."""
    table = files.copy()
    table.insert(1, "", [link("Remove", "remove", name) for name in files["file"]])
    return table


def _inbox_findings(results: ClassResults) -> list[View]:
    listeners = results.listeners
    title = results.study.design.title
    stop = "" if title.endswith((".", "?", "!")) else "."
    headline = views.headline(
        views.strong(listeners_words(results, len(listeners))),
        f" answered the study “{title}”{stop}",
    )
    if results.is_simulated:
        words = "They are made up to show the analyses, and say nothing about people."
        return [headline, views.text(words)]
    statuses = results.files["status"]
    counts = statuses[statuses != "study"].value_counts()
    words = f"Handed in: {', '.join(f'{n:,} {status}' for status, n in counts.items())}."
    finished = listeners[listeners["trials"] == sum(results.study.trials.values())]
    if len(finished):
        words += f" The trials took a median of {finished['minutes'].median():.1f} minutes."
    return [headline, views.text(words)]


def _answer_counts(answers: pd.Series) -> View:
    return views.table(answers.value_counts().rename("listeners").rename_axis("answer").to_frame())


class ClassPanel(Panel):
    """An analysis of a class's results, or of whatever an `Inbox` holds.

    A subclass says when it `applies`, and what is `lacking` otherwise; and implements `analyse`.

    Parameters
    ----------
    source : ClassResults or Inbox
        The class's results, or an `Inbox` to follow as files are added.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> results = ms.listening.class_results()  # a simulated class
    >>> panel = mw.ClassPanel(results)
    >>> list(panel.values)  # the controls, for panel.set
    ['results', 'opened', 'chosen']
    """

    lacking: str

    def __init__(self, source: ClassResults | Inbox) -> None:
        self._shown: ClassResults | None = None
        self.prepared = Cached(self.prepare, most=1)
        if isinstance(source, Inbox):
            held = source.controls["results"]
            self._opening_code = "results = inbox.results\n"
        else:
            held = controls.State(source)
            self._opening_code = ""
        held.observe(lambda change: self.set(opened=None, chosen=None), "value")
        super().__init__(results=held, opened=controls.State(), chosen=controls.State())

    @staticmethod
    def applies(results: ClassResults) -> bool:
        """Whether the results can answer this panel's question."""
        raise NotImplementedError

    def clicked(self, name: str, value: Any) -> None:
        if value is not None:  # a click between a chart's marks
            super().clicked(name, value)

    def prepare(self, results: ClassResults) -> Any:
        """The slow part of the work, which `prepared` remembers."""

    def analyse(self, results: ClassResults, opened: Any, chosen: Any) -> Result:
        """The result for a class. `opened` and `chosen` hold what the reader last clicked."""
        raise NotImplementedError

    def draw(self, results: ClassResults, opened: Any, chosen: Any) -> Iterator[Result]:
        if results is not self._shown:
            yield Result([views.text("Working…")])
            self._shown = results
        if not self.applies(results):
            yield Result([views.text(self.lacking)])
            return
        found = self.analyse(results, opened, chosen)
        yield replace(found, code=self._opening_code + found.code)
