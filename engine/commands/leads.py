"""`claimscope leads`."""

from engine.commands.option_groups import with_option_groups
from engine.commands.options import Out, note
from engine.commands.queue_options import QueueOptions


@with_option_groups
def leads(*, out: Out, options: QueueOptions) -> None:
    """Rank the providers worth a look: leads.csv, findings.csv, recoupment.csv, and leads.xlsx for people."""
    from engine.casework import queue_files
    from engine.casework.check_list import office_notes
    from engine.casework.comparison import ComparisonSettings, comparison
    from engine.casework.worklist import Worklist
    from engine.core.export import Output, write_results
    from engine.core.words import dollars, plural

    with options.opened() as (dataset, runner):
        queue = options.queue(dataset, runner)
        to_compare = ComparisonSettings.of(dataset, queue.settings)
        worklist = Worklist.open(dataset, queue, comparison(dataset, to_compare, runner) if to_compare else None)
    rows, small_sums = queue_files.leads_table(worklist), queue_files.recoupment_table(worklist)
    results: dict[str, Output] = {
        "leads.csv": rows,
        "findings.csv": queue_files.all_findings(queue),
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
