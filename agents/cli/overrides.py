"""Make ordinary command lines fit Hydra's grammar, and catch unknown keys before Hydra does."""

import re
from collections.abc import Mapping, Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from scopa_env import InputError
from scopa_env.errors import one_of, unknown
from scopa_env.rules import HOUSE_RULES

_PATHS = ("out", "resume")
_SWEEPABLE_TEXTS = ("init", "opponent", "network.custom")
# The names of these mappings' keys are not in the config, so Hydra must be told to add them.
_OPEN_MAPPINGS = ("rules", "network.options")
_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|[^,]+?)\s*(?:,|$)""")


def quoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text
    return QuotedString(text, Quote.single).with_quotes()


def _quoted_items(text: str) -> str:
    return ",".join(quoted(item) for item in _ITEM.findall(text))


def _prepare(word: str, keys: Sequence[str], groups: Mapping[str, list[str]], sweep: bool) -> str:
    name, _, value = word.partition("=")
    key = name.lstrip("+~")
    if key.startswith("hydra"):
        return word
    if key.startswith("rules.") and key.removeprefix("rules.") not in HOUSE_RULES:
        raise unknown("house rule", key.removeprefix("rules."), HOUSE_RULES)
    if key in _OPEN_MAPPINGS or key.rpartition(".")[0] in _OPEN_MAPPINGS:
        return f"++{key}={value}"
    if key in groups and not value.startswith(("{", "glob(", "choice(")):
        return f"{key}=" + ",".join(one_of(key, item, groups[key]) for item in value.split(","))
    if key not in keys:
        raise unknown("setting", key, [*keys, *(group for group in groups if group not in keys)])
    if value == "null":
        return word
    if key in _SWEEPABLE_TEXTS and sweep:
        return f"{name}={_quoted_items(value)}"
    if key in _PATHS or key in _SWEEPABLE_TEXTS:
        return f"{name}={quoted(value)}"
    if key == "players":
        inside = value[1:-1] if value.startswith("[") and value.endswith("]") else value
        lists = re.split(r"\]\s*,\s*\[", inside) if sweep else [inside]
        return f"{name}=" + ",".join(f"[{_quoted_items(items)}]" for items in lists)
    return word


def prepare(
    words: Sequence[str], keys: Sequence[str], groups: Mapping[str, list[str]], sweep: bool
) -> list[str]:
    """Overrides with paths and players' names quoted. `groups` lists each group's options."""
    prepared = []
    for word in words:
        try:
            if "=" not in word:
                raise HydraException
            prepared.append(_prepare(word, keys, groups, sweep))
            OverridesParser.create().parse_override(prepared[-1])
        except HydraException:
            raise InputError(
                f"Cannot read {word!r}. Write key=value. Quote a value with spaces or special "
                "signs for both the shell and Hydra, as in \"key='a value'\"."
            ) from None
    return prepared
