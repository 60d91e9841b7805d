"""Engraving with Verovio: a melody's staves as SVG, and where each note fell."""

import functools
import hashlib
import threading
from importlib import resources
from typing import Any

from melsim_core.melody import Melody

from .mei import as_mei
from .verovio_svg import LEFT_MARGIN, SCALE, TOP_MARGIN, Engraving, read_engraving

_LOCK = threading.Lock()  # a kernel may run cells and controls on different threads


@functools.cache
def _toolkit() -> Any:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)  # on any thread but the first, it cannot find its own fonts
    toolkit.setResourcePath(str(resources.files("verovio") / "data"))
    return toolkit


@functools.lru_cache(maxsize=256)
def engrave_mei(mei: str, width: int | None, room: int, stretch: float) -> Engraving:
    """Engrave a document whose notes are named as `as_mei` names them."""
    # Verovio takes page sizes in tens of its units.
    options = {
        "breaks": "auto" if width else "none",
        "pageWidth": round((width or 1000) / SCALE / 10),
        "pageHeight": 60_000,
        "adjustPageHeight": True,
        "header": "none",
        "footer": "none",
        "pageMarginLeft": LEFT_MARGIN // 10,
        "pageMarginRight": LEFT_MARGIN // 10,
        "pageMarginTop": TOP_MARGIN // 10,
        "pageMarginBottom": 10,
        "spacingStaff": 4,
        "spacingSystem": 4 + round(room / SCALE / 90),
        "spacingLinear": 0.22 * stretch,
        "minLastJustification": 0.7,
        "svgFormatRaw": True,
        "svgRemoveXlink": True,
        "xmlIdChecksum": True,
    }
    with _LOCK:
        toolkit = _toolkit()
        toolkit.setOptions(options)
        toolkit.loadData(mei)
        svg = toolkit.renderToSVG(1)
    return read_engraving(svg, digest(f"{mei}{width}{room}{stretch}"))


def engrave(
    melody: Melody, *, width: int | None = None, room: int = 0, stretch: float = 1
) -> Engraving:
    """Engrave a melody, and find where each of its notes falls.

    Parameters
    ----------
    melody : Melody
        The melody.
    width : int, optional
        The width of the staves, in pixels. By default, the melody is on one line.
    room : int, default 0
        Extra pixels between staves.
    stretch : float, default 1
        Up to 4. More spaces the notes more widely.

    Returns
    -------
    Engraving
        Its ``body()`` gives SVG elements for a `picture` of its ``width`` and ``height``. Its
        ``places`` give each note's ``x`` and ``y``, and the ``top`` and ``bottom`` of its staff.

    Examples
    --------
    >>> import melsim_core as ms
    >>> import melsim_widgets as mw
    >>> x = ms.Melody([60, 62, 64, 60], [0, 1, 2, 3], id="x")
    >>> places = mw.engrave(x).places
    >>> places[0].x < places[1].x
    True
    """
    return engrave_mei(as_mei(melody), width, room, round(stretch, 3))


def digest(content: str) -> str:
    """A short name that changes when the content does."""
    return hashlib.sha1(content.encode(), usedforsecurity=False).hexdigest()[:12]
