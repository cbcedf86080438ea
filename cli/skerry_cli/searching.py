"""Commands that start searches."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from skerry_cli import notation
from skerry_cli.options import AsJson, JobId, Reading, Server, TableFile, output_option
from skerry_cli.output import FAILED, print_note, print_result
from skerry_cli.records import find

if TYPE_CHECKING:
    from skerry import Client, Comparison, Job

DEFAULT_FAMILIES = ["knn", "mlr", "random_forest"]
DEMO_EXAMPLE = "digits"
DEMO_FAMILIES = ["knn", "mlr", "svm"]
# Far below the default budget, so that the demo is over in seconds.
DEMO_SEARCH = {"generations": 4, "cost_samples": 500}


@dataclass
class Search:
    target: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="The column to predict. With several files, one or one each."
        ),
    ] = None
    test: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, dir_okay=False, help="Test rows. Default: a quarter."),
    ] = None
    validation: Annotated[
        Path | None, Option(metavar="FILE", exists=True, dir_okay=False, help="Validation rows.")
    ] = None
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows that share it stay in one split.")
    ] = None
    order_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Sort by it, and hold out the latest rows.")
    ] = None
    split: Annotated[
        Literal["random", "ordered"] | None,
        Option(help="How to hold rows out. Default: the latest, if dates run in order."),
    ] = None
    independent_rows: Annotated[
        bool, Option("--independent-rows", help="Look for no repeated id and no copies.")
    ] = False
    row_weight: Annotated[
        str | None, Option("--weight", metavar="COLUMN", help="How much each row counts.")
    ] = None
    by: Annotated[
        str | None,
        Option(metavar="COLUMN[:CUT,…]", help="The groups of an objective such as error_rate_gap."),
    ] = None
    objective: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Trade these off, in place of the ROC surface, as mse or recall:CLASS. "
            "Repeatable.",
        ),
    ] = None
    preset: Annotated[Literal["standard", "paper"], Option(help="How to search.")] = "standard"
    generations: Annotated[int | None, Option(help="Models to try. Default: the family's.")] = None
    max_seconds: Annotated[float | None, Option(help="Stop each search after this long.")] = None
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="PATH=VALUE", help="Any field of the spec, as search.islands=8."),
    ] = None

    def spec(self, **sections: dict[str, Any]) -> dict[str, Any]:
        if not self.target:
            raise typer.BadParameter("Name the column to predict.", param_hint="--target")
        objectives = self.objective
        spec: dict[str, dict[str, Any]] = {
            "data": {
                "target": self.target[-1],
                "ignore": self.ignore or [],
                "group": self.group,
                "weight": self.row_weight,
            },
            "problem": {"kind": "tradeoff", "objectives": objectives} if objectives else {},
            "search": {
                "preset": self.preset,
                "generations": self.generations,
                "max_seconds": self.max_seconds,
            },
        }
        stated = {name: getattr(self, name) for name in ("order_by", "split", "independent_rows")}
        spec["data"] |= {name: value for name, value in stated.items() if value}
        if self.by:
            spec["problem"]["by"] = notation.grouping(self.by)
        for name, fields in sections.items():
            spec[name] = spec.get(name, {}) | fields
        notation.apply_settings(spec, self.settings or ())
        return spec

    def problem(self, client: "Client", spec: dict[str, Any]) -> dict[str, Any]:
        """The spec's problem, with NAME:ARGUMENT spelt out as the server's list says."""
        if not self.objective:
            return spec["problem"]
        known, given = client.objectives(), spec["problem"]["objectives"]
        spelt = [
            notation.objective(each, known) if each in self.objective else each for each in given
        ]
        return spec["problem"] | {"objectives": spelt}

    def for_each(self, files: list[Path]) -> list[dict[str, str]]:
        """The fields of `data` that are each file's own."""
        targets = self.target or []
        if len(files) > 1 and (self.test or self.validation):
            detail = "They go with one FILE. With several, each holds out its own rows."
            raise typer.BadParameter(detail, param_hint="--test and --validation")
        if len(files) == 1 or len(targets) == 1:
            return [{} for _ in files]
        if len(targets) != len(files):
            detail = f"Give one for all {len(files)} files or one for each, not {len(targets)}."
            raise typer.BadParameter(detail, param_hint="--target")
        return [{"target": target} for target in targets]

    def tables(self, client: "Client", file: Path, reading: Reading) -> dict[str, Any]:
        files = {"dataset": file, "test_dataset": self.test, "validation_dataset": self.validation}
        return {
            name: client.upload(path, **asdict(reading)) for name, path in files.items() if path
        }


