"""The cells of a column that has no role, laid beside the lines or the people that they describe."""

from duckdb import DuckDBPyConnection

from engine.core.table import literal, quote
from engine.data import Dataset
from engine.data.attributes import attributes_file
from engine.data.frames import typed_columns
from engine.data.input import Input
from engine.data.lines import FILE_BITS, SLOT_BITS
from engine.data.reading import values
from engine.data.reading.columns import ColumnError, Columns, FileColumn
from engine.data.roles import HEADERS

OWN = "file"  # A file's own column is named "file:Header", and an attribute "provider_id:Header".


def own_cells(db: DuckDBPyConnection, dataset: Dataset, place: str, header: str, alias: str) -> str:
    """SQL for the id that a column is joined by, and its cells."""
    if place != OWN:
        path = literal(attributes_file(dataset.folder, place))
        rows = f"select {place}, {quote(header)} from read_parquet({path}, hive_partitioning = false)"
        return f"from ({rows}) cells({alias}_key, {alias})"
    parts = [
        _beside_lines(db, position, file, header)
        for position, file in enumerate(dataset.files)
        if header in file.unused
    ]
    return f"""select line_id as {alias}_key, min(cell) as {alias}
        from ({" union all by name ".join(parts)}) where cell is not null group by line_id"""


def _beside_lines(db: DuckDBPyConnection, position: int, file: Input, header: str) -> str:
    """What a file of claim headers says of a claim, it says of each of that claim's lines."""
    file.source.attach(db, view := f"cells_{position}")
    cell = _typed(db, view, file, header)
    if file.kind == HEADERS:
        claim = values.identifier(f"{file.source.columns[file.roles.columns['claim_id'][0]]}::varchar")
        key, of_line = claim, "claim_id"
    else:
        key, of_line = f"{position << (FILE_BITS - SLOT_BITS)} + source_row", f"line_id >> {SLOT_BITS}"
    cells = f"select {key} as cell_key, {cell} as cell from {view}"
    return f"(select line_id, cell from lines join ({cells}) on cell_key = {of_line})"


def _typed(db: DuckDBPyConnection, view: str, file: Input, header: str) -> str:
    """Numbers or dates where every cell is one, and otherwise text."""
    source, options = file.source, file.roles.options
    cell = typed_columns(db, view, source, [header], options)[header]
    if db.execute(f"describe select {cell} from {view}").fetchall()[0][1] != "VARCHAR":
        return cell
    planner = Columns(db, view, source.name, options, source.semicolons)
    if planner.first(f"not {values.matches(cell, '.*[0-9].*[-/. A-Za-z].*[0-9].*')}"):  # Ids can pass for serial days.
        return cell
    try:
        dates = planner.plan({header: FileColumn(source.columns[header], header, "date")})[header]
    except ColumnError:
        return cell
    return cell if planner.first(dates.failed) or not planner.first(f"({dates.value}) is not null") else dates.value
