import subprocess
import sys

ONLY_FOR_FITS = {"numba", "scipy.stats", "scipy.optimize", "sklearn", "streamlit", "docx"}


def imported_by(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "engine", *arguments], capture_output=True, text=True
    )
    assert run.returncode == 0
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_a_cached_queue_imports_no_library_that_it_can_do_without(cli, tmp_path):
    cli("simulate", "--out", tmp_path, "--providers", 100)
    leads = ["leads", str(tmp_path / "claims.csv"), "--out", str(tmp_path / "out")]
    assert cli(*leads).status == 0
    unchanged = imported_by(leads)
    assert "typer" in unchanged and not unchanged & {"numpy", "duckdb", "pyarrow"}
    assert cli("checks", "--floor", 10).status == 0
    changed = imported_by(leads)
    assert "duckdb" in changed and not changed & ONLY_FOR_FITS
