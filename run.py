"""Set melsim up in .venv, and run it. Needs nothing but Python.

python run.py lab       open the first notebook in JupyterLab
python run.py test      check style and types, then run the tests and the notebooks
python run.py lint      check style and types only
python run.py bench     time every feature
python run.py COMMAND   any other `melsim` command, such as `notes tune.mid`
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
RECEIPT = VENV / "installed.txt"  # written last, so an interrupted install has none
OLDEST_PYTHON = (3, 11)
SOURCES = {"melsim_core": "melsim_core", "melsim_widgets": "widgets", "melsim_cli": "cli"}


def say(message: str) -> None:
    print(f"melsim: {message}", file=sys.stderr, flush=True)


def python(*arguments: object, cwd: Path = ROOT, to_stderr: bool = False) -> int:
    """Run the environment's Python, and return its exit code."""
    path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    return subprocess.call(
        [str(PYTHON), *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PATH": path, "VIRTUAL_ENV": str(VENV)},
        stdout=sys.stderr if to_stderr else None,
    )


def install(with_tests: bool) -> None:
    """Bring .venv up to date with the project, unless it already is."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    version = hashlib.sha256(recipe + bytes(ROOT)).hexdigest()
    target = ".[test]" if with_tests else "."
    intact = RECEIPT.exists() and PYTHON.exists()
    if intact and RECEIPT.read_text() in (f"{version} {target}", f"{version} .[test]"):
        return
    if intact:
        RECEIPT.unlink()
    else:
        say("making a private Python environment in .venv")
        venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
    say("installing melsim and its libraries (about 1 GB; a minute or two, once)")
    wanted = ("--constraint", "constraints.txt", "--editable", target)
    pip = ("-m", "pip", "install", "--disable-pip-version-check")
    uv = ("-m", "uv", "pip", "install", "--quiet", "--compile-bytecode")
    if python(*pip, "--quiet", "uv", to_stderr=True) or python(*uv, *wanted):
        say("trying again with pip, which is slower but follows your proxy and mirror settings")
        if python(*pip, *wanted, to_stderr=True):
            sys.exit("melsim: the install failed. Check your connection and run this again.")
    RECEIPT.write_text(f"{version} {target}")


def lint() -> int:
    say("checking style with ruff")
    failed = python("-m", "ruff", "check") | python("-m", "ruff", "format", "--check", "--quiet")
    say("checking types with mypy")
    # mypy cannot follow the renaming of folders, so it reads a copy under the installed names.
    with tempfile.TemporaryDirectory() as copy:
        for package, folder in SOURCES.items():
            skip = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / folder, Path(copy, package), ignore=skip)
        settings = ("--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache")
        return failed | python("-m", "mypy", *settings, *SOURCES, ROOT / "run.py", cwd=Path(copy))


def test(options: list[str]) -> int:
    failed = lint()
    say("running the tests and the notebooks")
    workers = ("--numprocesses", min(4, os.cpu_count() or 1), "--dist", "loadscope")
    return failed | python("-m", "pytest", "--nbval-lax", "--nbval-current-env", *workers, *options)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("melsim needs Python 3.11 or later, which you can get from python.org.")
    command, *options = arguments
    install(with_tests=command in ("test", "lint", "bench"))
    if command == "test":
        return test(options)
    if command == "lint":
        return lint()
    if command == "bench":
        return python("-m", "benchmarks", *options)
    return python("-m", "melsim_cli", *arguments, cwd=Path.cwd())


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
