"""Slow restatements of the definitions. They share no code with the engine."""

import numpy as np


def dominates(a, b):
    return (a <= b).all(axis=-1) & (a < b).any(axis=-1)


def beats(a, a_key, b, b_key):
    return dominates(a, b) | ((a == b).all(axis=-1) & (a_key < b_key))


def unbeaten(points, keys):
    pairs = zip(points, keys, strict=True)
    return np.flatnonzero([not beats(points, keys, point, key).any() for point, key in pairs])


def decisions(probabilities, matrix):
    risks = np.zeros_like(probabilities)
    for k, row in enumerate(matrix.astype(probabilities.dtype)):
        risks += probabilities[:, [k]] * row
    return risks.argmin(axis=1)


def errors(predicted, y, n_classes):
    classes = range(n_classes)
    return [np.sum((y == k) & (predicted == j)) for k in classes for j in classes if j != k]


def g(rates, n_classes, samples=20_000, seed=0):
    width = n_classes * (n_classes - 1)
    points = np.random.default_rng(seed).dirichlet(np.ones(width + 1), samples)[:, :width]
    points = points * (n_classes - 1)
    return np.mean([(rates <= z).all(axis=1).any() for z in points[(points <= 1).all(axis=1)]])


def neighbours(x, query, depth, allowed):
    distances = np.sqrt(((x.astype(float) - query) ** 2).sum(axis=1))
    order = [row for row in np.argsort(distances, kind="stable") if allowed[row]][:depth]
    return order, distances[order]
