"""After the last round: fit the front's models, score them on held-out rows, and sum up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skerry_engine.families.base import State
from skerry_engine.outcome import Outcome
from skerry_engine.problems.base import Covered, Findings, Problem
from skerry_engine.search.batch import Batch
from skerry_engine.search.hub import Hub
from skerry_schema.base import Split
from skerry_schema.errors import Refusal
from skerry_schema.jobs import JobResult, StoppedBy, Thinning


@dataclass(frozen=True)
class Assessment:
    """What is learned of one model at the end."""

    generation: int
    findings: dict[Split, Findings]
    state: State | None
    search_outputs: np.ndarray | None


@dataclass(frozen=True)
class Share:
    """What one worker has learned of its part of the front."""

    assessments: list[Assessment]
    covered: Covered
    cpu_seconds: float = 0


def assess(problem: Problem, members: Batch, chosen: np.ndarray) -> Share:
    """The slow part of finishing, for the chosen models, so that workers can share it."""
    assessments = _assess_models(problem, members, chosen)
    figures = {split: found["figures"] for split, found in _by_member(assessments).items()}
    figures["search"] = members.points.compress(chosen[members.owners], axis=0)
    return Share(assessments, {s: problem.covered(part, s) for s, part in figures.items()})


def _assess_models(problem: Problem, members: Batch, chosen: np.ndarray) -> list[Assessment]:
    learner, models = problem.learner, members.models
    shortlist = set(problem.shortlist(models))
    members_of = members.by_model() if problem.assessed_splits else []
    assessments = []
    for model in np.flatnonzero(chosen).tolist():
        genes, calibration = models.genes[model], models.calibrations[model]
        findings = {
            split: problem.assess(genes, calibration, members.settings[members_of[model]], split)
            for split in problem.assessed_splits
        }
        state = learner.fit(genes) if learner.is_optimised else None
        judged = learner.judge(genes) if model in shortlist else None
        if findings or state or judged:
            outputs = judged.outputs.by_row() if judged else None
            assessments.append(Assessment(int(models.generations[model]), findings, state, outputs))
    return assessments


def conclude(hub: Hub, shares: Sequence[Share], stopped_by: StoppedBy) -> Outcome:
    """A cancelled job has no shares: its front has search figures only."""
    problem, tally, dataset = hub.problem, hub.tally, hub.problem.dataset
    front = hub.close()
    members = problem.members(front)
    if not len(front) and stopped_by != "cancel":
        raise Refusal(
            "search_failed",
            "Every model diverged or gave figures that are not finite. Narrow `family.ranges`, "
            "or look for extreme values in the data.",
        )
    assessments = [assessment for share in shares for assessment in share.assessments]
    assessments.sort(key=lambda assessment: assessment.generation)
    found = _by_member(assessments)
    assert not found or len(assessments) == len(members.models)
    conclusion = problem.conclude(front, members, found, _covered_by_any(shares))
    is_shown = np.bincount(members.owners[conclusion.order], minlength=len(members.models)) > 0
    kept = set(members.models.generations[is_shown].tolist())
    assessments = [assessment for assessment in assessments if assessment.generation in kept]
    lost = problem.thinning_loss(hub.gauge, front, tally.value) if tally.thinned else None
    result = JobResult(
        classes=dataset.classes.labels if dataset.classes else None,
        objectives=[objective.name for objective in problem.objectives],
        directions=[objective.direction for objective in problem.objectives],
        front_size=len(conclusion.order),
        measure=problem.measure,
        scores={split: {problem.measure: score} for split, score in conclusion.scores.items()},
        rows={split: len(rows) for split, rows in problem.rows.items()},
        features=dataset.encoder.features,
        generations=tally.generations,
        candidates=tally.candidates,
        models_evaluated=tally.models,
        stopped_by=stopped_by,
        thinning=Thinning(dropped=tally.thinned, loss=lost) if tally.thinned else None,
        warnings=dataset.warnings + conclusion.warnings,
        **conclusion.extras,
    )
    return Outcome(
        problem,
        result,
        hub.to_tree(),
        conclusion.order,
        conclusion.held_out,
        conclusion.heights,
        {a.generation: a.state for a in assessments if a.state is not None},
        {a.generation: a.search_outputs for a in assessments if a.search_outputs is not None},
    )


def _covered_by_any(shares: Sequence[Share]) -> Covered:
    covered: Covered = {}
    for share in shares:
        covered |= {
            split: part | covered.get(split, False) for split, part in share.covered.items()
        }
    return covered


def _by_member(assessments: list[Assessment]) -> dict[Split, Findings]:
    """Models are in order of generation, and so are their members."""
    if not assessments:
        return {}
    return {
        split: {
            name: np.concatenate([assessment.findings[split][name] for assessment in assessments])
            for name in findings
        }
        for split, findings in assessments[0].findings.items()
    }
