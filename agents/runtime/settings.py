"""The base of every schema of settings.

A setting is declared once, as a field of a `Settings` class, with its type, its default and a
docstring. The checks, the error messages, `--help` and the command line's parsing come from that.
"""

import os
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, TypedDict, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from scopa_env import GameLike, InputError, Rules, RulesLike, house_rules, resolve_rules
from scopa_env.errors import is_integer, unknown
from scopa_env.seeds import MAX_SEED

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
# pydantic's bounds, in words.
_BOUNDS = {"gt": "> {}", "ge": ">= {}", "le": "<= {}", "max_length": "at most {} items"}


def _whole(value: Any) -> Any:
    """Take NumPy's integers and 1e6 as whole numbers."""
    whole = is_integer(value) or (isinstance(value, float) and value.is_integer())
    return int(value) if whole else value


def _path(value: Any) -> Any:
    if value == "":
        raise ValueError("should not be empty")
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Whole = Annotated[int, BeforeValidator(_whole)]
Count = Annotated[Whole, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Text = Annotated[str, BeforeValidator(_path)]


StrPath = str | os.PathLike[str]
# A rule about settings that have no effect in some configs: their keys, with spaces between them;
# a condition, which is truthy if they have none in this config; and the reason to give the user.
Idle = tuple[str, object, str]


def user_path(text: StrPath) -> Path:
    """The path that a user gave, with a leading `~` expanded."""
    # Unlike Path.expanduser, this leaves "~nobody" alone instead of raising.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten nested settings: `{"ppo": {"lr": 1}}` yields `("ppo.lr", 1)`."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


@dataclass(frozen=True)
class Setting:
    """What a schema says of one setting.

    Attributes:
        default: Its default. That of a section, such as `ppo`, is a `Settings`.
        description: Its docstring.
        types: The types that it takes besides None, by name, as in `{"str", "list[str]"}`.
        limits: The values that it takes, in words, as in `("> 0", "<= 256")`.
    """

    default: object
    description: str
    types: frozenset[str]
    limits: tuple[str, ...]

    @property
    def typed_default(self) -> str:
        """The default as one would type it on the command line."""
        text = yaml.safe_dump([self.default], default_flow_style=True)
        return text.strip()[1:-1].replace(", ", ",")


def _type_names(annotation: Any) -> frozenset[str]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type_names(arguments[0])
    if origin in (Union, UnionType):
        return frozenset().union(*(_type_names(part) for part in arguments if part is not NoneType))
    if origin is list:
        return frozenset(f"list[{name}]" for name in _type_names(arguments[0]))
    return frozenset({"Literal" if origin is Literal else (origin or annotation).__name__})


def _limits(part: object) -> Iterator[str]:
    """The bounds or the choices in a field, or in a part of its annotation."""
    if isinstance(part, FieldInfo):
        inner = (part.annotation, *part.metadata)
    elif get_origin(part) is Literal:
        inner = ()
        yield " or ".join(get_args(part))
    else:
        inner = get_args(part)
        for name, sign in _BOUNDS.items():
            if (bound := getattr(part, name, None)) is not None:
                yield sign.format(f"{bound:,}" if isinstance(bound, int) else f"{bound:g}")
    for item in inner:
        yield from _limits(item)


class Settings(BaseModel):
    """A frozen, strictly typed set of settings. Build one from a user's values with `parse`.

    A setting that would change nothing is refused. A subclass says when in `idle`.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    # Settings that exclude one another, as two kinds of budget do.
    rivals: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def describe(cls) -> dict[str, Setting]:
        """Every setting by its key. Those of a section follow it, under keys such as `ppo.lr`."""
        found = {}
        for name, field in cls.model_fields.items():
            # A subclass that only changes a default inherits the description.
            bases = (base.model_fields for base in cls.__mro__ if issubclass(base, Settings))
            texts = (fields[name].description for fields in bases if name in fields)
            description = " ".join(next(filter(None, texts), "").split())
            types, limits = _type_names(field.annotation), tuple(_limits(field))
            found[name] = Setting(field.default, description, types, limits)
            if isinstance(field.default, Settings):
                found |= {f"{name}.{key}": inner for key, inner in field.default.describe().items()}
        return found

    @classmethod
    def keys(cls) -> list[str]:
        """The keys of `describe`."""
        return list(cls.describe())

    @classmethod
    def help(cls) -> str:
        """Every setting with its default, description and limits, as `--help` prints them."""
        lines = []
        for key, setting in cls.describe().items():
            if isinstance(setting.default, Settings):
                lines.append("")
                head = key
            else:
                head = f"{key}={setting.typed_default}"
            limits = "; ".join(setting.limits).replace(" ", "\0")  # Keep them on one line.
            line = f"{head:<29} {setting.description}" + f" [{limits}]" * bool(limits)
            lines.append(textwrap.fill(line, 100, subsequent_indent=" " * 30))
        return "\n".join(lines).replace("\0", " ")

    def idle(self) -> list[Idle]:
        """The rules that say which settings have no effect. A section's key covers all in it."""
        return []

    def idle_settings(self) -> dict[str, str]:
        """The settings that differ from their defaults but have no effect, with the reasons."""
        usual = dict(dotted(type(self).model_construct().model_dump()))
        changed = [key for key, value in dotted(self.model_dump()) if usual.get(key) != value]
        reasons = {
            key: why for keys, applies, why in self.idle()[::-1] if applies for key in keys.split()
        }
        found = {key: reasons[key] for key in changed if key in reasons}
        found |= {key: reasons[top] for key in changed if (top := key.split(".")[0]) in reasons}
        for name, section in self:
            if isinstance(section, Settings):
                inner = section.idle_settings()
                if name in reasons:  # In an idle section, even a default counts.
                    inner = dict.fromkeys(sorted(section.model_fields_set), reasons[name])
                found |= {f"{name}.{key}": reason for key, reason in inner.items()}
        return found

    def refuse_idle(self, but: Collection[str] = ()) -> None:
        """Raise InputError for the first of the `idle_settings` whose key is not in `but`."""
        for key, reason in self.idle_settings().items():
            if key not in but:
                raise InputError(f"{key} would do nothing: {reason}. Drop {key}=.")

    def without_idle(self) -> Self:
        """A copy with the `idle_settings` back at their defaults."""
        values = self.model_dump(exclude_unset=True)
        for key in self.idle_settings():
            *sections, name = key.split(".")
            place = values
            for section in sections:
                place = place[section]
            del place[name]
        return self.of_stored(values)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Check the settings that a user gave.

        Args:
            values: The settings by name. A section is a nested mapping.

        Raises:
            InputError: If a setting is unknown, has a bad value, or would have no effect.
        """
        settings = cls.of_stored(values)
        settings.refuse_idle()
        return settings

    @classmethod
    def of_stored(cls, values: Mapping[str, Any]) -> Self:
        """Like `parse`, but accepts idle settings, which an earlier release may have stored."""
        try:
            return cls.model_validate(values)
        except ValidationError as errors:
            error = errors.errors()[0]
        key = ".".join(map(str, error["loc"]))
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            raise cause
        if error["type"] == "extra_forbidden":
            raise unknown("setting", key, cls.keys())
        reason = error["msg"].removeprefix("Input ").removeprefix("Value error, ")
        raise InputError(f"{key} is {error['input']!r}, but {reason[0].lower()}{reason[1:]}.")


class GameKeywords(TypedDict, total=False):
    """The `GameSettings` as a caller may give them, for editors and type checkers."""

    game: GameLike
    rules: RulesLike
    seed: int
    out: StrPath | None
    resume: StrPath | None
    progress: bool


class GameSettings(Settings):
    """The settings that training and evaluation share."""

    game: str = "scopa"
    """The game, such as scopa, scopone or scopone_classico."""
    rules: dict[str, Any] = {}
    """The house rules, as in rules.napola=true."""
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    """The seed of the decks and of every other random choice."""
    out: Text | None = None
    """The folder to write, by default a dated one. Repeating a command goes on with its job."""
    resume: Text | None = None
    """The folder of a stopped job to go on with. Its settings need not be given again."""
    progress: bool = True
    """Whether to print the progress bar and the tables."""

    @model_validator(mode="before")
    @classmethod
    def _normalise_rules(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        rules = resolve_rules(values.get("game", "scopa"), values.get("rules"))
        return {**values, "game": rules.game, "rules": house_rules(rules)}

    def resolved_rules(self) -> Rules:
        """The game with its house rules."""
        return resolve_rules(self.game, self.rules)

    @classmethod
    def resumed(cls, stored: Mapping[str, Any], given: Mapping[str, Any], free: set[str]) -> Self:
        """The settings with which a stopped job goes on.

        Args:
            stored: The settings in the job's folder.
            given: Those that the user gave with `resume`.
            free: The keys that may differ between the two.

        Raises:
            InputError: If any other setting differs.
        """
        free = free | {"resume", "progress"}
        merged = {**stored, **given}
        for key, value in given.items():
            if isinstance(value, Mapping) and isinstance(stored.get(key), Mapping):
                merged[key] = {**stored[key], **value}
        new, old = cls.of_stored(merged), cls.of_stored(stored)
        new.refuse_idle(but=old.idle_settings())
        folder = user_path(given["resume"])
        if given.get("out") and user_path(given["out"]).resolve() != folder.resolve():
            raise InputError("A resumed job goes on in its own folder. Drop out=.")
        for key in given.keys() - free - {"out"}:
            if getattr(new, key) != getattr(old, key):
                raise InputError(
                    f"{folder} was started with {key}={getattr(old, key)}, and resuming cannot "
                    f"change that. Drop {key}=, or start afresh in another folder."
                )
        return new


def refuse_other_settings(
    folder: Path, old: Mapping[str, Any], new: Mapping[str, Any], job: str = "run"
) -> None:
    """Raise InputError unless a command's settings, `new`, are those of the job in `folder`."""
    before, now = dict(dotted(old)), dict(dotted(new))
    for key in {**before, **now}:
        if before.get(key) != now.get(key):
            hint = " To go on with that run, give resume= in place of out=." * (job == "run")
            raise InputError(
                f"{folder} already holds a {job} with {key}={before.get(key)}, and this command "
                f"has {key}={now.get(key, new.get(key))}. Choose another out=.{hint}"
            )
