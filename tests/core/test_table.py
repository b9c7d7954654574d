import pandas as pd
import pyarrow as pa

from engine.core.table import Table

SQL = "select sum(x) as x from t semi join wanted using (x) where x > ?"


def test_a_remembered_result_is_never_that_of_other_rows(tmp_path, monkeypatch):
    asked, query = [], Table.query
    monkeypatch.setattr(Table, "query", lambda *given, **others: asked.append(1) or query(*given, **others))

    def total(wanted, above=0):
        return Table(tmp_path / "t.parquet").remembered(SQL, [above], wanted=wanted)

    numbers = pa.table({"x": [1, 2, 4, 8]})
    Table(numbers).save(tmp_path / "t.parquet")
    first = total(pd.DataFrame({"x": [1, 2]}))
    first.loc[0, "x"] = -1
    assert total(pd.DataFrame({"x": [1, 2]})).x[0] == 3 and len(asked) == 1
    assert total(pd.DataFrame({"x": [1, 2]}), above=1).x[0] == 2
    assert [total(Table(numbers.slice(start, 2))).x[0] for start in (1, 2)] == [6, 12]
    Table(numbers.slice(1)).save(tmp_path / "t.parquet")
    assert total(pd.DataFrame({"x": [1, 2]})).x[0] == 2
