"""Files that add no lines: the codes of claims, a row a code, and the ids that patients had before."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
from duckdb import DuckDBPyConnection

from engine.core.words import listing, plural
from engine.data.lines import Parser
from engine.data.roles import CLAIM_CODES, PATIENT_IDS


def with_current_ids(db: DuckDBPyConnection, parsers: Sequence[Parser]) -> list[Parser]:
    """The parsers, with each patient under one id. Otherwise a death or a reversal under a new id would be missed."""
    crosswalks = [each for each in parsers if each.file.kind == PATIENT_IDS]
    if not crosswalks:
        return list(parsers)
    rows = " union all ".join(each.sql for each in crosswalks)
    changes = f"from ({rows}) select previous_beneficiary_id, beneficiary_id"
    next_id = dict(db.execute(f"{changes} where previous_beneficiary_id <> beneficiary_id order by line_id").fetchall())
    ids = {"earlier_id": list(next_id), "current_id": [_current(earlier, next_id) for earlier in next_id]}
    db.register("current_ids", pa.table(ids, pa.schema([(name, pa.string()) for name in ids])))
    note = f"{_names(crosswalks)}: {plural(len(next_id), 'earlier patient id')} read as the current one."

    def renamed(parser: Parser) -> Parser:
        if parser.file.kind == PATIENT_IDS:
            return replace(parser, notes=[*parser.notes, note] if parser is crosswalks[0] else parser.notes)
        sql = f"""select line.* replace (coalesce(current_id, beneficiary_id) as beneficiary_id)
            from ({parser.sql}) line left join current_ids on earlier_id = beneficiary_id"""
        return replace(parser, sql=sql)

    return [renamed(parser) for parser in parsers]


def _current(earlier: str, next_id: Mapping[str, str]) -> str:
    """The end of a chain of ids. Where an old id came back into use, any one of the circle will do for all."""
    chain = [earlier]
    while (following := next_id.get(chain[-1])) is not None:
        if following in chain:
            return min(chain[chain.index(following) :])
        chain.append(following)
    return chain[-1]


def with_diagnoses(lines: str, tables: Sequence[Parser]) -> tuple[str, list[str]]:
    """SQL for `lines` with their claims' diagnoses after their own, and a note on the files that were not used."""
    files = [each for each in tables if each.file.kind == CLAIM_CODES]
    used = [each for each in files if "diagnosis" in each.columns]
    unused = [each for each in files if "diagnosis" not in each.columns]
    notes = [f"{_names(unused)}: no check uses these codes, and they add no lines."] if unused else []
    if not used:
        return lines, notes
    by_patient = all("beneficiary_id" in each.columns for each in used)
    claim = "claim_id, beneficiary_id" if by_patient else "claim_id"
    listed = f"""select {claim}, string_agg(diagnosis, ' ' order by place, diagnosis) as listed
        from (select {claim}, diagnosis, min((try_cast(line_number as int), line_id)) as place
            from ({" union all ".join(each.sql for each in used)}) group by all) group by all"""
    own = "coalesce(string_split(diagnosis, ' '), [])"
    further = f"list_filter(string_split(listed, ' '), lambda each: not list_contains({own}, each))"
    diagnoses = f"nullif(array_to_string(list_concat({own}, coalesce({further}, [])), ' '), '')"
    joined = (
        f"select line.* replace ({diagnoses} as diagnosis) from ({lines}) line left join ({listed}) using ({claim})"
    )
    return joined, [*notes, f"Joined {_names(used)}, which gives the claims' diagnoses."]


def _names(parsers: Sequence[Parser]) -> str:
    return listing(each.file.source.name for each in parsers)
