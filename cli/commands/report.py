"""``melsim report``: an analysis, a lesson or a notebook as one offline page."""

import argparse

from melsim_cli import console

from ._notebook_options import NOTEBOOK_HELP, add_notebook_options, notebook_parameters

HELP = "write an analysis, a lesson or a notebook as one HTML file"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "melsim report [NOTEBOOK] [MELODIES ...] [options]"
    parser.description = "Without NOTEBOOK, analyse the files given: findings, figures and methods."
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="[NOTEBOOK] MELODIES",
        help=f"NOTEBOOK is {NOTEBOOK_HELP}. MELODIES are {console.MELODIES_HELP}",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="default: report.html")
    parser.add_argument("--title", help="the page's title")
    add_notebook_options(parser)
    parser.add_argument(
        "--include-inputs",
        action="store_true",
        help="put the files that were read in the page; people's answers need "
        "--include-responses too",
    )
    console.add_reading_options(parser)
    parser.set_defaults(repeats=None)  # a notebook keeps its own value unless the option is given


def run(arguments: argparse.Namespace) -> None:
    from melsim_cli.reports.planning import Request, names_notebook, plan
    from melsim_cli.warming import in_background, rating_tasks
    from melsim_core._support.runtime import thread_count

    melodies = list(arguments.sources)
    notebook = None
    if melodies and names_notebook(melodies[0]):
        notebook = melodies.pop(0)
    request = Request(
        notebook=notebook,
        melodies=melodies,
        parameters=notebook_parameters(arguments),
        columns=arguments.columns,
        with_people=arguments.include_responses,
        title=arguments.title,
    )
    job = plan(request)
    # Ratings are compared with every measure, so other processes start to compile those at once.
    has_ratings = any(each.parameter == "RATINGS" for each in job.inputs)
    with in_background(rating_tasks() if has_ratings and thread_count() > 1 else []):
        from melsim_cli.reports.exporting import export

        export(job, output=arguments.output, with_inputs=arguments.include_inputs)
