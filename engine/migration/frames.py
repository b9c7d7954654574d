"""Format 1 kept no frames. Each is built once more from the lines as that release read them, and kept from now on."""

from dataclasses import replace

import duckdb
import pandas as pd

from engine.analyses.samples import Request, frame_for
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data.line_files import HEADER, final_part
from engine.data.sources import link_or_copy
from engine.data.versions import built
from engine.errors import InputError
from engine.migration.readings import Adopted
from engine.sampling.frames import Frame
from engine.sampling.manifest import Manifest
from engine.sampling.universe import Universe

# A provider's universe as format 1 defined it. It must not follow later changes to `sampling/universe.py`.
UNITS = """
with named as (
    select *, case when claim_id is null then concat_ws('/', 'row ' || source_row, line_number)
                   else concat_ws('/', claim_id, line_number) end as name
    from t where provider_id = $1
), own as (
    select claim_id as claim, beneficiary_id as patient, service_date, code, paid,
           name || case when count(*) over (partition by name) = 1 then '' else '#' || row_number() over (
               partition by name order by service_date, code, modifier, paid, beneficiary_id) end as line
    from named
)
select case $2 when 'claim' then claim when 'line' then line else patient end as id,
       round(coalesce(sum(paid::decimal(18, 4)), 0), 2)::double as paid
from own
where ($3::date is null or service_date >= $3::date) and ($4::date is null or service_date <= $4::date)
    and (len($5::varchar[]) = 0 or upper(code) in (select unnest($5::varchar[])))
    and not exists (
        from audited where audited.id = case audited.unit when 'claim' then claim when 'line' then line else patient end
    )
group by 1"""


def rebuilt_frame(reading: Adopted, manifest: Manifest) -> pd.DataFrame | None:
    """None unless it has the manifest's hash."""
    if not reading.lines.exists():
        return None
    recipe = manifest.recipe
    assert recipe.design
    try:
        if recipe.universe:
            frame = Frame.build(_universe(Table(reading.lines), recipe.universe), recipe.design, "paid")
        else:
            frame = _listed(reading, manifest)
    except (InputError, duckdb.Error):
        return None
    return frame.units if frame.hash == manifest.frame_hash else None


def _universe(lines: Table, universe: Universe) -> pd.DataFrame:
    left_out = [(unit, each) for unit, ids in universe.audited.items() for each in ids]
    audited = pd.DataFrame(left_out, columns=["unit", "id"], dtype="str")
    codes = [code.upper() for code in universe.codes]
    units = lines.query(
        UNITS, [universe.provider_id, universe.unit, universe.start, universe.end, codes], audited=audited
    )
    return units[units["id"].notna() & (units["paid"] > 0)]


def _listed(reading: Adopted, manifest: Manifest) -> Frame:
    """A design's frame, from the version with the old lines in place of today's."""
    today = built(reading.entry, reading.files, Runner())
    with today.workspace.scratch() as scratch:
        then = replace(today, folder=scratch / "version", version=reading.folder.name)
        then.folder.mkdir()
        for path in reading.folder.glob("*_attributes.parquet"):
            link_or_copy(path, then.folder / path.name)
        link_or_copy(today.folder / HEADER, then.folder / HEADER)  # The columns added since then are blank.
        link_or_copy(reading.lines, final_part(then.folder, 0))
        return frame_for(then, Request(manifest.recipe, manifest.sizing))
