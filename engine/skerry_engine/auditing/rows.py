"""The rows that a kept model is judged on: fresh, labelled, and weighted for those that are not."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import xlogy

from skerry_engine.data.columns import Column, ColumnReader
from skerry_engine.decisions.report import decisions_by_class
from skerry_engine.metrics.predictions import Targets
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded
from skerry_schema.selections import Choice

_LEAST_EXPECTED = 14  # rows of a decision: none at all is then a chance of one in a million


@dataclass(frozen=True)
class LabelledRows:
    """The truth about N rows, the model's encoded inputs (N, width), and their other columns."""

    targets: Targets
    x: np.ndarray
    columns: ColumnReader
    warnings: list[str] = field(default_factory=list)
    hashes: np.ndarray | None = None  # (N,): what identifies each row
    is_fresh: bool = True  # False if they are all the model's own
    n_own: int = 0  # the model's own rows among those given
    n_unlabelled: int = 0
    decided: np.ndarray | None = None  # (A,): the rows of each decision, labelled or not
    # If some decision has no label at all: these N rows and then stand-ins for that decision's,
    # whose classes are unknown; and the stand-ins' decisions.
    blind: "tuple[LabelledRows, np.ndarray] | None" = None

    def take(self, rows: np.ndarray) -> "LabelledRows":
        def columns(name: str, field: str) -> Column:
            return self.columns(name, field).take(rows)

        hashes = None if self.hashes is None else self.hashes[rows]
        targets = self.targets.take(rows)
        return replace(self, targets=targets, x=self.x[rows], columns=columns, hashes=hashes)


def as_evidence(predictor: Predictor, given: LabelledRows, has_label: np.ndarray) -> LabelledRows:
    """Of all the `given` rows, those that can judge the model. `has_label` is (N,).

    The model's own rows are left out, unless no other has a label. Labels are taken to be missing
    at random among the rows of one decision, so each labelled row stands for its share of those.
    """
    own = record_of(predictor)[1].own
    if own and given.hashes is not None and (is_own := own.among(given.hashes)).any():
        n_own, is_fresh = int(is_own.sum()), bool((has_label & ~is_own).any())
        detail = f"{n_own:,} of the {len(is_own):,} rows are ones that the model was chosen on, "
        detail += "and are left out." if is_fresh else "so they flatter it, and confirm no limit."
        warnings = [*given.warnings, Coded("own_rows", detail, rows=n_own)]
        given = replace(given, warnings=warnings, n_own=n_own, is_fresh=is_fresh)
        if is_fresh:
            given, has_label = given.take(np.flatnonzero(~is_own)), has_label[~is_own]
    labelled = np.flatnonzero(has_label)
    given = replace(given, n_unlabelled=len(has_label) - len(labelled))
    if predictor.classes is None:
        detail = f"Rows with no label are left out: {given.n_unlabelled:,}."
        dropped = [Coded("unlabelled_rows", detail, rows=given.n_unlabelled)] * (
            not has_label.all()
        )
        return replace(given.take(labelled), warnings=given.warnings + dropped)
    return _weighted_by_decision(predictor, given, labelled)


def _weighted_by_decision(
    predictor: Predictor, given: LabelledRows, labelled: np.ndarray
) -> LabelledRows:
    choice, targets, warnings = record_of(predictor)[0], given.targets, list(given.warnings)
    names = [*(predictor.classes.texts if predictor.classes else ()), *choice.actions]
    decisions, weights = predictor.decide(given.x, given.columns)[0], targets.terms[:, 0]
    decided = np.bincount(decisions, minlength=len(names))
    totals = np.bincount(decisions, weights, len(names))
    known = np.bincount(decisions[labelled], weights[labelled], len(names))
    if given.n_unlabelled:
        factors = np.divide(totals, known, out=np.ones(len(names)), where=known > 0)
        heavy = float(factors.max() * np.median(weights))
        targets = replace(targets, weights=weights * factors[decisions], least_heavy=heavy)
        shares = {
            n: k / t for n, k, t in zip(names, known.tolist(), totals.tolist(), strict=True) if t
        }
        detail = (
            f"Rows with no label: {given.n_unlabelled:,}. The others are weighted by the share of "
            f"their decision that has one, from {min(shares.values()):.1%} to "
            f"{max(shares.values()):.1%}. That is right if, within a decision, labels go by chance."
        )
        warnings.append(Coded("unlabelled_rows", detail, rows=given.n_unlabelled, labelled=shares))
    given = replace(given, targets=targets, warnings=warnings, decided=decided)
    left_out = _left_out(
        choice, decided, np.bincount(targets.y[labelled], minlength=len(targets.classes.sizes))
    )
    stand_ins = np.flatnonzero(known[decisions] == 0)
    blind = np.concatenate([decisions[stand_ins], np.repeat(np.arange(len(names)), left_out)])
    if not len(blind):
        return given.take(labelled)
    unknown = [names[at] for at in np.unique(blind)]
    cause = "No row is" if left_out.any() else "No row has a label among those"
    detail = (
        f"{cause} decided as {quoted(unknown)}, so figures that need those labels are unknown. "
        "Give all the rows that it decided, with labels for a random sample of each decision."
    )
    warnings.append(Coded("unlabelled_decision", detail, decisions=unknown))
    whole = given.take(np.concatenate([labelled, stand_ins, np.resize(labelled, left_out.sum())]))
    return replace(given.take(labelled), blind=(whole, blind))


def _left_out(choice: Choice, decided: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(A,): about how many rows of each decision were left out, if the rows were picked by theirs.

    That shows as a usual decision that no row has, and as `classes` (Q,) that are mixed as they
    were among the other decisions. Had the scores drifted instead, they would be mixed as before.
    """
    before = decisions_by_class(choice.estimates.get("test") or choice.estimates["search"])
    before += 1 / len(before)
    is_absent = (decided == 0) & (
        before.sum(axis=0) / before.sum() * decided.sum() > _LEAST_EXPECTED
    )
    mixes = before[:, ~is_absent].sum(axis=1), before.sum(axis=1)
    if_picked, if_drifted = (xlogy(classes, mix / mix.sum()).sum() for mix in mixes)
    expected = before.sum(axis=0) / mixes[0].sum() * decided.sum()
    return np.where(
        is_absent & (if_picked > if_drifted), expected.clip(max=10 * decided.sum()), 0
    ).astype(np.int64)


def record_of(predictor: Predictor) -> tuple[Choice, Labelling]:
    """What the model says of its own choice, which a file of format version 1 does not."""
    if predictor.choice is None or predictor.labelling is None:
        detail = (
            "This model file is from Skerry 0.1.0, which did not write the target's name, the "
            "limits or the figures into it. Use the model's id on the server that holds it, or "
            "choose the point again and download that."
        )
        raise Refusal("unsupported_combination", detail)
    return predictor.choice, predictor.labelling
