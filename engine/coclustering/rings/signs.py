"""Signs of an innocent explanation. A group practice, a nursing home or a surgical team has a ring's shape."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from engine.core import words

MOST = 0.75
CHIEF, FEWEST_SENT = 0.2, 3  # a referrer is named from this share of the list, and this many patients
ORGANISATION, FACILITY, REFERRERS = "Billing organisation", "Place of care", "Who sends the patients"
# CMS's place of service codes for where patients live or stay, and so share whoever works there.
FACILITIES = {
    "13": "assisted living",
    "14": "a group home",
    "21": "a hospital ward",
    "24": "a surgery centre",
    "31": "a nursing home",
    "32": "a nursing home",
    "33": "custodial care",
    "34": "a hospice",
    "51": "a psychiatric ward",
    "61": "a rehabilitation ward",
    "65": "a dialysis centre",
}


class Sign(NamedTuple):
    topic: str
    finding: str
    innocent: bool = False


def signs(providers: pd.DataFrame, visits: pd.DataFrame, team: bool = False) -> Iterator[Sign]:
    """What the file says about one ring, from its providers' attributes and their visits to its beneficiaries.

    A topic that the file cannot speak to is left out. `team` is the ring search's reading of the dates.
    """
    count = len(providers)
    organisations = providers["billing_id"].value_counts()
    if len(organisations):
        largest = int(organisations.iloc[0])
        if largest > MOST * count:
            who = f"All {count}" if largest == count else f"{largest} of the {count}"
            yield Sign(ORGANISATION, f"{who} bill through one organisation, as a group practice does.", True)
        else:
            yield Sign(ORGANISATION, f"They bill through {words.plural(len(organisations), 'organisation')}.")

    if visits["place_of_service"].notna().any():
        shares = visits["place_of_service"].str.strip().map(FACILITIES).value_counts().sort_index() / len(visits)
        if shares.sum() > 0.5:
            share = words.percent(shares.sum()).capitalize()
            finding = f"{share} of the visits were in a facility, mostly {shares.idxmax()}."
            yield Sign(FACILITY, f"{finding} Its patients share whoever works there.", True)
        else:
            yield Sign(FACILITY, "Most visits were not in a nursing home, ward or other facility.")

    dated = visits.dropna(subset="service_date").drop_duplicates(["provider_id", "beneficiary_id", "service_date"])
    if len(dated):
        together = dated.duplicated(["beneficiary_id", "service_date"], keep=False).mean()
        finding = (
            f"{words.percent(together).capitalize()} of the visits fell on a day when another member saw that patient"
        )
        as_a_team = ". Most of the shared patients had such a day, as a team's do." if team else "."
        yield Sign("Same-day visits", finding + as_a_team, team)

    if providers["zip"].notna().all() and providers["zip"].str[:5].nunique() == 1:
        yield Sign("Location", "They all work in one ZIP code, so may share a building.", True)
    elif len(cities := providers[["city", "state"]].dropna(subset="city").drop_duplicates()):
        where = cities["city"].iloc[0] if len(cities) == 1 else f"{len(cities)} different towns"
        yield Sign("Location", f"They work in {where}.")

    if len(specialties := providers["specialty"].value_counts().sort_index()):
        yield Sign("Specialties", words.listing(f"{name} ({n})" for name, n in specialties.items()) + ".")


def referrers(sent: pd.DataFrame, providers: pd.Index, patients: int) -> Sign:
    """Who sends a ring its patients. `sent` has a row for each referrer, the chief first."""
    if sent.empty:
        return Sign(REFERRERS, "No claim for these patients names a referrer.")
    chief = sent[sent["patients"] >= max(FEWEST_SENT, CHIEF * patients)].head(3)
    if chief.empty:
        most = words.count(sent["patients"].max())
        return Sign(
            REFERRERS, f"Nobody stands out: no referrer is named for more than {most} of the {patients:,} patients."
        )
    sentences = []
    for referrer, name, own, usual in chief[["referring_id", "name", "patients", "usual"]].to_numpy():
        who = f"{name} ({referrer})" if isinstance(name, str) else referrer
        who += ", a member," if referrer in providers else ""
        others = "" if pd.isna(usual) else f", and for {words.percent(usual)} of the members' other patients"
        sentences.append(f"{who} is named as the referrer for {own:,} of the {patients:,} patients{others}.")
    return Sign(REFERRERS, " ".join(sentences))
