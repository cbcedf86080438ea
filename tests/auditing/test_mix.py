import numpy as np

from skerry_engine.auditing.mix import mix_change


def test_chance_alone_seldom_moves_a_mix_with_a_rare_class():
    rng, shares = np.random.default_rng(0), [0.7, 0.295, 0.005]
    draws = [(rng.multinomial(1000, shares), rng.multinomial(100, shares)) for _ in range(200)]
    assert sum(mix_change("abc", *pair).moved for pair in draws) <= 4


def test_the_shares_that_moved_are_named():
    mix = mix_change("abcd", np.array([700, 290, 10, 0]), np.array([690, 270, 40, 0]))
    assert [each.name for each in mix.shares if each.moved] == ["c"]
    assert (mix.moved, mix.shares[2].before, mix.shares[2].now) == (True, 0.01, 0.04)
