"""A query's rows, fetched from a database into a file. The URL is used once, and is never kept or shown."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.core.parquet import write_batches
from engine.core.runner import Runner
from engine.core.table import Table, connect, literal
from engine.core.words import count
from engine.data.reading.cells import text_schema
from engine.errors import InputError
from engine.workspace import Workspace

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

FILE_NAME = "warehouse query.csv"
BATCH_ROWS = 20_000
# Other databases have no such statement. There, as everywhere, the transaction is rolled back.
READ_ONLY = dict.fromkeys(("postgresql", "redshift", "mysql", "mariadb", "oracle"), "set transaction read only") | {
    "sqlite": "pragma query_only = on"
}
QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
ONE_SELECT = re.compile(r"[\s(]*(select|with|table|values)\b[^;]*[;\s]*", re.IGNORECASE)
SECRET_SETTING = re.compile(r"pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
URL_FORM = "Write it as postgresql://user:password@host/database, with %40 for an @ in the password."


@contextmanager
def fetched(workspace: Workspace, url: str, query: str, runner: Runner) -> Iterator[Path]:
    """The rows as a temporary CSV file. They are sorted, so the same rows always make the same file."""
    if not ONE_SELECT.fullmatch(QUOTED_OR_COMMENT.sub(" ", query)):
        raise InputError("The query must be one SELECT statement: ClaimScope only reads from a database.")
    with workspace.scratch() as folder:
        with _connected(url) as connection:
            headers = _stream(connection, query, folder / "rows.parquet", runner)
        _write_sorted(folder / "rows.parquet", headers, folder / FILE_NAME)
        yield folder / FILE_NAME


@contextmanager
def _connected(text: str) -> Iterator["Connection"]:
    """A read-only transaction, in which any failure is told without the password."""
    try:
        import sqlalchemy
    except ImportError:
        raise InputError('Reading from a database needs the warehouse extra: pip install ".[warehouse]"') from None
    try:
        url = sqlalchemy.make_url(text)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(f"That is no database URL. {URL_FORM}") from None
    # With a bare @ in it, a password's end would be taken for the host, and be looked up and quoted.
    if url.password and "@" in f"{url.host} {url.database}":
        raise InputError(f"The URL has more than one @. {URL_FORM}")
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():  # It would be created.
        raise InputError(f"There is no file {url.database}.")
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (ImportError, sqlalchemy.exc.NoSuchModuleError):
        raise InputError(f"No driver for {url.drivername} is installed. Install that database's own.") from None
    try:
        with engine.connect() as connection:
            if statement := READ_ONLY.get(engine.dialect.name):
                connection.exec_driver_sql(statement)
            yield connection
    except sqlalchemy.exc.DataError:  # Its own words quote the value, which may be a patient's id.
        raise InputError("The database could not compute the query for one of its values. Check its casts.") from None
    except (sqlalchemy.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        cause = _without_secrets(str(getattr(error, "orig", error)), url).strip().partition("\n")[0]
        raise InputError(f"The database could not be read: {cause}") from None


def _without_secrets(text: str, url: "URL") -> str:
    settings = [value for name, each in url.normalized_query.items() if SECRET_SETTING.search(name) for value in each]
    inside = [value for setting in settings for value in re.findall(r"(?i)(?:pwd|password)=\{?([^;}]+)", setting)]
    for secret in filter(None, [url.password, *settings, *inside]):
        text = text.replace(secret, "***")
    return text


def _stream(connection: "Connection", query: str, target: Path, runner: Runner) -> list[str]:
    """Write the rows as text, a batch at a time, and give the headers."""
    result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(query)
    headers = list(result.keys())
    schema = text_schema(len(headers))

    def batches() -> Iterator[pa.Table]:
        for batch in result.partitions(BATCH_ROWS):
            columns = [[None if cell is None else str(cell) for cell in cells] for cells in zip(*batch, strict=True)]
            yield pa.table(columns, schema=schema)
            runner.report("Fetching the rows", 0)

    write_batches(target, schema, batches())
    rows = len(Table(target))
    if not rows:
        raise InputError("The query returned no rows.")
    runner.report(f"Sorting {count(rows)} rows", 0)
    return headers


def _write_sorted(rows: Path, headers: list[str], target: Path) -> None:
    names = io.StringIO()
    csv.writer(names, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(headers)
    with connect(rows.parent) as db:
        db.execute(f"""copy (from read_parquet({literal(rows)}, hive_partitioning = false) order by all)
            to {literal(target)} (header false, force_quote *, prefix {literal(names.getvalue())}, suffix E'\\n')""")
