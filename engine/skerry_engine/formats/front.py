"""A finished job: its spec, its rows, its front and its models' fits."""

from dataclasses import replace

import numpy as np

from skerry_engine.families.base import Outputs
from skerry_engine.formats.checkpoint import (
    read_population,
    read_state,
    write_population,
    write_state,
)
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.dataset import read_dataset, write_dataset
from skerry_engine.problems import make_problem
from skerry_engine.search.outcome import Outcome
from skerry_schema.jobs import JobResult
from skerry_schema.specs import JobSpec

FORMAT, VERSION = "Skerry front", 3


def write_front(outcome: Outcome) -> bytes:
    final = outcome.final_front
    document = {
        "spec": outcome.spec.model_dump(mode="json"),
        "dataset": write_dataset(outcome.dataset.whole or outcome.dataset),
        "final_front": None if final is None else write_population(final),
        "keeps_unit": outcome.dataset.keeps_unit,
        "result": outcome.result.model_dump(mode="json"),
        "search": write_state(outcome.state),
        "order": outcome.order.astype(np.int32),
        "held_out": outcome.held_out,
        "heights": outcome.heights,
        "fits": list(outcome.fits.items()),
        "outputs": list(outcome.stored_outputs.items()),
        "own_outputs": [
            (at, own and (own.values, own.index)) for at, own in outcome.own_outputs.items()
        ],
    }
    return pack(FORMAT, VERSION, document)


def read_front(data: bytes) -> Outcome:
    document = unpack(FORMAT, VERSION, data)
    spec, dataset = JobSpec.model_validate(document["spec"]), read_dataset(document["dataset"])
    dataset = replace(dataset, keeps_unit=document.get("keeps_unit", spec.search.revision != 2))
    problem, final = make_problem(spec, dataset), document.get("final_front")
    return Outcome(
        problem=problem if final else problem.searched,
        final_front=final and read_population(final),
        result=JobResult.model_validate(document["result"]),
        state=read_state(document["search"]),
        order=document["order"],
        held_out=document["held_out"],
        heights=document["heights"],
        fits=dict(document["fits"]),
        stored_outputs=dict(document["outputs"]),
        # Versions 1 and 2 have none.
        own_outputs={at: own and Outputs(*own) for at, own in document.get("own_outputs", ())},
    )
