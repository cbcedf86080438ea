"""The way in."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack

from skerry._api import Api, route
from skerry._comparison import Comparison
from skerry._dataset import Dataset, ReadOptions, Uploads
from skerry._job import Job
from skerry._local import LocalServer
from skerry._model import Model
from skerry._scores import bind_scores
from skerry._tables import TARGET, TableLike, with_columns, with_target
from skerry_schema.base import Status
from skerry_schema.datasets import ExampleInfo
from skerry_schema.jobs import FamilyInfo, ObjectiveInfo
from skerry_schema.specs import ScoreType

DEFAULT_URL = "http://127.0.0.1:8000"
IN_PROCESS_TIMEOUT = 3600  # for `cancel`, which takes effect only between rounds

Spec = Mapping[str, Any]


class DataOptions(TypedDict, total=False):
    """The fields of a job's `data`. The two further tables may be anything that `upload` takes."""

    test_dataset: Dataset | TableLike
    validation_dataset: Dataset | TableLike
    test_fraction: float
    validation_fraction: float
    split: Literal["random", "ordered"]
    split_seed: int
    ignore: Sequence[str]
    kinds: Mapping[str, str]
    spellings: Mapping[str, Literal["merge", "keep"]]
    group: str
    weight: str
    order_by: str
    independent_rows: bool


