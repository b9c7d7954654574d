"""Strata of a dataset's own table or of its provider profiles."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, quote
from engine.data import Dataset, profiles, views
from engine.errors import InputError
from engine.sampling.carry_over import differences, with_headers, with_spellings
from engine.sampling.claims import CLAIMS_OF_LINES
from engine.sampling.columns import require
from engine.sampling.design import CLAIMS, Design
from engine.sampling.rules import Rules
from engine.sampling.strata.conventional import parse
from engine.sampling.strata.outline import Outline, guess, outline
from engine.sampling.strata.review import StrataReview, review
from engine.sampling.strata.settings import METHODS, Limit, StrataSettings
from engine.sampling.strata.study import Study, study_of, together

# Kim et al. leave out providers whose volume swings by more than half, and those too new for a change rate.
PAPER_LIMITS = {
    "Leave out change rates beyond ±50%": Limit(profiles.CHANGE_RATE, -0.5, 0.5),
    "Leave out providers with under three years of billing": Limit(profiles.YEARS_BILLING, low=3),
}


@dataclass(frozen=True)
class Start:
    """What a frame offers, and settings that work on it."""

    columns: Outline
    settings: StrataSettings
    note: str

    def offers(self, settings: StrataSettings) -> bool:
        """Whether every column that the settings name is still here, and of the kind that they need."""
        return (
            {*settings.outcomes, *(limit.column for limit in settings.limits)} <= set(self.columns.numbers)
            and set(settings.variables) <= set(self.columns.variables)
            and settings.by in (None, *self.columns.categories)
            and settings.id_column in (None, self.settings.id_column, *self.columns.ids)
        )


@analysis("Building provider profiles")
def provider_profiles(dataset: Dataset, settings: None, runner: Runner) -> profiles.Profiles:
    return profiles.provider_profiles(dataset)


@analysis("Joining the attributes")
def joined_table(dataset: Dataset, settings: None, runner: Runner) -> Table:
    return profiles.table_with_attributes(dataset)


@analysis("Listing the claims")
def claim_table(dataset: Dataset, settings: None, runner: Runner) -> Table:
    dataset.require("A sample of providers and their claims", "provider_id", "claim_id", "paid")
    return Table(dataset.lines.arrow(CLAIMS_OF_LINES))


def frame_of(dataset: Dataset, source: str) -> Table:
    if source == CLAIMS:
        return claim_table(dataset, None)
    if source == "profiles":
        return provider_profiles(dataset, None).table
    has_attributes = any(file.joined_on == "provider_id" for file in dataset.inputs)
    return joined_table(dataset, None) if has_attributes else views.frame(dataset)


def columns_of(dataset: Dataset, source: str, names: Iterable[str | None]) -> pd.DataFrame:
    """Only these columns of a frame, which may be wide. None stands for an option that was not given."""
    table, wanted = frame_of(dataset, source), list(dict.fromkeys(filter(None, names)))
    require(table, wanted)
    return table.query(f"select {', '.join(map(quote, wanted or table.columns[:1]))} from t")


def sources(dataset: Dataset) -> list[str]:
    """The frames that a dataset offers, the likelier first: claims are sampled by provider."""
    if not dataset.has("provider_id"):
        return ["table"]
    is_billing = dataset.has("code") or dataset.has("beneficiary_id") or dataset.has("claim_id")
    return ["profiles", "table"] if is_billing else ["table"]


@analysis("Reading the frame's columns")
def outline_of(dataset: Dataset, source: str, runner: Runner) -> Outline:
    return outline(frame_of(dataset, source).frame())


@analysis("Reading the frame")
def starting_point(dataset: Dataset, source: str, runner: Runner) -> Start:
    frame, columns = frame_of(dataset, source).frame(), outline_of(dataset, source, runner)
    if source == "table":
        paid = dataset.roles.get("paid")
        id_column, outcome, variables = guess(frame, columns, paid)
        note = "The outcome and variables start as a guess: choose your own under Settings."
        kinds = [name for name in variables if name in columns.categories][:1]
        sizes = [name for name in variables if name not in columns.categories][:1]
        return Start(
            columns,
            StrataSettings(
                variables, (outcome,), id_column, compare_by=(*kinds, *sizes), dollars=(paid,) if paid else ()
            ),
            note,
        )

    made = provider_profiles(dataset, None)
    outcome = profiles.PAID if profiles.PAID in frame else profiles.CASES
    # Only what is known before a survey: last year's figures if there are any, else this year's as stand-ins.
    history = [name for name in profiles.YEAR_BEFORE if name in frame]
    sizes = history or [name for name in (profiles.CASES, "Case-mix index") if name in frame and name != outcome]
    kinds = [name for name in (*made.attributes, "Specialty", "State") if name in columns.categories]
    kinds = [name for name in kinds if name not in columns.numbers][:4]
    sizes += [name for name in ("Beds", "Specialists") if name in columns.numbers]
    conventional = (*kinds[:1], *(["Beds:30"] if "Beds" in columns.numbers else []))
    variables = tuple(sizes + kinds) or (outcome,)
    settings = StrataSettings(
        variables, (outcome,), "provider_id", compare_by=conventional, source=source, dollars=profiles.DOLLARS
    )
    caveat = " With no earlier year to go on, the rules may use that period's own volume, which a survey must know."
    return Start(columns, settings, made.note if history else made.note + caveat)


@analysis("Building strata")
def method_study(dataset: Dataset, settings: StrataSettings, runner: Runner) -> Study:
    """By the chosen method alone."""
    return study_of(settings.method, _studied(dataset, settings), settings, runner)


@analysis("Comparing with the other method")
def strata_study(dataset: Dataset, settings: StrataSettings, runner: Runner) -> Study:
    return together([method_study(dataset, replace(settings, method=method), runner) for method in METHODS])


@analysis("Measuring the strata")
def strata_review(dataset: Dataset, asked: tuple[StrataSettings, Rules], runner: Runner) -> StrataReview:
    settings, rules = asked
    studied = method_study(dataset, settings, runner)
    # Rules of the user's own were not fitted to these values, so they flatter nothing.
    fitted = rules.shape == studied.rules[settings.method].shape
    optimism = studied.optimism[settings.method] if fitted else 1.0
    return review(_studied(dataset, settings, rules.variables), settings, rules, optimism)


def own_rules(built: Rules, cuts: Mapping[str, Sequence[float]]) -> Rules:
    """These cut points in each of the groups that were built."""
    if not all(cuts.values()):
        raise InputError("Give at least one cut point, such as 30, 100.")
    return replace(Rules.from_cuts(cuts, built.by, built.trees), dollars=built.dollars)


@dataclass(frozen=True)
class CarriedOver:
    """A saved design as it falls on a dataset's frame."""

    design: Design  # in that frame's spelling
    strata: pd.DataFrame  # stratum, rule, units, units_as_built
    notes: tuple[str, ...]


@analysis("Applying the design")
def carried_over(dataset: Dataset, saved: Design, runner: Runner) -> CarriedOver:
    design = with_headers(saved, frame_of(dataset, saved.source).columns)
    frame = columns_of(dataset, design.source, [design.id_column, *design.rules.variables])
    design = with_spellings(design, frame)
    strata = design.summary(frame)
    strata["units_as_built"] = [each.units for each in design.strata][: len(strata)]
    return CarriedOver(design, strata, tuple(differences(design, frame)))


def default_design(dataset: Dataset, runner: Runner | None = None) -> Design:
    """The design that the Strata page opens on."""
    settings = starting_point(dataset, sources(dataset)[0], runner).settings
    rules = method_study(dataset, settings, runner).rules[settings.method]
    return strata_review(dataset, (settings, rules), runner).design


def _studied(dataset: Dataset, settings: StrataSettings, others: Iterable[str] = ()) -> pd.DataFrame:
    compared = [parse(term, frame_of(dataset, settings.source))[0] for term in settings.compare_by]
    limited = [limit.column for limit in settings.limits]
    names = [settings.id_column, settings.by, *settings.outcomes, *settings.variables, *compared, *limited]
    return columns_of(dataset, settings.source, [*names, *others])
