"""What kind of service a billing code stands for, by where it falls in CPT and HCPCS. Each function gives SQL."""

# The first kind that holds a code is its kind. Any other code, and any other system of codes, is "other".
KINDS = {
    "new visit": "99201-99205 92002 92004 99324-99328 99341-99345 99381-99387",
    "remote": "98000-98016 98966-98981 99421-99458 99473-99474 99484-99494 G2010 G2012",
    "visit": "99211-99499 92012 92014 G0402 G0438 G0439 G0463 T1015",
    "vaccine": "90460-90759 91300-91322 G0008-G0010 Q2034-Q2039",
    "specimen": "36415 36416",
    "procedure": "10004-69990 96360-96549 96900-96999 97597-97610 97810-97814 98925-98943 G0104 G0105 G0121 G0127",
    "therapy": "90785-90899 92507 92508 92526 97001-97804 G0283 H0001-H2037",
    "test": "70010-89398 91010-91299 92015-92287 92537-92700 93000-95199 95700-96146 G0103 G0480-G0483 G0659",
    "supply": "A4206-A9999 B4034-B9999 E0100-E8002 K0001-K1037 L0112-L9900 T4521-T5999 V2020-V5299",
    "drug": "J0000-J9999 Q0138-Q9999",
}
IN_PERSON = "kind in ('new visit', 'visit', 'procedure', 'therapy')"


def kind_of(code: str) -> str:
    cases = " ".join(f"when {among(code, spans)} then '{kind}'" for kind, spans in KINDS.items())
    # As text, the quality measure 3074F would fall among the operations.
    return f"case when not regexp_full_match({code}, '[0-9A-Z][0-9]{{4}}') then 'other' {cases} else 'other' end"


def among(code: str, spans: str) -> str:
    """`spans` is our own text, such as "92002 99201-99205"."""
    ends = (span.partition("-") for span in spans.split())
    return " or ".join(f"{code} between '{first}' and '{last or first}'" for first, _, last in ends)


def has_modifier(modifiers: str) -> str:
    """Whether a line has any of these, which are our own text, such as "59 XE"."""
    return f"(modifier is not null and regexp_matches(modifier, '(^| )({modifiers.replace(' ', '|')})( |$)'))"
