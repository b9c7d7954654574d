"""Why a provider is a lead: each finding with its picture, its peers and the innocent explanations to rule out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from engine.analyses import coclusters, outliers, rings
from engine.casework.case import Case
from engine.casework.kinds import KINDS, grade
from engine.core.words import count, dollars, percent, plural
from engine.data import views
from engine.figures.coclusters import membership_bars
from engine.figures.outliers import funnel
from engine.figures.provider import payments_over_time
from engine.figures.rings import ring_block
from engine.figures.style import text
from engine.outliers import sentences
from engine.outliers.findings import Peers, findings, peers_of
from engine.outliers.result import MEASURES, Outliers

MOST_COMPARISONS = 3
NAMED_PEERS = 8
SUPPORTING = "Supporting"  # The grade of an exhibit that only adds to a stronger one.


@dataclass(frozen=True)
class Exhibit:
    """Pictures and tables are made when asked for, so a page pays only for what is open."""

    title: str
    grade: str
    sentence: str
    innocent: str
    figure: Callable[[], go.Figure | None] = lambda: None
    others_title: str = ""
    others: Callable[[], pd.DataFrame] | None = None  # provider_id, then columns of text under readable headers.
    ring_providers: tuple[str, ...] = ()


def exhibits(case: Case) -> list[Exhibit]:
    """Strongest first. A provider who is no lead gets its closest comparison, to show why not."""
    if case.lead is None:
        return list(_closest_comparison(case))
    builders = {"outlier": _comparisons, "ring": _ring, "membership": _membership}
    return [exhibit for row in case.findings.itertuples() for exhibit in builders.get(row.kind, _marked)(case, row)]


def trend_figure(case: Case, kind: str | None = None) -> go.Figure | None:
    """None where the file covers a single period, or has no amounts."""
    trend = case.trend(kind)
    if len(trend) < 2:
        return None
    return payments_over_time(trend, case.dataset.has("service_date"), KINDS[kind].label if kind else "In question")


def _marked(case: Case, finding: Any) -> Iterator[Exhibit]:
    kind = KINDS[finding.kind]
    alike = case.queue.evidence.findings.query(
        "select count(distinct provider_id) from t where kind = ?", [finding.kind]
    )
    others = plural(len(views.providers(case.dataset)) - 1, "other provider")
    sentence = f"{finding.sentence} The same was found for {count(alike.iloc[0, 0] - 1)} of {others}."
    figure = partial(trend_figure, case, finding.kind) if finding.dollars else lambda: None
    yield Exhibit(kind.label, grade(finding.strength), sentence, kind.innocent, figure)


def _membership(case: Case, finding: Any) -> Iterator[Exhibit]:
    def picture() -> go.Figure | None:
        side = coclusters.coclusters(case.dataset, coclusters.Settings(seed=case.queue.settings.seed)).providers
        probabilities = side.posterior(case.provider_id)
        return None if probabilities is None else membership_bars(side, case.name, probabilities)

    kind = KINDS["membership"]
    yield Exhibit(
        kind.label, SUPPORTING if finding.Index else grade(finding.strength), finding.sentence, kind.innocent, picture
    )


def _ring(case: Case, finding: Any) -> Iterator[Exhibit]:
    report = rings.rings(case.dataset, rings.RingSettings(seed=case.queue.settings.seed))
    number = int(finding.subject)
    members = report.members[(report.members.ring == number) & (report.members.role == "provider")]
    signs = report.signs[report.signs.ring == number].sort_values("innocent", ascending=False, kind="stable")

    def picture() -> go.Figure:
        figure = ring_block(report, number)
        if finding.dollars > 0 and case.profile["paid"] > 0:
            share = percent(finding.dollars / case.profile["paid"])
            title = f"The ring's patients bring this provider {dollars(finding.dollars)}, {share} of its payments"
            figure.update_layout(title_text=text(title))
        return figure

    def partners() -> pd.DataFrame:
        cells = {
            "provider_id": members.id,
            "Belongs": members.probability.map(percent),
            "Paid in ring": members.paid.map(dollars),
        }
        return _named(case, pd.DataFrame(cells))

    yield Exhibit(
        KINDS["ring"].label,
        "Set aside" if finding.set_aside else grade(finding.strength),
        " ".join([finding.sentence, *signs.finding[signs.topic != "Specialties"]]),
        KINDS["ring"].innocent,
        picture,
        "Ring partners",
        partners,
        tuple(members.id),
    )


def _comparisons(case: Case, finding: Any) -> Iterator[Exhibit]:
    result = outliers.outliers(case.dataset, case.queue.settings.outliers)
    lines = list(findings(result, case.provider_id).itertuples())
    if not lines:
        yield Exhibit(KINDS["outlier"].label, grade(finding.strength), finding.sentence, KINDS["outlier"].innocent)
        return
    first, *rest = lines
    yield _comparison(case, result, first, grade(finding.strength), finding.sentence)
    # The same code in other years would tell the same story again.
    different = {(line.measure, str(line.code)): line for line in reversed(rest) if line.unusual}
    different.pop((first.measure, str(first.code)), None)
    for line in sorted(different.values(), key=lambda line: line.Index)[: MOST_COMPARISONS - 1]:
        yield _comparison(case, result, line, SUPPORTING, line.sentence)


def _closest_comparison(case: Case) -> Iterator[Exhibit]:
    result = outliers.outliers.peek(case.dataset, case.queue.settings.outliers)
    if result is None:
        return
    if (line := next(findings(result, case.provider_id).itertuples(), None)) is None:
        for reason in result.providers.where(provider_id=case.provider_id).reason:
            yield Exhibit("Against peers", "Not flagged", reason, "")
    else:
        sentence = (
            f"Where it differs most: {line.sentence} Taken as a whole, its billing is not unusual enough to flag."
        )
        yield _comparison(case, result, line, "Not flagged", sentence)


def _comparison(case: Case, result: Outliers, line: Any, strength: str, sentence: str) -> Exhibit:
    subject = ", ".join(part for part in (line.code, line.description) if pd.notna(part))
    return Exhibit(
        f"{MEASURES[line.measure]}: {subject}" if subject else MEASURES[line.measure],
        strength,
        sentence,
        line.innocent,
        lambda: funnel(peers_of(result, line)),
        "The peers nearest in size",
        lambda: _nearest(case, peers_of(result, line)),
    )


def _nearest(case: Case, peers: Peers) -> pd.DataFrame:
    """The provider itself, then its peers."""
    line = peers.finding
    nearest = peers.lines.query(
        f"from t order by provider_id <> ?, abs(size - ?), provider_id, observed limit {NAMED_PEERS + 1}",
        [case.provider_id, float(line.size)],
    )
    figures = [sentences.figure(line, value) for value in nearest.observed]
    return _named(case, pd.DataFrame({"provider_id": nearest.provider_id, sentences.per(line).capitalize(): figures}))


def _named(case: Case, rows: pd.DataFrame) -> pd.DataFrame:
    names = views.providers(case.dataset).query(
        f"""
        select provider_id, coalesce(name, provider_id) as "Provider", specialty as "Specialty", city as "Place"
        from t where provider_id in ({", ".join("?" * len(rows))})""",
        list(rows.provider_id),
    )
    return rows[["provider_id"]].drop_duplicates().merge(names.dropna(axis=1, how="all")).merge(rows)
