"""States as lists and claims write them: by postal code, by name, or by the number that SSA or FIPS gives them."""

import pandas as pd

# Postal code -> name, FIPS code, SSA codes. The two numberings disagree: 22 is Louisiana or Massachusetts.
STATES = {
    "AL": ("Alabama", 1, (1,)),
    "AK": ("Alaska", 2, (2,)),
    "AZ": ("Arizona", 4, (3,)),
    "AR": ("Arkansas", 5, (4,)),
    "CA": ("California", 6, (5, 55)),
    "CO": ("Colorado", 8, (6,)),
    "CT": ("Connecticut", 9, (7,)),
    "DE": ("Delaware", 10, (8,)),
    "DC": ("District of Columbia", 11, (9,)),
    "FL": ("Florida", 12, (10, 68, 69)),
    "GA": ("Georgia", 13, (11,)),
    "HI": ("Hawaii", 15, (12,)),
    "ID": ("Idaho", 16, (13,)),
    "IL": ("Illinois", 17, (14,)),
    "IN": ("Indiana", 18, (15,)),
    "IA": ("Iowa", 19, (16,)),
    "KS": ("Kansas", 20, (17, 70)),
    "KY": ("Kentucky", 21, (18,)),
    "LA": ("Louisiana", 22, (19, 71)),
    "ME": ("Maine", 23, (20,)),
    "MD": ("Maryland", 24, (21,)),
    "MA": ("Massachusetts", 25, (22,)),
    "MI": ("Michigan", 26, (23,)),
    "MN": ("Minnesota", 27, (24,)),
    "MS": ("Mississippi", 28, (25,)),
    "MO": ("Missouri", 29, (26,)),
    "MT": ("Montana", 30, (27,)),
    "NE": ("Nebraska", 31, (28,)),
    "NV": ("Nevada", 32, (29,)),
    "NH": ("New Hampshire", 33, (30,)),
    "NJ": ("New Jersey", 34, (31,)),
    "NM": ("New Mexico", 35, (32,)),
    "NY": ("New York", 36, (33,)),
    "NC": ("North Carolina", 37, (34,)),
    "ND": ("North Dakota", 38, (35,)),
    "OH": ("Ohio", 39, (36, 72)),
    "OK": ("Oklahoma", 40, (37,)),
    "OR": ("Oregon", 41, (38,)),
    "PA": ("Pennsylvania", 42, (39, 73)),
    "PR": ("Puerto Rico", 72, (40,)),
    "RI": ("Rhode Island", 44, (41,)),
    "SC": ("South Carolina", 45, (42,)),
    "SD": ("South Dakota", 46, (43,)),
    "TN": ("Tennessee", 47, (44,)),
    "TX": ("Texas", 48, (45, 67, 74)),
    "UT": ("Utah", 49, (46,)),
    "VT": ("Vermont", 50, (47,)),
    "VI": ("Virgin Islands", 78, (48,)),
    "VA": ("Virginia", 51, (49,)),
    "WA": ("Washington", 53, (50,)),
    "WV": ("West Virginia", 54, (51,)),
    "WI": ("Wisconsin", 55, (52,)),
    "WY": ("Wyoming", 56, (53,)),
    "AS": ("American Samoa", 60, (64,)),
    "GU": ("Guam", 66, (65, 98)),
    "MP": ("Northern Mariana Islands", 69, (97,)),
}
POSTAL = {spelling.upper(): code for code, (name, _, _) in STATES.items() for spelling in (code, name)}


def postal_codes(states: pd.Series) -> pd.Series:
    """Each state's postal code, and nothing for what is no state."""
    return states.str.upper().str.strip(" .").map(POSTAL).astype("str")


def spellings(header: str) -> pd.DataFrame:
    """`spelling` and `code`, for the claims' column of this name. A number that may be either state is both."""
    plain = header.upper()
    is_ssa = plain == "PRVDR_STATE_CD" or "SSA" in plain
    is_fips = "FIPS" in plain or "SUBMTG" in plain
    pairs = set(POSTAL.items())
    for code, (_, fips, ssa) in STATES.items():
        numbers = ssa if is_ssa else (fips,) if is_fips else (fips, *ssa)
        pairs |= {(spelling, code) for number in numbers for spelling in (str(number), f"{number:02d}")}
    return pd.DataFrame(sorted(pairs), columns=["spelling", "code"])