@dataclass
class Ending:
    report: Annotated[Path | None, output_option(help="Also write an HTML report.")] = None
    detach: Annotated[
        bool, Option("--detach", help="Print the id and leave the work to the server at --url.")
    ] = False
    as_json: AsJson = False

    def check(self, server: Server) -> None:
        if self.detach and (self.report or not server.url):
            raise typer.BadParameter("It needs --url, and no --report.", param_hint="--detach")

    def follow(self, started: "Job | Comparison") -> None:
        if self.detach:
            print_result(started if self.as_json else started.id, self.as_json)
            return
        try:
            started.wait()
        except KeyboardInterrupt:
            print_note(f"Cancelling {started.id}, which keeps what it has found so far.")
            started.cancel()
            raise
        print_result(started, self.as_json)
        if self.report:
            print_note(f"Report: {started.report(self.report).resolve()}")
        if started.status != "succeeded":
            raise typer.Exit(FAILED)


def run(
    file: TableFile,
    *,
    family: Annotated[str, Option(metavar="NAME", help="See `skerry families`.")] = "knn",
    score_type: Annotated[
        Literal["probabilities", "log_probabilities", "logits", "margins"] | None,
        Option(help="What the columns of the family `scores` hold."),
    ] = None,
    calibrate: Annotated[
        bool | None, Option(help="Calibrate those scores. Default: only margins.")
    ] = None,
    search: Search,
    seed: Annotated[int, Option(help="The same seed gives the same front.")] = 0,
    reading: Reading,
    ending: Ending,
    server: Server,
) -> None:
    """Find one family's front on a table."""
    ending.check(server)
    fields = {"name": family, "score_type": score_type, "calibrate": calibrate}
    given = {field: value for field, value in fields.items() if value is not None}
    spec = search.spec(family=given, search={"seed": seed})
    with server.for_searching() as client:
        spec["problem"] = search.problem(client, spec)
        data = spec.pop("data") | search.tables(client, file, reading)
        ending.follow(client.submit(data.pop("dataset"), **data | spec))


def compare(
    file: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", exists=True, dir_okay=False, help="One table or more."),
    ] = None,
    *,
    family: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Repeatable. Default: {', '.join(DEFAULT_FAMILIES)}."),
    ] = None,
    search: Search,
    seed: Annotated[list[int] | None, Option(help="Repeat to average over seeds.")] = None,
    job: Annotated[
        list[str] | None, Option(metavar="ID", help="In place of a file: jobs to compare.")
    ] = None,
    reading: Reading,
    ending: Ending,
    server: Server,
) -> None:
    """Rank several families on each table's held-out rows, and across the tables."""
    ending.check(server)
    if job and not (file or family or seed) and search == Search():
        with server.for_records(runner=True) as client:
            return ending.follow(client.compare_jobs(job))
    if job or not file:
        raise typer.BadParameter("Give either a FILE with its options, or --job for each job.")
    spec = search.spec()
    own_fields = search.for_each(file)
    with server.for_searching() as client:
        spec["problem"] = search.problem(client, spec)
        shared, families = spec.pop("data"), family or DEFAULT_FAMILIES
        data = [
            shared | own | search.tables(client, path, reading)
            for path, own in zip(file, own_fields, strict=True)
        ]
        comparison = client.compare(data, shared["target"], families, seeds=seed or (), **spec)
        return ending.follow(comparison)


def extend(
    job: JobId,
    *,
    generations: Annotated[int, Option(help="How many more.")],
    ending: Ending,
    server: Server,
) -> None:
    """Carry a finished or cancelled job on, as a new job."""
    ending.check(server)
    with server.for_records(runner=True) as client:
        ending.follow(find(client, job, ("job",)).extend(generations))


def demo(
    report: Annotated[Path, output_option(help="Where to write the HTML report.")] = Path(
        "skerry-report.html"
    ),
    url: Annotated[str | None, Option(help="A server to use, in place of a private one.")] = None,
) -> None:
    """Compare three families on built-in data, with a report."""
    from skerry import Client

    if url is None:
        print_note("Starting a private server. The first start after installing compiles kernels.")
    with Client(url) if url else Client.local() as client:
        example = next(each for each in client.examples() if each.name == DEMO_EXAMPLE)
        print_note(f"Comparing {', '.join(DEMO_FAMILIES)} on {example.name}. {example.description}")
        data = client.example(example.name)
        comparison = client.compare(
            data, example.target, DEMO_FAMILIES, search=DEMO_SEARCH, test_fraction=0.5
        )
        Ending().follow(comparison)
        print(f"\nReport: {comparison.report(report).resolve()}")
