"""What the file did not allow, and what was left out."""

import pandas as pd

from engine.core.words import about_dollars, percent, plural
from engine.outliers.billing import ALL, Billing
from engine.outliers.measures import FEWEST_PEERS, NOT_COMPARED


def notes(billing: Billing, providers: pd.DataFrame, groups: pd.DataFrame) -> tuple[str, ...]:
    rows, cells = billing.rows, billing.cells
    has_codes, has_services = cells["code"].notna().any(), (rows["services"] > 0).any()
    set_aside = rows["paid"][cells["kind"].isin(NOT_COMPARED).to_numpy()[rows["cell"]]].astype(float).sum()
    unpaid = int((~(rows["paid"] > 0)).sum())
    alone = int(providers["measure"].isna().sum())
    borrowed = groups["borrowed"][providers["peer_group"].dropna().astype(int)].astype(float).mean()
    return tuple(
        note
        for applies, note in (
            (
                (billing.providers["specialty"] == ALL).all(),
                "The file gives no specialty, so everyone who bills a code is a peer.",
            ),
            (not has_codes, "The file gives no billing codes, so unlike services are compared as if they were one."),
            (not has_services, "The file gives no count of services, so only total payments are compared."),
            (
                has_services and not (rows["beneficiaries"] > 0).any(),
                "The file gives no count of patients, so total payments stand in for services per patient.",
            ),
            (
                (rows["beneficiaries"] > 0).any() and "total" in set(groups["measure"]),
                f"No code has {FEWEST_PEERS} peers, so only total payments are compared.",
            ),
            (
                has_codes and has_services and "mix" not in set(groups["measure"]),
                "No family of codes, such as visit levels, has enough billers to compare the mix of codes.",
            ),
            (
                set_aside > 0,
                f"About {about_dollars(set_aside)} for drugs, supplies, doses and miles is not compared: "
                "those costs pass through, and their units differ.",
            ),
            (
                billing.mixes_fees,
                "Prices of surgery, anaesthesia and tests are not compared: the file mixes whole and partial fees "
                "for them, such as a scan and only its reading.",
            ),
            (unpaid, f"Not compared: {plural(unpaid, 'line')} with a zero, negative or missing payment."),
            (
                alone,
                f"Ranked last: {plural(alone, 'provider')} with nothing that {FEWEST_PEERS} peers also bill.",
            ),
            (
                borrowed > 0,
                f"For {percent(borrowed)} of providers the specialty had under {FEWEST_PEERS} peers for the line "
                "quoted, so peers were borrowed from all specialties. Their reasons say so.",
            ),
        )
        if applies
    )
