"""A whole predictor as one SQL expression."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from skerry_engine.data.columns import LARGEST_MAGNITUDE
from skerry_engine.decisions.rules import Rule
from skerry_engine.kernels.bayes_rule import as_probabilities
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_engine.readable.branches import Among, Condition, branches_of, walk
from skerry_engine.readable.coefficients import Coefficients
from skerry_engine.readable.quantities import Number, Quantity
from skerry_engine.readable.sql.columns import Columns, group_of
from skerry_engine.readable.sql.query import Query, at_least, case, double, literal, name
from skerry_engine.readable.sql.scores import score_probabilities, softmax
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal, quoted

FAMILIES = "tree", "mlr", "linear", "scores"
_LEAST_PROBABILITY = 1e-260  # so that its product with a cost cannot underflow


def to_sql(predictor: Predictor) -> str:
    """Its value is the decision or the prediction, from the table's own columns."""
    if (family := predictor.models[0].family.name) not in FAMILIES:
        detail = (
            f"Family {family!r} has no SQL form, which is for {quoted(FAMILIES)}. Use ONNX, or the "
            "Skerry model file."
        )
        raise Refusal("unsupported_combination", detail, "format", {"family": family})
    writer = _Writer(predictor)
    rule = predictor.applied_rule
    result = writer.decision(rule) if rule else writer.outputs()[0]
    return writer.query.expression(result) + "\n"


class _Writer:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.query = Query(predictor.features, has_ties=predictor.encoder.scores is not None)
        self.columns = Columns(predictor.encoder, self.query)
        self.n_classes = len(predictor.classes or ())

    def decision(self, rule: Rule) -> str:
        predictor, query, results = self.predictor, self.query, None
        if predictor.classes:
            labels = predictor.classes.labels
            labels = [*map(text_of, labels), *rule.actions] if rule.actions else labels
            results = list(map(literal, labels))
        group = query.let([group_of(rule.grouping)])[0] if rule.grouping else None
        first, *others = predictor.models
        if first.family.name == "tree" and not (others or rule.amounts):
            # A tuned rule often lies next to a leaf's value, so the engine decides each leaf.
            decided = self._tree(first, lambda p: self._decided(rule, p, group, results))
            return decided if results else double(decided)
        amounts = query.let(double(name(column)) for column in rule.amounts)
        for amount in amounts:
            query.require(f"{amount} BETWEEN 0 AND {literal(LARGEST_MAGNITUDE)}")
        outputs = (query.float32 if self.n_classes > 2 else query.let)(self.outputs())
        if results is None:
            return rule.to_sql(query, outputs, amounts, group)
        floor = max(as_probabilities(np.zeros((1, self.n_classes))).item(0), _LEAST_PROBABILITY)
        outputs = query.let(double(at_least(p, floor)) for p in outputs)
        return query.pick(rule.to_sql(query, outputs, amounts, group), results)

    def _decided(
        self, rule: Rule, outputs: np.ndarray, group: str | None, results: list[str] | None
    ) -> list[str]:
        """Each leaf's decision. A regression has no `results`, as its decisions are numbers."""
        codes = range(len(rule.grouping) + 1) if rule.grouping else [None]
        groups = (code if code is None else np.full(len(outputs), code) for code in codes)
        decisions = np.column_stack([rule.decide(outputs, None, each) for each in groups])
        spell = literal if results is None else results.__getitem__
        return [self.query.pick(group, list(map(spell, row))) for row in decisions.tolist()]

    def outputs(self) -> list[str]:
        """Each class's probability, or the one prediction."""
        each = [self._outputs(model) for model in self.predictor.models]
        if len(each) == 1:
            return each[0]
        return [f"({self.query.total(parts)}) / {len(each)}" for parts in zip(*each, strict=True)]

    def _outputs(self, model: Fitted) -> list[str]:
        encoder = self.predictor.encoder
        if encoder.scores is not None:
            return score_probabilities(self.query, encoder.scores, encoder.features)
        if model.family.name == "tree":
            return self._tree_outputs(model)
        constant, effects = Coefficients.of(model, encoder)
        scores = [
            self.query.total(
                [literal(own), *(self._term(q, e[..., k]) for q, e in effects.items())]
            )
            for k, own in enumerate(constant.tolist())
        ]
        if not self.n_classes:
            return scores
        return softmax(self.query, [double(s) for s in ["0"] * (self.n_classes == 2) + scores])

    def _term(self, quantity: Quantity, effect: np.ndarray) -> str:
        if not isinstance(quantity, Number):
            return self.columns.pick(quantity, list(map(literal, effect.tolist())))
        value, bounds = self.columns.number(quantity), quantity.encoder.bounds
        past = [(sign, literal(b)) for sign, b in zip("<>", bounds, strict=True) if b is not None]
        clipped = case([(f"{value} {sign} {bound}", bound) for sign, bound in past], value)
        return f"{literal(float(effect))} * COALESCE({clipped}, {literal(quantity.fill)})"

    def _tree_outputs(self, model: Fitted) -> list[str]:
        if not self.n_classes:
            return [double(self._tree(model, lambda values: list(map(literal, values.tolist()))))]
        leaves: list[list[float]] = []

        def numbered(outputs: np.ndarray) -> range:
            leaves.extend(outputs.tolist())
            return range(len(outputs))

        (leaf,) = self.query.let([self._tree(model, numbered)])
        return [self.query.pick(leaf, list(map(literal, p))) for p in zip(*leaves, strict=True)]

    def _tree(self, model: Fitted, values_of: Callable[[np.ndarray], Sequence[Hashable]]) -> str:
        """One flat CASE, since SQLite cannot nest deeply. A leaf needs only the conditions of its
        turns to the left: a row that is left of a turn to the right has had its WHEN already."""
        root = branches_of(model, self.predictor.encoder, values_of)
        whens = [
            (
                self.query.all_of([self._condition(each) for each, side in path if not side]),
                str(branch.outcome),
            )
            for path, branch in walk(root)
            if not branch.sides
        ]
        return case(whens[:-1], whens[-1][1], lines=True)

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, Among):
            return self.columns.among(*condition)
        value = self.columns.number(condition.quantity)
        compared = f"{value} {condition.sign} {literal(condition.cut.value)}"
        return f"({compared} OR {value} IS NULL)" if condition.takes_missing else compared
