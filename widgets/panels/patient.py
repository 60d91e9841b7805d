"""The base of panels whose controls can start an experiment of a second or so."""

from collections.abc import Iterator

from ..panel import Panel, Result
from ..views.text import headline


class Patient(Panel):
    """While it works, it keeps its last figures under a new headline, so the page does not jump."""

    _last: Result | None = None

    def waiting(self, words: str) -> Iterator[Result]:
        """What to yield from before slow work: nothing, the first time."""
        if self._last:
            yield Result([headline(words), *self._last.views[1:]])

    def finished(self, result: Result) -> Result:
        """What to yield after it. The first view must be the headline."""
        self._last = result
        return result
