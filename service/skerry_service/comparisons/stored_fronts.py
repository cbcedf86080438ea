"""Fronts that are read when they are needed, so that a ranking holds few at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from sqlalchemy import Row

from skerry_engine.search.outcome import Outcome
from skerry_service.storage.backend import Backend

# Beside one for each split: to describe the front, to resample it, and for its best model.
_OTHER_READS = 3


class StoredFronts(Mapping[str, Outcome]):
    """The members' fronts by job. Each read reports progress, as a share of the reads expected."""

    def __init__(
        self, backend: Backend, members: Iterable[Row], on_progress: Callable[[float], None]
    ) -> None:
        self._backend, self._on_progress = backend, on_progress
        self._members = {member.job: member for member in members}
        self._reads = 0
        self._expected_reads = sum(
            len(member.result["scores"]) + _OTHER_READS for member in self._members.values()
        )

    def __getitem__(self, job: str) -> Outcome:
        self._on_progress(min(self._reads / self._expected_reads, 0.99))
        self._reads += 1
        return self._backend.load_front(self._members[job].outcome)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)
