"""Ratings in any layout, made long: a row for each rating, pair or rater, or a square matrix."""

import dataclasses
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from statistics import median_low

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import listing, notify
from . import headings as h
from .tables import MISSING, Table, TableLike, parse_number, plain, read_table

_ASIDE = set(map(plain, h.ASIDE))
_RATED = re.compile(r"similar|rating|distance|differen")
_UNLIKE = re.compile(r"dissimilar|distance|differen")
_NOT_RATED = re.compile(r"(?<![a-z])(rt|time|ms|sd|se|confidence|started|stopped|familiarity)\b")
_SUMMARIES = set(map(plain, (*h.MEAN, "sd", "std", "se", "median", "total", "sum")))


def names_in(table: Table, column: int) -> list[str]:
    """A column in which every row must name something."""
    texts = table.texts(column)
    if "" in texts:
        heading, row = table.header[column], table.rows[texts.index("")]
        raise table.error(f"column {heading!r} is empty. Fill it in, or delete the row.", row)
    return texts


def spellings(source: str, names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each name, where some differ only in case or a final stop."""
    usual: dict[str, str] = {}
    found = {
        name: usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        for name, _ in Counter(names).most_common()
    }
    if odd := len(found) - len(usual):
        notify(
            f"{source}: {odd:,} of the names differed from another only in letter case or a final "
            "stop. Each was read as that other."
        )
    return found


def one_spelling(table: Table, names: list[str]) -> list[str]:
    return list(map(spellings(table.name, names).__getitem__, names))


def split_workbook(source: TableLike, table: Table) -> tuple[Table, Table | None]:
    """A workbook's sheet of ratings and its sheet of pairs, if it has both; or else `table`."""
    key = read_table(source, expect=(*h.FIRST, *h.SECOND))
    sides = {key.find(*h.FIRST), key.find(*h.SECOND)}
    if None in sides or len(key.header) < 3:
        return table, None
    column = key.find(*h.PAIR)
    labels = filter(plain, key.texts(min({0, 1, 2} - sides) if column is None else column))
    other = read_table(source, expect=(*labels, *h.RATER, *h.RATING))
    if other.header == key.header or rating_column(key) is not None:
        return table, None
    other.notices.clear()
    return other, key


def ratings_in(table: Table, key: Table | None) -> pd.DataFrame:
    """Columns first, second, rating and perhaps rater. Labels that `key` lacks stay in first."""
    first, second = table.find(*h.FIRST), table.find(*h.SECOND)
    rater, rating, pair = table.find(*h.RATER), rating_column(table), table.find(*h.PAIR)
    if _is_square(table):
        return _square(table)
    if first is not None and second is not None:
        return _by_pair(table, {"first": first, "second": second}, rater, rating)
    if first is not None or second is not None:
        table.require(*(h.FIRST if first is None else h.SECOND))
    if pair is not None and (rater is None or rating is not None):
        frame = _by_pair(table, {"first": pair}, rater, rating)
    else:
        frame = _by_rater(table, rater)
    frame.insert(frame.columns.tolist().index("first") + 1, "second", "")
    return frame if key is None else _named_by(key, frame)


def check_scale(table: Table, ratings: pd.Series) -> None:
    """Refuse a value such as 99 or 77 among ratings on a short scale of whole numbers."""
    given = ratings.dropna()
    low, high = given.quantile([0.2, 0.8], interpolation="nearest")
    strays = given[(given > high + 15) | (given < low - 8)]
    rest = given[~given.isin(strays)]
    if 0 < strays.nunique() <= 2 and (given % 1 == 0).all() and rest.between(-5, 10).all():
        text = f"{strays.iloc[0]:g}"
        rows = (row for row in table.rows if strays.iloc[0] in map(parse_number, row.cells[1:]))
        raise table.error(
            f"the rating {text} is far off the scale of the others. Correct it, or empty the cell "
            "if it stands for a missing answer.",
            next(rows, None),
        )


def rating_column(table: Table) -> int | None:
    """The column headed as a rating; or the only one with a heading like "Similarity (1-7)"."""
    if (column := table.find(*h.RATING)) is not None:
        return column
    headings = {k: heading.casefold().replace("_", " ") for k, heading in enumerate(table.header)}
    found = [
        k for k, text in headings.items() if _RATED.search(text) and not _NOT_RATED.search(text)
    ]
    found = found and sorted({*found} & {*rating_columns(table, [])})
    return found[0] if len(found) == 1 else None


def rating_columns(table: Table, used: list[int | None]) -> list[int]:
    """The columns that hold mostly numbers, less those known to be something else."""
    found = []
    for column, heading in enumerate(table.header):
        if column not in used and plain(heading) not in _ASIDE:
            filled = [text for text in table.texts(column) if text.lower() not in MISSING]
            words = {text for text in set(filled) if parse_number(text) is None}
            if filled and 2 * sum(text in words for text in filled) <= len(filled):
                found.append(column)
    return found


def _values(table: Table, columns: list[int], used: list[int | None]) -> Floats:
    """Ratings ``[row, column]`` from a wide table, telling of the columns that were not read."""
    if not columns:
        raise table.error(
            f"found no judgements under the headings {listing(table.header)}. Ratings need the "
            "columns first, second and rating, or a row for each rater and a column for each "
            "pair. Families need id and family."
        )
    if unread := [name for k, name in enumerate(table.header) if k not in {*columns, *used}]:
        notify(f"{table.name}: {listing(unread)} did not look like ratings, and was not read.")
    values = np.column_stack([table.numbers(column, missing=True) for column in columns])
    given = {
        k: v[~np.isnan(v)] for k, v in zip(columns, values.T, strict=True) if not np.isnan(v).all()
    }
    usual = median_low([each.max() for each in given.values()] or [0])
    for column, each in given.items() if len(given) > 1 else ():
        is_count = len(each) > 10 and (np.diff(each) == 1).all()
        if is_count or np.median(each) > 1.5 * (10 if usual <= 10 else max(usual, 100)):
            raise table.error(
                f"column {table.header[column]!r} is not on the scale of the others. Delete it if "
                "it holds no ratings; or, if only one column does, head that one 'rating'."
            )
    return values


def _by_pair(
    table: Table, naming: dict[str, int], rater: int | None, rating: int | None
) -> pd.DataFrame:
    """Each row names a pair, and has one rating or a column for each rater."""
    frame = pd.DataFrame({name: names_in(table, column) for name, column in naming.items()})
    used = [*naming.values(), rating]
    if rater is None:
        columns = rating_columns(table, used)
        if rating is None and len(columns) == 1:
            rating = columns[0]
            notify(f"{table.name}: {table.header[rating]!r} was read as ratings of similarity.")
        elif rating is None or _is_mean_of(table, rating, columns):
            values = _values(table, columns, used)
            frame = frame.loc[frame.index.repeat(len(columns))].assign(rating=values.ravel())
            raters = [table.header[column] or f"column {column + 1}" for column in columns]
            frame.insert(0, "rater", raters * len(values))
            notify(f"{table.name}: {len(columns):,} columns of numbers were each read as a rater.")
            return frame
    else:
        frame.insert(0, "rater", one_spelling(table, names_in(table, rater)))
    rating = table.require(*h.RATING) if rating is None else rating
    numbers = table.numbers(rating, missing=True)
    if blank := int(np.isnan(numbers).sum()):
        notify(f"{table.name}: {blank:,} rows have no rating, and were left out.")
    return frame.assign(rating=_as_likeness(table, rating, numbers))


def _as_likeness(table: Table, column: int, numbers: Floats) -> Floats:
    """Ratings in which higher is more alike, whichever way the heading says that they run."""
    heading = table.header[column]
    name = re.split(r"[(\[:]", heading.casefold())[0]  # not "Rating (1 = dissimilar)"
    if not _UNLIKE.search(name) or re.search("(?<!dis)similar", name) or np.isnan(numbers).all():
        return numbers
    notify(f"{table.name}: {heading!r} was reversed, so that higher is more alike.")
    return np.nanmin(numbers) + np.nanmax(numbers) - numbers


def _is_mean_of(table: Table, mean: int, columns: list[int]) -> bool:
    if len(columns) < 2 or mean != table.find(*h.MEAN):
        return False
    cells = pd.DataFrame([[parse_number(row.cells[k]) for k in columns] for row in table.rows])
    gaps = cells.astype(float).mean(axis=1) - table.numbers(mean, missing=True)
    return bool(gaps.abs().max() < 0.051)


def _by_rater(table: Table, rater: int | None) -> pd.DataFrame:
    """Each row is a rater, and each column a pair."""
    if rater is None:
        rater = 0 if not table.header[0] else table.find("id", "name")
    if rater is not None:
        summaries = [row for row in table.rows if plain(row.cells[rater]) in _SUMMARIES]
        if summaries:
            names = listing(row.cells[rater] for row in summaries)
            notify(f"{table.name}: {names} is a summary and not a rater, so was left out.")
            table = dataclasses.replace(table, rows=[r for r in table.rows if r not in summaries])
    raters = [f"line {row.line}" for row in table.rows] if rater is None else names_in(table, rater)
    columns = rating_columns(table, [rater])
    values = _values(table, columns if len(columns) > 1 else [], [rater])
    return pd.DataFrame(
        {
            "rater": np.repeat(raters, len(columns)),
            "first": [table.header[k] or f"column {k + 1}" for k in columns] * len(raters),
            "rating": values.ravel(),
        }
    )


def _is_square(table: Table) -> bool:
    down, across = (set(map(plain, names)) for names in (table.texts(0), table.header[1:]))
    is_labelled = table.find(*h.RATER, *h.PAIR) != 0
    return is_labelled and len(across) > 2 and len(down & across) >= len(down | across) - 2 > 0


def _square(table: Table) -> pd.DataFrame:
    """Each row is a first melody, and each column a second."""
    values = _values(table, list(range(1, len(table.header))), [0])
    values = _as_likeness(table, 0, values)
    pairs = pd.MultiIndex.from_product([names_in(table, 0), table.header[1:]])
    frame = pairs.to_frame(False, ["first", "second"]).assign(rating=values.ravel()).dropna()
    first, second = frame["first"].str.casefold(), frame["second"].str.casefold()
    own, rest = frame["rating"][first == second], frame["rating"][first != second]
    if own.max() <= rest.min() < rest.max() and "similar" not in table.header[0].casefold():
        raise table.error(
            "the diagonal holds the lowest values, so these may be distances. Write 'distance' or "
            "'similarity' in the top left cell, and leave empty the pairs that were not rated."
        )
    either_way = frame.assign(first=np.minimum(first, second), second=np.maximum(first, second))
    frame, mirrored = frame[first != second], either_way[first != second].duplicated()
    is_symmetric = 2 * mirrored.sum() == len(frame)
    notify(
        f"{table.name}: read as a matrix of similarities, each row's melody heard first, without "
        f"its diagonal{' or its mirrored half' if is_symmetric else ''}."
    )
    return frame[~mirrored] if is_symmetric else frame


def _named_by(key: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """Replace each label with the two melodies that `key` gives for it."""
    sides = [key.require(*h.FIRST), key.require(*h.SECOND)]
    labels = {label.casefold() for label in frame["first"].unique()}
    texts = [[text.casefold() for text in key.texts(k)] for k in range(len(key.header))]
    column = max(range(len(texts)), key=lambda k: len(labels.intersection(texts[k])))
    pairs: dict[str, tuple[str, ...]] = {}
    for row, label, *pair in zip(
        key.rows, texts[column], *(names_in(key, side) for side in sides), strict=True
    ):
        if label in labels and pairs.setdefault(label, tuple(pair)) != tuple(pair):
            raise key.error(f"{row.cells[column]!r} already names another pair. Rename one.", row)
    if absent := [label for label in frame["first"].unique() if label.casefold() not in pairs]:
        raise key.error(
            f"the list of pairs has no row for {listing(absent, 20)}. Add them, or delete them "
            "from the ratings."
        )
    named = np.array([pairs[label.casefold()] for label in frame["first"]])
    return frame.assign(pair=frame["first"], first=named[:, 0], second=named[:, 1])
