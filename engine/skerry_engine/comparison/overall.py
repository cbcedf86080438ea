"""Ranks the families across data sets, by their place on each."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import bdtr

from skerry_engine.comparison.standing import Standing, places
from skerry_engine.comparison.verdict import ROWS, listed
from skerry_schema.comparisons import ComparisonTable, OverallEntry, OverallRanking
from skerry_schema.errors import quoted

_LEVEL = 0.05
_SHUFFLES = 9_999


def overall_ranking(tables: list[ComparisonTable]) -> OverallRanking | None:
    """From each data set's first table. None without two data sets that rank two families."""
    labels = sorted({entry.label for table in tables for entry in table.entries})
    complete = [table for table in tables if _ranks_all(table, labels)]
    split = min((table.split for table in complete), key=list(ROWS).index, default="test")
    used = [table for table in complete if table.split == split]
    # The same table with another target or split is no new evidence, so it counts once.
    by_dataset: dict[str, list[np.ndarray]] = {}
    for table in used:
        by_dataset.setdefault(table.dataset, []).append(_table_ranks(table, labels))
    if len(by_dataset) < 2 or len(labels) < 2:
        return None
    ranks = np.array([_ranks(np.mean(each, axis=0)) for each in by_dataset.values()])
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    ranking = OverallRanking(
        split=split,
        measure=used[0].measure,
        datasets=list(by_dataset),
        entries=[_entry(labels[i], ranks[:, i], ranks[:, order[0]], len(labels)) for i in order],
        p_value=_friedman_p_value(tuple(map(tuple, ranks.tolist()))),
        verdict="",
    )
    ranking.entries[0].p_value = ranking.entries[0].distinguishable = None
    least = ranking.entries[0].mean_rank
    best = [entry.label for entry in ranking.entries if entry.mean_rank == least]
    standings = places(best, {entry.label: entry.distinguishable for entry in ranking.entries})
    for entry in ranking.entries:
        entry.standing = standings[entry.label]
    left_out = [table.dataset_name for table in tables if not any(table is each for each in used)]
    ranking.verdict = _verdict(ranking, left_out)
    return ranking


def _ranks_all(table: ComparisonTable, labels: list[str]) -> bool:
    return len(table.entries) == len(labels) and all(v.value is not None for v in table.values)


def _table_ranks(table: ComparisonTable, labels: list[str]) -> np.ndarray:
    own = [entry.label for entry in table.entries]
    merits = dict(zip(own, Standing(own, table.values).merits(), strict=True))
    best_first = sorted(merits.values(), reverse=True)
    return _ranks(np.array([best_first.index(merits[label]) for label in labels]))


def _ranks(losses: np.ndarray) -> np.ndarray:
    """From 1 for the lowest. Those that tie share the mean of their places."""
    ordered = np.sort(losses)
    return (ordered.searchsorted(losses, "left") + ordered.searchsorted(losses, "right") + 1) / 2


def _entry(label: str, ranks: np.ndarray, leader: np.ndarray, n_families: int) -> OverallEntry:
    behind, ahead = int((ranks > leader).sum()), int((ranks < leader).sum())
    p_value = _sign_test(behind, ahead, n_families)
    return OverallEntry(
        label=label,
        ranks=ranks.tolist(),
        mean_rank=ranks.mean(),
        wins=int((ranks == 1).sum()),
        p_value=p_value,
        distinguishable=p_value <= _LEVEL,
    )


def _sign_test(behind: int, ahead: int, n_families: int) -> float:
    """Exact and two-sided, times the number of pairs, as the leader is picked by the same ranks."""
    if behind <= ahead:
        return 1.0
    return min(1.0, 2 * float(bdtr(ahead, behind + ahead, 0.5)) * math.comb(n_families, 2))


@lru_cache(1_024)
def _friedman_p_value(ranks: tuple[tuple[float, ...], ...]) -> float:
    """By shuffling each data set's ranks, since the χ² approximation needs many data sets."""
    rng, sums = np.random.default_rng(0), np.zeros((_SHUFFLES, len(ranks[0])))
    for row in sorted(map(sorted, ranks)):
        sums += rng.permuted(np.broadcast_to(row, sums.shape), axis=1)
    as_spread = np.square(sums).sum(axis=1) >= np.square(np.sum(ranks, axis=0)).sum()
    return (int(as_spread.sum()) + 1) / (_SHUFFLES + 1)


def _verdict(ranking: OverallRanking, left_out: list[str | None]) -> str:
    (leader, *others), count = ranking.entries, len(ranking.datasets)
    tied = [entry.label for entry in ranking.entries if entry.standing in ("leads", "tied")]
    subject = f"{listed(tied, 'and')} {'tie for' if len(tied) > 1 else 'has'}"
    wins = f", and wins {leader.wins} of them" if len(tied) == 1 else ""
    sentences = [
        f"Across {count} data sets, {subject} the best mean rank by {ranking.measure} on "
        f"{ROWS[ranking.split]} ({leader.mean_rank:.3g}){wins}."
    ]
    close = [entry.label for entry in others if not entry.distinguishable]
    if not close:
        sentences.append("It beats every other family more often than chance would explain.")
    elif count < (needed := _fewest_data_sets(len(ranking.entries))):
        if ranking.p_value <= _LEVEL:
            sentences.append(f"The families are not all alike (p = {ranking.p_value:.2g}).")
        sentences.append(
            f"It would take at least {needed} data sets to show that one is the best in general."
        )
    else:
        sentences.append(
            f"These data sets cannot tell {leader.label} apart from {listed(close, 'or')}."
        )
    if left_out:
        sentences.append(f"Left out, as not every family has a figure there: {quoted(left_out)}.")
    return " ".join(sentences)


def _fewest_data_sets(n_families: int) -> int:
    """That the sign test needs, if one family wins them all."""
    return math.ceil(math.log2(2 * math.comb(n_families, 2) / _LEVEL))
