"""What can be billed, and what each specialty does. Codes are real; descriptions are ours and fees are invented."""

from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

VISIT, PROCEDURE, TEST, THERAPY, SUPPLY, DRUG = "visit", "procedure", "test", "therapy", "supply", "drug"
OFFICE, HOME, TELEHEALTH, URGENT_CARE, HOSPITAL, EMERGENCY, LABORATORY = "11", "12", "02", "20", "21", "23", "81"

ESTABLISHED = ["99212", "99213", "99214", "99215"]
NEW_PATIENT = ["99202", "99203", "99204", "99205"]
ONE_LEVEL_UP = dict(pairwise(ESTABLISHED))
AS_NEW = dict(zip(ESTABLISHED, NEW_PATIENT, strict=True))
_ELECTROLYTES = ["82374", "82435", "84132", "84295"]
_BASIC = [*_ELECTROLYTES, "82310", "82565", "82947", "84520"]
_LIVER = ["82040", "82247", "84075", "84155", "84450", "84460"]
PANELS = {
    "80048": _BASIC,
    "80053": [*_BASIC, *_LIVER],
    "80061": ["82465", "83718", "84478"],
    "80076": [*_LIVER, "82248"],
}
_COMPONENTS = sorted({component for components in PANELS.values() for component in components})

