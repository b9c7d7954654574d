"""Whether a file puts each claim's total on its first line, and leaves the other lines blank or at zero."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from engine.core.words import plural
from engine.data.claim_keys import CLAIM
from engine.data.input import Input
from engine.data.repeated_totals import LEAST_AMOUNTS, LEAST_SHARE_ALIKE, PROFESSIONAL, TOTAL_LINE, in_doubt, in_sample

# A visit that is paid at a rate, with its other services at zero, has a price of its own. A total has many.
LEAST_AMOUNTS_A_CODE = 3


def marked(db: DuckDBPyConnection, files: Sequence[Input], lines: str) -> tuple[str, list[str]]:
    """SQL for `lines`, with `claim_total` on every line of such claims, and a note. No dollar moves."""
    unsaid, extract = in_doubt(files)
    # A stay is paid for its diagnosis-related group, and that is its price.
    candidates = f"""from live where {unsaid} and claim_id is not null and claim_paid is null and drg is null
        and not header and not {TOTAL_LINE}"""
    if not db.execute(f"select 1 {candidates} and coalesce(paid, 0) = 0 limit 1").fetchall():
        return lines, []
    claims = f"""select {CLAIM}, hash({extract}, {PROFESSIONAL}) as part, max(paid) as whole,
            arg_max(hash(provider_id, code), paid) as service, count(paid) = 1 as others_blank,
            count(nullif(paid, 0)) = 1 and coalesce(min(place) filter (paid > 0) = min(place), true) as on_first
        from (select *, try_cast(line_number as int) as place {candidates})
        group by all having count(*) > 1 and whole > 0"""
    db.execute(f"""create temp table lumping as select part from ({claims}) where {in_sample(files)} group by part
        having avg(on_first::int) >= {LEAST_SHARE_ALIKE} and count(distinct whole) >= {LEAST_AMOUNTS}
            and count(distinct (service, whole))
                > if(bool_and(others_blank), 1, {LEAST_AMOUNTS_A_CODE}) * count(distinct service)""")
    if not db.execute("from lumping").fetchall():
        return lines, []
    (lumped,) = db.execute(f"""create temp table lumped as
        select {CLAIM}, true as lumped from ({claims}) semi join lumping using (part) where on_first""").fetchall()[0]
    note = (
        f"In {plural(lumped, 'claim')}, only the first line has an amount. It is read as the claim's "
        "total, and as no line's price. If it is that line's own, choose amounts=per-line."
    )
    flagged = "select line.* replace (claim_total or lumped is true as claim_total)"
    return f"{flagged} from ({lines}) line left join lumped using ({CLAIM})", [note]
