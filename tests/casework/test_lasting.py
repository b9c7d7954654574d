"""Whatever is done, in any order, no record is lost or shown on the wrong dataset. A plain dictionary is the truth."""

import random
from dataclasses import dataclass, field

import pandas as pd
import pytest

from engine.analyses.samples import Request
from engine.casework import audits, backup, decisions, reviews
from engine.casework.designs import save_design, saved_designs
from engine.casework.leads import QueueSettings, queue
from engine.checks.duplicate import Duplicate
from engine.core import cache
from engine.data import add_files, catalog, correct, open_dataset, remove_file, rename
from engine.sampling.manifest import Recipe
from engine.sampling.sizing import Sizing
from engine.sampling.universe import Universe
from engine.sampling.workbook import review_sheet
from engine.workspace import Workspace

PAYERS, MONTHS = ("north", "south"), range(3)


@dataclass
class Truth:
    """One payer's casework. Both payers use the same provider ids, file names and roster."""

    notes: list[str] = field(default_factory=list)
    estimates: dict[str, float | None] = field(default_factory=dict)  # By sample
    designs: set[str] = field(default_factory=set)


def queue_of(dataset):
    """One check is enough: records are filed alike whatever was found."""
    return queue(dataset, QueueSettings((Duplicate(),)))


class Office:
    def __init__(self, folder, seed):
        self.folder, self.random, self.step = folder, random.Random(seed), 0
        self.workspace = Workspace.open(folder / "home 0")
        self.names = {payer: payer for payer in PAYERS}
        self.truth = {payer: Truth() for payer in PAYERS}
        self.backups = []
        pd.DataFrame({"provider_id": ["P1"], "beds": [5]}).to_csv(folder / "roster.csv", index=False)
        for payer in PAYERS:
            self.add(payer)

    def file(self, payer, month):
        """The payers' claims differ only in their patients, so the same seed draws the very same sample in both."""
        path = self.folder / payer / f"month {month}.csv"
        path.parent.mkdir(exist_ok=True)
        rows = [(f"C{month}-{n}", "P1", f"{payer}{n}", f"2024-0{month + 1}-01", "99213", 10 + n, 30) for n in range(12)]
        headers = ["claim_id", "provider_id", "beneficiary_id", "service_date", "code", "paid", "allowed"]
        pd.DataFrame(rows, columns=headers).to_csv(path, index=False)
        return path

    def entry(self, payer):
        return catalog.require_named(self.workspace, self.names[payer])

    def dataset(self, payer):
        return open_dataset(self.workspace, name=self.names[payer])

    def add(self, payer):
        roster = [self.folder / "roster.csv"] if self.random.random() < 0.3 else []
        add_files(self.workspace, self.names[payer], [self.file(payer, self.random.choice(MONTHS))], None, roster)

    def remove(self, payer):
        if len(files := self.dataset(payer).files) > 1:
            remove_file(self.entry(payer), self.random.choice(files).digest)

    def correct(self, payer):
        correct(self.entry(payer), {"paid": self.random.choice(["paid", "allowed"])})

    def rename(self, payer):
        self.names[payer] = rename(self.entry(payer), f"{payer} {self.step}").name

    def refit(self, payer):
        cache.forget(self.entry(payer))

    def decide(self, payer):
        self.truth[payer].notes.append(note := f"{payer} {self.step}")
        dataset = self.dataset(payer)
        decisions.decide(dataset, queue_of(dataset), "P1", decisions.Decision("reviewing", note=note))

    def draw(self, payer):
        dataset, request = self.dataset(payer), Request(Recipe(universe=Universe("P1", strata=1)), Sizing(size=10))
        manifest, _ = audits.draw_sample(dataset, request, 7)
        self.truth[payer].estimates.setdefault(manifest.key, None)
        self.truth[payer].designs.add(save_design(dataset, "By amount", manifest.recipe.design))

    def appraise(self, payer):
        if not self.truth[payer].estimates:
            self.draw(payer)
        key = self.random.choice(sorted(self.truth[payer].estimates))
        manifest = audits.stored_manifest(self.dataset(payer).records, key)
        rows, overpaid = review_sheet(manifest).astype({"stratum": "str"}), self.step / 8
        reviews.save_review(self.entry(payer), reviews.Review(rows.assign(audited=rows["paid"] - overpaid), manifest))
        self.truth[payer].estimates[key] = overpaid * manifest.universe_size

    def back_up(self, payer):
        self.backups.append(backup.export(self.workspace))

    def restore(self, payer):
        """Any earlier backup, of this installation or of one before it. It holds nothing new."""
        if self.backups:
            assert backup.restore(self.workspace, self.random.choice(self.backups)).added == 0

    def move(self, payer):
        """To a new installation, on which one payer has been started already, by its name or by a file."""
        known = [file.kept.name for file in self.dataset(payer).files]
        self.back_up(payer)
        self.workspace = Workspace.open(self.folder / f"home {self.step}")
        if self.random.random() < 0.5:
            self.add(payer)
        else:
            open_dataset(self.workspace, [self.folder / payer / self.random.choice(known)])
        backup.restore(self.workspace, self.backups[-1])
        for each in PAYERS:
            self.add(each)

    def check(self):
        assert sorted(entry.name for entry in catalog.entries(self.workspace)) == sorted(self.names.values())
        for payer, truth in self.truth.items():
            dataset = self.dataset(payer)
            samples = audits.samples_of(dataset)
            estimates = {sample.key: sample.appraisal and sample.appraisal.estimate for sample in samples}
            assert estimates == pytest.approx(truth.estimates)
            assert [each.decision.note for each in decisions.history(dataset, queue_of(dataset))] == truth.notes
            assert set(saved_designs(dataset)) >= truth.designs == set(dataset.records.latest("design"))
            for sample in samples:
                manifest = audits.stored_manifest(dataset.records, sample.key)
                assert all(item.details["patient"].startswith(payer) for item in manifest.items)
                audits.verified_frame(dataset, manifest)


STEPS = ("add", "remove", "correct", "rename", "refit", "decide", "draw", "appraise", "back_up", "restore", "move")


@pytest.mark.parametrize("seed", range(4))
def test_no_record_is_lost_or_shown_on_the_wrong_dataset(tmp_path, seed):
    office = Office(tmp_path, seed)
    steps = office.random.sample(STEPS * 2, 2 * len(STEPS))
    for step in steps:
        office.step += 1
        getattr(office, step)(office.random.choice(PAYERS))
        office.check()
