"""Random draws without state: each depends only on (seed, run, purpose, index, attempt).

The index is the number of faults so far, and the attempt counts diagnoses since the last one. So results do not depend
on workers or engines, and two policies meet the same faults and, as far as they can, the same luck.
"""

import math

KEY, GAP, NODE, DIAGNOSIS, WRONG_NODE, RELAPSE, FALSE_ALARM = range(7)
PURPOSES = 32

GOLDEN, LANE = 0x9E3779B97F4A7C15, 0xD1B54A32D192ED03
MIX_1, MIX_2 = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
MASK = 2**64 - 1
GRAIN = 2.0**-52


def uniform(key: int, purpose: int, index: int, attempt: int) -> float:
    """A draw strictly between 0 and 1, from SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = (key + index * GOLDEN + (attempt * PURPOSES + purpose) * LANE) & MASK
    z = (z ^ z >> 30) * MIX_1 & MASK
    z = (z ^ z >> 27) * MIX_2 & MASK
    return (((z ^ z >> 31) >> 12) + 0.5) * GRAIN


def run_key(seed: int, run: int) -> int:
    return int(uniform(seed, KEY, run, 1) / GRAIN)


def exponential(key: int, purpose: int, index: int, attempt: int) -> float:
    """An exponential draw of mean 1."""
    return -math.log(uniform(key, purpose, index, attempt))
