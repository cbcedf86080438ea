"""What is optimised: `roc`, `tradeoff` and `separability`."""

from skerry_engine.data.dataset import Dataset
from skerry_engine.problems.base import Problem
from skerry_engine.problems.roc import RocProblem
from skerry_engine.problems.separability import SeparabilityProblem
from skerry_engine.problems.tradeoff import TradeoffProblem
from skerry_engine.problems.two_class_roc import TwoClassRocProblem
from skerry_schema.specs import JobSpec

PROBLEMS: dict[str, type[Problem]] = {
    "roc": RocProblem,
    "tradeoff": TradeoffProblem,
    "separability": SeparabilityProblem,
}
_WITH_TWO_CLASSES: dict[str, type[Problem]] = PROBLEMS | {"roc": TwoClassRocProblem}


def problem_class(spec: JobSpec, dataset: Dataset) -> type[Problem]:
    return (_WITH_TWO_CLASSES if len(dataset.classes or ()) == 2 else PROBLEMS)[spec.problem.kind]


def make_problem(spec: JobSpec, dataset: Dataset) -> Problem:
    return problem_class(spec, dataset)(spec, dataset)
