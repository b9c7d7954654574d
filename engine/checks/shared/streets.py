"""One spelling for a street address."""

import pandas as pd

# The Postal Service's abbreviations, and a few other spellings
SHORT = {
    **{"STREET": "ST", "STR": "ST", "SAINT": "ST", "AVENUE": "AVE", "AV": "AVE", "BOULEVARD": "BLVD", "ROAD": "RD"},
    **{"DRIVE": "DR", "LANE": "LN", "COURT": "CT", "PLACE": "PL", "PARKWAY": "PKWY", "HIGHWAY": "HWY"},
    **{"CIRCLE": "CIR", "TERRACE": "TER", "SQUARE": "SQ", "TRAIL": "TRL", "PLAZA": "PLZ", "ROUTE": "RTE"},
    **{"CENTER": "CTR", "EXPRESSWAY": "EXPY", "FREEWAY": "FWY", "TURNPIKE": "TPKE", "MOUNT": "MT", "FORT": "FT"},
    **{"NORTH": "N", "SOUTH": "S", "EAST": "E", "WEST": "W"},
    **{"NORTHEAST": "NE", "NORTHWEST": "NW", "SOUTHEAST": "SE", "SOUTHWEST": "SW"},
    **{"FIRST": "1ST", "SECOND": "2ND", "THIRD": "3RD", "FOURTH": "4TH", "FIFTH": "5TH"},
    **{"SIXTH": "6TH", "SEVENTH": "7TH", "EIGHTH": "8TH", "NINTH": "9TH", "TENTH": "10TH"},
}
SUITE = r"(?:\b(?:SUITE|STE|UNIT|APT|APARTMENT|ROOM|RM)\b|#)[ #]*([A-Z0-9-]+)"


def door_and_suite(addresses: pd.Series) -> pd.DataFrame:
    """ "12 North Main Street, Suite 4" and "12 N. MAIN ST #4" are both the door "12 N MAIN ST" and the suite "4"."""
    plain = addresses.astype("str").str.upper().str.replace(".", "")
    words = plain.str.replace(SUITE, " ", regex=True).str.findall("[A-Z0-9]+")
    doors = [" ".join(SHORT.get(word, word) for word in each) for each in words]
    suites = plain.str.extract(SUITE)[0].str.replace("-", "")
    found = pd.DataFrame({"door": doors, "suite": suites}, addresses.index).astype("str")
    return found.assign(door=found.door.where(found.door.str.contains(r"\d")))  # "Unknown" is no address.
