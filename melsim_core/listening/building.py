"""From tunes and a design to a study, and from a saved page back to the study."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import PurePath
from typing import Any, TypeVar

import numpy as np

from ..collection import Collection, Melodies, as_collection
from ..errors import MelsimError, listing, notify
from ..estimation import keys_of, metres_of
from ..keys import Key
from ..measures import pairwise
from ..melody import Melody, bar_length
from ..reading.files import FileLike, open_file
from ..reading.responses import stamped, study_in
from ..variants import Variant, make_variant, random_variant
from .design import QUESTIONS, Design
from .study import Study

T = TypeVar("T")
MOST_TUNES = 60
_TRIES = 30
_MOST_BARS = 64


def starting_tunes(tunes: Melodies, design: Design | None = None) -> Collection:
    """As many tunes as a design needs, from different families where those are known."""
    tunes, design = as_collection(tunes), design or Design()
    wanted = max(
        design.queries * ("ranking" in design.tasks),
        math.ceil(design.pairs / max(design.variants, 1)) * ("rating" in design.tasks),
        3 * ("triads" in design.tasks),
    )
    wanted += design.familiar * ("familiarisation" in design.tasks)
    families: dict[Any, list[Melody]] = {}
    for tune in tunes:
        families.setdefault(tune.meta.get("family") or tune.id, []).append(tune)
    chosen = _in_turns(families.values())
    return Collection(chosen[: min(wanted * (1 if design.variants else 2), MOST_TUNES)])


def _in_turns(lists: Iterable[Sequence[T]]) -> list[T]:
    """The first of each list, then the second of each, and so on."""
    return [item for turn in itertools.zip_longest(*lists) for item in turn if item is not None]


def _notes(melody: Melody) -> bytes:
    return melody.pitches.tobytes() + melody.ioi_ticks.tobytes()


def _openings(tunes: Collection, notes: int) -> list[Melody]:
    """Each tune's first bar, or its first even number of bars, with nearest to `notes` notes."""
    found: dict[bytes, Melody] = {}
    given = list(tunes)
    for tune, key, metre in zip(given, keys_of(given), metres_of(given), strict=True):
        ends = tune.onsets[0] + bar_length(metre) * np.r_[1, 2 : _MOST_BARS + 1 : 2]
        counts = np.searchsorted(tune.onsets, ends - 1e-6)
        count = counts[np.abs(counts - notes).argmin()]
        count = count if notes / 2 <= count <= 2 * notes else notes
        opening = tune.replace(key=key, metre=metre).excerpt(0, int(count))
        if len(opening) < 2:
            notify(f"{tune.title!r} is only one note, so it is left out.")
        elif (twin := found.setdefault(_notes(opening), opening)) is not opening:
            notify(f"{tune.title!r} opens exactly as {twin.title!r} does, so it is left out.")
    return list(found.values())


def _family(tune: Melody, number: int, design: Design, seen: set[bytes]) -> list[list[Melody]]:
    """A tune's variants, each followed by a look-alike that has one more error."""

    def unlike_any(make: Callable[[], Variant], id: str, title: str) -> list[Melody]:
        for _ in range(_TRIES):
            with contextlib.suppress(MelsimError):  # no room for that error
                made = make()
                if any(made.counts.values()) and _notes(made.melody) not in seen:
                    seen.add(_notes(made.melody))
                    meta = {"title": title, "source": "variant", "original": tune.id}
                    return [made.melody.replace(id=id, meta=meta)]
        return []

    family = []
    for k in range(1, design.variants + 1):
        rng = np.random.default_rng([design.seed, number, k])
        vary = partial(random_variant, tune, transpose=design.transpose, seed=rng)
        for variant in unlike_any(vary, f"{tune.id}-v{k}", f"{tune.title}, variant {k}"):
            family.append([variant])
            if "ranking" in design.tasks and design.dealt < design.candidates:
                alter = partial(make_variant, variant, contour=1, seed=rng)
                family[-1] += unlike_any(alter, f"{variant.id}b", f"{variant.title}b")
    return family


def _families(tunes: list[Melody], design: Design) -> dict[Melody, list[list[Melody]]]:
    seen = set(map(_notes, tunes))
    return {tune: _family(tune, number, design, seen) for number, tune in enumerate(tunes)}


