"""A collection sorted into families."""

from collections.abc import Iterator
from pathlib import PurePath

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies, as_collection
from melsim_core.relatives import Kinship, chance_strength
from melsim_widgets import controls, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.patient import Patient
from melsim_widgets.views import View

_WHOLE = 64  # a collection of this size is drawn whole
_PART = 36  # of a larger one, this many tunes around the chosen one
_LISTED = 5  # links of the chosen tune
_NAMED = 4  # tunes of each family


class FamilyFinder(Patient):
    """A collection sorted into families, as a tree and a map.

    Its table holds each tune's family, in a form that `read_truth` reads.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    families : Families, optional
        The families that are already known. The panel says how far the two agree.
    measure : str, optional
        The name in ``ms.MEASURES`` to start with. By default, the recommended measure.
    least : float, optional
        The least strength of a link within a family. By default, ``ms.relatives.chance_strength``
        for this many tunes.
    exact : bool, default False
        Whether to measure every pair, as in `Kinship`.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.FamilyFinder(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['measure', 'least', 'tune', 'opened']
    """

    def __init__(
        self,
        tunes: Melodies,
        families: ms.Families | None = None,
        *,
        measure: str | None = None,
        least: float | None = None,
        exact: bool = False,
    ) -> None:
        self.tunes = as_collection(tunes)
        self.known = families
        self.exact = exact
        self._titles = controls.titles(self.tunes)
        self._source = views.source_of(self.tunes)
        self._kinship_by = Cached(self._link)
        self._layout = Cached(self._laid_out, most=64)
        least = chance_strength(len(self.tunes)) if least is None else least
        by_title = {title: id for id, title in self._titles.items()}
        super().__init__(
            measure=controls.measure(value=measure),
            least=controls.slider("Least strength", float(least), 1.0, 10.0, 0.25),
            tune=controls.choice("Tune", {"one of the largest family": None} | by_title),
            opened=controls.State(),
        )

    @property
    def kinship(self) -> Kinship:
        """The links between the tunes, by the measure now chosen."""
        return self._kinship_by(ms.MEASURES[self.values["measure"]])

    def _link(self, measure: ms.Measure) -> Kinship:
        return Kinship(self.tunes, measure=measure, exact=self.exact)

    @staticmethod
    def _laid_out(kinship: Kinship, ids: tuple[str, ...]) -> tuple[pd.DataFrame, pd.DataFrame]:
        return kinship.joined_at(ids), kinship.places(ids)

    def draw(
        self, measure: str, least: float, tune: str | None, opened: str | None
    ) -> Iterator[Result]:
        kinship = self.kinship
        yield from self.working(f"Linking {len(self.tunes):,} tunes by {measure}", kinship.steps())
        found = kinship.families(least)
        families = found.set_index("id")["family"]
        tune = tune or str(families.index[0])
        is_whole = len(self.tunes) <= _WHOLE
        ids = self.tunes.ids if is_whole else kinship.around(tune, _PART)
        joined_at, places = self._layout(kinship, tuple(ids))
        which = "all the tunes" if is_whole else f"{len(ids)} tunes around the chosen one"
        tree = views.family_tree(
            joined_at, families, least, self._titles, click="tune", selected=tune
        )
        points = views.family_map(places, families, self._titles, click="tune", selected=tune)
        content = [
            *self._findings(kinship, families, least),
            views.row(
                views.figure(f"A tree of {which}", self._source, tree),
                views.figure("The same tunes as a map", self._source, points),
            ),
            views.hint(
                "Click a tune in the tree or on the map. “Save table” keeps every tune's family."
            ),
            *self._links(kinship, families, tune, opened),
        ]
        arguments = f"tunes, measure={measure!r}"
        if self.exact:
            arguments += ", exact=True"
        code = f"ms.relatives.Kinship({arguments}).families({least})"
        yield self.finished(Result(content, found, code))

    def _findings(self, kinship: Kinship, families: pd.Series, least: float) -> Iterator[View]:
        members: dict[str, list[str]] = {}
        for id, family in families.dropna().items():
            members.setdefault(family, []).append(str(id))
        yield _headline(families, kinship.measure)
        if self.known:
            pairs = kinship.agreement(self.known, least)
            origin = PurePath(self.known.source).name
            yield views.text(
                f"By {origin}, {pairs['known']:,} pairs of tunes are related. These "
                f"families bring together {pairs['both']:,} of those pairs, and "
                f"{pairs['found'] - pairs['both']:,} that were thought unrelated."
            )
        if members:
            rows = [
                (family.split()[-1], len(ids), self._some_titles(ids))
                for family, ids in members.items()
            ]
            firsts = [ids[0] for ids in members.values()]
            listed = views.table(
                pd.DataFrame(rows, firsts, ["family", "tunes", "titles"]), click="tune", most=500
            )
            yield views.folded(
                "List the families", views.figure("Families, largest first", self._source, listed)
            )

    def _some_titles(self, ids: list[str]) -> str:
        words = "; ".join(self._titles[id] for id in ids[:_NAMED])
        if len(ids) > _NAMED:
            words += " …"
        return words

    def _links(
        self, kinship: Kinship, families: pd.Series, tune: str, opened: str | None
    ) -> Iterator[View]:
        strengths = pd.Series(kinship.links[tune], dtype=float).head(_LISTED)
        if strengths.empty:
            yield views.text(f"No tune is unusually near to “{self._titles[tune]}”.")
            return
        ids = strengths.index
        rows = pd.DataFrame(
            {"title": ids.map(self._titles), "strength": strengths, "family": families[ids]}
        )
        opened = opened if opened and opened in ids else str(ids[0])
        home = families[tune] if pd.notna(families[tune]) else "no family"
        title = f"The strongest links of “{self._titles[tune]}” ({home})"
        yield views.figure(
            title, self._source, views.tune_list(rows, self.tunes, click="opened", selected=opened)
        )
        yield views.why_alike(self.tunes[tune], self.tunes[opened], kinship.measure)


def _headline(families: pd.Series, measure: ms.Measure) -> View:
    return views.headline(
        views.strong(views.counted(families.nunique(), "family holds", "families hold")),
        f" {families.count():,} of the {len(families):,} tunes, by {measure.name}.",
    )
