"""`claimscope backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import Attributes, Columns, DatasetName, Files, Scheduler, Seed, note, opened, print_json
from engine.commands.rule_options import Rules, checks_with_rules

if TYPE_CHECKING:
    from engine.outliers.backtest import Performance


def backtest(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    outcomes: Annotated[Path, typer.Option(metavar="FILE", help="A list of provider_id: the known cases.")],
    rules: Rules = None,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Score the queue's ranking of all providers on known outcomes, beside chance and simpler methods. Prints JSON."""
    from engine.analyses.outlier_checks import listed_cases
    from engine.casework import backtest as testing
    from engine.casework.leads import QueueSettings
    from engine.core.words import plural

    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        dataset.require("A backtest", "provider_id")
        reading, known = next(iter(listed_cases(dataset, outcomes).items()))
        settings = QueueSettings.current(dataset, seed, *checks_with_rules(dataset, rules or []))
        result = testing.backtest(testing.rankings(dataset, settings, runner), known)
    methods = {name: _figures(each) for name, each in result.methods.items()}
    counts = {"providers": result.providers, "positives": result.positives, "not_in_dataset": result.absent}
    print_json(counts | methods.pop(testing.QUEUE) | {"others": methods})
    note(f"Known cases: {reading}. {result.sentence}")
    if result.absent:
        note(f"Not in this dataset, and so not counted: {plural(result.absent, 'listed id')}.")


def _figures(performance: "Performance") -> dict[str, object]:
    estimates = {"auc": performance.auc} | {f"lift_{percent}": lift for percent, lift in performance.lift.items()}
    return (
        {name: each.value for name, each in estimates.items()}
        | {f"found_{percent}": found for percent, found in performance.found.items()}
        | {"intervals": {name: [each.low, each.high] for name, each in estimates.items()}}
    )