def _at_most(found: list[T], wanted: int, what: str) -> list[T]:
    if len(found) < wanted:
        notify(
            f"These tunes give {len(found)} {what}, not {wanted}. For more, add tunes or variants."
        )
    return found[:wanted]


def _distinct(sets: Iterable[Sequence[Melody]]) -> list[Sequence[Melody]]:
    found: dict[frozenset[Melody], Sequence[Melody]] = {}
    for some in sets:
        found.setdefault(frozenset(some), some)
    return list(found.values())


class _Trials:
    """Which melodies meet. The tasks share them, so that their answers can be compared."""

    def __init__(self, tunes: list[Melody], design: Design) -> None:
        self.design, self.families = design, _families(tunes, design)
        order = pairwise(tunes, measure="edit_interval").to_numpy().argsort(kind="stable")
        self.nearest = {
            tune: [tunes[k] for k in row if tunes[k] is not tune]
            for tune, row in zip(tunes, order, strict=True)
        }
        self.tunes = list(tunes)
        self.familiar = self._set_aside() if "familiarisation" in design.tasks else []

    def _set_aside(self) -> list[Sequence[Melody]]:
        """Pairs that no other trial touches, so that familiarity can affect nothing else."""
        design, pairs = self.design, []
        has_more = design.pairs > 0 or len(design.tasks) > 2
        kept = has_more * (1 if design.variants else 4)
        for tune in self.tunes[::-1]:
            if len(pairs) < design.familiar and len(self.tunes) > kept and tune in self.tunes:
                for partner in self.partners(tune)[:1]:
                    pairs.append((tune, partner))
                    self.tunes = [other for other in self.tunes if other not in pairs[-1]]
        return _at_most(list(pairs), design.familiar, "pairs for familiarisation")

    def partners(self, tune: Melody) -> list[Melody]:
        """Its variants, and then the other tunes, nearest first."""
        free = set(self.tunes)
        strangers = [other for other in self.nearest[tune] if other in free]
        return [variant for variant, *_ in self.families[tune]] + strangers

    def pairs(self) -> list[Sequence[Melody]]:
        each = ([(tune, other) for other in self.partners(tune)] for tune in self.tunes)
        return _at_most(_distinct(_in_turns(each)), self.design.pairs, "pairs to rate")

    def queries(self) -> list[Sequence[Melody]]:
        """Each query, followed by its candidates."""
        found = []
        for tune in self.tunes[: self.design.queries]:
            others = [other for other in self.partners(tune) if other in self.families]
            groups = [*self.families[tune]]
            groups += [[other, *(v[0] for v in self.families[other][:1])] for other in others]
            groups += [group for other in others for group in self.families[other][1:]]
            candidates = list(itertools.chain(*groups))
            if len(candidates) > 2:
                found.append([tune, *_at_most(candidates, self.design.candidates, "candidates")])
        return _at_most(list(found), self.design.queries, "queries")

    def triads(self) -> list[Sequence[Melody]]:
        each = []
        for tune in self.tunes:
            near = self.partners(tune)[:12]
            each.append([(tune, a, b) for k, b in enumerate(near) for a in near[:k]])
        return _at_most(_distinct(_in_turns(each)), self.design.triads, "triads")


