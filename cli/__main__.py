"""The ``melsim`` command as a process of its own."""

import gc
import sys

from . import main
from .startup import import_quickly


def run() -> int:
    """Run `main`, with a quick start and a quick exit."""
    import_quickly()
    status = main()
    gc.freeze()  # Python would search every library's objects for garbage as it exits
    return status


if __name__ == "__main__":
    sys.exit(run())
