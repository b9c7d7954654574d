"""The designs saved with a dataset. They outlast its changes, and serve any other dataset that they fit."""

import hashlib
from dataclasses import dataclass

from engine.analyses.strata import carried_over, frame_of, sources
from engine.core.words import listing
from engine.data import Dataset
from engine.errors import InputError
from engine.sampling.carry_over import with_headers
from engine.sampling.design import Design

DESIGN = "design"


@dataclass(frozen=True)
class SavedDesign:
    name: str
    design: Design


def save_design(dataset: Dataset, name: str, design: Design) -> str:
    """Keep a design as a record, and return its key. Saving the same design again only renames it."""
    if not name.strip():
        raise InputError("Give the design a name.")
    text = design.to_json()
    own = dataset.records.latest(DESIGN)
    key = next((key for key, record in own.items() if record.body["design"] == text), None)
    key = key or hashlib.sha256((dataset.id + text).encode()).hexdigest()[:12]
    dataset.records.append(DESIGN, key, {"name": name.strip(), "design": text, "version": dataset.version})
    return key


def upload_design(dataset: Dataset, file_name: str, content: bytes) -> str:
    """Keep a design.json under its file's name, unless it is here already or cannot place this dataset's units."""
    design = Design.from_json(content)
    carried_over(dataset, design)
    known = [key for key, saved in saved_designs(dataset).items() if saved.design == design]
    return known[0] if known else save_design(dataset, f"{listing(design.outcomes)}, from {file_name}", design)


def saved_designs(dataset: Dataset) -> dict[str, SavedDesign]:
    """The designs that fit this dataset, by key: its own, then those of others, such as last year's. Newest first."""
    records = dataset.workspace.records.latest(DESIGN) | dataset.records.latest(DESIGN)
    found = {}
    for record in sorted(records.values(), key=lambda each: (each.dataset == dataset.id, each.at), reverse=True):
        design = Design.from_json(record.body["design"])
        if record.dataset == dataset.id or _fits(design, dataset):
            found[record.key] = SavedDesign(record.body["name"], design)
    return found


def _fits(design: Design, dataset: Dataset) -> bool:
    if design.source not in sources(dataset):
        return False
    headers = frame_of(dataset, design.source).columns
    design = with_headers(design, headers)
    return {*design.rules.variables, *filter(None, [design.id_column])} <= set(headers)