class Client:
    """A connection to a Skerry server.

    `url` and `api_key` default to SKERRY_URL and SKERRY_API_KEY. `timeout` is how many seconds
    an answer may take, and how long a server that has gone away is waited for.
    """

    def __init__(
        self, url: str | None = None, *, api_key: str | None = None, timeout: float = 120
    ) -> None:
        url = url or os.environ.get("SKERRY_URL") or DEFAULT_URL
        self._api = Api(url, api_key or os.environ.get("SKERRY_API_KEY"), timeout)

    @classmethod
    def local(cls, data_dir: str | Path | None = None, *, runner: bool = True) -> Self:
        """Starts a private server, which ends with this client or with this process.

        It keeps nothing unless given a `data_dir`. Without a `runner` it starts sooner and does
        everything but search.
        """
        server = LocalServer(data_dir, runner)
        client = cls(server.url)
        client._api.server = server
        return client

    @classmethod
    def in_process(cls) -> Self:
        """Searches, selects and predicts in this process, on one core, with no server and no Ray.

        The fronts are those that a server finds. It keeps nothing once it is closed.
        """
        from skerry._in_process import URL, InProcessTransport

        client = cls.__new__(cls)
        client._api = Api(URL, None, IN_PROCESS_TIMEOUT, InProcessTransport())
        client._api.url = "in-process"
        return client

    @property
    def url(self) -> str:
        return self._api.url

    def upload(
        self,
        data: TableLike,
        y: Any = None,
        *,
        name: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Dataset:
        """Stores a file, a data frame, an array, a dict of columns or a list of rows.

        An array's columns are named x[0], x[1], …, and `y` becomes the column `target`.
        """
        if unknown := options.keys() - ReadOptions.__annotations__:
            raise TypeError(f"upload() got an unexpected keyword argument {unknown.pop()!r}")
        return Dataset._upload(self._api, data, y, name=name, **options)

    def example(self, name: str, *, rows: int | None = None, seed: int = 0) -> Dataset:
        """Stores one of `examples()`. `rows` and `seed` redraw it, or pick a sample of it."""
        return Dataset._from(
            self._api, self._api.post(route("examples", name), rows=rows, seed=seed)
        )

    def submit(
        self,
        data: Dataset | TableLike,
        target: str,
        family: str | Spec,
        *,
        problem: Spec | None = None,
        search: Spec | None = None,
        **options: Unpack[DataOptions],
    ) -> Job:
        """Starts a search and returns at once. `data` is uploaded first if it has to be."""
        with Uploads(self._api) as uploads:
            spec = {
                "data": uploads.data_spec({"dataset": data, "target": target, **options}),
                "family": {"name": family} if isinstance(family, str) else family,
                "problem": problem or {},
                "search": search or {},
            }
            return Job._start(self._api, spec, uploads.warnings)

    def scores(
        self,
        y_true: Any,
        y_score: TableLike,
        classes: Any,
        *,
        columns: TableLike | None = None,
        test: tuple[Any, TableLike] | tuple[Any, TableLike, TableLike] | None = None,
        score_type: ScoreType | None = None,
        calibrate: bool | None = None,
        label: str | None = None,
        search: Spec | None = None,
        **options: Unpack[DataOptions],
    ) -> Job:
        """The finished ROC surface of your own model, from rows that it was not trained on.

        `classes` names the columns of `y_score`, as `model.classes_` does for `predict_proba`.
        With two classes, one column of any score for the second will do. `columns` holds more about
        each row, such as amounts, groups or weights. `test` is another `(y_true, y_score)` or
        `(y_true, y_score, columns)`, and `label` the model's name in a comparison.

        `score_type` is "logits", "log_probabilities" or "margins" for scores that are not
        probabilities. `calibrate` fits a temperature and a bias for each class on the search
        rows, which by default is done only for margins.
        """
        table, bound = bind_scores(y_score, classes)
        if test is not None:
            held_out = with_columns(bind_scores(test[1], classes)[0], next(iter(test[2:]), None))
            options["test_dataset"] = with_target(held_out, test[0])
        family: dict[str, Any] = {"name": "scores", "columns": bound, "label": label}
        reading = {"score_type": score_type, "calibrate": calibrate}
        family |= {field: value for field, value in reading.items() if value is not None}
        return self.submit(
            with_target(with_columns(table, columns), y_true),
            TARGET,
            family,
            search=search,
            **options,
        ).wait()

    def compare(
        self,
        data: Dataset | TableLike | list[Spec],
        target: str,
        families: Sequence[str | Spec],
        *,
        seeds: Sequence[int] = (),
        problem: Spec | None = None,
        search: Spec | None = None,
        **options: Unpack[DataOptions],
    ) -> Comparison:
        """Starts every family on the same splits and returns at once.

        For several data sets, `data` is a list of dicts, each with a `dataset` and whatever of
        `target` and the options is its own.
        """
        shared = {"target": target, **options}
        with Uploads(self._api) as uploads:
            spec = {
                "data": [uploads.data_spec({**shared, **each}) for each in _each_data_set(data)],
                "families": families,
                "seeds": seeds,
                "problem": problem or {},
                "search": search or {},
            }
            return Comparison._start(self._api, spec, uploads.warnings)

    def compare_jobs(self, jobs: Sequence[Job | str]) -> Comparison:
        """Compares jobs that exist already, given as objects or by id."""
        ids = [job if isinstance(job, str) else job.id for job in jobs]
        return Comparison._start(self._api, {"jobs": ids})

    def dataset(self, id: str) -> Dataset:
        return Dataset._get(self._api, id)

    def job(self, id: str) -> Job:
        return Job._get(self._api, id)

    def comparison(self, id: str) -> Comparison:
        return Comparison._get(self._api, id)

    def model(self, id: str) -> Model:
        return Model._get(self._api, id)

    def datasets(self, *, limit: int | None = None) -> list[Dataset]:
        """Newest first, as are all the lists."""
        return Dataset._list(self._api, limit)

    def jobs(self, *, status: Status | None = None, limit: int | None = None) -> list[Job]:
        return Job._list(self._api, limit, status=status)

    def comparisons(self, *, limit: int | None = None) -> list[Comparison]:
        return Comparison._list(self._api, limit)

    def models(self, *, job: Job | str | None = None, limit: int | None = None) -> list[Model]:
        return Model._list(self._api, limit, job=job.id if isinstance(job, Job) else job)

    def families(self) -> list[FamilyInfo]:
        """The kinds of model that the server can search, with their hyperparameters."""
        return [FamilyInfo.model_validate(each) for each in self._api.get(route("families"))]

    def objectives(self) -> list[ObjectiveInfo]:
        """The figures that a `tradeoff` or a limit can name."""
        return [ObjectiveInfo.model_validate(each) for each in self._api.get(route("objectives"))]

    def examples(self) -> list[ExampleInfo]:
        """The built-in tables."""
        return [ExampleInfo.model_validate(each) for each in self._api.get(route("examples"))]

    def close(self) -> None:
        """Drops the connections, and stops the server if it is this client's own."""
        self._api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client {self.url}>"


def _each_data_set(data: Any) -> list[Spec]:
    if isinstance(data, list) and all(
        isinstance(each, Mapping) and "dataset" in each for each in data
    ):
        return data
    return [{"dataset": data}]
