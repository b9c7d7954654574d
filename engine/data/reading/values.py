"""SQL that turns one cell's text into an id, a number or a date. Text that is none of these gives NULL."""

from engine.core.table import literal

BLANK = r"|NA|N/A|n/a|NULL|Null|null|NaN|nan|#N/A|<NA>|\\N"
# Figures have more ways to be absent: SAS's dot, a dash, and the marks of a cell suppressed for privacy.
SPACE = r"[\s\x{a0}]*"
SUPPRESSED = r"[*]+|[#^]|[<≤] ?=? ?\d\d?|1 ?- ?10|ds|suppressed|redacted"
NO_FIGURE = rf"(?i){SPACE}(|n/?a|null|none|na[nt]|#n/a|<na>|\\n|[-–—.]+|{SUPPRESSED}){SPACE}"
NO_YEAR = "0001|1000|1753|2999|4712|8888|9999"
NO_DATE = rf" *(0+(\.0+)?|0000-00-00.*|00/00/0+|({NO_YEAR})-?\d\d-?\d\d.*|\d\d?/\d\d?/({NO_YEAR}).*) *"
PLACEHOLDER = r"(?i)0{7,}|9{7,}|-1|unk(nown)?|none|n/?a|null|missing|not available|x{3,}|[-?.*#~]+"
SHORT_PLACEHOLDER = r"0+|9{5,6}"
FORMULA_ERROR = r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)"
SCIENTIFIC = r"\d(?:[.,](\d+)[eE]\+?|[eE]\+)(\d+)"
GROUPED_ID = r"[1-9]\d{0,2}(([, \x{a0}\x{202f}]\d{3})+|(\.\d{3}){2,})|[1-9]\d\.\d{3}"
# Nearly every id is plain, and one match then spares it the other tests.
PLAIN_ID = r"[\w-]*\d"
PLAIN_PERSON = r"\w[\w-]*[1-8][\w-]*"

YES = r"(?i) *(y|yes|t|true|1|1[.,]0+|x) *"
NO = r"(?i) *(n|no|f|false|0|0[.,]0+) *"

ACCOUNTING_ZERO = r"\s*\$\s*-\s*"
LOOKS_LIKE_NUMBER = r"[-−+($€£ ]*([\d.,][\d.,\x{a0}\x{202f} ]*(e[-+]?\d+)?|-)[-)$€£ ]*"
POINT_NUMBER = r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+"
COMMA_NUMBER = r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?|,\d+"

ISO_DATE = r"(1[89]|20)\d\d-\d\d-\d\d"
COMPACT_DATE = r"(1[89]|20)\d{6}(\.0+)?"
EXCEL_DATE = r"\d{4,5}([.,]\d+)?"
DAY_AND_MONTH = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?:[ T,].*)?$"
SPELLED_DATES = ("%d %b %y", "%d %b %Y", "%d %B %Y", "%d%b%y", "%d%b%Y", "%b %d %Y", "%B %d %Y", "%Y %m %d", "%Y %b %d")


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def trimmed(cell: str) -> str:
    return f"trim({cell}, ' \t\r\n\u00a0\u200b')"


def text(cell: str) -> str:
    """Trimmed, and with one spelling for each accent and space, so that one specialty is never taken for two."""
    value = f"nfc_normalize(replace({trimmed(cell)}, chr(160), ' '))"
    tidy = (
        f"strlen({cell}) > 4 and strlen({cell}) = length({cell}) and {cell} > '!' and regexp_matches({cell}, '[!-~]$')"
    )
    return f"case when {tidy} then {cell} when {cell} = '' then null when not {matches(value, BLANK)} then {value} end"


def identifier(cell: str) -> str:
    """Text, less what spreadsheets add: `.0`, 1,234,567, `="…"` or an apostrophe. One that lost digits is NULL."""
    bare = rf"""regexp_replace({text(cell)}, '^(?:="(.*)"|''(.+)|(-?\d+)[.,]0+)$', '\1\2\3')"""
    digits, exponent = (f"regexp_extract({bare}, '^{SCIENTIFIC}$', {group})" for group in (1, 2))
    return rf"""case when {matches(cell, PLAIN_ID)} then {cell}
        when {matches(cell, GROUPED_ID)} then regexp_replace({cell}, '[^0-9]', '', 'g')
        when {matches(trimmed(cell), FORMULA_ERROR)} then null
        when not {matches(bare, SCIENTIFIC)} then {bare}
        when length({digits}) = try_cast({exponent} as int) then left({bare}, 1) || {digits} end"""


