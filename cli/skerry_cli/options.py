"""Options that several commands share, declared once as dataclasses."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from skerry import Client

AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
TableFile = Annotated[
    Path,
    Argument(metavar="FILE", exists=True, dir_okay=False, help="CSV, Parquet, xlsx or JSON Lines."),
]
Target = Annotated[
    str | None, Option(metavar="COLUMN", help="The labels' column. Default: as in training.")
]
JobId = Annotated[str, Argument(metavar="JOB", help="A job's id.")]
RunId = Annotated[str, Argument(metavar="ID", help="The id of a job or a comparison.")]


def _in_a_folder(path: Path | None) -> Path | None:
    """Checked first, so that a slip in the path does not cost the work before it is written."""
    if path is not None and not path.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {str(path.parent)!r}.")
    return path


def output_option(*names: str, help: str) -> Any:
    return Option(*names, metavar="FILE", dir_okay=False, callback=_in_a_folder, help=help)


@dataclass
class Server:
    url: Annotated[
        str | None,
        Option(envvar="SKERRY_URL", help="The server. Without one, the command starts its own."),
    ] = None
    data_dir: Annotated[
        Path,
        Option(envvar="SKERRY_DATA_DIR", file_okay=False, help="Where that own server keeps jobs."),
    ] = Path("skerry-data")

    def for_searching(self) -> "Client":
        from skerry import Client

        return Client(self.url) if self.url else Client.local(self.data_dir)

    def for_records(self, *, runner: bool = False) -> "Client":
        from skerry import Client, NotFound

        if self.url:
            return Client(self.url)
        if not self.data_dir.is_dir():
            cure = "Name a server with --url or a folder with --data-dir."
            raise NotFound("not_found", f"Nothing has been run in {str(self.data_dir)!r}. {cure}")
        return Client.local(self.data_dir, runner=runner)


@dataclass
class Reading:
    encoding: Annotated[str | None, Option(help="Of the file, as cp1252.")] = None
    delimiter: Annotated[str | None, Option(help="Between the file's fields.")] = None
    decimal: Annotated[Literal[".", ","] | None, Option(help="The file's decimal mark.")] = None
    header: Annotated[int | None, Option(help="The line with the names; 0 for none.")] = None
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass parameter, and hands the command the instance."""
    own = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in own.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in fields.get(name, {name: own[name]}).values()
    ]
    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat
