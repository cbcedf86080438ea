"""What jobs and comparisons share: waiting, events, choosing a point, and figures."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from skerry._api import Api, StreamBroke, route
from skerry._curve import LimitCurve
from skerry._errors import InvalidInput, JobFailed, TimedOut, warn
from skerry._model import Model, Preview
from skerry._options import SelectionOptions
from skerry._plots import titled
from skerry._progress import ProgressLine
from skerry._resource import Resource
from skerry_schema.base import FINAL_STATUSES, Status
from skerry_schema.errors import ProblemDetails, suggestion
from skerry_schema.jobs import Event
from skerry_schema.selections import Method

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

RECONNECT_SECONDS = 0.2


class Run(Resource):
    if TYPE_CHECKING:  # the schema's classes declare them
        id: str
        name: str | None
        status: Status
        error: ProblemDetails | None

    @classmethod
    def _start(cls, api: Api, spec: Mapping[str, Any], known: Sequence[str] = ()) -> Self:
        run = cls._from(api, api.post(route(cls._collection), spec))
        warn(run._warnings(), known)
        return run

    def refresh(self) -> Self:
        """Reads its state again from the server."""
        return self._become(self._api.get(self._route()))

    def wait(self, timeout: float | None = None, *, progress: bool | None = None) -> Self:
        """Blocks until it ends. Terminals and notebooks get a progress bar, unless told not to."""
        known, line = self._warnings(), ProgressLine(progress)
        try:
            self._poll(timeout, line)
        finally:
            line.clear()
        warn(self._warnings(), known)
        if self.status == "failed" and self.error:
            raise JobFailed._from_problem(self.error)
        return self

    def events(self, after: int = 0) -> Iterator[Event]:
        """Every event past the id `after`, to the final status. Reconnects by itself."""
        while True:
            had_ended, before = self.refresh().status in FINAL_STATUSES, after
            with suppress(StreamBroke):
                for data in self._api.stream(self._route("events"), after):
                    event = Event.model_validate_json(data)
                    after = event.id
                    yield event
                    if event.job in (self.id, None) and _is_final(event):
                        self.refresh()
                        return
                if had_ended and after == before:  # `after` was the final event already
                    return
            time.sleep(RECONNECT_SECONDS)

    def cancel(self) -> Self:
        """Stops the search, and waits until the front so far is stored."""
        self._become(self._api.post(self._route("cancel")))
        return self.wait(self._api.timeout, progress=False)

    def rename(self, name: str | None) -> None:
        """Gives it a name, which lists and reports call it by. None takes the name away."""
        self.name = self._api.patch(self._route(), {"name": name})["name"]

    def figures(self) -> "dict[str, Figure]":
        """Every plotly figure of the result, by name."""
        answers = self._api.get(self.wait()._route("figures"))
        return {answer["name"]: titled(answer) for answer in answers}

    def plot(self, name: str | None = None) -> "Figure":
        """The main plotly figure, or the one of `figures()` with that name."""
        figures = self.figures()
        if not figures:
            raise InvalidInput("not_ready", f"{self.id} has no results to draw.")
        if name is not None and name not in figures:
            detail = f"There is no figure {name!r}. {suggestion(name, figures)}"
            raise InvalidInput("invalid_value", detail, "name")
        return figures[name or next(iter(figures))]

    def report(self, path: str | Path = "skerry-report.html") -> Path:
        """Writes the tables and figures as one HTML file that needs no server."""
        return self._api.save(self.wait()._route("report"), path)

    def _select(self, method: Method | None, options: SelectionOptions, **query: Any) -> Model:
        model = Model._from(self._api, self._choose(method, options, query))
        warn(model.warnings)
        return model

    def _preview(self, method: Method | None, options: SelectionOptions, **query: Any) -> Preview:
        answer = self._choose(method, options, query | {"preview": True})
        preview = Preview.model_validate(answer, extra="ignore")
        preview._api = self._api
        warn(preview.warnings)
        return preview

    def _curve(
        self,
        method: Method | None,
        options: SelectionOptions,
        limit: int,
        values: Sequence[float] | None,
        **query: Any,
    ) -> LimitCurve:
        request = {"selection": {"method": method, **options}, "limit": limit, "values": values}
        return LimitCurve._fetch(self._api, self.wait()._route("curve"), request, **query)

    def _choose(self, method: Method | None, options: SelectionOptions, query: Any) -> Any:
        return self._api.post(
            self.wait()._route("selections"), {"method": method, **options}, **query
        )

    def _poll(self, timeout: float | None, line: ProgressLine) -> None:
        start = time.monotonic()
        if timeout is None and not line.shown and self.status not in FINAL_STATUSES:
            deque(self.events(), maxlen=0)  # only its end matters, and the stream tells it at once
        while self.status not in FINAL_STATUSES and self.refresh().status not in FINAL_STATUSES:
            if line.shown:
                line.show(*self._progress())
            waited = time.monotonic() - start
            if timeout is not None and waited >= timeout:
                raise TimedOut(
                    "timed_out", f"{self.id} is still {self.status} after {timeout:g} s."
                )
            # A short job is noticed at once, and a long one costs the server little.
            time.sleep(min(0.01 + waited / 20, 0.25))

    def _become(self, answer: Any) -> Self:
        self.__dict__.update(self._from(self._api, answer).__dict__)
        return self

    def _progress(self) -> tuple[float, str]:
        raise NotImplementedError

    def _warnings(self) -> list[str]:
        raise NotImplementedError


def _is_final(event: Event) -> bool:
    return event.type == "status" and event.status in FINAL_STATUSES
