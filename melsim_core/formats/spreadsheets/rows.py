"""The rows of text in a CSV file, a workbook or a DataFrame, within the limits of size."""

import csv
import functools
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from melsim_core._support.checks import check_choice
from melsim_core._support.memory import without_garbage_collection
from melsim_core.errors import MelsimError, Notice, quote_names
from melsim_core.formats.files import File, damaged, open_zip

from .headers import count_matches, find_separator
from .table import Row, Table
from .writing import GUARDED_FORMULA, has_labels

MAX_CELLS = 25_000_000
MAX_ROWS = 1_000_000


def check_cells(name: str, count: int) -> None:
    if count > MAX_CELLS:
        raise MelsimError(f"{name}: it has more than {MAX_CELLS:,} cells. Split it up.")


def _check_rows(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise MelsimError(f"{name}: it has more than {MAX_ROWS:,} rows. Split it up.")


def _check_length(file: File) -> None:
    """Refuse a text table with too many rows, before any is read. Empty rows do not count."""
    if file.data.count(b"\n") + file.data.count(b"\r") > MAX_ROWS:
        lines = itertools.islice(re.finditer(rb"\w[^\r\n]*", file.data), MAX_ROWS + 2)
        _check_rows(file.name, sum(1 for _ in lines) - 1)


def _heading_text(name: Any) -> str:
    levels = name if isinstance(name, tuple) else [name]
    return " ".join(filter(None, map(_cell_text, levels)))


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return _tidy(value)
    if value is None or pd.isna(value) is True:
        return ""
    return str(value).removesuffix(".0")


@functools.lru_cache(maxsize=4096)
def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return GUARDED_FORMULA.sub(r"\1", text).strip()


@without_garbage_collection()
def _filled(
    name: str, lines: Iterable[tuple[int, Sequence[Any]]], tidy: Callable[[Any], str] = _cell_text
) -> list[Row]:
    """The rows that are not empty, as text."""
    rows = []
    count = 0
    for line, values in lines:
        count += len(values)
        if count > MAX_CELLS:
            check_cells(name, count)
        cells = list(map(tidy, values))
        if any(cells):
            rows.append(Row(line, cells))
    return rows


def read_text(file: File, expected: set[str]) -> Table:
    """The rows of a text file. The `expected` headings help to find its separator."""
    _check_length(file)
    text = file.text
    if "\0" in text:
        raise damaged(file.name, "a CSV or Excel table")
    declared = re.match(r'"?sep=([^"\r\n])"?.*', text, re.IGNORECASE)
    if declared:
        separator = declared[1]
        text = text[declared.end() :]
    else:
        separator = find_separator(text, expected)
    if separator == " ":
        text = re.sub(r"(?m)(?<! ) +(?=\r?$)", "", text.replace("\t", " "))
    lines = io.StringIO(text + "\n\n\n", newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    table = Table(file.name, [], [], separator=separator)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        cells: list[str] = []
        start = line = 1
        try:
            for cells in reader:
                yield line, cells
                start = line
                line = reader.line_num + 1
            row = Row(start, cells)
        except csv.Error:
            row = Row(line, ["too long"])
        if row.cells:  # the empty lines added above were swallowed by a quotation
            raise table.error('a quotation mark (") is never closed. Close or delete it.', row)

    is_plain = text.isascii() and "'" not in text
    table.rows = _filled(file.name, numbered(), str.strip if is_plain else _tidy)
    return table


def _numbered(rows: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    for line, row in enumerate(rows, 1):
        if line > 2**20:
            raise ValueError("more rows than a worksheet can have")
        yield line, row


def _sheets(file: File) -> dict[str, list[Row]]:
    if file.data.startswith(b"PK"):
        import openpyxl

        open_zip(file)
        sheets = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
        for sheet in sheets.worksheets:
            sheet.reset_dimensions()
        return {
            sheet.title: _filled(file.name, _numbered(sheet.values)) for sheet in sheets.worksheets
        }
    frames = pd.read_excel(io.BytesIO(file.data), None, header=None, dtype=object, na_filter=False)
    return {
        name: _filled(file.name, enumerate(frame.to_numpy(), 1)) for name, frame in frames.items()
    }


def read_sheets(file: File) -> dict[str, list[Row]]:
    """The rows of each sheet of a workbook that is not empty."""
    try:
        return {name: rows for name, rows in _sheets(file).items() if rows}
    except MelsimError:
        raise
    except Exception:  # the libraries raise many kinds of error on a damaged workbook
        raise damaged(file.name, "an Excel workbook") from None


def read_workbook(file: File, expected: set[str], sheet: str | None) -> Table:
    """The rows of the sheet that is named, or else of the one with most `expected` headings."""
    sheets = read_sheets(file)

    def fit(name: str) -> tuple[int, bool]:
        top = sheets[name][:50]
        matches = max(count_matches(row.cells, expected) for row in top)
        has_columns = sum(map(bool, top[-1].cells)) > 1
        return matches, has_columns

    chosen = check_choice("sheet", sheet, sheets) if sheet else max(sheets, key=fit, default="")
    table = Table(file.name, [], sheets.get(chosen, []))
    if len(sheets) > 1 and not sheet:
        message = f"Of the sheets {quote_names(sheets)}, only {chosen!r} was read."
        table.notices.append(Notice(file.name, f"sheet {chosen}", "", "chosen", message))
    return table


def read_frame(frame: pd.DataFrame, has_header: bool) -> Table:
    """A DataFrame as text. An index that holds labels becomes a column."""
    name = "the table"
    _check_rows(name, len(frame))
    if has_labels(frame):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [_heading_text(heading) for heading in frame.columns] if has_header else []
    rows = _filled(name, enumerate(frame.itertuples(index=False, name=None), 1))
    return Table(name, headings, rows)
