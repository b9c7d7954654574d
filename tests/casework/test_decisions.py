import json
import shutil
from dataclasses import replace

import pytest

from engine.casework import backup
from engine.casework.decisions import Decision, decide, history, known_practices, mark_practice, practice_of
from engine.casework.dossier import Dossier
from engine.casework.leads import QueueSettings, queue
from engine.core.records import Conflict
from engine.errors import InputError
from engine.workspace import Workspace

# As format 1 wrote it. Every later release must still restore this.
FORMAT_1 = b"""{"format": 1, "records": [{"kind": "decision", "key": "P1", "revision": 1,
  "at": "2026-05-04T09:30:00+00:00", "actor": "Ann", "dataset": null, "body": {"format": 1, "status": "dismissed",
  "reason": "Twins", "owner": "Ann", "note": "", "evidence": {"dataset": "q1.csv", "data_hash": "ab", "rank": 1,
  "at_risk": 100.0, "findings": [{"kind": "duplicate", "strength": 0.3, "dollars": 100.0, "sentence": "Twice."}]}}}]}"""


def test_the_second_of_two_writers_is_refused_and_told_who_came_first(workspace):
    decide(replace(workspace, actor="Ann"), "P1", Decision("escalated"), after=0)
    with pytest.raises(Conflict, match="Ann"):
        decide(replace(workspace, actor="Bob"), "P1", Decision("dismissed", "Fine"), after=0)
    decide(replace(workspace, actor="Bob"), "P1", Decision("reviewing"), after=1)
    assert [(r.who, r.decision.status) for r in history(workspace)] == [("Ann", "escalated"), ("Bob", "reviewing")]


@pytest.mark.parametrize("decision", [Decision("dismissed", " "), Decision("guilty")])
def test_a_dismissal_needs_a_reason_and_a_status_must_exist(workspace, decision):
    with pytest.raises(InputError):
        decide(workspace, "P1", decision, after=0)
    assert history(workspace) == []


def test_a_decision_follows_its_provider_into_the_next_file_and_new_evidence_is_pointed_out(claims, workspace):
    backup.restore(workspace, FORMAT_1)
    dataset = claims({}, {}, {"service_date": "2023-04-02", "death_date": "2023-03-20"}, name="q2.csv")
    queue(dataset, QueueSettings.current(dataset))
    shutil.rmtree(workspace.home / "cache")
    case = Dossier.open(dataset, queue(dataset, QueueSettings.current(dataset)), "P1")
    assert case.status == "dismissed"
    assert "another file, q1.csv" in case.changed_since_decision
    assert case.changed_since_decision.endswith("since the decision: service after death.")


def test_an_export_restores_once(workspace, tmp_path):
    decide(workspace, "P1", Decision("reviewing", owner="Zoë", note="=1+1\nsecond line"), after=0)
    decide(workspace, "P1", Decision("escalated"), after=1)
    mark_practice(workspace, ["P2", "P3", "P4"], True, "One clinic", after=0)
    elsewhere = Workspace.open(tmp_path / "elsewhere")
    assert [backup.restore(elsewhere, backup.export(workspace)) for _ in range(2)] == [3, 0]
    assert history(elsewhere) == history(workspace)
    assert known_practices(elsewhere) == (frozenset({"P2", "P3", "P4"}),)


@pytest.mark.parametrize(
    ("change", "cause"), [({"status": "guilty"}, "unknown status"), ({"format": 2}, "newer"), (None, "incomplete")]
)
def test_a_damaged_or_newer_export_is_refused_whole(workspace, change, cause):
    content = json.loads(FORMAT_1)
    good = content["records"][0]
    content["records"].append({**good, "key": "P2", "body": good["body"] | change if change else {}})
    with pytest.raises(InputError, match=cause):
        backup.restore(workspace, json.dumps(content).encode())
    assert history(workspace) == []


def test_a_known_practice_covers_part_of_itself_but_no_newcomer(workspace):
    mark_practice(workspace, "ABCD", True, "One clinic", after=0)
    assert practice_of(workspace, "CBA").body["reason"] == "One clinic"
    assert practice_of(workspace, "ABCE") is None
    mark_practice(workspace, "ABCD", False, "", after=1)
    assert known_practices(workspace) == ()
