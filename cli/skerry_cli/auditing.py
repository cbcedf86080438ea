"""Commands that take a model to fresh labelled rows. A model file needs no server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from skerry_cli import notation
from skerry_cli.choosing import ModelOrFile, Wishes, names_a_file, read_here
from skerry_cli.options import AsJson, Reading, Server, TableFile, Target, output_option
from skerry_cli.output import LIMITS_UNMET, MOVED, print_note, print_result

if TYPE_CHECKING:
    from skerry import Estimator, Model
    from skerry_schema.jobs import ObjectiveInfo
    from skerry_schema.selections import Choice


def audit(
    model: ModelOrFile,
    file: TableFile,
    *,
    target: Target = None,
    fail_if_unsure: Annotated[
        bool, Option("--fail-if-unsure", help="Exit with 3 unless every limit is confirmed.")
    ] = False,
    fail_if_moved: Annotated[
        bool, Option("--fail-if-moved", help="Exit with 5 if classes or decisions have moved.")
    ] = False,
    reading: Reading,
    as_json: AsJson = False,
    server: Server,
) -> None:
    """Check a model's limits on fresh labelled rows. Exits with 3 if one is broken."""
    with _opened(model, file, reading, server) as (opened, rows, _):
        found = opened.audit(rows, target=target)
    print_result(found, as_json)
    is_unconfirmed = any(not each.is_fact for each in found.limits) and found.verdict != "confirmed"
    if found.verdict == "broken" or (fail_if_unsure and is_unconfirmed):
        raise typer.Exit(LIMITS_UNMET)
    if fail_if_moved and found.moved:
        raise typer.Exit(MOVED)


def retune(
    model: ModelOrFile,
    file: TableFile,
    *,
    target: Target = None,
    wishes: Wishes,
    output: Annotated[
        Path | None, output_option("--output", "-o", help="The new model: .skerry or .onnx.")
    ] = None,
    reading: Reading,
    as_json: AsJson = False,
    server: Server,
) -> None:
    """Keep a model's fit, and set its rule afresh on labelled rows.

    Any option of a selection makes a new selection, in place of the whole of the model's own.
    """
    from skerry import Estimator

    if names_a_file(model) and output is None:
        raise typer.BadParameter("Say where to write the retuned model.", param_hint="--output")
    with _opened(model, file, reading, server) as (opened, rows, figures):
        choice = opened.report_ if isinstance(opened, Estimator) else opened
        selection = {}
        if choice and wishes != Wishes():
            selection = wishes.selection(_vocabulary(choice, figures()))
        new = opened.retune(rows, target=target, **selection)
        print_result(new.report_ if isinstance(new, Estimator) else new, as_json)
        if output:
            written = new.save(output) if isinstance(new, Estimator) else new.download(output)
            print_note(f"Model file: {written.resolve()}")


@contextmanager
def _opened(
    model: str, file: Path, reading: Reading, server: Server
) -> Iterator[tuple["Estimator | Model", Any, Callable[[], "list[ObjectiveInfo]"]]]:
    """The model and the rows, both in this process or both on the server; and its figures."""
    from skerry import load

    if names_a_file(model):
        loaded = load(model)
        from skerry_engine.metrics import describe_metrics

        yield loaded, read_here(file, reading, loaded.feature_names_in_.tolist()), describe_metrics
        return
    with server.for_records() as client:
        kept = client.model(model)
        with kept._stored(file, **asdict(reading)) as rows:
            yield kept, rows, client.objectives


def _vocabulary(choice: "Choice", figures: "list[ObjectiveInfo]") -> notation.Vocabulary:
    from skerry_schema.base import text_of

    classes = [text_of(label) for label in choice.classes or ()]
    return notation.Vocabulary(classes, list(choice.estimates["search"].objectives), figures)
