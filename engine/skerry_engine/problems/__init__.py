"""What is optimised."""

from skerry_engine.data.dataset import Dataset
from skerry_engine.problems.base import Problem
from skerry_engine.problems.binary_roc import BinaryRocProblem
from skerry_engine.problems.roc import RocProblem
from skerry_engine.problems.separability import SeparabilityProblem
from skerry_engine.problems.tradeoff import TradeoffProblem
from skerry_schema.specs import JobSpec


def make_problem(spec: JobSpec, dataset: Dataset) -> Problem:
    if spec.problem.kind == "tradeoff":
        return TradeoffProblem(spec, dataset)
    if spec.problem.kind == "separability":
        return SeparabilityProblem(spec, dataset)
    is_binary = dataset.classes is not None and len(dataset.classes) == 2
    return (BinaryRocProblem if is_binary else RocProblem)(spec, dataset)
