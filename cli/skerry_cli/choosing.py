"""Commands that go from a front to predictions."""

import csv
import sys
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from skerry_cli import notation
from skerry_cli.options import AsJson, Reading, RunId, Server, TableFile, output_option
from skerry_cli.output import print_note, print_result, print_warning
from skerry_cli.records import RUNS, find_finished

if TYPE_CHECKING:
    from skerry import Client, Comparison, Job
    from skerry_engine.data.table import Table
    from skerry_schema.predictions import Predictions

Repeated = list[str] | None
ModelOrFile = Annotated[str, Argument(metavar="MODEL", help="A model file, or a model's id.")]


@dataclass
class Wishes:
    cost: Annotated[
        Repeated,
        Option(
            metavar="TRUE:PREDICTED=COST",
            help="What a mistake costs: a number, a column, or as 0.1*Amount+20. Others cost 1.",
        ),
    ] = None
    under_cost: Annotated[
        str | None,
        Option(metavar="COST", help="For a regression, of each unit too low; as for --cost."),
    ] = None
    over_cost: Annotated[
        str | None, Option(metavar="COST", help="Of each unit too high. Each is 1 unless given.")
    ] = None
    action: Annotated[
        Repeated,
        Option(metavar="NAME[=COST]", help="A decision beside the classes, as review=0.2."),
    ] = None
    answer: Annotated[
        Repeated,
        Option(metavar="ACTION=COLUMN", help="An action that leads to the class in that column."),
    ] = None
    never: Annotated[Repeated, Option(metavar="CLASS", help="A class not to give.")] = None
    aim: Annotated[
        str | None, Option(metavar="WHAT", help="The figure to make best, as f1:CLASS or mcc.")
    ] = None
    at_most: Annotated[
        Repeated,
        Option(
            "--max",
            metavar="WHAT=N",
            help="A limit on TRUE:PREDICTED, on a class's errors, on an objective, or on "
            "another figure of `skerry objectives`, as precision:CLASS.",
        ),
    ] = None
    at_least: Annotated[Repeated, Option("--min", metavar="WHAT=N", help="As --max.")] = None
    max_each_class: Annotated[
        Repeated, Option(metavar="FIGURE=N", help="A limit for every class, on a figure of one.")
    ] = None
    min_each_class: Annotated[
        Repeated, Option(metavar="FIGURE=N", help="As --max-each-class, such as precision=0.9.")
    ] = None
    by: Annotated[
        Repeated,
        Option(
            metavar="COLUMN[:CUT,…]",
            help="Groups to report on and limit, as sex or age:25,60. Repeat for combinations.",
        ),
    ] = None
    max_each: Annotated[Repeated, Option(metavar="WHAT=N", help="As --max, in each group.")] = None
    min_each: Annotated[Repeated, Option(metavar="WHAT=N", help="As --min, in each group.")] = None
    max_gap: Annotated[Repeated, Option(metavar="WHAT=N", help="A limit between groups.")] = None
    rule_by_group: Annotated[
        bool, Option("--rule-by-group", help="Let the rule read each row's group.")
    ] = False
    confidence: Annotated[
        float, Option(help="With which limits must hold; 0 for plain estimates.")
    ] = 0.95
    prior: Annotated[Repeated, Option(metavar="CLASS=N", help="A class's share in use.")] = None
    method: Annotated[
        str | None, Option(metavar="NAME", help="Default: as the options and the front imply.")
    ] = None
    weight: Annotated[
        Repeated, Option(metavar="OBJECTIVE=N", help="For weighted_sum and weighted_product.")
    ] = None
    priority: Annotated[
        Repeated,
        Option(metavar="OBJECTIVE=N", help="For lexicographic, with a tolerance as 0.01 or 2se."),
    ] = None
    member: Annotated[int | None, Option(help="That member of the front.")] = None
    ensemble: Annotated[int, Option(help="For best_validation: members to average.")] = 1

    def selection(self, names: notation.Vocabulary) -> dict[str, Any]:
        in_each_group = names.limits("--max-each", self.max_each, "max")
        in_each_group += names.limits("--min-each", self.min_each, "min")
        return {
            "method": self.method,
            "costs": notation.costs(self.cost, names.classes),
            "under_cost": self.under_cost and notation.cost("--under-cost", self.under_cost),
            "over_cost": self.over_cost and notation.cost("--over-cost", self.over_cost),
            "actions": notation.actions(self.action, self.answer),
            "never": self.never or [],
            "aim": self.aim and names.figure(self.aim),
            "limits": [
                *names.limits("--max", self.at_most, "max"),
                *names.limits("--min", self.at_least, "min"),
                *(limit | {"each_group": True} for limit in in_each_group),
                *names.limits("--max-gap", self.max_gap, "max_gap"),
                *notation.class_limits("--max-each-class", self.max_each_class, "max"),
                *notation.class_limits("--min-each-class", self.min_each_class, "min"),
            ],
            "by": by
            if len(by := list(map(notation.grouping, self.by or ()))) > 1
            else next(iter(by), None),
            "rule_by_group": self.rule_by_group,
            "confidence": self.confidence or None,
            "priors": dict(notation.numbers("--prior", self.prior)) or None,
            "weights": dict(notation.numbers("--weight", self.weight)),
            "priorities": notation.priorities(self.priority),
            "member": self.member,
            "ensemble": self.ensemble,
        }


