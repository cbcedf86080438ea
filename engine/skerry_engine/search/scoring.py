"""After the last round: fit the front's models, score them on held-out rows, and sum up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from skerry_engine.archive.population import Population
from skerry_engine.families.base import Outputs, State
from skerry_engine.learning.learner import OutOfFold
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.problems.base import Covered, FrontSummary, MemberScores, Problem
from skerry_engine.problems.headline import headline, rarer_class
from skerry_engine.problems.preferences import preferred_member
from skerry_engine.search.central_archive import CentralArchive
from skerry_engine.search.messages import Final, Map
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Split
from skerry_schema.errors import Refusal
from skerry_schema.jobs import BestModel, JobResult, StoppedBy, Thinning
from skerry_schema.notices import Coded

_SETTLED = 0.002  # a smaller gain in hypervolume is no reason to go on


@dataclass(frozen=True)
class ScoredModel:
    """One of the front's models, with its members' scores and whatever is stored of it."""

    generation: int
    scores: dict[Split, MemberScores]
    state: State | None  # its fit on all the search rows
    search_outputs: np.ndarray | None
    own_outputs: Outputs | None
    best: BestModel | None  # for the job's best model alone


@dataclass(frozen=True)
class ScoredPart:
    """The part of the front that one worker has scored."""

    models: list[ScoredModel]
    covered: Covered
    cpu_seconds: float = 0


def score_part(
    problem: Problem,
    members: Population,
    chosen: np.ndarray,
    map_models: Map = map,
    finals: Sequence[Final] = (),
) -> ScoredPart:
    """Fits and scores the models marked in `chosen` (n_models,), so that workers can share them."""
    for final in finals:
        for genes, scaling in zip(
            final.candidates.models.genes, final.candidates.models.calibrations, strict=True
        ):
            problem.learner.remember(genes, OutOfFold(Outputs(final.outputs), scaling))
    models = _score_models(problem, members, chosen, map_models)
    points = {split: scores.points for split, scores in _concatenated(models).items()}
    points["search"] = members.points.compress(chosen[members.model_index], axis=0)
    return ScoredPart(models, {s: problem.covered(part, s) for s, part in points.items()})


def conclude(
    archive: CentralArchive, parts: Sequence[ScoredPart], stopped_by: StoppedBy
) -> Outcome:
    """The finished job. A cancelled one has no parts, so its front has search figures only, and
    they are those of the rows that the search itself used."""
    problem, front, dropped = archive.problem, archive.close(), 0
    thinning = _thinning(archive, front)
    if stopped_by != "cancel":
        problem, (front, dropped) = archive.whole, archive.on_all_rows
    if dropped:
        thinning = Thinning(dropped=archive.statistics.thinned + dropped, loss=None)
    members = problem.members(front)
    if not len(front) and stopped_by != "cancel":
        raise Refusal(
            "search_failed",
            "Every model diverged or gave figures that are not finite. Narrow `family.ranges`, "
            "or look for extreme values in the data.",
        )
    models = sorted((model for part in parts for model in part.models), key=lambda m: m.generation)
    scores = _concatenated(models)
    assert not scores or len(models) == len(members.models)
    summary = problem.summarise(front, members, scores, _covered_by_any(parts))
    if problem.spec.search.approach != "pareto":
        values = problem.values(problem.search_points(members)[summary.order], "search")
        summary.result_fields["preferred"] = preferred_member(problem, values * problem.signs)
    summary.result_fields["best_model"] = next((m.best for m in models if m.best), None)
    is_shown = np.bincount(members.model_index[summary.order], minlength=len(members.models)) > 0
    shown = set(members.models.generations[is_shown].tolist())
    models = [model for model in models if model.generation in shown]
    return Outcome(
        problem,
        _result(archive, problem, summary, stopped_by, thinning),
        replace(archive.state(), finals=()),
        summary.order,
        summary.held_out,
        summary.heights,
        {m.generation: m.state for m in models if m.state is not None},
        {m.generation: m.search_outputs for m in models if m.search_outputs is not None},
        {m.generation: m.own_outputs for m in models if m.search_outputs is not None},
        None if problem is archive.problem else front,
    )


def _score_models(
    problem: Problem, members: Population, chosen: np.ndarray, map_models: Map
) -> list[ScoredModel]:
    learner, models = problem.learner, members.models
    shortlist = set(problem.shortlist(models))
    members_of = members.by_model() if problem.scored_splits else []

    best = problem.best_model(models) if len(models) else None

    def score(model: int) -> ScoredModel | None:
        genes, calibration = models.genes[model], models.calibrations[model]
        outputs_on = {
            split: learner.predict(genes, calibration, split)
            for split in (problem.rows if model == best else problem.scored_splits)
        }
        scores = {
            s: problem.score_members(genes, outputs_on[s], members.attributes[members_of[model]], s)
            for s in problem.scored_splits
        }
        generation = int(models.generations[model])
        summary = _best_model(problem, generation, genes, outputs_on) if model == best else None
        state = learner.fit(genes) if learner.is_optimised else None
        out_of_fold = learner.cross_val_predict(genes) if model in shortlist else None
        if not (scores or state or out_of_fold or summary):
            return None
        outputs = out_of_fold.outputs.by_row() if out_of_fold else None
        own = None
        if state is not None and outputs is not None:
            own = learner.own_outputs(genes, learner.fitted(genes, calibration, state), outputs)
        return ScoredModel(generation, scores, state, outputs, own, summary)

    # Models with equal genes come one after another, and so share a fit.
    alike: dict[bytes, list[int]] = {}
    for model in np.flatnonzero(chosen).tolist():
        alike.setdefault(models.genes[model].tobytes(), []).append(model)
    scored = map_models(lambda same: [score(model) for model in same], alike.values())
    return sorted(filter(None, chain.from_iterable(scored)), key=lambda each: each.generation)


def _best_model(
    problem: Problem, generation: int, genes: np.ndarray, outputs: dict[Split, Outputs]
) -> BestModel:
    positive, classes = rarer_class(problem.targets["search"]), problem.dataset.classes
    return BestModel(
        model=generation,
        parameters=problem.learner.parameters(genes),
        positive=classes.labels[positive] if classes and positive is not None else None,
        figures={
            split: headline(Predictions(problem.targets[split], each.by_row()), positive)
            for split, each in outputs.items()
        },
    )


def _thinning(archive: CentralArchive, front: Population) -> Thinning | None:
    if not (statistics := archive.statistics).thinned:
        return None
    loss = archive.problem.monitor.thinning_loss(archive.monitor_state, front, statistics.value)
    return Thinning(dropped=statistics.thinned, loss=loss)


def _result(
    archive: CentralArchive,
    problem: Problem,
    summary: FrontSummary,
    stopped_by: StoppedBy,
    thinning: Thinning | None,
) -> JobResult:
    statistics, dataset = archive.statistics, problem.dataset
    return JobResult(
        classes=dataset.classes.labels if dataset.classes else None,
        objectives=[metric.full_name for metric in problem.objectives],
        directions=[metric.direction for metric in problem.objectives],
        front_size=len(summary.order),
        measure=problem.measure,
        scores={split: {problem.measure: value} for split, value in summary.indicator.items()},
        rows={split: len(rows) for split, rows in problem.rows.items()},
        features=dataset.encoder.features,
        generations=statistics.generations,
        candidates=statistics.candidates,
        models_evaluated=statistics.models,
        stopped_by=stopped_by,
        thinning=thinning,
        warnings=dataset.warnings + summary.warnings + _unfinished_warnings(archive),
        **summary.result_fields,
    )


def _unfinished_warnings(archive: CentralArchive) -> list[str]:
    """G always grows with the candidates, but a front of subsets can settle."""
    done = archive.statistics.generations
    gain = archive.gain_since(done * 3 // 4)
    if not archive.problem.spec.problem.select_features or gain <= _SETTLED:
        return []
    rise = f"by {gain:.1%}" if np.isfinite(gain) else "from 0"
    detail = (
        f"The front was still improving: its hypervolume rose {rise} in the last quarter of "
        f"{done:,} generations. Extend the job, or raise `search.generations`."
    )
    return [Coded("still_improving", detail, generations=done)]


def _covered_by_any(parts: Sequence[ScoredPart]) -> Covered:
    covered: Covered = {}
    for part in parts:
        covered |= {split: hit | covered.get(split, False) for split, hit in part.covered.items()}
    return covered


def _concatenated(models: list[ScoredModel]) -> dict[Split, MemberScores]:
    """All the members' scores. Models are in order of generation, and so are their members."""
    return {
        split: MemberScores(
            np.concatenate([model.scores[split].points for model in models]),
            np.concatenate([model.scores[split].by_model for model in models]),
        )
        for split in (models[0].scores if models else ())
    }
