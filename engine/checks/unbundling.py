"""The parts of one service, billed one by one."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.codes import has_modifier
from engine.checks.shared.findings import Evidence, Finding, combined
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.rate import Rate
from engine.checks.shared.rule import ruled
from engine.checks.shared.services import DISTINCT_SERVICE, codes, over_services
from engine.checks.shared.tables.reading import FACTS, PAIRS
from engine.checks.shared.tables.using import BILLERS, BY_TABLE, UsesTables, breaches_by_code
from engine.core.runner import Runner
from engine.core.table import Table
from engine.core.words import count, percent
from engine.data import Dataset

ANY_PANEL = ""
# The modifiers that can lift a pair: another site of the body, another session, or a separate visit.
PERMITTED = f"E[1-4] F[1-9A] T[1-9A] LT RT LC LD RC LM RI 24 25 27 57 58 78 79 91 {DISTINCT_SERVICE}"

# One panel can hold another, so a day goes to the largest that it completes.
SPLIT = f"""
with complete as (
    select provider_id, beneficiary_id, service_date, panel, size, any_value(components) as components
    from services join parts using (code) group by all having count(distinct code) = size
)
select provider_id, unnest([panel, '{ANY_PANEL}']) as measure, beneficiary_id, service_date, panel, components
from complete
qualify row_number() over (partition by provider_id, beneficiary_id, service_date order by size desc, panel) = 1"""
PANEL_DAYS = f"""
select provider_id, measure, count(*) as trials from (
    select provider_id, measure, beneficiary_id, service_date from events
    union
    select provider_id, unnest([code, '{ANY_PANEL}']), beneficiary_id, service_date from services
    where code in (select panel from parts)
) group by all"""
# A pair that was deleted and brought back has a row for each time, and the one that ends first applies.
PAIRED = f"""
with billed as (
    select provider_id, person, beneficiary_id, service_date, line_id, code, paid, {BILLERS} as billers,
        {has_modifier(PERMITTED)} as modified
    from services join peer_groups using (provider_id) where span = 1
), paired as (
    select part.*, whole.code as whole_code,
        arg_min(pairs.modifier, (coalesce(deleted, date '9999-12-31'), -pairs.modifier)) as indicator,
        bool_or(whole.modified or part.modified) as lifted
    from billed part join billed whole using (provider_id, person, beneficiary_id, service_date, billers)
    join pairs on pairs.first = whole.code and pairs.second = part.code and pairs.billers = part.billers
    where part.service_date between coalesce(effective, part.service_date) and coalesce(deleted, part.service_date)
    group by all
)
select provider_id, beneficiary_id, line_id, paid, paid as dollars,
    'Part of ' || min(whole_code) || ', billed the same day' as detail
from paired where indicator = 0 or (indicator = 1 and $1 and not lifted) group by all"""


@dataclass(frozen=True)
class Unbundling(UsesTables, Rate):
    name = "unbundling"
    label = "Unbundling"
    strengths = (0.30, 0.92)  # One line against a table is a slip.
    table_kinds = (PAIRS, FACTS)
    axis = "Share of panels billed in parts"
    in_question = "list_contains(string_split(components, ' '), code)"
    detail = "'Part of panel ' || panel"
    method = (
        "Days on which a laboratory panel's tests were all billed one by one are counted, as a share of those days and "
        "days with the panel itself, and set against the specialty. Where CMS's code pairs are loaded, the second code "
        "of a pair on one day counts too, if the pair was in force and no permitted modifier lifts it."
    )
    innocent = (
        "A payer that prices the parts as the panel, tests ordered apart on one day, a rightful second service "
        "billed without its modifier, or a pair that this payer does not apply."
    )

    # The whole panel should never be billed in parts, but it happens by accident.
    least_share: float = threshold(0.2, "Smallest share of panels billed in parts", most=1)
    # Each part is worth a few dollars.
    least_dollars: int = threshold(500, "Least paid for them, in dollars")

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        has_panels, pairs = not self._parts(dataset).empty, self.rules(dataset, PAIRS)
        if pairs.empty and not has_panels:
            raise CannotRun("This dataset has no panel's separate tests, and no table of code pairs is loaded.")
        by_peers = super().find(dataset, runner) if has_panels else Evidence()
        if pairs.empty:
            return combined([by_peers, Evidence(notes=(f"{self.label}: by panels alone, with no table of pairs.",))])
        billed = codes(dataset).frame().code
        pairs = pairs[pairs["first"].isin(billed) & pairs.second.isin(billed)]
        has_modifiers = "modifier" in dataset.roles
        lines = over_services(dataset, PAIRED, [has_modifiers], pairs=pairs, peer_groups=peer_groups(dataset))
        by_table = ruled(self, dataset, lines, "that CMS's code pairs count as part of another service", BY_TABLE)
        unjudged = f"{self.label}: this dataset has no modifiers, so pairs that a modifier can lift were not applied."
        return combined([by_peers, by_table, Evidence(notes=() if has_modifiers else (unjudged,))])

    def events(self, dataset: Dataset) -> Table:
        return over_services(dataset, SPLIT, parts=self._parts(dataset))

    def trials(self, dataset: Dataset, events: Table) -> Table:
        panels = self.minutes_and_panels(dataset).query("components != ''")
        return over_services(dataset, PANEL_DAYS, events=events, parts=panels.assign(panel=panels.code))

    def reported(self, unusual: pd.DataFrame) -> pd.DataFrame:
        """All panels together are reported only where no one of them stands out."""
        by_panel = unusual.measure != ANY_PANEL
        return unusual[by_panel | ~unusual.provider_id.isin(unusual.provider_id[by_panel])]

    def claim(self, rate: Any) -> str:
        what = "a panel" if rate.measure == ANY_PANEL else f"panel {rate.measure}"
        return (
            f"Billed the tests of {what} one by one on {count(rate.events)} of {count(rate.trials)} occasions "
            f"({percent(rate.share)})"
        )

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure | None:
        draw = breaches_by_code if finding.key == BY_TABLE else super().picture
        return draw(dataset, finding, evidence)

    def _parts(self, dataset: Dataset) -> pd.DataFrame:
        """A row for each `code` of each `panel` that could be completed in this dataset."""
        panels = self.minutes_and_panels(dataset).query("components != ''")
        parts = panels.assign(panel=panels.code, code=panels.components.str.split()).explode("code")
        parts = parts[["panel", "code", "components"]].astype("str").drop_duplicates()
        billed = parts.code.isin(codes(dataset).frame().code).groupby(parts.panel)
        return parts.assign(size=billed.transform("size").to_numpy())[billed.transform("all").to_numpy()]
