"""What the demo's providers bill. Code numbers are real; descriptions are ours and fees are invented."""

import pandas as pd

_SERVICES = [  # code, description, fee for one unit, usual units, place of service, add-on code
    ("99212", "Office visit, minimal", 42, 1, "11", ""),
    ("99213", "Office visit, simple", 71, 1, "11", ""),
    ("99214", "Office visit, moderate", 104, 1, "11", ""),
    ("99215", "Office visit, complex", 147, 1, "11", ""),
    ("99308", "Nursing home visit", 62, 1, "32", ""),
    ("G0439", "Yearly wellness check", 118, 1, "11", "36415"),
    ("36415", "Drawing blood", 4, 1, "11", ""),
    ("20610", "Injection into a large joint", 54, 1, "11", ""),
    ("93000", "Heart tracing", 15, 1, "11", ""),
    ("93306", "Heart ultrasound", 172, 1, "11", "93000"),
    ("78452", "Heart blood-flow scan", 385, 1, "11", ""),
    ("11102", "Skin sample", 83, 1, "11", ""),
    ("17000", "Removing a sun spot", 53, 1, "11", "17003"),
    ("17003", "Removing further sun spots", 6, 3, "11", ""),
    ("92014", "Full eye check", 101, 1, "11", "92134"),
    ("92134", "Retina scan", 33, 1, "11", ""),
    ("66984", "Cataract operation", 470, 1, "24", ""),
    ("67028", "Injection into the eye", 92, 1, "11", ""),
    ("J0178", "Aflibercept dose", 720, 2, "11", "67028"),
    ("97110", "Guided exercise", 24, 2, "11", "97140"),
    ("97140", "Hands-on therapy", 22, 1, "11", ""),
    ("97161", "First physiotherapy assessment", 80, 1, "11", ""),
    ("96413", "Cancer drug drip", 112, 1, "11", ""),
    ("J9035", "Bevacizumab dose", 58, 20, "11", "96413"),
    ("71046", "Chest X-ray", 27, 1, "11", ""),
    ("74177", "Abdominal CT scan", 255, 1, "11", ""),
    ("70553", "Brain MRI scan", 290, 1, "11", ""),
    ("80053", "Blood chemistry tests", 11, 1, "81", ""),
    ("85025", "Blood cell count", 8, 1, "81", ""),
    ("84443", "Thyroid test", 17, 1, "81", ""),
    ("G0463", "Hospital clinic visit", 98, 1, "22", ""),
    ("99284", "Emergency visit", 305, 1, "23", ""),
    ("45378", "Bowel camera check", 640, 1, "22", ""),
]
_STAYS = [  # DRG, description, fee, usual nights
    ("195", "Stay for pneumonia", 3_900, 3),
    ("291", "Stay for heart failure", 7_400, 5),
    ("871", "Stay for sepsis", 11_200, 7),
    ("470", "Stay for a new hip or knee", 11_800, 3),
    ("352", "Stay for hernia repair", 4_700, 2),
    ("419", "Stay for gallbladder removal", 6_900, 3),
]
BRACE, PANEL = "L0650", "80053"
PANEL_TESTS = "82040 82247 82310 82374 82435 82565 82947 84075 84132 84155 84295 84450 84460 84520".split()  # noqa: SIM905
_IN_SCHEMES = [
    (BRACE, "Back brace", 1_040, 1, "12", ""),
    *((code, "One blood test", 7, 1, "81", "") for code in PANEL_TESTS),
]
EVERY_CODE = pd.DataFrame(
    [(*service, 0) for service in _SERVICES]
    + [(drg, text, fee, 1, "21", "", nights) for drg, text, fee, nights in _STAYS]
    + [(*service, 0) for service in _IN_SCHEMES],
    columns=["code", "description", "fee", "units", "place_of_service", "add_on", "nights"],
).set_index("code")
CODES = EVERY_CODE[: -len(_IN_SCHEMES)]  # Those that any specialty bills by habit

OFFICE_LEVELS = ["99212", "99213", "99214", "99215"]
IMAGES = ["71046", "74177", "70553"]


def _office(share: float) -> dict[str, float]:
    return {code: share * usual for code, usual in zip(OFFICE_LEVELS, (0.1, 0.48, 0.36, 0.06), strict=True)}


# Each specialty's share of people or of organisations, and how often it bills each code.
Specialties = dict[str, tuple[int, dict[str, float]]]
PEOPLE: Specialties = {
    "Family practice": (24, _office(80) | {"G0439": 8, "20610": 5, "93000": 5, "99308": 2}),
    "Internal medicine": (18, _office(80) | {"G0439": 8, "93000": 8, "99308": 4}),
    "Cardiology": (12, _office(55) | {"93000": 18, "93306": 18, "78452": 9}),
    "Dermatology": (10, _office(50) | {"11102": 20, "17000": 30}),
    "Ophthalmology": (10, _office(25) | {"92014": 60, "66984": 10, "J0178": 4}),
    "Physical therapy": (10, {"97110": 72, "97140": 16, "97161": 12}),
    "Medical oncology": (8, _office(70) | {"96413": 18, "J9035": 12}),
    "Diagnostic radiology": (8, {"71046": 50, "74177": 30, "70553": 20}),
}
ORGANISATIONS: Specialties = {
    "General hospital": (40, {"G0463": 55, "99284": 22, "45378": 7, "195": 5, "291": 5, "871": 3, "470": 3}),
    "Surgical clinic": (45, {"G0463": 62, "45378": 20, "352": 9, "419": 6, "470": 3}),
    "Clinical laboratory": (15, {"80053": 40, "85025": 40, "84443": 20}),
}
HABITS = pd.DataFrame.from_dict(
    {name: habits for name, (_, habits) in (PEOPLE | ORGANISATIONS).items()}, orient="index", columns=CODES.index
).fillna(0.0)