_SERVICES = [  # code, description, kind, fee for one unit, usual units, minutes a unit
    ("99202", "First office visit, minimal", VISIT, 58, 1, 0),
    ("99203", "First office visit, simple", VISIT, 90, 1, 0),
    ("99204", "First office visit, moderate", VISIT, 134, 1, 0),
    ("99205", "First office visit, complex", VISIT, 177, 1, 0),
    ("99212", "Office visit, minimal", VISIT, 42, 1, 0),
    ("99213", "Office visit, simple", VISIT, 71, 1, 0),
    ("99214", "Office visit, moderate", VISIT, 104, 1, 0),
    ("99215", "Office visit, complex", VISIT, 147, 1, 0),
    ("99282", "Emergency visit, minimal", VISIT, 34, 1, 0),
    ("99283", "Emergency visit, simple", VISIT, 58, 1, 0),
    ("99284", "Emergency visit, moderate", VISIT, 98, 1, 0),
    ("99285", "Emergency visit, complex", VISIT, 143, 1, 0),
    ("99232", "A day's hospital care", VISIT, 62, 1, 0),
    ("90832", "Talking therapy, half an hour", THERAPY, 60, 1, 30),
    ("90834", "Talking therapy, 45 minutes", THERAPY, 80, 1, 45),
    ("90837", "Talking therapy, an hour", THERAPY, 118, 1, 60),
    ("90853", "Talking therapy in a group", THERAPY, 22, 1, 0),
    ("97110", "Guided exercise", THERAPY, 24, 1.9, 15),
    ("97112", "Balance training", THERAPY, 27, 1.2, 15),
    ("97140", "Hands-on therapy", THERAPY, 22, 1.2, 15),
    ("97530", "Practice of daily tasks", THERAPY, 30, 1.3, 15),
    ("97150", "Exercise in a group", THERAPY, 14, 1, 0),
    ("11102", "Skin sample", PROCEDURE, 83, 1, 0),
    ("17000", "Removing a sun spot", PROCEDURE, 53, 1, 0),
    ("17110", "Removing warts", PROCEDURE, 90, 1, 0),
    ("11721", "Trimming thick nails", PROCEDURE, 36, 1, 0),
    ("11056", "Paring calluses", PROCEDURE, 64, 1, 0),
    ("20610", "Injection into a large joint", PROCEDURE, 54, 1, 0),
    ("20550", "Injection into a tendon", PROCEDURE, 46, 1, 0),
    ("52000", "Bladder camera check", PROCEDURE, 190, 1, 0),
    ("69210", "Clearing ear wax", PROCEDURE, 38, 1, 0),
    ("J3301", "Triamcinolone dose", DRUG, 1.2, 4, 0),
    ("J7325", "Hyaluronan dose", DRUG, 8, 16, 0),
    ("J9035", "Bevacizumab dose", DRUG, 58, 20, 0),
    ("90662", "Flu vaccine", DRUG, 70, 1, 0),
    ("G0008", "Giving a flu vaccine", DRUG, 30, 1, 0),
    ("93000", "Heart tracing", TEST, 15, 1, 0),
    ("93040", "Heart rhythm strip", TEST, 12, 1, 0),
    ("94760", "Blood oxygen reading", TEST, 4, 1, 0),
    ("93306", "Heart ultrasound", TEST, 172, 1, 0),
    ("93880", "Neck artery ultrasound", TEST, 155, 1, 0),
    ("93922", "Leg pressure test", TEST, 66, 1, 0),
    ("94010", "Breathing test", TEST, 22, 1, 0),
    ("95886", "Muscle test", TEST, 80, 1.5, 0),
    ("95923", "Sweat nerve test", TEST, 100, 1, 0),
    ("51798", "Bladder scan", TEST, 9, 1, 0),
    ("71046", "Chest X-ray", TEST, 27, 1, 0),
    ("73562", "Knee X-ray", TEST, 33, 1, 0),
    ("74177", "Abdominal CT scan", TEST, 255, 1, 0),
    ("70553", "Brain MRI scan", TEST, 290, 1, 0),
    ("87804", "Quick flu test", TEST, 16, 1, 0),
    ("83036", "Long-term blood sugar", TEST, 10, 1, 0),
    ("84443", "Thyroid test", TEST, 17, 1, 0),
    ("85025", "Blood cell count", TEST, 8, 1, 0),
    ("82306", "Vitamin D test", TEST, 30, 1, 0),
    ("G0483", "Wide drug screen", TEST, 247, 1, 0),
    ("81479", "Gene test", TEST, 900, 1, 0),
    ("80048", "Basic blood chemistry", TEST, 9, 1, 0),
    ("80053", "Full blood chemistry", TEST, 11, 1, 0),
    ("80061", "Blood fats", TEST, 13, 1, 0),
    ("80076", "Liver tests", TEST, 8, 1, 0),
    *((code, "One blood chemistry test", TEST, 6, 1, 0) for code in _COMPONENTS),
    ("A4253", "Blood sugar strips, a box", SUPPLY, 9, 2, 0),
    ("A4351", "Catheter", SUPPLY, 1.8, 90, 0),
    ("A4353", "Catheter kit", SUPPLY, 7, 90, 0),
    ("E0601", "Sleep breathing machine, a month", SUPPLY, 45, 1, 0),
    ("E1390", "Oxygen machine, a month", SUPPLY, 90, 1, 0),
    ("L0650", "Back brace", SUPPLY, 780, 1, 0),
    ("L1833", "Knee brace", SUPPLY, 450, 1, 0),
]
SERVICES = pd.DataFrame(_SERVICES, columns=["code", "description", "kind", "fee", "units", "minutes"]).set_index("code")


@dataclass(frozen=True)
class Specialty:
    share: float  # Of providers
    use: float = 0  # The share of patients who see one. None do where the work is ordered by others.
    visits: float = 0  # For each of its patients, a year
    new: float = 0.5  # The share of its patients who are first seen inside the extract
    services: dict[str, float] = field(default_factory=dict)  # The chance of each, at a visit or on an order
    levels: tuple[str, ...] = tuple(ESTABLISHED)  # One of these is the visit itself.
    place: str = OFFICE
    in_courses: bool = False  # Visits come close together, and then end.


