"""Settings for the processes that the command starts, and for its own."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's own number is 700 or 2,000


def import_quickly() -> None:
    """Spare this process some of the time that large libraries take to load."""
    # jsonschema would spend over a second on this optional grammar, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
