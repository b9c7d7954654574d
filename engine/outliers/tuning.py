"""Every value that moves a peer comparison, with its reason. docs/methods/outliers.md has the formulas."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    label: str  # The verb is "paid" or "ordered".
    least_spread: float  # On the log scale. A fee or a count that all peers share must not make a cent unusual.
    count_noise: float  # The variance that whole-number counts have at a size of one, however alike the peers.


VOLUME = Measure("volume", "Services per patient", least_spread=0.03, count_noise=0.03)
# Suppressed code totals make many peers seem to bill one level only, so their spread understates honest variety.
MIX = Measure("mix", "Level within a family of codes", least_spread=0.12, count_noise=0.05)
PRICE = Measure("price", "{verb} per service", least_spread=0.03, count_noise=0.01)
PER_PATIENT = Measure("per_patient", "{verb} per patient", least_spread=0.1, count_noise=0.1)
TOTAL = Measure("total", "Total {verb}", least_spread=0.1, count_noise=0.0)
MEASURES = {measure.name: measure for measure in (VOLUME, MIX, PRICE, PER_PATIENT, TOTAL)}


@dataclass(frozen=True)
class Test:
    """One question about a provider, with one Student-t."""

    name: str
    measure: Measure
    share: float  # Its part of the false flags that are allowed. A larger share flags sooner.
    most_false: float = 0.9  # The false discovery rate up to which it is a better guide to rank than heavy use alone.
    stake_power: float = 0.25  # At one, twice the dollars are flagged at twice the tail area. At zero, size is nothing.
    least_nu: float = 1.0  # At one, a file full of honest oddities, low ones too, makes the test cautious.
    least_noise: float = 0.0  # In spreads: how far the fit may shrink them, where most providers are more alike.
    furthest_above: float = math.inf  # In spreads: the most that one code can count for.


# This is the test known to foretell real sanctions, and more so in large practices. Low use is no reason to doubt
# high use, so its tail is kept thin, which puts its extremes first. Its spread includes luck, which no fit removes.
# Against so thin a tail all real billing shows a large surplus, so only its surest part goes before other discoveries.
HEAVY_USE = Test(
    "Heavy use per patient", VOLUME, share=0.2, most_false=0.12, stake_power=0.5, least_nu=15.0, least_noise=1.0
)
# Padding shows best on codes that peers bill once a patient. One such code alone is mostly a fee rule, hence the limit.
REPEATS = Test("Repeats across codes", VOLUME, share=0.1, furthest_above=6.0)
# A level has a ceiling, so its tail is thin. An upcoder is never far out, and needs a large share to be seen.
# Honest doctors can bill a third above their peers, so the fit may not shrink the spread until that looks rare.
LEVELS = Test("High levels", MIX, share=0.56, stake_power=0.5, least_nu=20.0, least_noise=0.75, furthest_above=5.0)
# A price far from peers' is mostly a rule that the file does not show, and a large practice is mostly just large.
PRICES = Test("High prices", PRICE, share=0.1)
# Honest variety gives these two a surplus in any file. Costly patients are mostly a subspecialty, so they are never
# a discovery. An enormous total must be one, since nothing else shows invented patients.
COSTLY_PATIENTS = Test("High payments per patient", PER_PATIENT, share=0.02, most_false=0.0)
LARGE_TOTAL = Test("High total", TOTAL, share=0.02, most_false=0.01)
TESTS = {test.name: test for test in (HEAVY_USE, REPEATS, LEVELS, PRICES, COSTLY_PATIENTS, LARGE_TOTAL)}

# Who the peers are
FEWEST_PEERS = 10  # A median of fewer is one or two people's habit.
FEWEST_ALIKE = 30  # A narrower group has to be this large before its noisier median is worth its fairness.
PRACTICE_SIZE = 100  # Providers to a kind of practice, on average: enough that most of its codes have those peers.
MOST_PRACTICES = 12  # In one specialty. It has no more subspecialties than this, and the time stays linear.
PRACTICE_CODES = 40  # A specialty's most widely billed codes, which tell its kinds of practice apart.

# How far peers differ
SPREAD_TRUST = 20  # A 90th percentile of this many peers is as good a guide as the code's spread in all groups.
CODE_TRUST = 5  # Codes truly differ, so the spread of all codes counts for only this many peers.
LASTING_SHARE = 0.7  # Of the peers' variance, the part that is a way of practising, which size does not average out.
HANDFUL = 5  # Below about this many patients, counts move in steps that are coarser still.
CORRELATION = 0.5  # Between one provider's codes: a way of practising shows on all of them.
DOLLAR_POWER = 0.25  # How far a code's dollars, beside its precision, weigh among the provider's codes.
FURTHEST_BELOW = 3.0  # In spreads. One code far below its peers does not excuse the rest.
WIDEST_SPREAD = 3.0  # Times the file's average. Peers who differ by more are doing different things under one code.
PLAINLY_HIGH = 3.0  # In spreads. Of the comparisons past this, a reason quotes the one with most dollars.

# What is adjusted for
FEWEST_FOR_MARS = 50  # With fewer providers, a curve would be fitted to the very ones that it judges.
LARGEST_ADJUSTMENT = 4.0  # As a ratio, in counting dollars. Beyond its last knot, MARS runs on in a straight line.
SIZE_RANGE = [0.05, 0.95]  # Sizes are held between these quantiles, so that a lone giant gets no slope of its own.
FEW_NEIGHBOURS = 10  # Among fewer, a provider's own price could move its area's median.
AREA_TRUST = 2  # Neighbours' prices outweigh the wider area's once there are more than this many.
RISK_TRUST = 5  # A handful of patients say little about how sick a practice's patients are.

# The flag
FAR_SHARE = 0.03  # Of providers, who may be anything. Without them, cheats would fatten the tail that judges them.
STRICTNESS = 1500  # Flag what fewer than one in this many ordinary providers would show.
NOTABLE = 0.05  # A tail under this can raise a rank. It gets a reason, and so does this top share of the ranks.
FLOOR_SHARE, FLOOR_LIMITS = 0.05, (250.0, 1000.0)  # Of the median provider's payments: fewer dollars repay no review.

# The magnitude of heavy use
SMALL_PRACTICE = 5  # Times the floor. In a practice this small, the magnitude of an excess counts for about half.

# What a file leaves unsaid
SUPPRESSED_BELOW = 11  # Public files leave out code totals with fewer patients than this.
PARTIAL_FEES = 0.01  # Where this share of code totals is paid under half the usual fee, the file hides modifiers.
