"""A predictor in words: a tree as rules, a linear model as coefficients, and any other in brief."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import quoted
from skerry_schema.outlines import Outline, TreeNode
from skerry_schema.text import printable, table

Item = TypeVar("Item")

# What a short outline holds, at most.
_LEAVES, _TERMS, _CLASSES, _RULE_LINES, _WIDTH = 16, 30, 8, 9, 200
_CUT_SHORT = (
    "This is cut short. `model.text()`, `skerry show --full` and `format=text` give it all."
)
_SIZES = {
    "model_size": "Its size is {:,.0f}.",
    "weight_norm": "The size of its weights is {:.3g}.",
}


def outline_of(predictor: Predictor, *, short: bool = False) -> Outline:
    """A `short` one fits on a screen, and says if it leaves anything out."""
    return _Writer(predictor, short).write()


class _Writer:
    def __init__(self, predictor: Predictor, short: bool) -> None:
        self.predictor, self.short, self.outline = predictor, short, Outline(text="")
        self.classes = predictor.classes.texts if predictor.classes else []
        self.unstated = predictor.applied_rule  # until a tree's leaves have stated it

    def write(self) -> Outline:
        models, outline = self.predictor.models, self.outline
        kinds = {"tree": self._tree, "mlr": self._linear, "linear": self._linear}
        paragraphs_of = kinds.get(models[0].family.name, self._in_brief)
        parts = [part for model in self._first(models, 1) for part in paragraphs_of(model)]
        if len(models) > 1:
            parts.insert(0, f"The average of {len(models)} models.")
            outline.nodes = outline.outcomes = outline.scores = outline.terms = None
        if outline.nodes is None and outline.terms is None:
            outline.about = "\n\n".join(parts)
        if self.unstated:
            lines = self.unstated.in_words(self.classes, self.predictor.encoder.threshold)
            outline.rule = list(map(self._clipped, self._first(lines, _RULE_LINES)))
            parts.append("\n".join(map(printable, outline.rule)))
        outline.text = "\n\n".join(parts + [_CUT_SHORT] * outline.is_cut) + "\n"
        return outline

    def _first(self, items: Iterable[Item], count: int) -> list[Item]:
        if not self.short:
            return list(items)
        taken = list(islice(items, count + 1))
        self.outline.is_cut |= len(taken) > count
        return taken[:count]

    def _clipped(self, text: str) -> str:
        kept = "".join(self._first(text, _WIDTH))
        return kept + "…" * (kept != text)

    def _in_brief(self, model: Fitted) -> Iterator[str]:
        family, features = model.family, self.predictor.encoder.features
        sizes = family.complexity(model.state)
        facts = [text.format(sizes[name]) for name, text in _SIZES.items() if name in sizes]
        if not self.short:  # which is shown beside the columns
            facts.append(f"It reads {quoted(features, most=len(features))}.")
        yield printable(" ".join([f"{family.name}: {family.description}", *facts]))

    def _tree(self, model: Fitted) -> Iterator[str]:
        from skerry_engine.readable.nodes import nodes_of  # a model of scores needs no Arrow

        nodes, outcomes, has_rule = nodes_of(self.predictor, model, _LEAVES if self.short else None)
        self.outline.nodes, self.outline.outcomes = nodes, outcomes
        self.unstated = None if has_rule else self.unstated
        fitted, shown = len(model.state["feature"]) + 1, nodes[0].leaves
        self.outline.is_cut |= len(nodes) < 2 * shown - 1
        merged = f", shown as {shown:,} where siblings decide alike" * (shown < fitted)
        yield f"A tree of {fitted:,} {'leaves' if fitted > 1 else 'leaf'}{merged}."
        means = self._first(self.classes, _CLASSES) or ["mean"]
        tallies = ["rows", *means] if nodes[0].means else []
        parents = {node.parent for node in nodes}
        rows = [
            [line, *([""] * (len(tallies) + 1) if at in parents else self._end(node, len(tallies)))]
            for at, (line, node) in enumerate(zip(self._lines(nodes), nodes, strict=True))
        ]
        yield table(["", *tallies, outcomes], rows[1:] or rows)

    def _lines(self, nodes: list[TreeNode]) -> Iterator[str]:
        """Each node's condition, with the lines that join it to its parent."""
        yield "every row"
        indents = [""]
        for at, node in enumerate(nodes[1:], 1):
            indent, is_first = indents[node.parent or 0], node.parent == at - 1
            indents.append(indent + ("│  " if is_first else "   "))
            yield indent + ("├─ " if is_first else "└─ ") + self._clipped(node.condition or "")

    def _end(self, node: TreeNode, n_tallies: int) -> list[str]:
        """The cells of a node with nothing shown below it."""
        means = (format(mean, ".0%" if self.classes else ".6g") for mean in node.means or ())
        outcome = f"… {node.leaves:,} leaves" if node.outcome is None else node.outcome
        return [*[f"{node.rows or 0:,}", *means][:n_tallies], self._clipped(outcome)]

    def _linear(self, model: Fitted) -> Iterator[str]:
        from skerry_engine.readable.terms import terms_of

        if len(self.classes) == 2:
            scores = ["log-odds"]
            yield printable(f"These terms add up to the log-odds of {self.classes[1]!r}.")
        elif scores := self._first(self.classes, _CLASSES):
            yield "These terms add up to each class's score. Its probability goes by exp(score)."
        else:
            scores = ["prediction"]
            yield "These terms add up to the prediction."
        terms = self._first(terms_of(model, self.predictor.encoder, len(scores)), _TERMS)
        self.outline.scores, self.outline.terms = scores, terms
        rows = ([t.term, *(f"{each:+.6g}" for each in t.coefficients), t.note] for t in terms)
        yield table(["term", *scores, ""], rows)
