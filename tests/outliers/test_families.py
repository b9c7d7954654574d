import pandas as pd
import pytest

from engine.errors import InputError
from engine.outliers.families import family_of, read_families


def test_codes_find_their_first_family():
    families = read_families()
    found = family_of(pd.Series(["99214", "17312", "j1745", "27447", "992140", "470", None, "11103"]), families)
    kinds = [families[position].kind if position >= 0 else None for position in found]
    assert kinds == ["levels", "add-on", "drug", "several fees", None, None, None, "add-on"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "no column called name, kind or codes"),
        ("name,kind,codes\nvisits,level,A1 A2", "Line 2 of own.csv: the kind must be"),
        ("name,kind,codes\nvisits,levels", "needs a name and its codes"),
        ("name,kind,codes\nstages,add-on,A1", "one base code"),
        ("name,kind,codes\nvisits,levels,99211-15", "is no range"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    (path := tmp_path / "own.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_families(path)
