"""Random numbers that an opposing expert can repeat: RAT-STATS's, or SHA-256's where those cannot reach every unit.

Only whole-number and basic floating-point arithmetic is used, which no library version changes.
"""

import hashlib
import itertools
import math
import secrets
import struct
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine.core.words import listing
from engine.errors import InputError

MODULI = (30269, 30307, 30323)
MULTIPLIERS = (171, 172, 170)
LARGEST_NUMBER = 10**12  # the generator's own period is only seven times this
RAT_STATS, SHA_256 = "rat-stats", "sha-256"
SEQUENCES = 2**16  # that RAT-STATS's seeds can start
TOLERABLY_UNREACHED = 1e-4  # units, in expectation
STRONGER = "RAT-STATS's generator may not reach every unit of so large a universe, so SHA-256 drew this sample."


class Stream:
    """The Wichmann-Hill sequence that a seed starts."""

    description = "RAT-STATS single-stage random numbers (Wichmann-Hill), from 1 to each stratum's size"

    def __init__(self, seed: float) -> None:
        self._cycles = [
            _powers(multiplier, modulus) * start % modulus / modulus
            for start, multiplier, modulus in zip(starting_state(seed), MULTIPLIERS, MODULI, strict=True)
        ]
        self._used = 0

    def uniforms(self, count: int) -> NDArray[np.float64]:
        """The next numbers, each in [0, 1)."""
        a, b, c = (np.resize(np.roll(cycle, -self._used), count) for cycle in self._cycles)
        self._used += count
        total = a + b + c
        return total - np.floor(total)

    def offsets(self, count: int, span: int) -> NDArray[np.int64]:
        """The next whole numbers, each from 0 to span - 1."""
        return (self.uniforms(count) * span).astype(np.int64)


class HashStream:
    """The SHA-256 of "SEED,1", "SEED,2" and so on. Every seed starts a sequence of its own."""

    description = "SHA-256 of the stratum's seed and a counter, modulo the stratum's size"

    def __init__(self, seed: float) -> None:
        starting_state(seed)  # refuses a seed that is no number
        self._texts = (f"{seed_text(seed)},{counter}" for counter in itertools.count(1))

    def offsets(self, count: int, span: int) -> NDArray[np.int64]:
        digests = (hashlib.sha256(text.encode()).digest() for text in itertools.islice(self._texts, count))
        return np.array([int.from_bytes(digest, "big") % span for digest in digests], np.int64)


GENERATORS: dict[str, type[Stream] | type[HashStream]] = {RAT_STATS: Stream, SHA_256: HashStream}


def unreached(universe: int, sample: int) -> float:
    """How many units are expected to be in none of the samples that RAT-STATS can draw."""
    return universe * (1 - sample / universe) ** SEQUENCES


def generator_for(strata: Iterable[tuple[int, int]]) -> str:
    """RAT-STATS's, unless it may give some unit no chance. Each stratum is its size and its sample's."""
    return RAT_STATS if sum(unreached(*stratum) for stratum in strata) < TOLERABLY_UNREACHED else SHA_256


def starting_state(seed: float) -> tuple[int, ...]:
    """The generator's three numbers. Only 16 bits of the seed reach them."""
    if not math.isfinite(seed):
        raise InputError("The seed must be an ordinary number, such as 4967669.23.")
    first_half, second_half = struct.unpack(">HH", struct.pack(">d", seed)[:4])
    scrambled = 256 * (first_half ^ second_half) + 134
    state = []
    for modulus in MODULI:
        value = float(modulus)
        while value >= modulus:
            scrambled = (1140671485 * scrambled + 12820163) % 2**24
            value = modulus * scrambled / 2**24 + 1
        state.append(int(value))
    return tuple(state)


def random_numbers(
    seed: float, low: int, high: int, size: int, spares: int = 0, generator: str = RAT_STATS
) -> tuple[list[int], list[int]]:
    """A sample and its spares from low to high inclusive, without repeats, in draw order."""
    span, wanted = high - low + 1, size + spares
    if generator not in GENERATORS:
        raise InputError(f"The generator must be {listing(GENERATORS, 'or')}.")
    if span < 1:
        raise InputError(f"The low number, {low:,}, is above the high number, {high:,}.")
    if max(abs(low), abs(high)) > LARGEST_NUMBER:
        raise InputError(f"The generator gives numbers only up to {LARGEST_NUMBER:,}.")
    if size < 1 or spares < 0:
        raise InputError("The size must be at least 1, and spares cannot be negative.")
    if wanted > span:
        raise InputError(
            f"The sample and its spares need {wanted:,} different numbers, "
            f"but there are only {span:,} from {low:,} to {high:,}."
        )
    stream = GENERATORS[generator](seed)
    taken = np.empty(0, dtype=np.int64)
    while len(taken) < wanted:
        candidates = np.concatenate([taken, low + stream.offsets(2 * wanted, span)])
        _, first_seen = np.unique(candidates, return_index=True)
        taken = candidates[np.sort(first_seen)]
    return taken[:size].tolist(), taken[size:wanted].tolist()


def stratum_seeds(seed: float, strata: int) -> list[float]:
    """One seed a stratum, no two of which start the same sequence.

    A simple random sample uses the seed itself, so RAT-STATS repeats it from that seed.
    """
    if strata == 1:
        return [seed]
    starting_state(seed)  # refuses a seed that is no number
    if strata > 2**15:
        raise InputError(f"The generator has too few sequences for {strata:,} strata.")
    by_state: dict[tuple[int, ...], float] = {}
    attempts = itertools.count(1)
    while len(by_state) < strata:
        digest = hashlib.sha256(f"{seed_text(seed)}/{next(attempts)}".encode()).digest()
        candidate = float(int.from_bytes(digest[:3], "big"))
        by_state.setdefault(starting_state(candidate), candidate)
    return list(by_state.values())


def new_seed() -> float:
    """A seed that nobody chose, from the operating system's randomness."""
    return float(1_000_000 + secrets.randbelow(9_000_000))


def read_seed(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"The seed must be a plain number, such as 4967669.23, and not {text!r}.") from None


def seed_text(seed: float) -> str:
    """Every digit of a seed: a rounded one may give another sample."""
    return repr(float(seed)).removesuffix(".0")


@cache
def _powers(multiplier: int, modulus: int) -> NDArray[np.int64]:
    """One full cycle of multiplier^1, multiplier^2, ... for a prime modulus."""
    steps = itertools.repeat(multiplier, modulus - 1)
    return np.array(list(itertools.accumulate(steps, lambda x, m: x * m % modulus)), np.int64)
