"""`add --url`, against a throwaway PostgreSQL on loopback."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from engine.data import warehouse
from scripts.driving import free_port

PASSWORD = "s3cret@p/ss-word"
CLAIMS = """create table claims as
    select n as claim_id, 9000000000 + n % 7 as provider_id, 'B' || n % 50 as beneficiary_id,
        '00100' as code, date '2024-01-01' + n % 90 as service_date, (n / 100.0)::numeric(9, 2) as paid,
        E'Núñez, "Jo"\\nMD' as provider_name
    from generate_series(1, 1000) n;
    create sequence numbers;
    create function wipe() returns int as 'delete from claims; select 1' language sql"""
TOTAL = 5005.0


@pytest.fixture(scope="module")
def url():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        pytest.skip("PostgreSQL is not installed")
    owner = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        Path(folder, "password").write_text(PASSWORD, encoding="utf-8")
        run("initdb", "-U", "auditor", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            address = f"postgresql://auditor:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
            with psycopg.connect(address) as connection:
                connection.execute(CLAIMS)
            yield address
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def add(cli, workspace):
    """Run the command, and check that the password is nowhere in what it prints or stores."""

    def run(url, query):
        done = cli("add", "--url", url, "--query", query, "--dataset", "Plan")
        stored = b"".join(path.read_bytes() for path in workspace.home.rglob("*") if path.is_file())
        for part in ("s3cret", "ss-word"):
            assert part not in done.out + done.err
            assert part.encode() not in stored
        return done

    return run


def test_the_same_rows_in_any_order_change_nothing(url, add, monkeypatch):
    monkeypatch.setattr(warehouse, "BATCH_ROWS", 300)
    first = json.loads(add(url, "select * from claims where code like '00%' and claim_id <= 500;").out)
    assert (first["rows"], first["providers"], first["total_paid"]) == (500, 7, 1252.5)
    again = add(url, "select * from claims where claim_id <= 500 order by claim_id desc")
    assert "unchanged" in again.err
    assert json.loads(again.out) == first
    grown = json.loads(add(url, "-- The rest; at last\nselect * from claims where claim_id > 500").out)
    assert (grown["version"], grown["total_paid"]) == (2, TOTAL)


def test_rows_come_through_a_cursor_on_the_server(url, add):
    assert json.loads(add(url, "select 'P1' as provider_id, count(*) as paid from pg_cursors").out)["total_paid"] >= 1


@pytest.mark.parametrize(
    "query",
    [
        "delete from claims returning *",
        "with gone as (delete from claims returning *) select * from gone",
        "select 1; commit; drop table claims",
        "select wipe()",
        "select nextval('numbers')",
        "select * into copied from claims",
    ],
)
def test_a_query_that_writes_changes_nothing(url, add, query):
    assert add(url, query).status == 2
    with psycopg.connect(url) as connection:
        state = "select count(*), to_regclass('copied'), (select is_called from numbers) from claims"
        assert connection.execute(state).fetchone() == (1000, None, False)


@pytest.mark.parametrize(
    ("old", "new", "query", "cause"),
    [
        ("word@", "word2@", "select 1", "password authentication failed"),
        ("/postgres", "/absent", "select 1", "does not exist"),
        ("%40", "@", "select 1", "%40"),
        ("postgresql://", "", "select 1", "no database URL"),
        ("postgresql:", "nosuch:", "select 1", "No driver"),
        ("", "", "select * from absent", '"absent" does not exist'),
        ("", "", f"select '{PASSWORD}'::regclass", "***"),
        ("", "", "select beneficiary_id::int from claims", "Check its casts"),
        ("", "", "select * from claims where false", "no rows"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(url, add, old, new, query, cause):
    done = add(new.join(url.rsplit(old, 1)) if old else url, query)
    assert done.status == 2
    assert cause in done.err


def test_sqlite_is_read_only_too(tmp_path, add):
    with closing(sqlite3.connect(tmp_path / "claims.db")) as db:
        db.executescript("create table claims as select 'P1' as provider_id, 5 as paid")
    url = f"sqlite:///{tmp_path / 'claims.db'}"
    assert add(url, "with one as (select 1) delete from claims returning *").status == 2
    assert json.loads(add(url, "select * from claims").out)["total_paid"] == 5
