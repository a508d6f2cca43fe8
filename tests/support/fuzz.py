"""Seeded random JSON for property tests."""

from __future__ import annotations

import random

SCALARS = (0, 1, -1, 2**70, 0.5, 1e300, True, False, "", "a", "1Gi", "In", "Exists", "a b\n", "\U0001f407", "{{ x }}")


def generators(count=300):
    """One for each case, so that a failing one can be run alone by its seed."""
    return map(random.Random, range(count))


def value(rng, keys="abc", depth=3, scalars=SCALARS):
    shape = rng.random() if depth else 1
    if shape < 0.5:
        return mapping(rng, keys, depth, scalars)
    if shape < 0.7:
        return [value(rng, keys, depth - 1, scalars) for dummy in range(rng.randrange(3))]
    return rng.choice(scalars)


def mapping(rng, keys="abc", depth=3, scalars=SCALARS):
    return {key: value(rng, keys, depth - 1, scalars) for key in rng.sample(keys, rng.randrange(4))}


def spoilt(rng, tree):
    """A copy in which one random part is anything at all."""
    if not isinstance(tree, (dict, list)) or not tree or rng.random() < 0.15:
        return value(rng, scalars=(*SCALARS, None), depth=rng.randrange(3))
    result = tree.copy()
    key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    result[key] = spoilt(rng, tree[key])
    return result
