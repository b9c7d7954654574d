"""From findings to one ranked row a provider: its strength, its dollars, its ring, and whether it clears the floor."""

from collections.abc import Sequence

from engine.checks.shared.check import Check
from engine.checks.shared.findings import MODERATE, PROVIDER, Evidence
from engine.core.table import Table, total

# A lead's priority is strength ** EVIDENCE_POWER x (dollars + TOKEN_DOLLARS). With the fifth power, strong evidence
# (0.8) on $10,000 just outranks weak evidence (0.3) on $1 million, and among strong leads the dollars decide.
EVIDENCE_POWER = 5
TOKEN_DOLLARS = 100  # So that evidence still orders the findings that have no dollars

FOUND = f"""
found as (
    select *, if(set_aside, 0, strength) as weight, max(weight) over (partition by id) as greatest_weight,
        bool_and(set_aside) over (partition by id) as all_set_aside,
        row_number() over (partition by id order by set_aside, strength desc, "check", key) as place
    from t where subject = '{PROVIDER}'
)"""

# Checks are not independent (a ring's visits also raise volume), so all but the strongest count half.
STRENGTHS = """
by_check as (
    select id, "check", max(weight) as own, min(figures['rank']) as own_rank,
        row_number() over (partition by id order by min(found.place)) as place
    from found group by id, "check"
), weighed as (
    select id, round(1 - product(1 - if(place = 1, own, own / 2) order by place), 9) as strength,
        list("check" order by place) as checks
    from by_check group by id
)"""

# A line is at risk under one provider, however many findings mark it: under whoever was paid, if it is held against
# them. An estimate marks no lines, but may well describe the marked ones, so only what it adds to them is at risk.
DOLLARS = f"""
held as (
    select id, line_id, provider_id, arg_max(dollars, abs(dollars)) as dollars
    from marks where subject = '{PROVIDER}' group by id, line_id, provider_id
), shared_out as (
    select *, sign(dollars) * greatest(abs(dollars) - coalesce(max(abs(dollars)) over earlier, 0), 0) as own
    from held window earlier as (
        partition by line_id order by id is distinct from provider_id, id
        rows between unbounded preceding and 1 preceding
    )
), marked as (
    select id, {total("dollars")} as involved, {total("own")} as at_risk, count(*) as lines from shared_out group by id
), marked_payments as (
    select provider_id as id, {total("own")} as dollars from shared_out group by provider_id
), estimated as (
    select id, max(dollars) as dollars from found anti join marks using (subject, id, "check")
    where not set_aside group by id
), counted as (
    select id, coalesce(lines, 0) as marked_lines,
        greatest(estimated.dollars - greatest(marked_payments.dollars, 0), 0) as unmarked,
        round(greatest(marked.at_risk, 0) + unmarked, 2) as at_risk,
        round(greatest(marked.involved, estimated.dollars, greatest(marked.at_risk, 0) + unmarked), 2) as involved
    from weighed left join marked using (id) left join marked_payments using (id) left join estimated using (id)
)"""

# A weak ring does not carry off a member who has better evidence of its own.
RINGS = f"""
in_rings as (
    select id, arg_min("check" || ' ' || key, place) as ring, arg_min(headline, place) as ring_headline
    from found where list_contains($1::text[], "check")
        and if(set_aside, all_set_aside, weight >= {MODERATE} or greatest_weight < {MODERATE})
    group by id
)"""

# The floor is on sums, so it cannot judge a finding that has no dollars.
WORDS = """
worded as (
    select id, min(name) as name, bool_and(set_aside) as set_aside,
        arg_min(if(set_aside, 'A known practice: ', '') || headline, place) as headline,
        string_agg(if(set_aside, 'A known practice: ', '') || sentence, ' ' order by place) as reasons,
        bool_or(
            if(set_aside, all_set_aside, list_contains($2::text[], "check") or coalesce(dollars, 0) <= 0)
        ) as escapes_floor
    from found group by id
)"""

