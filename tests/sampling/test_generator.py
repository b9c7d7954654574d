import json
import math
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.sampling.generator import (
    Stream,
    generator_for,
    random_numbers,
    seed_text,
    starting_state,
    stratum_seeds,
    unreached,
)


def one_at_a_time(seed, low, high, wanted):
    a, b, c = starting_state(seed)
    taken = {}
    while len(taken) < wanted:
        a, b, c = a * 171 % 30269, b * 172 % 30307, c * 170 % 30323
        taken.setdefault(low + math.floor((a / 30269 + b / 30307 + c / 30323) % 1 * (high - low + 1)))
    return list(taken)


def test_ratstats_2010_screenshot():
    """Draw order and value of the smallest numbers, from the comparisons in github.com/cbtek/RStats2017."""
    sample, _ = random_numbers(4967669.23, -5000, 50000, 400, 500)
    assert [(sample.index(value) + 1, value) for value in sorted(sample)[:3]] == [
        (264, -4972),
        (293, -4704),
        (225, -4630),
    ]


def test_every_reference_vector(shared):
    for case in json.loads((shared / "reference/sampling/ratstats_vectors.json").read_bytes())["random_numbers"]:
        sample, spares = random_numbers(case["seed"], case["low"], case["high"], case["sample"], case["spares"])
        smallest = case.get("ratstats2010_smallest_order_value") or case["entry_smallest_order_value"]
        assert [[sample.index(value) + 1, value] for value in sorted(sample)[: len(smallest)]] == smallest
        assert sum(sample + spares) == case["entry_sum_all"]


@given(st.floats(-1e9, 1e9), st.integers(-50, 50), st.integers(1, 60), st.integers(0, 20), st.integers(0, 300))
def test_agrees_with_the_plain_algorithm(seed, low, size, spares, room):
    high = low + size + spares + room - 1
    sample, extra = random_numbers(seed, low, high, size, spares)
    assert len(sample) == size
    assert sample + extra == one_at_a_time(seed, low, high, size + spares)


def test_a_stream_goes_on_past_each_cycle():
    stream = Stream(7)
    pieces = [*stream.uniforms(30_000), *stream.uniforms(40_000), *stream.uniforms(5)]
    assert pieces == Stream(7).uniforms(70_005).tolist()
    assert random_numbers(7, 1, 10**9, 31_000)[0] == one_at_a_time(7, 1, 10**9, 31_000)


def test_near_seeds_collide_but_the_seeds_of_strata_never_do():
    assert starting_state(20270101) == starting_state(20270111)
    seeds = stratum_seeds(20270101, 2_000)
    assert len({starting_state(seed) for seed in seeds}) == 2_000
    assert seeds[:3] != stratum_seeds(20270111, 3)
    assert stratum_seeds(20270101, 1) == [20270101]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((1, 1, 10, 11), "only 10"),  # other tools hang here
        ((1, 1, 10, 8, 3), "only 10"),
        ((1, 10, 1, 2), "above the high"),
        ((1, 1, 10, 0), "at least 1"),
        ((1, 1, 10**30, 2), "only up to"),
        ((math.nan, 1, 10, 2), "seed"),
    ],
)
def test_impossible_requests_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        random_numbers(*arguments)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_printed_seed_is_never_rounded(seed):
    assert float(seed_text(seed)) == seed


def test_the_command(cli):
    result = cli("random", "--seed", "10661935.55", "--low", 0, "--high", 101, "--size", 4, "--spares", 1)
    assert json.loads(result.out) == {"seed": "10661935.55", "sample": [21, 33, 44, 23], "spares": [35]}
    refused = cli("random", "--seed", "19x5", "--low", 1, "--high", 9, "--size", 2)
    assert (refused.status, refused.out) == (2, "") and "--seed" in refused.err


def test_the_stronger_generator_is_used_only_where_some_unit_may_have_no_chance():
    assert unreached(1_000_000, 30) / 1_000_000 == pytest.approx(0.14, abs=0.005)
    assert generator_for([(20_000, 10), (50, 50)]) == "rat-stats"
    assert generator_for([(500, 30), (1_000_000, 30)]) == "sha-256"
    by_hand = [int(sha256(f"41.5,{counter}".encode()).hexdigest(), 16) % 10**6 + 1 for counter in range(1, 6)]
    assert random_numbers(41.5, 1, 10**6, 3, 2, "sha-256") == (by_hand[:3], by_hand[3:])
