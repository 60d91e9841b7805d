"""Whether about 5% of unrelated tunes get p < .05, from `how_unusual` and from `search`.

``python -m benchmarks.check_evidence [pairs | relatives | searches | passages] [TRIALS] [SEED]``

All the music is real. Two tunes count as strangers if their ``family`` labels differ, so a few are
relatives under other names. The method was developed with seed 0.
"""

import itertools
import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

import melsim_core as ms
from benchmarks.timing import SHARED

LEVEL = 0.05
# The strangers' collection, the reference ("own" is the rest of theirs), the measure, and the
# numbers of notes. None is a whole tune.
PAIRS = [
    ("mtc-ann", "own", "noisy_copy", None, None),
    ("mtc-ann", "built in", "noisy_copy", None, None),
    ("essen", "built in", "noisy_copy", None, None),
    ("bach", "built in", "noisy_copy", None, None),
    ("essen", "built in", "noisy_copy", 6, 6),
    ("oneill", "built in", "noisy_copy", 8, None),
    ("essen", "built in", "edit_interval", None, None),
    ("essen", "built in", "edit_interval", 6, 6),
    ("aird", "own", "edit_interval", 600, 600),
    ("aird", "own", "edit_interval", 12, 600),
    ("essen", "built in", "edit_pitch", None, None),
    ("mtc-ann", "own", "edit_pitch", None, None),
    ("mtc-ann", "own", "d3", None, None),
    ("essen", "built in", "ngrukkon", None, None),
]
# The queries' collection, the collection searched, how many of it, the measure, the query's notes.
SEARCHES = [
    ("mtc-ann", "mtc-ann", 360, "noisy_copy_directed", None),
    ("mtc-ann", "mtc-ann", 30, "noisy_copy_directed", None),
    ("essen", "aird", 300, "noisy_copy_directed", None),
    ("aird", "essen", 2000, "noisy_copy_directed", 40),
    ("essen", "oneill", 300, "noisy_copy_directed", 10),
    ("essen", "aird", 1000, "edit_interval", None),
    ("essen", "bach", 100, "d3", None),
]


def collections() -> dict[str, ms.Collection]:
    found = {name: ms.datasets.load(name) for name in ("bach", "oneill", "aird", "essen")}
    return found | {"mtc-ann": ms.load(SHARED / "data" / "mtc-ann")}


def cut(tunes: list[ms.Melody], notes: int | None, random: np.random.Generator) -> ms.Melody:
    """The first tune, a passage of it, or a medley of the first few, of so many notes."""
    first = tunes[0]
    if notes is None:
        return first
    if notes <= len(first):
        start = random.integers(len(first) - notes + 1)
        return first.excerpt(start, start + notes)
    pitches = np.concatenate([tune.pitches for tune in tunes])[:notes]
    durations = np.concatenate([tune.durations for tune in tunes])[:notes]
    return ms.Melody(pitches, np.cumsum(durations) - durations, durations, meta=first.meta)


def are_strangers(x: ms.Melody, y: ms.Melody) -> bool:
    return x.meta.get("family", x.id) != y.meta.get("family", y.id)


def stranger_pairs(
    tunes: ms.Collection, notes: tuple[int | None, int | None], trials: int, seed: int
) -> Iterator[tuple[ms.Melody, ms.Melody]]:
    random = np.random.default_rng(seed)
    while trials:
        drawn = list(tunes[random.choice(len(tunes), 40, replace=False)])
        if are_strangers(drawn[0], drawn[20]):
            trials -= 1
            yield cut(drawn[:20], notes[0], random), cut(drawn[20:], notes[1], random)


def pairs(music: dict[str, ms.Collection], trials: int, seed: int) -> Iterator[tuple]:
    for name, source, measure, *notes in PAIRS:
        tunes = music[name]
        reference = None
        if source == "own":
            tunes, reference = tunes[::2], tunes[1::2]
        p = [
            ms.how_unusual(x, y, reference=reference, measure=measure).p_value
            for x, y in stranger_pairs(tunes, notes, trials, seed)
        ]
        yield name, source, measure, *notes, f"{np.mean(np.less(p, LEVEL)):.1%}"


def disputed_pairs() -> tuple[list[ms.Melody], list[ms.Melody]]:
    """BMMDet's accused songs, and their originals."""
    folder = SHARED / "data" / "bmmdet"
    return list(ms.load(folder / "accused")), list(ms.load(folder / "original"))


def relatives(music: dict[str, ms.Collection], trials: int, seed: int) -> Iterator[tuple]:
    """The share with p < .05 by default: by the built-in music alone, and with made-up tunes."""
    songs = [
        pair for pair in itertools.combinations(music["mtc-ann"], 2) if not are_strangers(*pair)
    ]
    drawn = np.random.default_rng(seed).permutation(len(songs))[:trials]
    accused, originals = disputed_pairs()
    sets = {
        "mtc-ann, strangers": stranger_pairs(music["mtc-ann"], (None, None), trials, seed),
        "mtc-ann, relatives": [songs[k] for k in drawn],
        "bmmdet, disputed": zip(accused, originals, strict=True),
        "bmmdet, mismatched": [
            (song, originals[k - shift]) for k, song in enumerate(accused) for shift in range(1, 8)
        ],
    }
    for name, each in sets.items():
        found = [ms.how_unusual(x, y) for x, y in each]
        p = np.array([((one.among_real or one).p_value, one.p_value) for one in found])
        yield name, len(p), *(f"{share:.1%}" for share in np.mean(p < LEVEL, axis=0))


def searches(music: dict[str, ms.Collection], trials: int, seed: int) -> Iterator[tuple]:
    random = np.random.default_rng(seed)
    for name, searched, size, measure, notes in SEARCHES:
        p = []
        for k in random.integers(len(music[name]), size=trials):
            x = music[name][k]
            others = [tune for tune in music[searched] if are_strangers(x, tune)]
            drawn = [others[k] for k in random.permutation(len(others))[:size]]
            query = cut([x], notes and min(notes, len(x)), random)
            p.append(ms.search(query, drawn, measure=measure, k=1)["p_value"][0])
        yield name, searched, size, measure, notes, f"{np.mean(np.less(p, LEVEL)):.1%}"


def passages(music: dict[str, ms.Collection], trials: int, seed: int) -> Iterator[tuple]:
    """The share of pairs with any passage, and percentiles of the strongest passage's bits."""
    sets = {name: stranger_pairs(music[name], (None, None), trials, seed) for name in music}
    accused, originals = disputed_pairs()
    sets["bmmdet, disputed"] = zip(accused, originals, strict=True)
    sets["bmmdet, mismatched"] = zip(accused, originals[1:] + originals[:1], strict=True)
    for name, each in sets.items():
        bits = pd.Series([ms.shared_passages(x, y)["bits"].max() for x, y in each]).fillna(0)
        yield name, f"{np.mean(bits > 0):.0%}", *bits.quantile([0.5, 0.95, 1]).round()


def main(topic: str = "", trials: str = "400", seed: str = "1") -> None:
    warnings.simplefilter("ignore", ms.MelsimNotice)
    music = collections()
    for check in (pairs, relatives, searches, passages):
        if topic in ("", check.__name__):
            print(check.__name__)
            for row in check(music, int(trials), int(seed)):
                print(*row, sep=" | ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
