"""Where the entries of a comparison stand on one split."""

import math
from dataclasses import dataclass, field

from skerry_schema.base import Estimate
from skerry_schema.comparisons import ComparisonTable, Difference, Mistake, Place


@dataclass
class Standing:
    """The entries' figures, and how far each is behind the leader."""

    labels: list[str]
    values: list[Estimate]
    delta: list[list[Estimate]] | None = None
    # For G: by entry, the mistakes that it keeps rarer than the leader does.
    better_at: dict[int, list[Mistake]] = field(default_factory=dict)
    # By entry, once the rows have been resampled: its gap, and whether that is more than chance.
    tested: dict[int, tuple[Estimate, bool]] = field(default_factory=dict)

    def merits(self) -> list[tuple[float, float]]:
        """Higher for a better entry; by logarithm, since G can be below the smallest float."""
        return [(-math.inf if v.log10 is None else v.log10, v.value or 0) for v in self.values]

    def order(self) -> list[int]:
        """Best first, and by label in a tie, so that the order of the request does not matter."""
        by_label = sorted(range(len(self.labels)), key=self.labels.__getitem__)
        return sorted(by_label, key=self.merits().__getitem__, reverse=True)

    def differences(self) -> list[Difference]:
        """In ranking order. None if the measure is undefined."""
        leader, *others = self.order()
        if (best := self.values[leader].value) is None:
            return []
        differences = []
        for other in others:
            untested = Estimate.exact(best - (self.values[other].value or 0)), None
            gap, is_apart = self.tested.get(other, untested)
            differences.append(
                Difference(
                    leader=self.labels[leader],
                    other=self.labels[other],
                    estimate=gap,
                    distinguishable=is_apart,
                    other_is_better_at=self.better_at.get(other, []),
                )
            )
        return differences


def standings(table: ComparisonTable) -> dict[str, Place]:
    """By label, as the table's verdict has them. There are none without two figures to rank."""
    if not table.differences:
        return {}
    labels = [entry.label for entry in table.entries]
    merits = dict(zip(labels, Standing(labels, table.values).merits(), strict=True))
    best = [label for label in table.ranking if merits[label] == merits[table.ranking[0]]]
    return places(best, {each.other: each.distinguishable for each in table.differences})


def places(best: list[str], is_apart: dict[str, bool | None]) -> dict[str, Place]:
    """`best` share the best figure. `is_apart` says who is behind by more than chance, if known."""
    behind: dict[bool | None, Place] = {True: "clearly_behind", False: "too_close", None: "behind"}
    first: Place = "tied" if len(best) > 1 else "leads"
    return {label: behind[each] for label, each in is_apart.items()} | dict.fromkeys(best, first)
