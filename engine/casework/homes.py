"""Which dataset here is each of a backup's. One that is not plainly here is entered anew, and waits for its files."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.core.records import Record, now
from engine.core.stored import to_builtins
from engine.data import catalog
from engine.data.catalog import SELECTION, STATE, Entry, State
from engine.data.changes import name_for
from engine.data.versions import turn
from engine.workspace import Workspace

RESTORED = "Restored from a backup"


def rehomed(workspace: Workspace, history: Sequence[Record], casework: Sequence[Record]) -> list[Record]:
    """A backup's casework under this workspace's dataset ids. `history` is the backup's catalog."""
    theirs = catalog.entries_in(workspace, [record for record in history if record.kind == STATE])
    matches = _matched(theirs, catalog.entries(workspace), _already_restored(workspace, casework))
    homes = {}
    for entry in reversed(theirs):
        own = [record for record in history if record.dataset == entry.id]
        home = _joined(matches[entry.id], entry) if entry.id in matches else _entered(entry, own)
        catalog.records(workspace).merge([replace(link, dataset=home) for link in own if link.kind == SELECTION])
        homes[entry.id] = home
    return [replace(record, dataset=homes.get(record.dataset or "", record.dataset)) for record in casework]


def _already_restored(workspace: Workspace, casework: Sequence[Record]) -> set[tuple[str | None, str | None]]:
    """Pairs of their id and ours, where the very same record is in both."""
    ours = workspace.records.stamps()
    return {(record.dataset, ours[record.stamp]) for record in casework if record.stamp in ours}


def _matched(theirs: list[Entry], ours: list[Entry], restored: set[tuple[str | None, str | None]]) -> dict[str, Entry]:
    """The surest sign first. A pair counts only where neither has another match, so two datasets never merge."""
    signs: list[Callable[[Entry, Entry], bool]] = [
        lambda their, our: (their.id, our.id) in restored,
        lambda their, our: _same_name(their, our) and _share_a_file(their, our),
        lambda their, our: their.id == our.id,
        lambda their, our: _share_a_file(their, our) and _was_named(our),
        _same_name,
        _share_a_file,
    ]
    matches: dict[str, Entry] = {}
    for sign in signs:
        pairs = [(their, our) for their in theirs for our in ours if sign(their, our)]
        for their, our in pairs:
            if sum(one is their or other is our for one, other in pairs) == 1:
                matches[their.id] = our
        taken = {entry.id for entry in matches.values()}
        theirs = [entry for entry in theirs if entry.id not in matches]
        ours = [entry for entry in ours if entry.id not in taken]
    return matches


def _same_name(one: Entry, other: Entry) -> bool:
    return _was_named(one) and _was_named(other) and one.name.casefold() == other.name.casefold()


def _share_a_file(one: Entry, other: Entry) -> bool:
    return not set(one.state.claims).isdisjoint(other.state.claims)


def _was_named(entry: Entry) -> bool:
    """By a person. Any payer's dataset may be called claims.csv, after its first file."""
    first_files = entry.versions[0].files if entry.versions else entry.state.waiting
    after_its_file = bool(first_files) and entry.name.startswith(name_for(first_files))
    return not (entry.state.implicit or entry.state.deleted or after_its_file)


def _joined(ours: Entry, theirs: Entry) -> str:
    """Ours is known by their files too, and takes their name if it had none of its own."""
    with turn(ours):
        ours = ours.current()
        state = replace(ours.state, claims=tuple(sorted({*ours.state.claims, *theirs.state.claims})), change=RESTORED)
        if ours.state.deleted and not theirs.state.deleted:
            state = replace(state, name=_free_name(theirs), implicit=not _was_named(theirs), deleted=False)
        elif _was_named(theirs) and not _was_named(ours) and not catalog.named(ours.workspace, theirs.name):
            state = replace(state, name=theirs.name, implicit=False)
        return ours.changed(state).id


def _entered(theirs: Entry, history: list[Record]) -> str:
    """With its versions, so that the audits' citations still hold, and then with no files."""
    workspace, dataset_id = theirs.workspace, theirs.id
    if dataset_id in {entry.id for entry in catalog.entries(workspace)}:
        dataset_id = catalog.new_entry(workspace, theirs.name, [theirs.id]).id
    state = State(
        theirs.name if theirs.state.deleted else _free_name(theirs),
        claims=theirs.state.claims,
        awaits=theirs.state.awaits,
        implicit=not _was_named(theirs),
        deleted=theirs.state.deleted,
        change=RESTORED,
    )
    states = [replace(record, key=dataset_id, dataset=dataset_id) for record in history if record.kind == STATE]
    last = replace(states[-1], at=now(after=states[-1].at), actor=workspace.actor, body=to_builtins(state))
    catalog.records(workspace).merge([*states, last])
    return dataset_id


def _free_name(theirs: Entry) -> str:
    return catalog.unused(theirs.name, [entry.name for entry in catalog.stored_datasets(theirs.workspace)])
