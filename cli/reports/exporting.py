"""`melsim report`: run a job, and write its page."""

import argparse
import sys
from pathlib import Path

from melsim_core.errors import MelsimError
from melsim_core.storage import write_whole

from .inputs import HTML, is_report, zipped
from .jobs import Job, names_notebook, plan
from .running import run


def _check(output: Path, job: Job, is_chosen: bool) -> None:
    """Refuse, before any work, to write where that would fail or destroy something."""
    if output.suffix.lower() not in HTML or output.is_dir():
        raise MelsimError(f"A report's name must end in .html, as in -o report.html, not {output}.")
    if not output.parent.is_dir():
        raise MelsimError(f"There is no folder {output.parent} for the report. Make it first.")
    if output.exists() and not is_report(output):
        is_input = any(output.samefile(path) for i in job.inputs for path in i.files.values())
        if is_input or not is_chosen:
            what = "is one of the inputs" if is_input else "exists, and is not a melsim report"
            raise MelsimError(f"{output} {what}. Choose another name with -o.")


def export(arguments: argparse.Namespace) -> None:
    sources = list(arguments.sources)
    word = sources.pop(0) if sources and names_notebook(sources[0]) else None
    name = Path(arguments.output or "report.html").expanduser()
    output = name.resolve()
    job = plan(word, sources, arguments)
    _check(output, job, bool(arguments.output))
    embedded = [i for i in job.inputs if arguments.include_responses or not i.is_personal]
    embedded *= arguments.include_inputs
    archive = zipped(embedded) if embedded else None
    with job.staged() as stage:
        try:
            widgets = run(job, stage)
        except MelsimError as error:
            kept = f"{name} is as it was" if output.exists() else "No report was written"
            raise MelsimError(f"{error}\n{kept}.") from None
        from .page import Page  # slow to import, so mistakes in the command are told first

        page = Page(job, stage, widgets)
        html = page.html(arguments.title, embedded, archive).encode(errors="replace")
    write_whole(output, html)
    for finding in page.findings:
        print(f"{finding.section}: {finding.words}", file=sys.stderr)
    if job.is_anonymous and any(each.is_personal for each in job.inputs):
        print("To see single people’s names and answers, add --include-responses.", file=sys.stderr)
    print(f"Wrote {name} ({len(html) / 1e6:.2f} MB).", file=sys.stderr)
