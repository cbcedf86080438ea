"""A search's state: a checkpoint on its own, and a part of a stored front."""

from dataclasses import replace

import numpy as np

from skerry_engine.archive.population import Models, Population, downcast
from skerry_engine.data.dataset import Dataset
from skerry_engine.data.features.calendar import DateEncoder
from skerry_engine.formats.container import Document, Record, pack, unpack
from skerry_engine.problems.monitor import MonitorState
from skerry_engine.search.messages import Final, FrontUpdate, SearchState, SearchStatistics
from skerry_engine.search.reservoir import Reservoir
from skerry_schema.notices import notices_of
from skerry_schema.specs import JobSpec

FORMAT, VERSION = "Skerry checkpoint", 3

_STATISTICS = Record(
    SearchStatistics,
    rounds="rounds",
    generations="generations",
    candidates="candidates",
    models="models",
    front_size="front_size",
    value="value",
    log10="log10",
    thinned="thinned",
    plateau_at="plateau_at",
    seconds="seconds",
    island_cpu_seconds="island_cpu_seconds",
    finals="finals",
)
_MONITOR = Record(
    MonitorState,
    best="best",
    covered="covered",
    corners="log_corners",
    overlap="log10_overlap",
    members="members",
    measured_at="measured_at",
)
_RESERVOIR = Record(Reservoir, points="points", lots="keys")
_MODELS = Record(
    Models,
    generations="generations",
    genes="genes",
    calibrations="calibrations",
    losses="losses",
    notes="metrics",
)
_UPDATE = Record(
    FrontUpdate,
    added="added",
    ids="ids",
    removed="removed",
    tried="tried",
    sample_bar="reservoir_cutoff",
    first_id="first_id",
    rivals_from="unchecked_from",
    puts_off_checks="puts_off_checks",
    errors="errors",
)


def write_checkpoint(state: SearchState) -> bytes:
    return pack(FORMAT, VERSION, write_state(state) | {"knows_units": True})


def read_checkpoint(data: bytes) -> SearchState:
    return read_state(unpack(FORMAT, VERSION, data))


def suits(data: bytes, dataset: Dataset, spec: JobSpec) -> bool:
    """Whether a checkpoint's members were scored on rows like these. Before version 3, times were
    raw features and only a named group made units, so a job that has either starts again. So
    does one with merged spellings, missing numbers or a copy of its target, and a regression of
    0.1.0, whose points were in the target's unit."""
    if unpack(FORMAT, VERSION, data).get("knows_units"):
        return True
    if {"spellings_merged", "target_copies"} & {n.code for n in notices_of(dataset.warnings)}:
        return False
    if any(getattr(part, "marks_missing", False) for part in dataset.encoder.parts):
        return False
    has_dates = any(isinstance(part, DateEncoder) for part in dataset.encoder.parts)
    is_unscaled = dataset.classes is None and spec.search.revision != 2
    return not (is_unscaled or has_dates or spec.data.order_by or dataset.search.groups is not None)


def write_state(state: SearchState) -> Document:
    return {
        "tally": _STATISTICS.write(state.statistics),
        "base": _write_update(state.settled),
        "last": _write_update(state.last),
        "next_id": state.next_id,
        "sample": _RESERVOIR.write(state.reservoir),
        "gauge": _MONITOR.write(state.monitor),
        "history": state.history,
        "finals": [(write_population(each.candidates), each.outputs) for each in state.finals],
    }


def read_state(document: Document) -> SearchState:
    return SearchState(
        statistics=_STATISTICS.read(document["tally"]),
        settled=_read_update(document["base"]),
        last=_read_update(document["last"]),
        next_id=document["next_id"],
        reservoir=_RESERVOIR.read(document["sample"]),
        monitor=_MONITOR.read(document["gauge"]),
        history=document["history"],
        finals=tuple(Final(read_population(a), b) for a, b in document.get("finals", ())),
    )


def write_population(population: Population) -> Document:
    return {
        "models": _MODELS.write(population.models),
        "owners": downcast(population.model_index),
        "points": downcast(population.points),
        "keys": population.keys,
        "settings": population.attributes,
    }


def read_population(document: Document) -> Population:
    return Population(
        models=_MODELS.read(document["models"]),
        model_index=document["owners"].astype(np.int64),
        points=document["points"].astype(np.float32, copy=False),
        keys=document["keys"],
        attributes=document["settings"],
    )


def _write_update(update: FrontUpdate) -> Document:
    return _UPDATE.write(update) | {"added": write_population(update.added)}


def _read_update(document: Document) -> FrontUpdate:
    return replace(_UPDATE.read(document), added=read_population(document["added"]))
