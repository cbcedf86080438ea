"""The `skerry` command. Heavy modules are imported inside commands, so that help is instant."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from skerry_cli import auditing, choosing, records, searching, serving
from skerry_cli.options import with_option_groups
from skerry_cli.output import exit_code_for, print_error, print_warning, with_cure

COMMANDS: list[Callable[..., None]] = [
    searching.demo,
    serving.serve,
    serving.backup,
    searching.run,
    searching.compare,
    searching.extend,
    choosing.select,
    choosing.predict,
    choosing.export,
    auditing.audit,
    auditing.retune,
    records.report,
    records.front,
    records.jobs,
    records.show,
    records.cancel,
    records.rename,
    records.delete,
    records.families,
    records.objectives,
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in COMMANDS:
    app.command()(with_option_groups(command))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from skerry_schema import __version__

        print(f"skerry {__version__}")
        raise typer.Exit


@app.callback()
def _skerry(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Multi-objective supervised learning: find a model's trade-offs, pick a point, use it."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_warning(message)
        try:
            app(arguments, prog_name="skerry")
        except Exception as failure:
            error = with_cure(failure)
            if (code := exit_code_for(error)) is None:
                raise
            print_error(error, as_json="--json" in arguments)
            sys.exit(code)
