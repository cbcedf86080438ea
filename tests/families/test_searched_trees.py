"""The search for small trees, beside slow and obvious versions of its moves."""

from itertools import product

import numpy as np
import pytest

from skerry_engine.families.searched import moves
from skerry_engine.families.searched.beam import Beam
from skerry_engine.families.searched.bins import Binned
from skerry_engine.families.searched.loss import Loss
from skerry_engine.families.searched.stating import state_of_shape
from skerry_engine.families.trees import Tree


def rows(seed, n_rows=200):
    """Two numbers, and a category of four levels that some rows lack."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(5, size=n_rows)
    x = np.column_stack([rng.integers(6, size=(n_rows, 2)), np.eye(5)[levels, 1:]])
    y = ((x[:, 0] > 2) ^ np.isin(levels, [1, 4]) ^ (rng.random(n_rows) < 0.15)) * 1
    return x.astype(np.float32), y, rng.uniform(0.5, 1.5, n_rows)


def losses(y, weights):
    costs = np.array([[0, 1, 0.4], [3, 0, 0.4]])[y]
    return {
        "numbers": Loss.of_numbers(y + weights, weights),
        "probabilities": Loss.of_classes(y, 2, weights, None),
        "mistakes": Loss.of_classes(y, 2, weights, 1 - np.eye(2)[y]),
        "costs": Loss.of_costs(y, 2, weights, costs),
    }


def naive_loss(loss, leaf):
    total = 0
    for terms in (loss.terms[leaf == each] for each in np.unique(leaf)):
        weights, targets, charges = np.split(terms, [1, 1 + loss.n_targets], axis=1)
        mean, charges = targets.sum(axis=0) / weights.sum(), charges.sum(axis=0)
        total += np.sum(weights * (targets / weights - mean) ** 2 - targets**2 / weights)
        if len(charges):
            total += charges.min() if loss.by_charge else charges[mean.argmax()]
    return total


def naive_leaves(bins, shape):
    def leaf(row, node=0):
        if shape.column[node] < 0:
            return node
        return leaf(row, shape.first[node] + int(shape.sides[node, row[shape.column[node]]]))

    return np.array([leaf(row) for row in bins])


@pytest.mark.parametrize("kind", ["numbers", "probabilities", "mistakes", "costs"])
@pytest.mark.parametrize("seed", range(3))
def test_a_leaf_gets_each_column_s_best_split(kind, seed):
    x, y, weights = rows(seed)
    binned, loss = Binned.of(x, [np.arange(2, 6)]), losses(y, weights)[kind]
    given = binned.bins, loss.terms, np.arange(len(y)), binned.n_bins, binned.is_category
    gains, sides = moves.best_splits(*given, 1, loss.n_targets, loss.by_charge)
    whole = naive_loss(loss, 0 * y)
    for at, bins in enumerate(binned.bins.T):
        assert gains[at] == pytest.approx(whole - naive_loss(loss, sides[at][bins]))
        every = (
            np.array(list(product([0, 1], repeat=5)))
            if binned.is_category[at]
            else np.triu(np.ones((6, 6), int))
        )
        assert gains[at] == pytest.approx(max(whole - naive_loss(loss, s[bins]) for s in every))


@pytest.mark.parametrize("seed", range(3))
def test_a_split_is_chosen_again_for_the_leaves_below_it(seed):
    x, y, weights = rows(seed)
    binned, loss = Binned.of(x, [np.arange(2, 6)]), losses(y, weights)["costs"]
    tree = Beam(binned, loss, 3, 2).best(5)
    shape = tree.leaf, tree.column, tree.first, tree.sides
    for node in np.flatnonzero(tree.column >= 0):
        under, reached, savings = moves.alternatives(
            binned.bins, loss.terms, *shape, tree.slopes, node
        )
        for side in (0, 1):
            kept, tree.sides[node] = tree.sides[node].copy(), side
            assert (naive_leaves(binned.bins[under], tree) == reached[:, side]).all()
            tree.sides[node] = kept
        left, right = ((loss.terms[under] * tree.slopes[each]).sum(axis=1) for each in reached.T)
        at, sides = moves.best_sides(savings, binned.n_bins, binned.is_category, np.zeros(3))
        bins, saved = binned.bins[under].T, left - right
        best = [saved[bins[column] > cut].sum() for column in (0, 1) for cut in range(5)]
        best.append(np.bincount(bins[2], saved).clip(min=0).sum())
        assert saved @ sides[bins[at]] == pytest.approx(max(best))


@pytest.mark.parametrize("kind", ["numbers", "probabilities", "mistakes", "costs"])
def test_each_size_keeps_its_caps_and_its_state_sends_rows_as_the_search_did(kind):
    x, y, weights = rows(0)
    binned, loss = Binned.of(x, [np.arange(2, 6)]), losses(y, weights)[kind]
    beam, family = Beam(binned, loss, 10, 3), Tree(None)
    for size in range(2, 9):
        tree = beam.best(size)
        counts = np.unique(tree.leaf, return_counts=True)[1]
        assert len(counts) <= size and counts.min() >= 10
        assert (naive_leaves(binned.bins, tree) == tree.leaf).all()
        assert tree.loss == pytest.approx(naive_loss(loss, tree.leaf))
        assert tree.loss <= beam.best(size - 1).loss
        state = state_of_shape(family, tree, binned, (x, tree.leaf * 1.0, weights), 0)
        assert family.is_sound(state, x.shape[1])
        assert family.outputs(state, x) == pytest.approx(tree.leaf, abs=1e-5)