def person(cell: str, counted_from_zero: bool) -> str:
    """An id, unless it only stands in for one. 0 and 99999 are real where the ids around them are small numbers."""
    pattern = PLACEHOLDER if counted_from_zero else f"{PLACEHOLDER}|{SHORT_PLACEHOLDER}"
    return rf"""case when {matches(cell, PLAIN_PERSON)} then {cell}
        when not {matches(identifier(cell), pattern)} then {identifier(cell)} end"""


def unsigned(cell: str) -> str:
    """An amount without its sign, currency and spacing."""
    spaced = rf"regexp_replace({cell}, '(\d)[ \x{{a0}}\x{{202f}}''’](\d{{3}})', '\1\2', 'g')"
    return rf"regexp_replace({spaced}, '^(USD|[\s\x{{a0}}$€£(+−''-])+|(USD|CR|[\s\x{{a0}}$€£)-])+$', '', 'g')"


def number(cell: str, decimal_comma: bool) -> str:
    """A plain cast reads nearly every cell. It also lets "nan" and "inf" through, which `bounded` then stops."""
    pattern, thousands = (COMMA_NUMBER, ".") if decimal_comma else (POINT_NUMBER, ",")
    plain = f"try_cast({cell} as double)"
    amount = f"try_cast(replace(replace({unsigned(cell)}, '{thousands}', ''), ',', '.') as double)"
    castable = f"{plain} is not null" + (f" and not contains({cell}, '.')" if decimal_comma else "")
    return rf"""case when {castable} then {plain}
        when {matches(unsigned(cell), f"({pattern})([eE][-+]?[0-9]{{1,2}})?")}
            then if(regexp_matches({cell}, '^[^\d]*[-−]|\(.*\)|(-|CR)\s*$'), -{amount}, {amount})
        when {matches(cell, ACCOUNTING_ZERO)} then 0 end"""


def bounded(value: str, limit: float = 1e300) -> str:
    return f"case when abs({value}) < {limit} then {value} end"


def loose_number(cell: str) -> str:
    """A number in either style, for a first look at a column."""
    return bounded(f"coalesce({number(cell, False)}, {number(cell, True)})")


def date(cell: str, day_first: bool, birth: bool) -> str:
    """Excel's day numbers count only from 1980, since SAS's day numbers for today would pass for the 1950s."""
    value = trimmed(cell)
    day, month = ("1", "2") if day_first else ("2", "1")
    ordered = rf"regexp_replace({value}, '{DAY_AND_MONTH}', '\{day} \{month} \3')"
    spelled = rf"regexp_replace(regexp_replace({value}, '[ T:]\d\d?:\d\d.*$', ''), '[-/., ]+', ' ', 'g')"
    serial = f"floor(try_cast(replace({value}, ',', '.') as double))"
    parsed = rf"""case when {matches(cell, ISO_DATE)} then try_cast({cell} as date)
        when {matches(value, f"{NO_FIGURE}|{NO_DATE}")} then null
        when {matches(value, COMPACT_DATE)} then try_strptime(left({value}, 8), '%Y%m%d')::date
        when {matches(value, DAY_AND_MONTH)} then try_strptime({ordered}, ['%d %m %y', '%d %m %Y'])::date
        when {matches(value, EXCEL_DATE)} then
            case when {serial} between {2200 if birth else 29221} and 73050 then date '1899-12-30' + {serial}::int end
        else try_strptime({spelled}, {list(SPELLED_DATES)})::date end"""
    # A two-digit year of birth that has not come yet is last century's.
    return f"if({parsed} > current_date, ({parsed} - interval 100 year)::date, {parsed})" if birth else parsed


def flag(cell: str) -> str:
    return f"case when {matches(cell, YES)} then true when {matches(cell, NO)} then false end"