# Where a check's own rank already weighs dollars, weighing them again would undo its order. So the leads that it
# alone found earn their priorities like any others, and then take them in the order of that rank. A lead with other
# findings too keeps what it earned, or else what the next in that order took: more evidence must not cost it its turn.
PRIORITIES = f"""
earned as (
    select id, checks, involved, pow(strength, {EVIDENCE_POWER}) * (involved + {TOKEN_DOLLARS}) as priority
    from weighed join counted using (id)
), ordered as (
    select id, "check", own_rank from by_check where list_contains($4::text[], "check")
), pooled as (
    select id, "check", own_rank, priority,
        row_number() over (partition by "check" order by own_rank, priority desc, id) as in_turn,
        row_number() over (partition by "check" order by priority desc, id) as by_priority
    from earned join ordered using (id) where len(checks) = 1 and involved >= $3
), taken as (
    select taker.id, taker."check", taker.own_rank, giver.priority
    from pooled taker join pooled giver on taker."check" = giver."check" and taker.in_turn = giver.by_priority
), turns as (
    select ordered.id, min(ordered.own_rank) as own_rank, max(taken.priority) as at_turn
    from ordered asof left join taken on ordered."check" = taken."check" and ordered.own_rank <= taken.own_rank
    group by ordered.id
), priorities as (
    select id, turns.own_rank,
        coalesce(taken.priority, greatest(earned.priority, if(len(checks) > 1, at_turn, 0))) as priority
    from earned left join taken using (id) left join turns using (id)
)"""

# A ring's members stand together, by the sum of their priorities, and clear the floor together.
RANKED = f"""
with {FOUND}, {STRENGTHS}, {DOLLARS}, {RINGS}, {WORDS}, {PRIORITIES}, rows as (
    select id as provider_id, coalesce(providers.name, worded.name) as name, specialty, city, state, paid,
        strength, checks, headline, reasons, set_aside, at_risk, involved, marked_lines, ring, ring_headline,
        escapes_floor, priority, own_rank
    from weighed join worded using (id) join counted using (id) join priorities using (id)
        left join in_rings using (id) left join providers on providers.provider_id = id
), entries as (
    select *, min(provider_id) over entry as entry_id, count(*) over entry as members,
        sum(priority::decimal(24, 8)) over entry as entry_priority, min(own_rank) over entry as entry_own_rank,
        sum(at_risk::decimal(18, 2)) over entry as entry_at_risk,
        sum(involved::decimal(18, 2)) over entry < $3 and not bool_or(escapes_floor) over entry as is_small
    from rows window entry as (partition by ring, if(ring is null, provider_id, null))
)
select
    row_number() over (
        order by is_small, entry_priority desc, entry_own_rank, entry_at_risk desc, entry_id, priority desc, provider_id
    ) as rank,
    row_number() over (
        order by is_small, entry_at_risk desc, entry_priority desc, entry_id, at_risk desc, provider_id
    ) as dollar_rank,
    * exclude (escapes_floor, own_rank, entry_id, entry_own_rank, entry_priority, entry_at_risk)
from entries order by rank"""


def ranked(evidence: Evidence, providers: Table, checks: Sequence[Check], floor: float) -> Table:
    """Every provider who has a finding. Those under the floor have `is_small`, and come last.

    `involved` is all that is held against a provider, and `at_risk` the part of it that counts under nobody else.
    Providers with the same `ring` are one entry of the queue, which has `members` of them.
    """
    of_groups = [check.name for check in checks if check.of_groups]
    always_leads = [check.name for check in checks if check.always_a_lead]
    in_own_order = [check.name for check in checks if check.has_own_order]
    values = [of_groups, always_leads, floor, in_own_order]
    return Table(evidence.findings.arrow(RANKED, values, marks=evidence.marks, providers=providers))
