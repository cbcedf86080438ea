"""The kinds of decision rule. A new one is a file with a subclass of `Rule`, listed here."""

from skerry_engine.decisions.rules.base import Rule
from skerry_engine.decisions.rules.cost_matrix import CostMatrixRule
from skerry_engine.decisions.rules.margin import MarginRule
from skerry_engine.decisions.rules.thresholds import ThresholdRule

RULES: dict[str, type[Rule]] = {
    rule.kind: rule for rule in (CostMatrixRule, ThresholdRule, MarginRule)
}

__all__ = ["RULES", "CostMatrixRule", "MarginRule", "Rule", "ThresholdRule"]
