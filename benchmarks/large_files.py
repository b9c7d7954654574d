"""Inputs of any size for the timing benchmarks."""

import math
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.core.table import Table, connect
from engine.data.simulator.claims import simulate_claims

THREE_STATES = Path(__file__).parents[2] / "shared/data/part_b/three_states_2012.csv.gz"
LINES_IN_A_PART, LINES_OF_A_PROVIDER = 5_000_000, 333
IDS = ["provider_id", "beneficiary_id", "claim_id", "billing_id"]

# CMS's 29 columns at their real widths, in CMS's order. Each copy of a provider gets a size and a style of its own.
PART_B = """
with copies as (
    select *, format('{:02}', copy) || Rndrng_NPI[3:] as npi,
        hash(npi, $seed) % 1000 / 1000 as size, hash(npi, HCPCS_Cd, $seed) % 1000 / 1000 as style,
        ceil(Tot_Benes::double * (1 + size))::int as patients, Avg_Mdcr_Pymt_Amt::double * (0.95 + style / 10) as fee,
        round(patients * (1 + (Tot_Srvcs::double / Tot_Benes::double - 1) * (0.8 + 0.4 * style))) as services
    from range($copies) r(copy), t
)
select npi as Rndrng_NPI, Rndrng_Prvdr_Last_Org_Name, 'A.' as Rndrng_Prvdr_First_Name, 'B' as Rndrng_Prvdr_MI,
    'M.D.' as Rndrng_Prvdr_Crdntls, 'F' as Rndrng_Prvdr_Gndr, 'I' as Rndrng_Prvdr_Ent_Cd,
    npi[7:] || ' Example St, Ste 2' as Rndrng_Prvdr_St1, null as Rndrng_Prvdr_St2, Rndrng_Prvdr_City,
    Rndrng_Prvdr_State_Abrvtn, '23' as Rndrng_Prvdr_State_FIPS, Rndrng_Prvdr_Zip5, 1 as Rndrng_Prvdr_RUCA,
    repeat('A kind of area, ', 6) as Rndrng_Prvdr_RUCA_Desc, 'US' as Rndrng_Prvdr_Cntry, Rndrng_Prvdr_Type,
    'Y' as Rndrng_Prvdr_Mdcr_Prtcptg_Ind, HCPCS_Cd, 'The service that code ' || HCPCS_Cd || ' stands for' as HCPCS_Desc,
    if(HCPCS_Cd like 'J%', 'Y', 'N') as HCPCS_Drug_Ind, if(size < 0.3, 'F', 'O') as Place_Of_Srvc,
    patients as Tot_Benes, services as Tot_Srvcs, services as Tot_Bene_Day_Srvcs,
    round(fee * 3, 7) as Avg_Sbmtd_Chrg, round(fee * 1.25, 7) as Avg_Mdcr_Alowd_Amt,
    round(fee, 7) as Avg_Mdcr_Pymt_Amt, round(fee * 0.98, 7) as Avg_Mdcr_Stdzd_Amt
from copies order by npi, HCPCS_Cd"""

# HHS's file has about 140 rows for each servicer, 2.6 servicers for each biller, 10,000 codes and 84 months.
# A service is one servicer's code, and a few servicers and codes have most of them. No provider's rows lie together.
MEDICAID = """
with services as (
    select service, floor($servicers * uniform(service, 1) ** 2)::int as servicer,
        floor(len($codes) * uniform(service, 2) ** 5)::int as code,
        floor(64 * uniform(servicer, 3))::int as first_month, 12 / uniform(service, 4) ** 0.4 as usual_patients
    from range($services) numbers(service)
),
billed as (
    select *, floor(usual_patients * (1 + uniform(service, 100 + month) / 2))::bigint as patients,
        floor(patients * (1 + 3 * uniform(code, 5) ** 4) * (1 + uniform(service, 6) / 3))::bigint as claims
    from services, range($months) numbers(month)
)
select (9100000000 + floor(servicer / 2.6)::int)::varchar as BILLING_PROVIDER_NPI_NUM,
    (9200000000 + servicer)::varchar as SERVICING_PROVIDER_NPI_NUM, $codes[code + 1] as HCPCS_CODE,
    strftime(date '2018-01-01' + to_months((first_month + month)::int), '%Y-%m') as CLAIM_FROM_MONTH,
    patients as TOTAL_UNIQUE_BENEFICIARIES, claims as TOTAL_CLAIMS,
    round(claims * (10 + 150 * uniform(code, 7) ** 2) * (0.8 + 0.4 * uniform(servicer, 8)), 2) as TOTAL_PAID
from billed"""
MONTHS_OF_A_SERVICE = 20
COMMON_CODES = ["99213", "99214", "T1019", "99283", "90837", "97110", "H2015", "99212", "97153", "90834", "T1015"]


