"""Commands on what a server has stored."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from skerry_cli.options import AsJson, JobId, Reading, RunId, Server, Target, output_option
from skerry_cli.output import print_note, print_result

if TYPE_CHECKING:
    from skerry import Client, Job

AnyId = Annotated[
    str, Argument(metavar="ID", help="The id of a job, a comparison, a model or a data set.")
]
RUNS = ("job", "comparison")
RECORDS = (*RUNS, "model", "dataset")


def find(client: "Client", id: str, kinds: tuple[str, ...]) -> Any:
    from skerry import NotFound

    for kind in kinds:
        with suppress(NotFound):
            return getattr(client, kind)(id)
    *others, last = (kind.replace("dataset", "data set") for kind in kinds)
    wanted = f"{', '.join(others)} or {last}" if others else last
    detail = f"No {wanted} has the id {id!r}. `skerry jobs` lists the jobs."
    raise NotFound("not_found", detail)


def find_finished(client: "Client", id: str, kinds: tuple[str, ...]) -> Any:
    """Not waited for: a server that was started only to read would never finish it."""
    from skerry import InvalidInput

    run = find(client, id, kinds)
    if getattr(run, "status", None) in ("queued", "running"):  # a model has none
        detail = f"{id} is still {run.status}. Follow it with `skerry show {id} --wait`."
        raise InvalidInput("not_ready", detail)
    return run


def jobs(
    *,
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        Option(help="Only these."),
    ] = None,
    limit: Annotated[int, Option(min=1, help="At most this many.")] = 20,
    as_json: AsJson = False,
    server: Server,
) -> None:
    """List jobs, newest first."""
    from skerry._text import table

    with server.for_records() as client:
        found = client.jobs(status=status, limit=limit)
    header = ["job", "created", "status", "family", "target", "front", "score", "comparison"]
    header += ["name"]
    print_result(found if as_json else table(header, map(_job_row, found)), as_json)


def _job_row(job: "Job") -> list[object]:
    from skerry._text import point

    size = score = ""
    if result := job.result:
        size = f"{result.front_size:,}"
        for split, measures in result.scores.items():  # the last is the least flattering
            score = f"{split} {result.measure} {point(measures[result.measure])}"
    created = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
    family, target = job.spec.family.name, job.spec.data.target
    rest = size, score, job.comparison or "", job.name or ""
    return [job.id, created, job.status, family, target, *rest]


def show(
    id: AnyId,
    *,
    wait: Annotated[bool, Option("--wait", help="Follow a job or comparison to its end.")] = False,
    full: Annotated[bool, Option("--full", help="Print a model itself, however long.")] = False,
    as_json: AsJson = False,
    server: Server,
) -> None:
    """Print a job, a comparison, a model, a model's file or a data set."""
    from skerry import load

    if Path(id).is_file():
        model = load(id)
        print_result(model.text() if full else model.report_ if as_json else model, as_json)
        return
    with server.for_records(runner=wait) as client:
        found = find(client, id, ("model",) if full else RUNS if wait else RECORDS)
        print_result(found.text() if full else found.wait() if wait else found, as_json)


def cancel(id: RunId, *, as_json: AsJson = False, server: Server) -> None:
    """Stop a job or a comparison, keeping the fronts so far."""
    with server.for_records(runner=True) as client:
        print_result(find(client, id, RUNS).cancel(), as_json)


def rename(
    id: Annotated[str, Argument(metavar="ID", help="The id of a job, a comparison or a model.")],
    name: Annotated[str, Argument(help="An empty one takes the name away.")],
    *,
    server: Server,
) -> None:
    """Name a job, a comparison or a model."""
    with server.for_records() as client:
        find(client, id, ("model", *RUNS)).rename(name or None)
    print_note(f"Renamed {id}.")


def delete(id: AnyId, *, server: Server) -> None:
    """Remove a job, a comparison, a model or a data set."""
    with server.for_records() as client:
        find(client, id, RECORDS).delete()
    print_note(f"Deleted {id}.")


def front(
    job: JobId,
    *,
    output: Annotated[Path, output_option("--output", "-o", help="A .csv or .parquet file.")],
    split: Annotated[
        Literal["search", "validation", "test"], Option(help="The rows that it is scored on.")
    ] = "search",
    server: Server,
) -> None:
    """Export every member of a job's front."""
    with server.for_records() as client:
        print(find_finished(client, job, ("job",)).download_front(output, split).resolve())


def report(
    id: Annotated[str, Argument(metavar="ID", help="The id of a job, a comparison or a model.")],
    *,
    output: Annotated[Path, output_option("--output", "-o", help="Where to write it.")] = Path(
        "skerry-report.html"
    ),
    audit: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, dir_okay=False, help="A model's fresh labelled rows."),
    ] = None,
    target: Target = None,
    reading: Reading,
    server: Server,
) -> None:
    """Write a job, a comparison or a model up as one HTML file."""
    with server.for_records() as client:
        if audit is None:
            print(find_finished(client, id, (*RUNS, "model")).report(output).resolve())
            return
        model = find(client, id, ("model",))
        with model._stored(audit, **asdict(reading)) as rows:
            print(model.report(output, rows, target=target).resolve())


def families(
    url: Annotated[str | None, Option(envvar="SKERRY_URL", help="The server to ask.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the kinds of model that can be searched."""
    from skerry import Client
    from skerry._text import table

    with Client(url) if url else Client.local(runner=False) as client:
        found = client.families()
    rows = ([each.name, ", ".join(each.tasks), each.description] for each in found)
    print_result(found if as_json else table(["family", "tasks", "description"], rows), as_json)


def objectives(
    url: Annotated[str | None, Option(envvar="SKERRY_URL", help="The server to ask.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the figures that --objective, --max and --min can name."""
    from skerry import Client
    from skerry._text import table

    with Client(url) if url else Client.local(runner=False) as client:
        found = client.objectives()
    rows = (
        [
            each.name + (f":{each.argument.upper()}" if each.argument else ""),
            each.task or "either",
            each.direction,
            each.title,
        ]
        for each in found
    )
    header = ["objective", "task", "direction", "meaning"]
    print_result(found if as_json else table(header, rows), as_json)
