"""Unbinned fits and optimal bins, on the Gaussian toy. Run it on an idle machine."""

import statistics

import numpy as np
from timing import seconds

from jettag import stats


def report(title, work, rounds=3):
    times = [seconds(work) for _ in range(rounds)]
    print(f"{title}: {statistics.mean(times):.2f} ± {statistics.stdev(times) / rounds**0.5:.2f} s")


random = np.random.default_rng(0)
log_ratio = 2 * random.normal(2 * (random.random(10_000_000) < 0.3)) - 2
starts = random.integers(len(log_ratio) - 100_000, size=1000)
report(
    "1,000 fits of 100,000 jets",
    lambda: [stats.fit_fraction(log_ratio[i : i + 100_000]).error for i in starts],
)
report("8 bins for 10M scores", lambda: stats.ClassifierScores(log_ratio, 0.3).optimal_edges(8))
