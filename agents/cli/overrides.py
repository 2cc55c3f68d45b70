"""Make ordinary command lines fit Hydra's grammar, and catch unknown keys before Hydra does."""

import difflib
import re
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Quote, QuotedString
from hydra.errors import HydraException

from agents.cli.catalog import Catalog
from agents.cli.numbers import refuse_grouped_digits, warn_of_grouped_duration
from scopa_env import HOUSE_RULES, InputError
from scopa_env.errors import unknown

_PATHS = ("out", "resume")
_SWEEPABLE_TEXTS = (
    "init", "algorithm", "network.custom", "agreement",
    "imitation.teacher", "imitation.records", "imitation.only", "rollouts.teacher"
)  # fmt: skip
# These hold a player's name, or a list of names.
_POOLS = ("opponent", "partner")
_LISTS = ("players", "against", "names")
# The names of these mappings' keys are not in the config, so Hydra must be told to add them.
_OPEN_MAPPINGS = ("rules.", "network.options.", "options.")
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|[^,]+?)\s*(?:,|$)""")
_SWEPT = re.compile(r"""\s*(\[[^\]]*\]|\{[^}]*\}|'[^']*'|"[^"]*"|[^,]+?)\s*(?:,|$)""")


def quoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text
    return QuotedString(text, Quote.single).with_quotes()


def _quoted_items(text: str) -> str:
    return ",".join(quoted(item) for item in _ITEM.findall(text))


def _quoted_pool(text: str) -> str:
    if text.startswith("[") and text.endswith("]"):
        return f"[{_quoted_items(text[1:-1])}]"
    if text.startswith("{") and text.endswith("}"):
        # Hydra would end a name such as ismcts:50 at its colon.
        pairs = (item.rpartition(":") for item in _ITEM.findall(text[1:-1]))
        members = (
            f"{weight.strip()}*{name.strip()}" if name else weight for name, _, weight in pairs
        )
        return f"[{','.join(map(quoted, members))}]"
    return quoted(text)


def _refuse_ambiguous_counts(key: str, value: str, counts: set[str]) -> None:
    inside = re.findall(r"(\w+)\s*:\s*(\[[^\]]*\]|[^,{}]*)", value) if value.startswith("{") else []
    for name, text in [(key, value), *inside]:
        if name.rpartition(".")[2] in counts:
            refuse_grouped_digits(name, text)
        warn_of_grouped_duration(name, text)


def _choice(name: str, value: str, catalog: Catalog) -> str:
    """A choice in a config group. Ours need no plus sign, and take none."""
    group = name.lstrip("+")
    if value == "null" and group != "game":
        return f"~{group}"
    if value.startswith("["):
        return f"{name}={value}"
    if re.match(r"\w+\(", value):
        swept = OverridesParser.create().parse_override(f"{group}={value}")
        found = swept.value()
        options = (
            found.filter(catalog.options(group))
            if isinstance(found, Glob)
            else list(swept.sweep_string_iterator())
        )
    else:
        options = [catalog.option(group, item.strip("'\"")) for item in value.split(",")]
    if group in catalog.keys or group == name:
        catalog.typed[group] = options
    words = [
        one if re.fullmatch(r"[a-zA-Z_][\w/.-]*", one, re.ASCII) else quoted(one) for one in options
    ]
    return f"{group if group in catalog.our_groups else name}={','.join(words)}"


def _prepare(word: str, catalog: Catalog, sweep: bool) -> str:
    name, _, value = word.partition("=")
    key = name.lstrip("+~")
    if key.startswith("hydra") or name.startswith("~") or "@" in key:
        return word
    if catalog.options(key) and not value.startswith("{"):
        return _choice(name, value, catalog)
    _refuse_ambiguous_counts(key, value, catalog.counts)
    if key.startswith("rules.") and key.removeprefix("rules.") not in HOUSE_RULES:
        raise unknown("house rule", key.removeprefix("rules."), HOUSE_RULES)
    if f"{key}.".startswith(_OPEN_MAPPINGS):
        return f"++{key}={value}"
    if (
        key not in catalog.keys
        and name.startswith("+")
        and not difflib.get_close_matches(key, catalog.keys)
    ):
        raise InputError(
            f"There is no setting or config group {key!r}. For a group of your own, put "
            f"{key}/{value}.yaml in a folder, and give that as --config-dir."
        )
    if key not in catalog.keys:
        raise unknown(
            "setting", key, [*catalog.keys, *sorted(catalog.our_groups - {*catalog.keys})]
        )
    if name.startswith("+") and key == "benchmark":
        # It reads like a choice in a group, and Hydra would refuse to add a key that is there.
        return f"{key}={value}"
    if value == "null":
        return word
    if key in _POOLS:
        choices = _SWEPT.findall(value) if sweep else [value]
        return f"{name}={','.join(map(_quoted_pool, choices))}"
    if key in _SWEEPABLE_TEXTS and sweep:
        return f"{name}={_quoted_items(value)}"
    if key in (*_PATHS, *_SWEEPABLE_TEXTS):
        return f"{name}={quoted(value)}"
    if key in _LISTS:
        inside = value[1:-1] if value.startswith("[") and value.endswith("]") else value
        lists = re.split(r"\]\s*,\s*\[", inside) if sweep else [inside]
        return f"{name}=" + ",".join(f"[{_quoted_items(items)}]" for items in lists)
    return word


def prepare(words: Sequence[str], catalog: Catalog, sweep: bool) -> list[str]:
    """Overrides with paths and players' names quoted. The catalog learns the groups chosen."""
    prepared = []
    for typed in words:
        # Windows' cmd.exe passes single quotes on.
        word = typed[1:-1] if re.fullmatch("'.*'", typed) else typed
        try:
            if "=" not in word and not word.startswith("~"):
                raise HydraException
            prepared.append(_prepare(word, catalog, sweep))
            OverridesParser.create().parse_override(prepared[-1])
        except HydraException:
            raise InputError(
                f"Cannot read {word!r}. Write key=value. Quote a value with spaces or special "
                "signs for both the shell and Hydra, as in \"key='a value'\"."
            ) from None
    return prepared
