"""Co-cluster a dataset: providers against patients or codes, or a table's rows against its yes/no columns."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from engine.coclustering import placement
from engine.coclustering.describe import as_text, categorical
from engine.coclustering.matrix import LinkMatrix, answer_columns, answer_matrix, link_matrix
from engine.coclustering.report import Coclusters, report
from engine.coclustering.result import Fit
from engine.coclustering.settings import Settings
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import total
from engine.data import Dataset, views
from engine.errors import InputError

FEWEST_QUESTIONS = 3
# Names and totals say nothing about what kind of member this is.
NOT_ATTRIBUTES = ["name", "zip", "billing_id", "paid", "services", "beneficiaries", "lines", "death_date"]
DAY = "coalesce(service_date, make_date(year, 1, 1))"


def nouns_of(dataset: Dataset, settings: Settings) -> list[str] | None:
    """What the matrix's rows and columns are, or None if the dataset gives no matrix."""
    if dataset.has("provider_id", "beneficiary_id") and not settings.codes:
        return ["provider", "patient"]
    if dataset.has("provider_id", "code"):
        return ["provider", "code"]
    if not settings.codes and len(answer_columns(views.frame(dataset).query("from t limit 200"))) >= FEWEST_QUESTIONS:
        return ["row", "question"]
    return None


def matrix_of(dataset: Dataset, settings: Settings) -> LinkMatrix:
    opposite = _nouns(dataset, settings)[1]
    if opposite == "question":
        if settings.start or settings.end:
            raise InputError("A yes/no table has no dates, so it cannot be limited to a period.")
        table = _answer_table(dataset)
        return answer_matrix(table[answer_columns(table)])
    if opposite == "patient" and settings.model == "bernoulli" and not (settings.start or settings.end):
        # This model learns from a patient who is listed but saw nobody.
        everyone = "from t union all by name select beneficiary_id from listed"
        links = views.links(dataset).arrow(everyone, listed=views.beneficiaries(dataset))
    elif opposite == "patient":
        links = views.links(dataset, settings.start, settings.end).arrow("from t")
    else:
        links = dataset.lines.arrow(
            f"""select provider_id, code as beneficiary_id, {total("services")} as visits, {total("paid")} as paid
            from t
            where provider_id is not null and code is not null
                and ($1::date is null or {DAY} >= $1) and ($2::date is null or {DAY} <= $2)
            group by all""",
            [settings.start, settings.end],
        )
    return replace(link_matrix(links.to_pandas()), of_patients=opposite == "patient")


@analysis("Finding the clusters")
def block_model(dataset: Dataset, settings: Settings, runner: Runner) -> Fit:
    from engine.coclustering.fit import fit  # numba is slow to import, and a cached page does not need it

    runner.report("Reading the links")
    matrix = matrix_of(dataset, settings)
    return fit(matrix, settings, runner, _attributes(dataset, settings, matrix) if settings.informed else None)


@analysis("Finding the clusters")
def coclusters(dataset: Dataset, settings: Settings, runner: Runner) -> Coclusters:
    fit = block_model(dataset, settings, runner)
    runner.report("Describing the clusters")
    matrix = matrix_of(dataset, settings)
    return report(matrix, fit, _attributes(dataset, settings, matrix), _nouns(dataset, settings))


@analysis("Listing the attributes")
def attribute_values(dataset: Dataset, settings: Settings, runner: Runner) -> list[dict[str, list[str]]]:
    """For each side, the attributes that can inform membership, each with its commonest values."""
    return [
        {name: sorted(as_text(side[name]).value_counts().index[:200]) for name in categorical(side)}
        for side in _attributes(dataset, settings, matrix_of(dataset, settings))
    ]