FAMILY, INTERNAL, CARDIOLOGY, DERMATOLOGY = "Family practice", "Internal medicine", "Cardiology", "Dermatology"
ORTHOPEDICS, PODIATRY, ONCOLOGY = "Orthopedic surgery", "Podiatry", "Medical oncology"
PSYCHOLOGY, PHYSIOTHERAPY = "Clinical psychologist", "Physical therapy"
WALK_IN, EMERGENCY_MEDICINE = "Urgent care", "Emergency medicine"
LAB, SUPPLIER, RADIOLOGY = "Clinical laboratory", "Medical supply company", "Diagnostic radiology"

_PRIMARY_CARE = {"93000": 0.06, "83036": 0.05, "20610": 0.02, "69210": 0.015, "94010": 0.01, "93922": 0.004}
_LAB_TESTS = {"80053": 0.45, "80048": 0.12, "80061": 0.35, "80076": 0.04, "85025": 0.4, "84443": 0.2, "83036": 0.2}
_RARE_TESTS = {"82306": 0.08, "82947": 0.03, "84132": 0.02, "82465": 0.01, "G0483": 0.008, "81479": 0.001}
_SUPPLIES = {"A4253": 0.4, "E0601": 0.25, "E1390": 0.15, "A4351": 0.08, "A4353": 0.02, "L0650": 0.04, "L1833": 0.06}
SPECIALTIES = {
    FAMILY: Specialty(17, 0.5, 2.6, 0.2, _PRIMARY_CARE),
    INTERNAL: Specialty(12, 0.36, 2.8, 0.2, _PRIMARY_CARE),
    CARDIOLOGY: Specialty(6, 0.17, 1.6, 0.4, {"93000": 0.35, "93306": 0.15, "93880": 0.04, "93922": 0.02}),
    DERMATOLOGY: Specialty(6, 0.2, 1.3, 0.4, {"11102": 0.2, "17000": 0.3, "17110": 0.1}),
    ORTHOPEDICS: Specialty(5, 0.14, 1.4, 0.6, {"20610": 0.3, "20550": 0.04, "73562": 0.25, "J7325": 0.06}),
    PODIATRY: Specialty(4, 0.08, 2.2, 0.4, {"11721": 0.45, "11056": 0.15, "20550": 0.04, "93922": 0.01}),
    ONCOLOGY: Specialty(3, 0.03, 4, 0.5, {"J9035": 0.15, "85025": 0.5}),
    "Neurology": Specialty(3, 0.06, 1.4, 0.6, {"95886": 0.12, "95923": 0.01, "93880": 0.03}),
    "Pulmonary disease": Specialty(3, 0.06, 1.6, 0.5, {"94010": 0.3, "71046": 0.1}),
    "Urology": Specialty(3, 0.07, 1.4, 0.5, {"51798": 0.25, "52000": 0.1}),
    "Gastroenterology": Specialty(3, 0.07, 1, 0.6),
    PSYCHOLOGY: Specialty(7, 0.04, 7, levels=("90832", "90834", "90837"), in_courses=True),
    PHYSIOTHERAPY: Specialty(
        8, 0.09, 5, services={"97110": 0.9, "97140": 0.5, "97530": 0.3, "97112": 0.25}, levels=(), in_courses=True
    ),
    WALK_IN: Specialty(3, 0.15, 0.7, 0.7, {"87804": 0.15, "71046": 0.08}, place=URGENT_CARE),
    EMERGENCY_MEDICINE: Specialty(4, 0.18, 0.7, levels=("99282", "99283", "99284", "99285"), place=EMERGENCY),
    LAB: Specialty(5, services=_LAB_TESTS | _RARE_TESTS, levels=(), place=LABORATORY),
    SUPPLIER: Specialty(5, services=_SUPPLIES, levels=(), place=HOME),
    RADIOLOGY: Specialty(3, services={"71046": 0.55, "74177": 0.3, "70553": 0.15}, levels=()),
}
PRIMARY = (FAMILY, INTERNAL)
OFFICES = tuple(name for name, each in SPECIALTIES.items() if each.place == OFFICE and "99213" in each.levels)
ORGANISATIONS = (LAB, SUPPLIER, WALK_IN)
