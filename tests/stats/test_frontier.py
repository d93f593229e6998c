import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettag import stats


def test_reference_frontier():
    chosen = stats.pareto_front([0.6, 0.7, 0.7, 0.8, 0.9, 0.85], [1, 3, 4, 2, 9, 9])
    assert chosen.tolist() == [True, False, False, True, True, False]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_frontier_equals_its_definition(points):
    expected = [not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points) for p in points]
    assert stats.pareto_front([p[0] for p in points], [p[1] for p in points]).tolist() == expected


def test_gap_keeps_its_sign_and_propagates_both_errors(random):
    nominal, shifted = stats.Estimate(0.8, 0.004), stats.Estimate(0.84, 0.003)
    drawn = 100 * (1 - random.normal(*shifted, 200_000) / random.normal(*nominal, 200_000))
    assert stats.signed_gap(nominal, shifted) == pytest.approx((-5, drawn.std()), rel=0.005)
    assert stats.gap(nominal, shifted) == pytest.approx((5, drawn.std()), rel=0.005)
