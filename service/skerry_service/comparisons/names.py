"""What a comparison calls its families and its data sets."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from skerry_schema.notices import prefixed
from skerry_service.storage.schema import datasets


def numbered(wanted: list[str]) -> list[str]:
    """Each name, numbered from its second use on: `mlp`, `mlp (2)`."""
    names: list[str] = []
    for given in wanted:
        name, number = given, 1
        while name in names or (number > 1 and name in wanted):
            number += 1
            name = f"{given} ({number})"
        names.append(name)
    return names


def on_dataset(names: dict[str, str], id: str, message: str) -> str:
    """A message about one of a comparison's data sets, which it names if there are others."""
    return prefixed(f"On {names[id]!r}: ", message, dataset=id) if len(names) > 1 else message


def dataset_names(connection: Connection, ids: Collection[str]) -> dict[str, str]:
    """By id. It is for the caller to check who may see them."""
    query = select(datasets.c.id, datasets.c.name).where(datasets.c.id.in_(set(ids)))
    return {row.id: row.name for row in connection.execute(query)} if ids else {}
