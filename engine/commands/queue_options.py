"""The options of every command that rests on the queue, so that the same arguments give each the same findings."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.commands.exclusion_options import Exclusions, ListColumns, exclusion_check
from engine.commands.options import Attributes, Columns, DatasetName, Files, Scheduler, Seed, opened
from engine.commands.rule_options import Rules, checks_with_rules

if TYPE_CHECKING:
    from engine.casework.leads import Queue
    from engine.core.runner import Runner
    from engine.data import Dataset


@dataclass(frozen=True, kw_only=True)
class QueueOptions:
    files: Files = None
    dataset_name: DatasetName = None
    exclusions: Exclusions = None
    list_columns: ListColumns = None
    rules: Rules = None
    columns: Columns = None
    attributes: Attributes = None
    seed: Seed = 0
    scheduler: Scheduler = None

    def opened(self) -> AbstractContextManager[tuple["Dataset", "Runner"]]:
        return opened(self.files, self.dataset_name, self.columns, self.attributes, self.scheduler)

    def queue(self, dataset: "Dataset", runner: "Runner") -> "Queue":
        from engine.casework.leads import QueueSettings, queue

        instead = []
        if self.exclusions or self.list_columns:
            instead.append(exclusion_check(dataset, self.exclusions or [], self.list_columns or []))
        checks = [*instead, *checks_with_rules(dataset, self.rules or [])]
        return queue(dataset, QueueSettings.current(dataset, self.seed, *checks), runner)