def part_b(path: Path, rows: int, seed: int) -> Path:
    """The three states' real billing, copied with noise until it has about `rows` rows."""
    real = pd.read_csv(THREE_STATES, dtype="str")
    return _copied(real, round(rows / len(real)), path, seed)


def thin_part_b(path: Path, providers: int, seed: int) -> Path:
    """`part_b` with only the two most frequent services of each provider, so that a million are quick to import."""
    real = pd.read_csv(THREE_STATES, dtype="str")
    thin = real.sort_values("Tot_Srvcs", key=pd.to_numeric, kind="stable").groupby("Rndrng_NPI").tail(2)
    return _copied(thin, math.ceil(providers / real.Rndrng_NPI.nunique()), path, seed)


def _copied(real: pd.DataFrame, copies: int, path: Path, seed: int) -> Path:
    with connect() as db:
        db.register("t", real)
        db.sql(PART_B, params={"seed": seed, "copies": copies}).write_csv(str(path))
    return path


def claim_lines(folder: Path, lines: int, seed: int) -> Path:
    """A folder of Parquet files, each one simulated market under ids of its own."""
    folder.mkdir()
    apart = ", ".join(f"$1 || {column} as {column}" for column in IDS)
    providers = min(lines, LINES_IN_A_PART) // LINES_OF_A_PROVIDER
    claims = Table(pa.Table.from_pandas(simulate_claims(providers, seed).claims, preserve_index=False))
    for part in range(math.ceil(lines / LINES_IN_A_PART)):
        claims.save_query(folder / f"part-{part}.parquet", f"select * replace ({apart}) from t", [f"M{part}"])
    return folder


def monthly(claims: Path, months: int) -> list[Path]:
    """The first months of a CSV of claims, a file for each."""
    lines = pd.read_csv(claims, dtype="str")
    files = []
    for month, delivery in islice(lines.groupby(lines.service_date.str[:7]), months):
        files.append(claims.with_name(f"{month}.csv"))
        delivery.to_csv(files[-1], index=False)
    return files


def medicaid(path: Path, rows: int, seed: int) -> Path:
    """A Parquet file with the columns and proportions of HHS's Medicaid provider spending, and nothing planted."""
    codes = [*COMMON_CODES, *(str(code) for code in range(10_000, 90_000, 8))]
    sizes = {"servicers": rows // 140, "services": rows // MONTHS_OF_A_SERVICE, "months": MONTHS_OF_A_SERVICE}
    with connect(path.parent) as db:
        db.execute(f"create macro uniform(key, draw) as (hash(key * 1000 + draw, {seed:d}) % 1000003 + 1) / 1000004")
        db.sql(MEDICAID, params={**sizes, "codes": codes}).write_parquet(str(path))
    return path


def frame(path: Path, units: int, seed: int) -> Path:
    """Units with a skewed cost that their other columns predict."""
    random = np.random.default_rng(seed)
    size, kind = random.lognormal(3, 1, units), random.integers(6, size=units)
    visits = random.poisson(size * (1 + kind))
    cost = (20 * size + 5 * visits) * random.lognormal(0, 0.3, units)
    columns = {"id": np.arange(units), "size": size, "visits": visits, "kind": np.array(list("ABCDEF"))[kind]}
    pd.DataFrame({**columns, "cost": cost}).round(2).to_csv(path, index=False)
    return path


def wide_frame(path: Path, seed: int) -> tuple[Path, list[str]]:
    """3,000 units, and the names of their 100 variables, of which five predict the cost."""
    random = np.random.default_rng(seed)
    variables = pd.DataFrame(random.lognormal(size=(3000, 100))).add_prefix("x")
    cost = 100 * variables.iloc[:, :5].sum(axis=1) * random.lognormal(0, 0.3, len(variables))
    variables.assign(id=variables.index, cost=cost).round(3).to_csv(path, index=False)
    return path, list(variables)
