"""Where melsim keeps its caches, and writing a file so that it is never half written."""

import os
import tempfile
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("MELSIM_CACHE") or platformdirs.user_cache_dir("melsim"))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file in one step, making its folder. A file replaced keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".melsim-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
