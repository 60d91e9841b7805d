"""Taking local paths out of what a user's own notebook says or prints."""

import os
import re
from pathlib import Path

_SLASH = r"(?:/|\\+)"  # code and JSON double a backslash
_PART = r"""[^\s/\\"'`<>&|,;:()\[\]{}]+"""
_START = r"(?:file://|(?<![\w/\\+.<~*)\]}-])|(?<=\\n))"
_PATH = re.compile(rf"{_START}(~|(?:[A-Za-z]:)?{_SLASH}{_PART})((?:{_SLASH}{_PART})+)")


def _shortened(path: re.Match[str]) -> str:
    if path[1] != "~" and not os.path.isdir(path[1]):
        return path[0]
    end = re.split(_SLASH, path[2])[-1]
    return "~" if end == Path.home().name else end


def without_paths(text: str, *folders: Path) -> str:
    """Make paths within `folders` relative to them, and cut any other on this computer to its end.

    >>> without_paths(f"{Path.home() / 'study' / 'a.csv'} and 3/4/5")
    'a.csv and 3/4/5'
    """
    places = [(folder, "", ".") for folder in folders] + [(Path.home(), "~/", "~")]
    for folder, within, itself in places:
        for form in {folder, folder.resolve()} - {Path(folder.anchor)}:
            start = _START + _SLASH.join(map(re.escape, re.split(r"[/\\]", str(form))))
            if form.name in text:
                text = re.sub(f"{start}{_SLASH}(?={_PART})", within, text)
                text = re.sub(rf"{start}(?![\w-])", itself, text)
    return _PATH.sub(_shortened, text)