def has_attributes(offered: list[dict[str, list[str]]], settings: Settings) -> bool:
    """Whether `attribute_values` offers every attribute and value that the settings name."""
    providers, patients = offered
    return (
        settings.provider_covariate in (None, *providers)
        and settings.beneficiary_covariate in (None, *patients)
        and all(
            belief.provider_value in providers.get(belief.provider_attribute, ())
            and belief.beneficiary_value in patients.get(belief.beneficiary_attribute, ())
            for belief in settings.beliefs
        )
    )


def place_newcomers(
    dataset: Dataset, settings: Settings, links: LinkMatrix, runner: Runner | None = None
) -> pd.DataFrame:
    """role, id, cluster, probability and known_links of everyone in `links` whom the fitted model has not seen."""
    return placement.newcomers(
        block_model(dataset, settings, runner), _ids(coclusters(dataset, settings, runner)), links
    )


@dataclass(frozen=True)
class Periods:
    settings: Settings
    split: date  # the first day of the later period


@dataclass(frozen=True)
class Changes:
    earlier: Coclusters
    moved: pd.DataFrame  # role, id, before, after, probability, known_links
    new: pd.DataFrame  # role, id, cluster, probability, known_links


@analysis("Comparing the two periods")
def changes(dataset: Dataset, periods: Periods, runner: Runner) -> Changes:
    """Both periods are read against the earlier one's clusters, so a cluster means the same in each."""
    span = period_of(dataset, periods.settings)
    if span is None or not span[0] < periods.split <= span[1]:
        covered = f"runs from {span[0]} to {span[1]}" if span else "has no dates"
        raise InputError(f"Two periods need lines before {periods.split} and from then on. The data {covered}.")
    before = replace(periods.settings, end=periods.split - timedelta(days=1))
    later = matrix_of(dataset, replace(periods.settings, start=periods.split))
    fit, earlier = block_model(dataset, before, runner), coclusters(dataset, before, runner)
    return Changes(earlier, placement.movers(fit, _ids(earlier), later), placement.newcomers(fit, _ids(earlier), later))


def period_of(dataset: Dataset, settings: Settings | None = None) -> tuple[date, date] | None:
    """The first and last day of the lines, where they differ. For codes, a year with no day counts as 1 January."""
    day = "service_date" if _nouns(dataset, settings or Settings())[1] == "patient" else DAY
    first, last = dataset.lines.query(f"select min({day}), max({day}) from t").iloc[0]
    return None if pd.isna(first) or first == last else (first.date(), last.date())


def _nouns(dataset: Dataset, settings: Settings) -> list[str]:
    if (nouns := nouns_of(dataset, settings)) is None:
        dataset.require("Co-clustering", "provider_id", "code" if settings.codes else "beneficiary_id")
    assert nouns is not None
    return nouns


def _answer_table(dataset: Dataset) -> pd.DataFrame:
    """Indexed by its provider column where that names each row once, and otherwise by row number."""
    table = views.frame(dataset).frame()
    name = dataset.roles.get("provider_id")
    if name in table and table[name].is_unique and table[name].notna().all():
        return table.set_index(name)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _attributes(dataset: Dataset, settings: Settings, matrix: LinkMatrix) -> list[pd.DataFrame]:
    """A frame for each side, with a row for each member in the matrix's order."""
    opposite = _nouns(dataset, settings)[1]
    columns = pd.DataFrame()
    if opposite == "question":
        rows = _answer_table(dataset).drop(columns=matrix.beneficiaries).rename(index=str)
    else:
        rows = views.providers(dataset).frame().set_index("provider_id")
    if opposite == "patient":
        columns = views.beneficiaries(dataset).frame().set_index("beneficiary_id")
    return [
        side.drop(columns=NOT_ATTRIBUTES, errors="ignore").reindex(pd.Index(ids, "str"))
        for side, ids in ((rows, matrix.providers), (columns, matrix.beneficiaries))
    ]


def _ids(result: Coclusters) -> list[pd.Index]:
    return [pd.Index(side.members.query("select id from t")["id"], "str") for side in result.sides]
