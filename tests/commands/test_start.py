import subprocess
import sys

SLOW_TO_IMPORT = {"numba", "scipy.stats", "scipy.optimize", "sklearn", "streamlit", "docx"}


def test_a_cached_queue_imports_no_library_that_only_fits(cli, tmp_path):
    cli("simulate", "--out", tmp_path, "--providers", 100)
    leads = ["leads", str(tmp_path / "claims.csv"), "--out", str(tmp_path / "out")]
    assert cli(*leads).status == 0
    again = subprocess.run([sys.executable, "-X", "importtime", "-m", "engine", *leads], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert again.returncode == 0 and "duckdb" in imported
    assert imported & SLOW_TO_IMPORT == set()
