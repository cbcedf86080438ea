"""Brings in the packages that lie beside `client/` in a checkout. An sdist holds them already."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BESIDE = {"skerry_schema": "api_schema", "skerry_cli": "cli", "skerry_engine": "engine"}


class AddPackagesBeside(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for package, folder in BESIDE.items():
            if not (root / package).is_dir():
                build_data["force_include"][str(root.parent / folder / package)] = package