def build_study(tunes: Melodies, design: Design | None = None, **changes: Any) -> Study:
    """A study of these tunes. Keywords are those of `Design`, and change `design`.

    If the tunes cannot give as many trials as are asked for, a notice says so.

    >>> from melsim_core import datasets
    >>> tunes = datasets.load("examples")[["foggy-dew", "malbrouk"]]
    >>> build_study(tunes, tasks=["rating"], pairs=8).trials
    {'rating': 20}
    """
    design, given = replace(design or Design(), **changes), as_collection(tunes)
    if not 0 < len(given) <= MOST_TUNES:
        raise MelsimError(f"Choose 1 to {MOST_TUNES} tunes for a study, not {len(given):,}.")
    originals = _openings(given, design.notes)
    too_few = MelsimError("These tunes give nothing to compare. Add tunes, variants or pairs.")
    if not originals:
        raise too_few
    trials = _Trials(originals, design)
    pairs = trials.pairs() if "rating" in design.tasks else []
    queries = trials.queries() if "ranking" in design.tasks else []
    triads = trials.triads() if "triads" in design.tasks else []
    heard = dict.fromkeys(itertools.chain(*pairs, *queries, *triads, *trials.familiar))
    if not heard:
        raise too_few
    if unheard := [tune.title for tune in originals if tune not in heard]:
        notify(f"No trial uses {listing(unheard, 3)}. Ask for more trials, or fewer tunes.")
    # Pairing a familiarisation melody with itself would make it more familiar than its partner.
    checks = list(dict.fromkeys(_in_turns(pairs)))[: design.identical]
    # Numbers are shuffled and lists sorted, so that neither tells which melodies are alike.
    melodies = list(dict.fromkeys([*originals, *heard]))
    melodies = [melodies[k] for k in np.random.default_rng(design.seed).permutation(len(melodies))]
    number = {melody: k for k, melody in enumerate(melodies)}.__getitem__
    tempo = {
        melody: (len(tune) - 1) / np.ptp(tune.onsets) / design.pace
        for tune, family in trials.families.items()
        for melody in itertools.chain([tune], *family)
    }
    content = {
        "design": asdict(design),
        "melodies": [_written(melody, tempo[melody]) for melody in melodies],
        "tunes": list(map(number, originals)),
        "pairs": sorted([number(a), number(b)] for a, b in pairs),
        "familiar": sorted([number(a), number(b)] for a, b in trials.familiar),
        "identical": sorted(map(number, checks)),
        "queries": [
            {"query": number(query), "candidates": sorted(map(number, candidates))}
            for query, *candidates in queries
        ],
        "triads": sorted(sorted(map(number, triad)) for triad in triads),
        "questions": [
            dict(zip(("text", "options"), QUESTIONS[name], strict=True))
            for name in design.questions
        ],
    }
    return Study(stamped(content), Collection(melodies))


def _written(melody: Melody, crotchet: float) -> dict[str, Any]:
    assert melody.key
    return {
        "pitches": melody.pitches.tolist(),
        "onsets": melody.onsets.tolist(),
        "durations": melody.durations.tolist(),
        "metre": melody.metre,
        "key": [melody.key.sharps, melody.key.mode],
        "spelling": melody.spelling,
        "crotchet": round(float(crotchet), 6),
    }


def open_study(source: FileLike, tunes: Melodies = ()) -> Study:
    """The study in an exported page.

    The page holds no titles. Any of `tunes` that opens with the notes of one of the study's tunes
    lends it its name; the others are called Tune 1, Tune 2 and so on.
    """
    file = open_file(source)
    if (content := study_in(file)) is None:
        raise MelsimError(
            f"{PurePath(file.name).name}: this is not a study. Choose the .html file that was "
            "saved for the listeners."
        )
    return study_from(content, tunes)


def study_from(content: dict[str, Any], tunes: Melodies) -> Study:
    """The study that a page's content describes, named after `tunes`."""
    try:
        melodies = [
            Melody(
                *(m["pitches"], m["onsets"], m["durations"]),
                id=f"melody-{k + 1}",
                metre=m["metre"],
                key=Key(*m["key"]),
                spelling=m["spelling"],
                meta={"title": f"Melody {k + 1}"},
            )
            for k, m in enumerate(content["melodies"])
        ]
        unnamed = Study(content, Collection(melodies))
        openings, _ = list(unnamed.tunes), unnamed.minutes
    except (KeyError, TypeError, IndexError):
        raise MelsimError(
            "A part of this study is missing. Use the file as it was saved."
        ) from None
    known = as_collection(tunes)
    originals = [_named(opening, k + 1, known) for k, opening in enumerate(openings)]
    # The page does not say which tune a variant came from. Making the variants again shows it.
    remade = itertools.chain(
        originals, *itertools.chain(*_families(originals, unnamed.design).values())
    )
    names = {_notes(melody): {"id": melody.id, "meta": melody.meta} for melody in remade}
    return Study(content, Collection(m.replace(**names.get(_notes(m), {})) for m in melodies))


def _named(opening: Melody, number: int, tunes: Collection) -> Melody:
    for tune in tunes:
        is_likely = np.array_equal(tune.pitches[: len(opening)], opening.pitches)
        if is_likely and _notes(tune.excerpt(0, len(opening))) == _notes(opening):
            return opening.replace(id=tune.id, meta=tune.meta)
    return opening.replace(id=f"tune-{number}", meta={"title": f"Tune {number}"})
