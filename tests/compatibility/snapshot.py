"""Record the public surface as it is now: `python -m tests.compatibility.snapshot`.

Read the difference before committing it. A name that a release's docs show may change or go
only with its upgrade step in CHANGELOG.md.
"""

import inspect
import json
from functools import cached_property
from pathlib import Path
from typing import get_args, get_type_hints, is_typeddict

import typer

import skerry
from skerry_cli.main import app
from skerry_service.config.settings import Settings
from skerry_service.server.app import create_app
from skerry_service.storage.backend import Backend

OPENAPI = Path(__file__).with_name("openapi.json")
NAMES = Path(__file__).with_name("names.json")
_CONSTRUCTED = ("Client", "TunedDecisionClassifier", "TunedDecisionRegressor")
_SPELLINGS = {"KEYWORD_ONLY": "{}=", "VAR_POSITIONAL": "*{}", "VAR_KEYWORD": "**{}"}


def current_document():
    never_opened = Backend(Settings(database_url="sqlite:///unused.db"))
    document = create_app(never_opened).openapi()
    return document | {"info": document["info"] | {"version": "any"}}


def current_names():
    """The SDK's names and the commands, each with its arguments, and the settings."""
    names = {"settings": " ".join(Settings.model_fields)}
    for name, command in typer.main.get_command(app).commands.items():
        flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
        names[f"skerry {name}"] = " ".join(flags)
    for name in (*skerry.__all__, *_CONSTRUCTED[1:]):
        value = getattr(skerry, name)
        for path, member in {name: value, **_members(name, value)}.items():
            names[f"skerry.{path}"] = " ".join(_arguments(member))
    return names


def _members(name, value):
    """Without those that a class has from a library."""
    owners = [c for c in getattr(value, "__mro__", ())[::-1] if c.__module__.startswith("skerry")]
    return {
        f"{name}.{key}": getattr(member, "__func__", member)
        for owner in owners
        for key, member in vars(owner).items()
        if isinstance(member, property | cached_property) or inspect.isroutine(member)
        if not key.startswith(("_", "model_")) or (name in _CONSTRUCTED and key == "__init__")
    }


def _arguments(function):
    if not inspect.isfunction(function):
        return
    for name, each in inspect.signature(function).parameters.items():
        options = next(iter(get_args(each.annotation)), None)
        if each.kind == each.VAR_KEYWORD and is_typeddict(options):
            yield from (f"{key}=" for key in get_type_hints(options))
        elif name not in ("self", "cls"):
            yield _SPELLINGS.get(each.kind.name, "{}").format(name)


if __name__ == "__main__":
    for path, content in ((OPENAPI, current_document()), (NAMES, current_names())):
        path.write_text(json.dumps(content, indent=1, sort_keys=True) + "\n")
