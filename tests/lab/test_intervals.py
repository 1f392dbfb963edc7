from collections import Counter
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rulewright.lab import intervals
from rulewright.lab.accumulators import MAX_BINS, Histogram, Moments, moments

WIDE = st.lists(st.integers(-(2**31), 2**31 - 1) | st.integers(-300, 300), min_size=1, max_size=8)


def sums_of(x, y=1):
    return moments(np.array([x]), y if isinstance(y, int) else np.array([y]))[0]


@given(WIDE)
def test_sums_are_exact_past_64_bits(values):
    sums = sums_of(values)
    assert (sums.games, sums.x, sums.xx) == (len(values), sum(values), sum(value**2 for value in values))


@given(st.lists(WIDE, min_size=1, max_size=4))
def test_a_histogram_is_the_same_however_it_is_put_together(parts):
    values = [value for part in parts for value in part]
    whole = Histogram.of(np.array(values))
    assert whole.counts == Counter(value >> whole.shift for value in values)
    assert max(whole.counts) - min(whole.counts) < MAX_BINS
    for order in (parts, parts[::-1]):
        assert reduce(Histogram.plus, (Histogram.of(np.array(part)) for part in order)) == whole


@pytest.mark.parametrize(("wins", "games"), [(0, 1), (0, 20), (20, 20), (7, 20), (585, 1000)])
def test_a_plain_share_has_the_exact_binomial_interval(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="exact")
    assert intervals.share(sums_of([1] * wins + [0] * (games - wins))) == pytest.approx((wins / games, *expected))


def test_a_mean_has_students_interval():
    values = [3, 9, 4, 4, 12, -2, 7]
    assert intervals.mean(sums_of(values))[1:] == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )


def test_few_games_prove_little():
    assert intervals.mean(Moments()) is None and intervals.share(Moments()) is None
    assert not intervals.mean(sums_of([5])).excludes(10**9)
    assert not intervals.difference(intervals.mean(sums_of([5, 5])), intervals.mean(sums_of([6, 6]))).excludes(0)
    assert not intervals.share(sums_of([1, 1, 1], 2)).excludes(0.8)


def test_seats_that_move_together_count_as_one_game():
    alone = [1] * 300 + [0] * 700
    assert intervals.share(sums_of([4 * each for each in alone], 4)) == pytest.approx(intervals.share(sums_of(alone)))


def _split_wins(random, games):
    return random.choice([0, 2, 3, 6], games, p=[0.5, 0.1, 0.2, 0.2]), 6, 1 / 3


def _habits(random, games):
    """A game offers a move some number of times, and its players take it either seldom or often."""
    offered = random.integers(0, 30, games)
    return random.binomial(offered, random.choice([0.05, 0.75], games)), offered, 0.4


@pytest.mark.parametrize("draw", [_split_wins, _habits])
def test_intervals_of_shares_hold_the_truth_95_times_in_100_and_are_not_needlessly_wide(draw):
    random, trials = np.random.default_rng(1), 1500
    samples = (draw(random, 200) for _ in range(trials))
    missed = sum(intervals.share(sums_of(x, y)).excludes(truth) for x, y, truth in samples)
    assert 0.02 < missed / trials < 0.06


def test_a_difference_of_means_is_close_to_welchs():
    random = np.random.default_rng(2)
    before, after = random.integers(0, 50, 400), random.integers(0, 20, 300)
    expected = stats.ttest_ind(after, before, equal_var=False).confidence_interval()
    found = intervals.difference(intervals.mean(sums_of(before)), intervals.mean(sums_of(after)))
    assert found[1:] == pytest.approx(tuple(expected), abs=0.01)
