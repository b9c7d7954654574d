"""What the models found, put in the queue's terms. Nothing is refitted here."""

import numpy as np

from engine.analyses import coclusters, outliers, rings
from engine.casework.evidence import Evidence, findings_table, marks_table
from engine.casework.kinds import KINDS
from engine.core.runner import Runner
from engine.core.words import count
from engine.data import Dataset, views
from engine.outliers.result import OutlierSettings

# Colleagues, and a facility's team, are expected to share patients: their ring keeps this much of its strength.
ONE_ORGANISATION, IN_FACILITY = 0.3, 0.45
# Without patients the clusters serve only the weakest evidence, which is not worth minutes on a national file.
MOST_CLUSTERED_BY_CODE = 50_000
LARGEST_EXCESS_SHARE = 0.75  # Four times what peers would be paid. More than that is no surer a sign.
RING_LINES = """
select provider_id, 'ring' as kind, line_id, paid, 'Patient of ring ' || ring as detail
from t join pairs using (provider_id, beneficiary_id) where paid <> 0 and denied is not true"""


def outlier_evidence(dataset: Dataset, settings: OutlierSettings, runner: Runner) -> Evidence:
    if not outliers.can_score(dataset):
        return Evidence(notes=("Providers were not compared with peers: this file has no amounts paid.",))
    result = outliers.outliers(dataset, settings, runner)
    flagged = result.providers.query(
        "select provider_id, tail, paid, excess_low, excess_paid as dollars, reason as sentence from t where flagged"
    )
    # A file cannot show how rare its very rarest are, so the size of the gap tells the blatant from the rest.
    excess_share = (flagged.excess_low / flagged.paid).fillna(0).clip(0, LARGEST_EXCESS_SHARE)
    strength = KINDS["outlier"].strength(-np.log10(flagged["tail"].clip(lower=1e-300)) / (1 - excess_share))
    return Evidence(findings_table(flagged.assign(kind="outlier", strength=strength)), notes=result.notes)


def ring_evidence(dataset: Dataset, seed: int, known: tuple[frozenset[str], ...], runner: Runner) -> Evidence:
    if not dataset.has("beneficiary_id"):
        return Evidence(notes=("Rings were not looked for: this file has no patient ids.",))
    report = rings.rings(dataset, rings.RingSettings(seed=seed), runner)
    if report.rings.empty:
        return Evidence(notes=report.notes)
    providers, patients = (report.members[report.members.role == role] for role in ("provider", "beneficiary"))
    members = providers.rename(columns={"id": "provider_id", "paid": "dollars"}).merge(report.rings, on="ring")
    # A newcomer to a known practice brings its ring back.
    explained = members.groupby("ring").provider_id.transform(lambda ids: any(set(ids) <= group for group in known))
    weight = members.probability * np.select(
        [members.one_organisation, members.in_facility], [ONE_ORGANISATION, IN_FACILITY], 1
    )
    findings = members.assign(
        dollars=members.dollars.fillna(0),
        kind="ring",
        subject=members.ring.astype("str"),
        strength=KINDS["ring"].strength(members.evidence) * weight,
        sentence=[f"Ring {ring}: {sentence}" for ring, sentence in zip(members.ring, members.sentence, strict=True)],
        set_aside=explained.astype(bool),
    )
    pairs = findings.loc[~findings.set_aside, ["ring", "provider_id"]].merge(
        patients[["ring", "id"]].rename(columns={"id": "beneficiary_id"})
    )
    return Evidence(findings_table(findings), marks_table(dataset.lines.arrow(RING_LINES, pairs=pairs)), report.notes)


def membership_evidence(dataset: Dataset, seed: int, runner: Runner) -> Evidence:
    if not coclusters.can_cocluster(dataset):
        return Evidence()
    if not dataset.has("beneficiary_id") and len(views.providers(dataset)) > MOST_CLUSTERED_BY_CODE:
        too_many = f"Odd memberships are left to the Co-clusters page above {count(MOST_CLUSTERED_BY_CODE)} providers."
        return Evidence(notes=(too_many,))
    result = coclusters.coclusters(dataset, coclusters.Settings(seed=seed), runner)
    if not result.trust.repeats:
        return Evidence(notes=("Odd memberships were left out: this file's clusters are too uncertain to judge by.",))
    misfits = result.providers.misfits.query("select id as provider_id, kind as subject, sentence from t")
    return Evidence(findings_table(misfits.assign(kind="membership", strength=KINDS["membership"].least, dollars=0.0)))
