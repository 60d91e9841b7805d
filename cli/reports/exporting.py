"""Running a job, and writing its page."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from melsim_cli.lessons import lessons
from melsim_core._support import write_whole
from melsim_core.errors import MelsimError, quote_names

from .checking import checked
from .inputs import HTML, is_report, laid_out, zipped
from .jobs import Job
from .notebooks import is_stamped
from .page import Page
from .running import run


def export(job: Job, *, output: str | None = None, with_inputs: bool = False) -> None:
    """Write a report, and print its findings to standard error.

    `output` is the page's file name. If `with_inputs`, the page holds the files that were read.
    """
    name = Path(output).expanduser() if output else _default_name(job)
    target = name.resolve()
    _check_target(target, job, is_chosen=bool(output))
    embedded: dict[str, Path] = {}
    with laid_out(job.moved) as files:
        try:
            job = checked(job, files)
            if with_inputs:
                for each in job.inputs:
                    embedded |= each.embeddable(job.with_people)
            archive = zipped(embedded) if embedded else None
            stage = job.stage(files)
            widgets = run(job, stage)
        except MelsimError as error:
            outcome = f"{name} is as it was" if target.exists() else "No report was written"
            raise MelsimError(f"{error}\n{outcome}.") from None
        page = Page(job, stage, widgets)
        html = page.html(embedded, archive).encode(errors="replace")
    write_whole(target, html)
    for finding in page.findings:
        print(f"{finding.section}: {finding.words}", file=sys.stderr)
    if job.is_anonymous and any(each.is_personal for each in job.inputs):
        print("To see single people’s names and answers, add --include-responses.", file=sys.stderr)
    if with_inputs:
        _print_not_embedded(job, embedded)
    print(f"Wrote {name} ({len(html) / 1e6:.2f} MB).", file=sys.stderr)


def _default_name(job: Job) -> Path:
    """report.html; but a repeat takes the first free name, so that the original stays."""
    name = Path("report.html")
    is_users_file = job.path is not None and job.path not in lessons()
    is_repeat = is_users_file and is_stamped(job.notebook)
    number = 1
    while is_repeat and os.path.lexists(name):
        number += 1
        name = Path(f"report-{number}.html")
    return name


def _check_target(target: Path, job: Job, is_chosen: bool) -> None:
    """Refuse, before any work, to write where that would fail or destroy something."""
    if target.suffix.lower() not in HTML or target.is_dir():
        raise MelsimError(f"A report's name must end in .html, as in -o report.html, not {target}.")
    if not target.parent.is_dir():
        raise MelsimError(f"There is no folder {target.parent} for the report. Make it first.")
    if not target.exists() or is_report(target):
        return
    if any(target.samefile(path) for each in job.inputs for path in each.files.values()):
        raise MelsimError(f"{target} is one of the inputs. Choose another name with -o.")
    if not is_chosen:
        raise MelsimError(
            f"{target} exists, and is not a melsim report. Choose another name with -o."
        )


def _print_not_embedded(job: Job, embedded: Mapping[str, Path]) -> None:
    for each in job.inputs:
        private = sorted(each.private - each.unfit - each.unread - set(embedded))
        if private:
            print(
                f"Not embedded, as they hold more than the page shows: {quote_names(private)}. "
                "--include-responses adds them.",
                file=sys.stderr,
            )
        unfit = sorted(each.unfit - each.unread)
        if unfit:
            print(
                f"Not embedded, as not all in them was read: {quote_names(unfit)}.", file=sys.stderr
            )
