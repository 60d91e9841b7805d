"""Ground truth from whatever holds it: a file, a DataFrame or a mapping."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from ..collection import Melodies
from ..errors import MelsimError
from ..reading.judgements import read_judgements
from ..reading.tables import TableLike
from .choices import Preferences, Triads
from .ratings import Ratings
from .retrieval import Families, Groups
from .truth import Truth

TruthLike: TypeAlias = Truth | TableLike | list[TableLike] | Mapping[Any, Any] | pd.Series

_KINDS = {kind.__name__: kind for kind in (Ratings, Families, Groups, Triads, Preferences)}


def read_truth(
    source: TruthLike,
    tunes: Melodies | None = None,
    *,
    pairs: TableLike | None = None,
    sheet: str | None = None,
) -> Any:
    """Read `Ratings`, `Families`, `Groups`, `Triads` or `Preferences`; the columns tell which.

    Parameters
    ----------
    source
        A CSV, Excel or .qrel file, or a DataFrame; a mapping or Series from id to family; or a
        mapping from query to groups. A list of two files is the ratings and their `pairs`.
    tunes
        If given, names are matched to these melodies' ids now, rather than when scoring.
    pairs
        A table of pair, first and second, for ratings that name each pair by a label. Another
        sheet of the same workbook is found without being named.
    sheet
        The sheet to read, if a workbook has several.

    Examples
    --------
    >>> read_truth(("r.csv", b"Listener;A;B;Similarity\\n1;x;y;6,5\\n2;x;y;7"))
    <Ratings of 1 pairs by 2 raters>
    """
    if isinstance(source, list) and len(source) == 2 and pairs is None:
        source, pairs = source
    truth: Truth
    if isinstance(source, Truth):
        truth = source
    elif isinstance(source, Mapping | pd.Series):
        is_nested = any(isinstance(value, list | tuple) for _, value in source.items())
        truth = (Groups if is_nested else Families)(dict(source.items()), source="the mapping")
    elif isinstance(source, list):
        raise MelsimError("Give one file of judgements, or two: the ratings and their pairs.")
    else:
        kind, table, name = read_judgements(source, pairs=pairs, sheet=sheet)
        truth = _KINDS[kind](table, source=name)
    return truth if tunes is None else truth.matched(tunes)


def read_ratings(source: TruthLike, tunes: Melodies | None = None) -> Ratings:
    """As `read_truth`, for work that needs ratings."""
    truth = read_truth(source, tunes)
    if not isinstance(truth, Ratings):
        raise MelsimError(
            f"{truth.source} holds {type(truth).__name__.lower()}, but this needs ratings of pairs "
            "(columns first, second and rating). ms.evaluate scores every kind of judgement."
        )
    return truth
