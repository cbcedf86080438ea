"""Plugin families: one sleeps, so that few CPUs can stand in for many, and one crashes."""

import os
import random
import time
from pathlib import Path

import numpy as np

from skerry_engine.families.base import Family, Hyper, Params, State

_LOG = "SLEEPING_FITS_LOG"


class Sleeping(Family):
    name = "sleeping"
    description = "Nearest centroid, after a sleep of 0.1 to 0.8 s."
    tasks = ("classification",)
    hypers = (Hyper("power", "Of the distances.", 0.5, 4, 2),)
    generations = 24
    folds = 4

    def fit(self, params: Params, x: np.ndarray, y: np.ndarray, seed: int) -> State:
        seconds = random.Random(params["power"]).uniform(0.1, 0.8)
        time.sleep(seconds)
        with Path(os.environ[_LOG]).open("a") as log:
            print(seconds, file=log)
        centres = [x[y == k].mean(axis=0) for k in range(self.n_classes or 0)]
        return {"centres": np.array(centres, np.float64), "power": np.array(params["power"])}

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        return -(np.abs(x[:, None] - state["centres"]) ** state["power"]).sum(axis=2)


class Crashing(Sleeping):
    name = "crashing"
    description = "Its fit kills its process, as the system does to one that exhausts the memory."

    def fit(self, params: Params, x: np.ndarray, y: np.ndarray, seed: int) -> State:
        os._exit(1)


def plugin_environment(folder: Path) -> dict[str, str]:
    """Variables under which a process finds these families, and logs their fits in `folder`."""
    package = folder / "sleeping-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: sleeping\nVersion: 1\n")
    entries = [f"{family.name} = {__name__}:{family.__name__}" for family in (Sleeping, Crashing)]
    (package / "entry_points.txt").write_text("\n".join(["[skerry.families]", *entries]))
    paths = [folder, Path(__file__).parents[1], *filter(None, [os.getenv("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(map(str, paths)), _LOG: str(folder / "fits")}


def take_seconds_slept(folder: Path) -> float:
    """By all the fits since the last call."""
    seconds = sum(map(float, (folder / "fits").read_text().split()))
    (folder / "fits").unlink()
    return seconds