def select(
    id: RunId,
    *,
    wishes: Wishes,
    dataset: Annotated[
        str | None, Option(metavar="ID", help="Which data set, if a comparison has several.")
    ] = None,
    preview: Annotated[
        bool, Option("--preview", help="Store nothing, and leave the test rows unseen.")
    ] = False,
    curve: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Store nothing, and print the aim as the Nth limit moves."),
    ] = None,
    output: Annotated[
        Path | None,
        output_option("--output", "-o", help="Also save it: .skerry, .onnx, .sql or .txt."),
    ] = None,
    as_json: AsJson = False,
    server: Server,
) -> None:
    """Choose an operating point by costs, limits or a method."""
    if (preview or curve) and output:
        raise typer.BadParameter("A preview has no model file.", param_hint="--output")
    with server.for_records() as client:
        run = find_finished(client, id, ("comparison",) if dataset else RUNS)
        selection = wishes.selection(
            notation.Vocabulary(*_names_in(client, run, dataset), client.objectives())
        )
        if dataset:
            selection["dataset"] = client.dataset(dataset)
        if curve:
            print_result(run.curve(limit=curve - 1, **selection), as_json)
            return
        chosen = run.preview(**selection) if preview else run.select(**selection)
        print_result(chosen, as_json)
        if output:
            print_note(f"Model file: {chosen.download(output).resolve()}")


def _names_in(
    client: "Client", run: "Job | Comparison", dataset: str | None
) -> tuple[list[str], list[str]]:
    """The classes and the objectives that a limit can name."""
    from skerry import Job
    from skerry_schema.base import text_of

    for job in [run] if isinstance(run, Job) else map(client.job, run.jobs):
        if job.result and dataset in (None, job.spec.data.dataset):
            return list(map(text_of, job.result.classes or ())), job.result.objectives
    return [], []


def export(
    model: ModelOrFile,
    *,
    output: Annotated[
        Path, output_option("--output", "-o", help="A .onnx, .sql, .txt or .skerry file.")
    ],
    server: Server,
) -> None:
    """Write a model as ONNX, as SQL or in words, or download its Skerry file."""
    from skerry import load
    from skerry._model import FORMATS

    if not names_a_file(model):
        with server.for_records() as client:
            client.model(model).download(output)
    elif output.suffix.lower() in FORMATS:
        load(model).save(output)
    else:
        raise typer.BadParameter(
            "A model file is exported as .onnx, .sql or .txt.", param_hint="--output"
        )
    print(output.resolve())


def names_a_file(model: str) -> bool:
    """Whether a MODEL argument is a path, and not an id."""
    return Path(model).exists() or not model.replace("_", "").replace("-", "").isalnum()


def predict(
    model: ModelOrFile,
    file: TableFile,
    *,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add each class's probability.")
    ] = False,
    output: Annotated[
        Path | None, output_option("--output", "-o", help="Default: standard output.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Write labels such as + exactly, for a script to read.")
    ] = False,
    reading: Reading,
    as_json: AsJson = False,
    server: Server,
) -> None:
    """Predict a table's rows, as CSV. A model file needs no server."""
    if names_a_file(model):
        answer = _predict_here(Path(model), file, reading, probabilities)
    else:
        with server.for_records() as client:
            stored = client.model(model)
            answer = stored._predictions(file, probabilities, **asdict(reading))
    opened = output.open("w", encoding="utf-8", newline="") if output else nullcontext(sys.stdout)
    with opened as out:
        if as_json:
            print(answer.model_dump_json(ensure_ascii=True), file=out)
        else:
            csv.writer(out, lineterminator="\n").writerows(_csv_rows(answer, raw, out.isatty()))


def read_here(file: Path, reading: Reading, features: list[str]) -> "Table":
    """Reads a file as the server would, and prints the warnings that bear on these columns."""
    from skerry._dataset import bearing_on
    from skerry_schema.datasets import ReadOptions
    from skerry_schema.limits import Limits
    from skerry_service.tables import read_table

    table, warnings = read_table(file, ReadOptions(**asdict(reading)), Limits())
    for warning in bearing_on(features, warnings):
        print_warning(warning)
    return table


def _predict_here(model: Path, file: Path, reading: Reading, probabilities: bool) -> "Predictions":
    from skerry_engine.formats.model import read_model
    from skerry_schema.predictions import Predictions

    predictor = read_model(model.read_bytes())
    table = read_here(file, reading, predictor.features)
    predictions, warnings = predictor.predict_with_warnings(table)
    for warning in warnings:
        print_warning(warning)
    return Predictions(
        predictions=predictions,
        warnings=warnings,
        probabilities=predictor.probabilities(table).tolist() if probabilities else None,
        classes=predictor.classes.labels if predictor.classes else None,
    )


def _csv_rows(answer: "Predictions", raw: bool, on_terminal: bool) -> list[list[object]]:
    from skerry._text import printable
    from skerry_schema.base import text_of

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return text_of(value)
        # A spreadsheet runs a cell that starts like a formula.
        is_guarded = not raw and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        text = f"'{value}" if is_guarded else value
        return printable(text) if on_terminal else text

    header: list[object] = ["prediction"]
    rows = [[cell(label)] for label in answer.predictions]
    if answer.probabilities is not None:
        header += [cell(f"p({text_of(label)})") for label in answer.classes or ()]
        rows = [[*row, *shares] for row, shares in zip(rows, answer.probabilities, strict=True)]
    return [header, *rows]
