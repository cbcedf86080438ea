"""New models: a worker works one out, and the API stores it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Response
from fastapi.concurrency import run_in_threadpool

from skerry_schema.base import Request
from skerry_schema.selections import ModelInfo, Selection
from skerry_service.api.dependencies import TheBackend, TheCreation
from skerry_service.api.downloads import JSON
from skerry_service.api.heavy import Heavy, TheHeavy
from skerry_service.models import store, work
from skerry_service.storage.backend import Backend
from skerry_service.storage.idempotency import Creation
from skerry_service.storage.ownership import Caller

Source = TypeVar("Source")
Asked = TypeVar("Asked", bound=Request)


@dataclass(frozen=True)
class Maker:
    backend: Backend
    creation: Creation
    heavy: Heavy

    async def select(
        self, fronts: work.Fronts, selection: Selection, is_preview: bool
    ) -> Response | ModelInfo:
        if is_preview:
            return await self.heavy.respond(JSON, work.preview, fronts, selection)
        return await self.keep(work.chosen_model, fronts, selection)

    async def keep(
        self,
        make: Callable[[Backend, Caller, Source, Asked], store.NewModel],
        source: Source,
        request: Asked,
    ) -> ModelInfo:
        """The model that `make` gives, or the one that this `Idempotency-Key` made before."""
        creation, content = self.creation, request.model_dump_json()
        if not (id := await run_in_threadpool(creation.earlier, content)):
            model = await self.heavy.compute(make, source, request)
            id = await run_in_threadpool(creation.store, content, model.draft(creation.caller))
        return await run_in_threadpool(store.get, self.backend, creation.caller, id)


async def _maker(backend: TheBackend, creation: TheCreation, heavy: TheHeavy) -> Maker:
    return Maker(backend, creation, heavy)


TheMaker = Annotated[Maker, Depends(_maker)]
