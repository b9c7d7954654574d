"""What dates add: whether a group's members see their shared patients on one day.

A ring that drives some of its patients from door to door does so for those patients, and bills the rest at any time.
A team, such as a surgeon with an anaesthetist and a pathologist, does so for nearly all.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.rings.mixture import Mixture
from engine.coclustering.rings.null_model import CERTAIN, MOST_PROVIDERS

TEAM = 0.6  # of the patients that two members share: with more seen on one day, the members work together
PLAIN = 3.0  # the log likelihood ratio that dates must pass before they count
COINCIDENCE = 0.02  # no meeting is less likely than this: people put their errands on one day


@dataclass(frozen=True)
class Meetings:
    """The days on which a patient saw several providers."""

    attended: csr_array  # provider x meeting
    beneficiary: np.ndarray  # of each meeting
    visits: csr_array  # provider x beneficiary
    usual: float  # how often any two providers of a patient meet
    per_visits: float  # the same, for each visit of one and each of the other


def meetings_of(visits: pd.DataFrame, matrix: LinkMatrix) -> Meetings:
    """From distinct rows of provider_id, beneficiary_id and service_date. A patient's lone visits may be left out."""
    degree = matrix.links.sum(axis=0).astype(float)
    real = degree <= MOST_PROVIDERS
    provider = pd.Index(matrix.providers, "str").get_indexer(visits["provider_id"])
    patient = pd.Index(matrix.beneficiaries, "str").get_indexer(visits["beneficiary_id"])
    day, days = pd.factorize(visits["service_date"])
    meeting, patient_days = pd.factorize(patient.astype(np.int64) * len(days) + day)
    beneficiary, present = patient_days // max(len(days), 1), np.bincount(meeting, minlength=len(patient_days))

    met = float(present * (present - 1) @ real[beneficiary])
    counts = matrix.counts.astype(float)
    pairs, pairs_of_visits = degree * (degree - 1), counts.sum(axis=0) ** 2 - counts.power(2).sum(axis=0)
    attended = csr_array((np.ones(len(meeting), np.float32), (provider, meeting)), (counts.shape[0], len(present)))
    return Meetings(
        attended, beneficiary, matrix.counts, met / max(pairs @ real, 1), met / max(pairs_of_visits @ real, 1)
    )


def with_dates(meetings: Meetings | None, group: Mixture) -> tuple[Mixture, bool]:
    """The group with what its meetings say about who is on the list, and whether it is a team. A team gains nothing."""
    shared = np.flatnonzero(group.links.sum(axis=1) > 1)
    if meetings is None or not len(shared):
        return group, False
    listed = group.listed[shared]
    pairs, met, usually = _pairs(meetings, group.providers, group.beneficiaries[shared])
    if _planned(pairs * listed, met, usually) > TEAM:
        return group, True

    met, usually = np.asarray(met.any(axis=0)), 1 - np.prod(1 - usually, axis=0)  # now by patient
    planned = _planned(listed, met, usually)
    log_odds = group.log_odds.copy()
    log_odds[shared] += np.log(1 - planned + met * planned / usually)
    evidence = float(np.sum(np.logaddexp(0, log_odds) - np.logaddexp(0, group.log_odds))) - PLAIN
    if evidence > 0:
        group = replace(group, log_odds=log_odds, evidence=group.evidence + evidence)
    return group, False


def _pairs(meetings: Meetings, providers: np.ndarray, patients: np.ndarray) -> tuple[np.ndarray, ...]:
    """Tables of two members x patient: whether both saw the patient, whether on one day, and the usual chance of it."""
    first, second = np.triu_indices(len(providers), 1)
    attended = meetings.attended[providers]
    pair, meeting = attended[first].multiply(attended[second]).tocoo().coords
    patient = pd.Index(patients).get_indexer(meetings.beneficiary[meeting])
    met = np.zeros((len(first), len(patients)), bool)
    met[pair, patient] = True

    # Members who see someone every week are bound to coincide.
    visits = meetings.visits[providers][:, patients].toarray().astype(float)
    both = visits[first] * visits[second]
    usually = np.clip(meetings.per_visits * both, min(max(meetings.usual, COINCIDENCE), 1), 1)
    return both > 0, met, usually * (both > 0)


def _planned(weight: np.ndarray, met: np.ndarray, usually: np.ndarray) -> float:
    """Of those who would not have met by chance, the share who did."""
    return float(np.clip(np.sum(weight * (met - usually)) / (np.sum(weight * (1 - usually)) + 1), 0, CERTAIN))
