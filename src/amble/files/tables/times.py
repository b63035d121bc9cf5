"""Times as they are written, turned into SQL that orders them. They are never ordered as text."""

import calendar
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files.tables.database import quoted
from amble.files.tables.options import Options

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAMES = {name[:size]: code for size, code in ((9, "%B"), (3, "%b")) for name in _MONTHS.split()} | {"sept": "%bt"}
_NAMES |= {name[:size]: code for size, code in ((9, "%A"), (3, "%a")) for name in _DAYS.split()}
_FILLERS = {"t", "at", "of", "st", "nd", "rd", "th", "q", "w", "m", "h", "年", "月", "日", "년", "월", "일"}
_CLOCK = re.compile(
    r"(?<![\d:])\d\d?(?P<minutes>:\d\d|(?= ?[ap]m\b))(?P<seconds>:\d\d)?(?:(?P<mark>[.,])(?P<fraction>\d{1,9}))?"
    r"(?P<half>\s?[ap]m)?(?P<utc>\s?(?:Z|UTC|GMT))?(?P<offset>\s?[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(\D*?)(-?\d+)(\D*)")
_NUMBER = re.compile(r"[+-]?[\d.,]*\d[\d.,]*(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600}
_SECONDS |= {"hour": 3600, "d": 86400, "day": 86400, "w": 604800, "week": 604800}
_YEAR_1000 = calendar.timegm((1000, 1, 1, 0, 0, 0))


@dataclass(frozen=True)
class TimeReading:
    """One way to read a column. `sql` gives a number for the text `t`, or NULL where it does not fit."""

    option: tuple[str, str] | None  # the option and value that choose it among others
    sql: str
    per_second: int | None = None  # None for plain numbers

    @property
    def wraps_around(self) -> bool:
        """Whether these times have no year, so that a later one may look earlier."""
        return bool(self.per_second) and "%y" not in self.sql.lower()


def readings(samples: Iterable[str], options: Options) -> list[TimeReading]:
    """The ways to read times like these; none if some sample is no time."""
    texts = {text.strip() for text in samples} - {""}
    found = _of_numbers(texts) or _of_dates(texts) or _of_numbered(texts)
    return [each for each in found if not each.option or getattr(options, each.option[0]) in (None, each.option[1])]


def is_time(text: str) -> bool:
    return bool(text and readings([text], Options()))


def is_date(text: str) -> bool:
    return not _NUMBER.fullmatch(text) and bool(_formats(text))


def _of_numbers(texts: set[str]) -> list[TimeReading]:
    if not all(_NUMBER.fullmatch(text) and not re.fullmatch(r"\d+\.\d\d?\.\d+\.?", text) for text in texts):
        return []
    if all(text.lstrip("+-").isdecimal() for text in texts):  # a cast alone would round 1.5
        return [TimeReading(None, "CASE WHEN NOT contains(t, '.') THEN try_cast(t AS BIGINT) END")]
    if not any("," in text for text in texts):
        return [TimeReading(None, "try_cast(t AS DOUBLE)")]
    grouped = r"regexp_full_match(trim(t), '[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?')"
    return [
        TimeReading(("decimal", "point"), f"CASE WHEN {grouped} THEN try_cast(replace(t, ',', '') AS DOUBLE) END"),
        TimeReading(("decimal", "comma"), "try_cast(replace(replace(t, '.', ''), ',', '.') AS DOUBLE)"),
    ]


def _of_numbered(texts: set[str]) -> list[TimeReading]:
    """Times such as `week 3`: one number among the same words."""
    matches = [_NUMBERED.fullmatch(text) for text in texts]
    around = {(match[1].lower(), match[3].lower()) if match else None for match in matches}
    if len(around) != 1 or (words := around.pop()) is None:
        return []
    pattern = quoted(rf"^{re.escape(words[0])}(-?\d+){re.escape(words[1])}$".replace("\\ ", " "))
    return [TimeReading(None, f"try_cast(regexp_extract(lower(trim(t)), {pattern}, 1) AS BIGINT)")]


def _of_dates(texts: set[str]) -> list[TimeReading]:
    each, found = list(map(_formats, texts)), []
    for order in ("day-first", "month-first", "year-first"):
        # %Y would also take a year of two digits, so the formats with %y are tried first.
        formats = sorted({ways.get(order, "") for ways in each}, key=lambda form: ("%Y" in form, form))
        if "" not in formats:
            parsed = f"try_strptime(t, [{', '.join(map(quoted, formats))}])"
            unit, per_second = ("ns", 10**9) if any("%n" in form for form in formats) else ("us", 10**6)
            found.append(TimeReading(("dates", order), f"epoch_{unit}({parsed})", per_second))
    return found


def is_misread(reading: TimeReading, column: str) -> str:
    """SQL for whether a reading gave no number, or a year of two digits as if it had four."""
    too_early = f" OR {column} < {_YEAR_1000 * 10**6}" * (reading.per_second == 10**6)
    return f"({column} IS NULL OR NOT isfinite({column}){too_early})"


def _formats(text: str) -> dict[str, str]:
    """The strptime format of a date or time, for each order of day, month and year that it may have."""
    if re.fullmatch(r"\d{8}T\d{6}Z?", text):
        return _always("%Y%m%dT%H%M%S" + text[15:])
    date, clock = text, ""
    if found := _CLOCK.search(text):
        date, parts = text[: found.start()], found.groupdict("")
        fraction = parts["mark"] and parts["mark"] + ("%n" if len(parts["fraction"]) > 6 else "%f")
        pieces = ["%I" if parts["half"] else "%H", parts["minutes"] and ":%M", parts["seconds"] and ":%S", fraction]
        pieces += [parts["half"] and parts["half"][:-2] + "%p", parts["utc"], re.sub(r"[+-].*", "%z", parts["offset"])]
        clock = "".join(pieces)
        if not date:
            return _always(clock if parts["seconds"] or not fraction else clock.replace("%H:%M", "%M:%S"))
    tokens = re.findall(r"\d+|[^\W\d]+|.", date)
    names = [_NAMES.get(token.lower(), token) for token in tokens]
    if "%" in date or ":" in date or any(name.isalpha() and name.lower() not in _FILLERS for name in names):
        return {}
    fields = _fields(
        [token for token in tokens if token.isdigit()], any(name[:2] in ("%b", "%B") for name in names), date
    )
    formats = {}
    for order, codes in fields.items():
        remaining = iter(codes)
        formats[order] = "".join(f"%{next(remaining)}" if name.isdigit() else name for name in names) + clock
    return formats


def _fields(numbers: list[str], has_month_name: bool, date: str) -> dict[str, str]:
    """The strptime letter of each number in a date."""
    shape = "".join("Y" if len(number) == 4 else "n" if len(number) <= 2 else "?" for number in numbers)
    if has_month_name:
        if shape == "n":  # Jan-24 is a month, and 24 Jan a day
            return _always("y" if re.fullmatch(r"\D+[-'/]\d\d", date) else "d")
        return _always({"": "", "Y": "Y", "nY": "dY", "Yn": "Yd", "nn": "dy"}.get(shape))
    if shape in ("Ynn", "Yn", "nY"):  # a week or a quarter is ordered as that day of its year
        return _always("Ymd" if shape == "Ynn" else shape.replace("n", "j" if re.search("[QqWw]", date) else "m"))
    if shape in ("nnY", "nnn"):
        year = "Y" if shape == "nnY" else "y"
        orders = {"day-first": f"dm{year}", "month-first": f"md{year}"}
        return orders | ({"year-first": "ymd"} if shape == "nnn" and "-" in date else {})
    return {"day-first": "dm", "month-first": "md"} if shape == "nn" and "/" in date else {}


def _always(form: str | None) -> dict[str, str]:
    return {} if form is None else dict.fromkeys(("day-first", "month-first", "year-first"), form)


def gap_in(reading: TimeReading, gap: str | float | timedelta, latest: float) -> float:
    """A pause such as `30m`, in the units of a reading. Numbers as large as Unix times are taken for those."""
    text = f"{gap.total_seconds():f}s" if isinstance(gap, timedelta) else str(gap).strip().lower()
    parts = re.findall(r"(\d*\.?\d+)\s*([a-z]*)\s*", text)
    units = [unit if unit in _SECONDS else unit.removesuffix("s") for _, unit in parts]
    if not re.fullmatch(r"(\d*\.?\d+\s*[a-z]*\s*)+", text) or not (units == [""] or set(units) <= _SECONDS.keys()):
        raise AmbleError(f"The gap must be like 90s, 30m, 2h or 1d, not {show(gap)}.")
    if units == [""]:
        if reading.per_second:
            raise AmbleError(f"The gap needs a unit, as in {text}s, {text}m or {text}d.")
        return float(text)
    unix = next((10**digits for digits in (0, 3, 6, 9) if 10**8 <= latest / 10**digits < 10**10), None)
    if not (per_second := reading.per_second or unix):
        raise AmbleError(f"The times are plain numbers, so give the gap as a number in their unit, not {show(gap)}.")
    return sum(float(amount) * _SECONDS[unit] for (amount, _), unit in zip(parts, units)) * per_second
