"""Music to work with: built-in collections, and public studies that download on request."""

import pandas as pd

from melsim_core import formats
from melsim_core._support.checks import check_choice
from melsim_core.collection import Collection
from melsim_core.errors import MelsimError, Notice, Shareable

from .cache import cached_collection
from .downloads import BUILT_IN, STUDIES, folder, is_present


def load(name: str, *, part: int | str | None = None, repeats: str = "written") -> Collection:
    """Load a built-in collection, or the melodies of a study that has been downloaded.

    Parameters
    ----------
    name : str
        One of `names`. "examples" is small and quick. "essen" is for non-commercial use only.
    part : int or str, optional
        As in `ms.load`.
    repeats : {"written", "unfold"}
        As in `ms.load`.

    Returns
    -------
    Collection
        In built-in music, tunes that share a title share a ``family``. These labels are weak:
        good for lessons, and not for claims.

    Examples
    --------
    >>> load("examples")["greensleeves-aird"].title
    'Greensleeves (Aird)'
    """
    name = check_choice("data set", name, BUILT_IN | STUDIES)
    if name not in BUILT_IN:
        return _load_study(name, part, repeats)
    tunes = cached_collection(name, part, repeats)
    if name == "essen":
        terms = Notice(name, "", "", "chosen", Shareable(f"{BUILT_IN[name]}."))
        return Collection(tunes, [terms])
    return tunes


def _load_study(name: str, part: int | str | None, repeats: str) -> Collection:
    study = STUDIES[name]
    if "melodies" not in study:
        raise MelsimError(
            f"{name!r} is not a set of melodies. Its files are in ms.datasets.folder({name!r})."
        )
    root = folder(name)
    paths = [root / path for path in study["files"] if path.startswith(study["melodies"])]
    tunes = formats.load(paths, part=part, repeats=repeats)
    if not study.get("copyrighted"):
        return tunes
    melodies = [tune.replace(origin="copyrighted") for tune in tunes]
    notices = [Notice(*row) for row in tunes.notices.itertuples(index=False)]
    return Collection(melodies, notices, tunes.accounts)


def catalogue() -> pd.DataFrame:
    """List the built-in collections, and the studies that can be downloaded.

    Returns
    -------
    DataFrame
        A row for each, by name: its ``status``, ``description``, ``licence`` and ``credit``, and
        the ``kilobytes`` to download.

    Examples
    --------
    >>> catalogue().loc["bach", "status"]
    'built in'
    """
    rows = {}
    for name, description in BUILT_IN.items():
        licence = "Non-commercial use only" if name == "essen" else "As distributed in music21"
        rows[name] = {
            "status": "built in",
            "description": description,
            "licence": licence,
            "credit": "The music21 corpus and its transcribers",
        }
    for name, study in STUDIES.items():
        rows[name] = {"status": "downloaded" if is_present(name) else "not downloaded"}
        rows[name] |= {key: study[key] for key in ("description", "licence", "credit", "kilobytes")}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")
    return table.astype({"kilobytes": "Int64"})
