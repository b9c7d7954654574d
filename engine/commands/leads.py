"""`claimscope leads`."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.commands.exclusion_options import Exclusions, ListColumns, exclusion_check
from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened
from engine.commands.rule_options import Rules, checks_with_rules

if TYPE_CHECKING:
    from engine.casework.leads import Queue
    from engine.core.runner import Runner
    from engine.data import Dataset


def leads(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Out,
    exclusions: Exclusions = None,
    list_columns: ListColumns = None,
    rules: Rules = None,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Rank the providers worth a look: leads.csv, findings.csv, recoupment.csv, and leads.xlsx for people."""
    from engine.casework import queue_files
    from engine.casework.check_list import office_notes
    from engine.casework.comparison import ComparisonSettings, comparison
    from engine.casework.worklist import Worklist
    from engine.core.export import Output, write_results
    from engine.core.words import dollars, plural

    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        queue = queue_for(dataset, exclusions, list_columns, seed, runner, rules)
        to_compare = ComparisonSettings.of(dataset, queue.settings)
        worklist = Worklist.open(dataset, queue, comparison(dataset, to_compare, runner) if to_compare else None)
    rows, small_sums = queue_files.leads_table(worklist), queue_files.recoupment_table(worklist)
    results: dict[str, Output] = {
        "leads.csv": rows,
        "findings.csv": queue_files.findings_table(queue),
        "recoupment.csv": small_sums,
        "recoupment_lines.csv": queue_files.recoupment_lines(worklist),
        "leads.xlsx": queue_files.workbook(worklist),
    }
    write_results(out, results)
    for sentence in filter(None, [*queue.evidence.notes, *office_notes(queue.settings), worklist.news]):
        note(sentence)
    if len(small_sums):
        sums = f"{plural(len(small_sums), 'sum')} under {dollars(queue.settings.floor)}"
        note(f"In recoupment.csv: {sums}, {dollars(small_sums.at_risk.sum())} in all.")
    live = rows[rows.status != "dismissed"]
    dismissed = f" Also listed: {plural(len(rows) - len(live), 'dismissed lead')}." if len(live) < len(rows) else ""
    note(f"{plural(len(live), 'lead')}, with {dollars(live.at_risk.sum())} at risk.{dismissed}")


def queue_for(
    dataset: "Dataset",
    exclusions: list[Path] | None,
    list_columns: list[str] | None,
    seed: int,
    runner: "Runner",
    rules: list[Path] | None = None,
) -> "Queue":
    from engine.casework.leads import QueueSettings, queue

    instead = [exclusion_check(dataset, exclusions or [], list_columns or [])] if exclusions or list_columns else []
    instead += checks_with_rules(dataset, rules or [])
    return queue(dataset, QueueSettings.current(dataset, seed, *instead), runner)
