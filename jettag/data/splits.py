"""Training, validation and test jets, chosen by a fixed hash of the event number."""

import numpy as np

from jettag.data.jets import Array

SPLITS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)

VALIDATION_SHARE = 0.125
TEST_SHARES = {"nominal": 0.125, "adapt": 0.5, "shifted": 0.875}


def split_of(event: Array, test_share: float) -> Array:
    """An index into SPLITS for each event. A larger test share only takes events from training."""
    # SplitMix64. Stored runs depend on these constants.
    bits = event.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    uniform = (bits >> np.uint64(40)).astype(np.float32) / 2**24
    split = np.full(len(event), TRAIN, np.int8)
    split[uniform < VALIDATION_SHARE + test_share] = TEST
    split[uniform < VALIDATION_SHARE] = VALIDATION
    return split
