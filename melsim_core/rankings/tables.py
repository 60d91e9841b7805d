"""The result of Marsden's Monte Carlo study, and the tables that summarise it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from melsim_core._support.checks import check_choice
from melsim_core.judgements import Rankings

from .montecarlo import LEVELS
from .p_values import RunSummary, count_test
from .statistics import PAIR_STATISTICS, pair_candidates, pair_edges

_TEST = ["model", "statistic", "level"]  # the columns that name a test over all queries


@dataclass(frozen=True, repr=False)
class Reanalysis:
    """The result of `reanalyse`. Each table has ``query``, ``model`` and ``statistic`` columns.

    Attributes
    ----------
    queries : dict
        The rankings, by query.
    sets : int
        The number of simulated sets that the data was compared with.
    fit : DataFrame
        The six statistics of Table 1: ``observed`` and mean ``simulated`` values, the folded ``p``
        and its simulation ``error``, and the p that a simulated set gets on average (``chance``).
    pairs : DataFrame
        The three statistics of Table 2, at each ``level``: the ``pairs`` that have the statistic,
        how many are ``extreme``, their ``share``, and the share that ``chance`` gives.
    significance : DataFrame
        The second-level test, at each ``level``: the ``extreme`` pairs, the number ``expected``,
        the ``p`` of so many or more, and its ``error``.
    """

    queries: dict[str, Rankings]
    sets: int
    fit: pd.DataFrame
    pairs: pd.DataFrame
    significance: pd.DataFrame
    _runs: dict[tuple[str, str], RunSummary]  # by query and model

    def table1(self) -> pd.DataFrame:
        """Average each model's p over the queries, as in the paper's Table 1.

        Returns
        -------
        DataFrame
            A row for each model, and a column for each of `FIT_STATISTICS`.
        """
        return self.fit.pivot_table("p", "model", "statistic", sort=False)

    def table2(self) -> pd.DataFrame:
        """Average the share of extreme pairs over the queries, as in the paper's Table 2.

        Returns
        -------
        DataFrame
            A row for each model, pair statistic and level: the ``share``, and the share that
            ``chance`` gives. Only queries in which some pair has the statistic count. Both are 0 if
            there are none.
        """
        table = self.pairs.copy()
        table.loc[table["pairs"] == 0, ["share", "chance"]] = np.nan
        return table.groupby(_TEST, sort=False)[["share", "chance"]].mean().fillna(0)

    def overall(self) -> pd.DataFrame:
        """Make the second-level test over all queries.

        Returns
        -------
        DataFrame
            A row for each model, pair statistic and level. ``mean_p`` is the paper's summary, which
            is not itself a p value. ``p`` is that of the total number of extreme pairs, and
            ``error`` is its simulation error.
        """
        queries, extreme, p_values = (
            self.significance[column].to_numpy() for column in ("query", "extreme", "p")
        )
        places = defaultdict(list)
        for place, key in enumerate(self.significance[_TEST].to_numpy().tolist()):
            places[tuple(key)].append(place)
        rows = []
        for (model, statistic, level), own in places.items():
            cell = list(PAIR_STATISTICS).index(statistic), LEVELS.index(level)
            runs = [self._runs[query, model] for query in queries[own]]
            histograms = [np.trim_zeros(each.histograms[cell], "b") for each in runs]
            histogram_of_total = reduce(np.convolve, histograms)
            variance = sum(each.count_variance[cell] for each in runs)
            p, error = count_test(histogram_of_total, extreme[own].sum(), variance, self.sets)
            rows.append((p_values[own].mean(), p, error))
        return pd.DataFrame(
            rows, pd.MultiIndex.from_tuples(places, names=_TEST), ["mean_p", "p", "error"]
        )

    def mean_fit(self) -> pd.DataFrame:
        """Average each model's fit over the queries: `table1` in long form, with its errors.

        Returns
        -------
        DataFrame
            A row for each model and fit statistic: the mean folded ``p``, its simulation
            ``error``, and ``chance``, the mean for a set drawn from the model.
        """
        fit = self.fit.assign(variance=self.fit["error"] ** 2)
        groups = fit.groupby(["model", "statistic"], sort=False)
        error = np.sqrt(groups["variance"].sum()) / groups.size()
        return pd.DataFrame(
            {"p": groups["p"].mean(), "error": error, "chance": groups["chance"].mean()}
        )

    def totals(self) -> pd.DataFrame:
        """Count the extreme pairs over all queries, and test each total.

        Returns
        -------
        DataFrame
            A row for each model, pair statistic and level: the ``pairs`` that have the
            statistic, how many are ``extreme``, how many are ``expected`` under the model, and
            ``p`` and ``error`` as in `overall`.
        """
        pairs = self.pairs.groupby(_TEST, sort=False)[["pairs"]].sum()
        counts = self.significance.groupby(_TEST, sort=False)[["extreme", "expected"]].sum()
        return pairs.join(counts).join(self.overall()[["p", "error"]])

    def _find(self, query: str | None, model: str | None) -> tuple[Rankings, RunSummary]:
        models = self.fit["model"].unique().tolist()
        query = check_choice("query", query or next(iter(self.queries)), self.queries)
        model = check_choice("model", model or models[0], models)
        return self.queries[query], self._runs[query, model]

    def fit_sample(self, query: str | None = None, model: str | None = None) -> pd.DataFrame:
        """Give the overall fit statistics of up to 1,024 simulated sets.

        Parameters
        ----------
        query : str, optional
            The query's name. By default, the first.
        model : str, optional
            One of the models that were run. By default, the first.

        Returns
        -------
        DataFrame
            A row for each set, with the statistics ``a``, ``b`` and ``c``.
        """
        _, summary = self._find(query, model)
        return pd.DataFrame(summary.fit_sample, columns=["a", "b", "c"])

    def extreme_counts(
        self, query: str | None = None, model: str | None = None, statistic: str = "b"
    ) -> pd.DataFrame:
        """Give the simulated distribution of the number of extreme pairs.

        Parameters
        ----------
        query : str, optional
            The query's name. By default, the first.
        model : str, optional
            One of the models that were run. By default, the first.
        statistic : {"a", "b", "c"}, default "b"
            One of `PAIR_STATISTICS`.

        Returns
        -------
        DataFrame
            The share of sets with each number (row), at the levels 0.05 and 0.01 (columns).
        """
        row = list(PAIR_STATISTICS).index(check_choice("statistic", statistic, PAIR_STATISTICS))
        _, summary = self._find(query, model)
        table = pd.DataFrame(summary.histograms[row].T, columns=list(LEVELS))
        return table[table.any(axis=1)].rename_axis("extreme")

    def by_pair(
        self, query: str | None = None, model: str | None = None, statistic: str = "b"
    ) -> pd.DataFrame:
        """Compare each pair's statistic with its simulated percentiles.

        Parameters
        ----------
        query : str, optional
            The query's name. By default, the first.
        model : str, optional
            One of the models that were run. By default, the first.
        statistic : {"a", "b", "c"}, default "b"
            One of `PAIR_STATISTICS`.

        Returns
        -------
        DataFrame
            A row for each pair that has the statistic: ``first``, ``second``, the ``observed``
            value, and the percentiles ``p1``, ``p5``, ``p95`` and ``p99``. ``beyond`` is 1 above
            the 95th and 2 above the 99th, and -1 and -2 below the 5th and the 1st.
        """
        rankings, summary = self._find(query, model)
        statistic = check_choice("statistic", statistic, PAIR_STATISTICS)
        ids = rankings.candidates
        row = list(PAIR_STATISTICS).index(statistic)
        part = slice(*pair_edges(len(ids))[row : row + 2])
        value = summary.pairs[part]
        limits = summary.limits[:, part]
        first, second = (np.array(ids)[k] for k in pair_candidates(len(ids), statistic))
        table = pd.DataFrame({"first": first, "second": second, "observed": value})
        table[["p1", "p5", "p95", "p99"]] = limits.T
        table["beyond"] = (value > limits[2:]).sum(axis=0) - (value < limits[:2]).sum(axis=0)
        return table.dropna().reset_index(drop=True)

    def __repr__(self) -> str:
        label = "simulated " if any(r.simulated for r in self.queries.values()) else ""
        return (
            f"<Reanalysis of {label}rankings, {self.sets:,} sets a run: see .fit, .pairs and "
            f".significance>\n{self.table1().round(3)}"
        )
