"""Choosing viewpoints by how well they predict, one step at a time (Pearce 2005)."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from melsim_core._support.checks import as_list, check_whole_number
from melsim_core._support.runtime import progress
from melsim_core.collection import Melodies
from melsim_core.errors import MelsimError, quote_names
from melsim_core.viewpoints import VIEWPOINTS, ViewpointName, link_name, link_parts, needs_phrases

from .encoding import encode, notes_of
from .folds import FoldsLike
from .memories import Sources, combine, possible_values, predict_by_viewpoint
from .options import Options
from .results import Run
from .runs import Corpus, pooled_alphabets, run_ppm
from .system import basic_viewpoint, check_targets, targets_of

_PITCH_SHORT = ["pitch", "interval", "contour", "scale_degree"]
BASES = {
    "default": _PITCH_SHORT,
    "pitch-short": _PITCH_SHORT,
    "pitch-full": [
        *_PITCH_SHORT,
        "pitch_class",
        "tessitura",
        "interval_size",
        "simple_interval",
        "simple_interval_size",
        "same_direction",
        "interval_from_first",
        "in_scale",
    ],
    "bioi": ["basic_ioi", "basic_ioi_ratio", "basic_ioi_contour"],
    "onset": ["ioi", "ioi_ratio", "ioi_contour", "metrical_accent"],
}
MAX_CANDIDATES = 2000

_MOST_BYTES_KEPT = 500_000_000  # of candidates' predictions; the rest are computed again
_TIE = 1e-9  # scores that are closer than this are equal

Link = tuple[str, ...]
_ByTarget = dict[str, dict[str, Sources]]


@dataclass(frozen=True)
class Selection:
    """What `select_viewpoints` finds.

    Attributes
    ----------
    viewpoints : list
        The chosen system, as `ms.predict` takes it.
    steps : DataFrame
        A row for each step taken: the ``change``, the ``system`` after it, and its mean ``bits``.
    trace : DataFrame
        A row for each system that was scored: the ``step``, the ``system``, its ``viewpoints`` and
        its mean ``bits``.
    run : Run
        The chosen system's run. Its bits flatter it, since it was chosen on the same melodies.
    """

    viewpoints: list[ViewpointName]
    steps: pd.DataFrame
    trace: pd.DataFrame = field(repr=False)
    run: Run


def select_viewpoints(
    tunes: Melodies,
    train: Melodies | None = None,
    basis: str | Iterable[str] = "default",
    targets: str | Iterable[str] = ("pitch",),
    model: str = "both+",
    folds: FoldsLike = 10,
    long_term: Mapping[str, Any] | None = None,
    short_term: Mapping[str, Any] | None = None,
    *,
    min_links: int = 2,
    max_links: int = 2,
    decimals: int | None = None,
    seed: int = 0,
) -> Selection:
    """Choose the viewpoints that predict some melodies best, as IDyOM does.

    Each step deletes the viewpoint whose loss helps most or, failing that, adds the candidate
    that helps most. Every system is scored on the same folds. A tie goes to the simpler system.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The melodies to predict.
    train : Collection or list of Melody, optional
        As in `ms.predict`.
    basis : str or list of str, default "default"
        The viewpoints to try, alone and in links. It is a list, or one of IDyOM's: "default",
        "pitch-full", "bioi", "onset", or "auto" for all that predict a target.
    targets : str or list of str, default ("pitch",)
        As in `ms.predict`.
    model : str, default "both+"
        As in `ms.predict`.
    folds : int, "full" or list of lists of ids, default 10
        As in `ms.predict`.
    long_term : dict, optional
        As in `ms.predict`.
    short_term : dict, optional
        As in `ms.predict`.
    min_links : int, default 2
        The fewest viewpoints in a link.
    max_links : int, default 2
        The most viewpoints in a link. With 1 there are no links. There may be 2,000 candidates.
    decimals : int, optional
        A step is taken only if it helps when both scores are rounded to this many places.
    seed : int, default 0
        For dealing the folds.

    Returns
    -------
    Selection
        The chosen viewpoints, the steps to them, and every score.

    Examples
    --------
    >>> tunes = ms.datasets.load("examples")[::6]
    >>> select_viewpoints(tunes, basis=["contour", "interval"], model="stm").viewpoints
    ['interval']
    """
    names = check_targets(targets)
    if decimals is not None:
        check_whole_number("decimals", decimals)
    corpus = Corpus(tunes, train, folds, seed=seed)
    members = _members(basis, names, corpus)
    unused = _candidates(members, names, min_links, max_links)
    scorer = _Scorer(
        corpus, names, {"model": model, "long_term": long_term, "short_term": short_term}
    )
    if scorer.options.model != "stm":
        corpus.folds.notify_of_leaks(scorer.options.learns)

    system: list[Link] = []
    steps = []
    if not any(scorer.covers([link]) for link in unused):
        system = [(basic_viewpoint(target),) for target in names]
        unused = [link for link in unused if link not in system]
        steps.append(("start", _name(system), scorer.best([system], 0)[1]))
    while unused:
        bits = steps[-1][2] if steps else np.inf
        moves = {"delete": [], "add": [[*system, link] for link in unused]}
        if len(system) >= 3:
            moves["delete"] = [[other for other in system if other != link] for link in system]
        for change, systems in moves.items():
            best, best_bits = scorer.best(systems, len(steps))
            if _beats(best_bits, bits, decimals):
                (link,) = set(best) ^ set(system)
                steps.append((f"{change} {_name([link])}", _name(best), best_bits))
                unused = [other for other in unused if other != link]
                system = best
                break
        else:
            break
    return Selection(
        viewpoints=_as_viewpoints(system),
        steps=pd.DataFrame(steps, columns=["change", "system", "bits"]),
        trace=pd.DataFrame(scorer.trace.values(), columns=["step", "system", "viewpoints", "bits"]),
        run=run_ppm(scorer.options_for(system, names), corpus),
    )


class _Scorer:
    """Scores systems on one corpus, predicting with each viewpoint only once if memory allows."""

    def __init__(self, corpus: Corpus, targets: list[str], arguments: dict[str, Any]) -> None:
        self.corpus = corpus
        self.targets = targets
        self.arguments = arguments
        self.options = self.options_for([(basic_viewpoint(each),) for each in targets], targets)
        self.trace: dict[frozenset[Link], tuple[int, str, list[ViewpointName], float]] = {}
        self._kept: dict[Link, _ByTarget] = {}
        self._bytes_kept = 0

        columns = corpus.columns
        melodies = np.concatenate([fold.tested for fold in corpus.folds])
        notes = notes_of(columns.starts, melodies)
        lengths = columns.lengths[melodies]
        alphabets = pooled_alphabets(self.options.system, columns)
        self._actual = {}
        self._weights = {}  # of each note, in the mean of the melodies' means
        for target in targets:
            values = possible_values(alphabets, target)
            self._actual[target] = values.searchsorted(columns[target][notes])
            self._weights[target] = np.repeat(1 / lengths / len(lengths), lengths)
        if "onset" in targets:  # first onsets are given
            self._weights["onset"][columns.positions[notes] == 0] = 0

    def options_for(self, system: Sequence[Link], targets: list[str]) -> Options:
        return Options(system, targets, **self.arguments)

    def covers(self, system: Sequence[Link]) -> bool:
        """Whether every target is predicted."""
        predicted = {target for link in system for target in targets_of(link_parts(link))}
        return predicted.issuperset(self.targets)

    def best(self, systems: list[list[Link]], step: int) -> tuple[list[Link], float]:
        """The system with the fewest bits, and those bits. Of equals, it is the simplest."""
        possible = sorted(filter(self.covers, systems), key=lambda system: sum(map(len, system)))
        best: list[Link] = []
        fewest = np.inf
        for system in progress(possible, f"Selecting, step {step + 1}"):
            key = frozenset(system)
            if key not in self.trace:
                self.trace[key] = step, _name(system), _as_viewpoints(system), self._bits(system)
            if _beats(self.trace[key][-1], fewest):
                best = system
                fewest = self.trace[key][-1]
        return best, fewest

    def _bits(self, system: list[Link]) -> float:
        each = [self._predictions(link) for link in system]
        total = 0.0
        for target, actual in self._actual.items():
            by_memory = {
                memory: _joined([found[target][memory] for found in each if target in found], 0)
                for memory in self.options.memories
            }
            p = combine(by_memory, self.options.biases).p
            total -= self._weights[target] @ np.log2(p[np.arange(len(actual)), actual])
        return float(total)

    def _predictions(self, link: Link) -> _ByTarget:
        if link in self._kept:
            return self._kept[link]
        own = [target for target in self.targets if target in targets_of(link_parts(link))]
        options = self.options_for([link], own)
        notes = encode(options.system, self.corpus.columns)
        alphabets = pooled_alphabets(options.system, self.corpus.columns)
        batches = [
            by for _, by in predict_by_viewpoint(options, notes, alphabets, self.corpus.folds)
        ]
        found = {
            target: {
                memory: _joined([batch[target][memory] for batch in batches], 1)
                for memory in options.memories
            }
            for target in own
        }
        self._bytes_kept += sum(each.p.nbytes for by in found.values() for each in by.values())
        if self._bytes_kept <= _MOST_BYTES_KEPT:
            self._kept[link] = found
        return found


def _joined(sources: list[Sources], axis: int) -> Sources:
    """Several viewpoints' predictions (`axis` 0), or several batches' (1), as one."""
    return Sources(
        labels=[],
        p=np.concatenate([each.p for each in sources], axis),
        defined=np.concatenate([each.defined for each in sources], axis),
        orders=np.concatenate([each.orders for each in sources], axis),
    )


def _members(basis: str | Iterable[str], targets: list[str], corpus: Corpus) -> list[str]:
    """The plain names of a basis's viewpoints."""
    if basis == "auto":
        has_phrases = all(melody.phrases is not None for melody in corpus.columns.melodies)
        return [
            name
            for name, viewpoint in VIEWPOINTS.items()
            if viewpoint.attribute in targets and (has_phrases or not needs_phrases(viewpoint))
        ]
    names = BASES[basis] if isinstance(basis, str) and basis in BASES else as_list(basis)
    return list(dict.fromkeys(part.name for name in names for part in link_parts(name)))


