"""A profile as people read it, on the page, in the report and from the command alike."""

import math
from collections.abc import Iterator

import pandas as pd

from engine.core.words import count, day, dollars, listing, number, percent
from engine.data import ROLES
from engine.explore.names import ONLY_ORDERED
from engine.outliers.tuning import FEWEST_PEERS
from engine.profiles.measures import in_words
from engine.profiles.provider import Profile
from engine.profiles.sums import BILLING, ORDERING

HIGH = 95  # The percentile from which a measure is named as high
MOST_NAMED = 3
FEW_SERVICES = 30
HABITS, CODES = "Visit levels and modifiers", "Top codes, among the peers who have each"
HOW_TO_READ = (
    "The usual range holds the middle 8 in 10 peers, and the percentile is the share of peers who are lower. High is "
    "not wrong: a large or specialised practice is high on many measures, and 1 in 20 is high on any one by chance."
)


def finding(profile: Profile) -> str:
    """Where it stands, in a sentence or two."""
    rows, peers = profile.overall, profile.peers
    if rows.empty:
        return "The files give no amounts, services or patients to compare."
    first = rows.iloc[0]
    subject = _subject(profile) if first.measure == "paid" else f"{first.label}:"
    opening = f"{subject} {in_words(first.value, first.unit)}"
    if not first.peers:
        return f"{opening}. There is nobody to compare it with."
    median = f"the median of {in_words(first.peer_median, first.unit)}"
    if first.peer_median > 0 and first.value > 0:
        times = first.value / first.peer_median
        median = f"{number(times, 2)} times {median}" if times >= 0.995 else f"{percent(times)} of {median}"
    else:
        median = f"against {median}"
    standing = f"{opening}, {median} among {count(first.peers)} {peers.description}"
    if first.peers < FEWEST_PEERS:
        return f"{standing}. So few are only a rough guide."
    judged = pd.concat([rows, profile.habits[profile.habits.measure.str.startswith("modifier")]])
    high = judged[is_high(judged)]
    if high.empty:
        return f"{standing}. No overall measure is in their top {100 - HIGH}%."
    highest_first = high.sort_values("percentile", ascending=False, kind="stable").label
    named = [label[0].lower() + label[1:] for label in highest_first]
    if len(named) > MOST_NAMED + 1:
        named[MOST_NAMED:] = [f"{len(named) - MOST_NAMED} other measures"]
    return f"{standing}. It is in their top {100 - HIGH}% for {listing(named)}."


def is_high(rows: pd.DataFrame) -> pd.Series:
    """To be the highest of a handful means little."""
    return (rows.percentile >= HIGH) & (rows.peers >= FEWEST_PEERS)


def cautions(profile: Profile) -> Iterator[str]:
    """What the files cannot tell, and what the figures do not mean."""
    dataset, totals = profile.dataset, profile.totals
    if profile.role != BILLING:
        role = ROLES[profile.role].label.lower()
        yield f"It bills nothing itself. These are the lines, paid to others, that name it as the {role}."
    elif profile.only_orders:
        yield ONLY_ORDERED
    if profile.peers.is_mixed:
        yield "Too few are like it, so its peers include other kinds of provider, and a difference may mean little."
    if pd.notna(totals.services) and totals.services < FEW_SERVICES:
        yield f"It has fewer than {FEW_SERVICES} services, so its shares and averages can be far off by chance."
    if totals.is_floor:
        yield (
            "Patients cannot be added over a summary's rows, since one may be in several. The largest row's count is "
            "used, for peers too, so the true number may be far higher and the figures a patient far lower."
        )
    elif pd.isna(totals.patients):
        yield "The files do not say how many patients it had."
    if not dataset.has("beneficiary_id", "service_date"):
        yield "Its busiest day cannot be known without each patient's dates of service."
    for busiest in profile.sums.days.where(id=profile.provider_id)["day"]:
        yield f"Its busiest day was {day(busiest)}."
    if dataset.has("beneficiaries") and dataset.has("code"):
        yield "Public summaries leave out rows with few patients, so small codes and rare levels may be missing."
    if totals.on_whole_claims:
        yield f"{dollars(totals.on_whole_claims)} was paid on whole claims, and so is under no code."


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    """A table of comparisons, with its figures in words, since each row has a unit of its own."""
    shown = [
        {
            "Measure": row.label,
            "This provider": in_words(row.value, row.unit),
            "Peers' median": in_words(row.peer_median, row.unit),
            "Usual range": " to ".join(dict.fromkeys(in_words(end, row.unit) for end in (row.peer_low, row.peer_high))),
            "Percentile": _rounded(row.percentile),
            "Peers": row.peers,
        }
        for row in rows.itertuples()
    ]
    return pd.DataFrame(shown)


def partners(profile: Profile) -> dict[str, pd.DataFrame]:
    """Whom its orders paid, and on whose orders it was paid, by title."""
    paid = "Paid to others on its orders" if profile.role in (BILLING, ORDERING) else "Paid to others on its lines"
    both = {paid: profile.payees, "Who ordered what it was paid for": profile.orderers}
    return {title: rows for title, rows in both.items() if len(rows)}


def _rounded(percentile: float) -> float:
    """Down, so that 95 is shown only for the top 5%. Only one who is below every peer is at 0."""
    return max(math.floor(round(percentile, 6)), 1) if 0 < percentile < 100 else percentile


def _subject(profile: Profile) -> str:
    if profile.only_orders:
        return "Its orders came to"
    return "Paid" if profile.role == BILLING else "The lines that name it came to"
