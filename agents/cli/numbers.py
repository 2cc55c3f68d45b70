"""Numbers that people and parsers read differently."""

import re
import warnings

from scopa_env import InputError

# Ten thousand to an Italian, or to an American; and ten, or two numbers, to a parser.
_GROUPED = re.compile(
    r"(?<![\w.])[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:,\d{3})*,0\d\d(?:,\d{3})*)(?![\w.])"
)
# YAML reads 010 in base 8, and 1:30 in base 60.
_OTHER_BASE = re.compile(r"0\d\d+|\d+(:\d+)+")


def refuse_grouped_digits(key: str, text: str) -> None:
    if found := _GROUPED.search(text):
        whole = re.sub(r"\D", "", found[0])
        raise InputError(
            f"{found[0]} is ambiguous for {key}: the sign may part thousands, or decimals. "
            f"Write the whole number with digits alone, as in {whole}."
        )


def refuse_other_base(key: str, text: str) -> None:
    if _OTHER_BASE.fullmatch(text):
        raise InputError(
            f"{text} is ambiguous for {key}: YAML does not read it in base 10. "
            "Write it without a leading 0 or a colon."
        )


def warn_of_grouped_duration(key: str, text: str) -> None:
    """A duration may have decimals, so 1.500 is not wrong. It may still not be what was meant."""
    if key.endswith(("minutes", "seconds", "_limit")) and re.fullmatch(
        r"[1-9]\d{0,2}\.\d{3}", text
    ):
        meant = text.replace(".", "")
        warnings.warn(
            f"{key}={text} is read as {float(text):g}. For {meant}, write {meant}.", stacklevel=1
        )