def _candidates(members: list[str], targets: list[str], least: int, most: int) -> list[Link]:
    """The members and their links, without those that predict no target."""
    least = check_whole_number("min_links", least, 1)
    most = check_whole_number("max_links", most, 1)
    sizes = sorted({1, *range(least, min(most, len(members)) + 1)})
    links = itertools.chain.from_iterable(itertools.combinations(members, size) for size in sizes)
    found = list(itertools.islice(links, MAX_CANDIDATES + 1))
    if len(found) > MAX_CANDIDATES:
        raise MelsimError(
            f"That makes more than {MAX_CANDIDATES:,} candidates. Use a smaller basis or max_links."
        )
    found = [link for link in found if set(targets_of(link_parts(link))) & set(targets)]
    if not found:
        raise MelsimError(f"Nothing in the basis predicts {quote_names(targets)}. Choose another.")
    return found


def _beats(bits: float, other: float, decimals: int | None = None) -> bool:
    if decimals is None:
        return bits < other - _TIE
    return np.round(bits, decimals) < np.round(other, decimals)


def _name(system: Sequence[Link]) -> str:
    return ", ".join(link_name(link_parts(link)) for link in system)


def _as_viewpoints(system: Sequence[Link]) -> list[ViewpointName]:
    return [link[0] if len(link) == 1 else link for link in system]
