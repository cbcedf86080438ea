"""An answer of the server that remembers where it came from, so that it can have methods."""

from typing import Any, ClassVar, Self

from pydantic import PrivateAttr

from skerry._api import Api, route
from skerry._errors import NotFound
from skerry_schema.base import Answer


class Resource(Answer):
    _collection: ClassVar[str]
    _api: Api = PrivateAttr()

    @classmethod
    def _from(cls, api: Api, answer: Any) -> Self:
        # A newer server may add fields, inside a stored spec too.
        resource = cls.model_validate(answer, extra="ignore")
        resource._api = api
        return resource

    @classmethod
    def _get(cls, api: Api, id: str) -> Self:
        if not id:
            raise NotFound("not_found", "The id is empty.")
        return cls._from(api, api.get(route(cls._collection, id)))

    @classmethod
    def _list(cls, api: Api, limit: int | None, **query: Any) -> list[Self]:
        return [cls._from(api, item) for item in api.items(route(cls._collection), limit, **query)]

    def _route(self, *segments: str) -> str:
        return route(self._collection, self.__dict__["id"], *segments)

    def delete(self) -> None:
        """Removes it from the server. Refused while something else depends on it."""
        self._api.delete(self._route())

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))
