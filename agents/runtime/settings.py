"""Typed settings, with one clear message for each mistake."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from scopa_env import InputError, Rules, house_rules, resolve_rules
from scopa_env.errors import is_integer, unknown
from scopa_env.seeds import MAX_SEED

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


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


def user_path(text: str | os.PathLike[str]) -> Path:
    # Unlike Path.expanduser, this leaves "~nobody" alone instead of raising.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings under their keys on the command line."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


# Some keys with spaces between them, whether they do nothing in a config, and the reason.
Idle = tuple[str, object, str]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    # Settings of which only one may be given.
    rivals: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def keys(cls) -> list[str]:
        """Every key, the nested ones with dots."""
        found = []
        for name, field in cls.model_fields.items():
            found.append(name)
            if isinstance(field.default, Settings):
                found += [f"{name}.{key}" for key in field.default.keys()]  # noqa: SIM118
        return found

    @classmethod
    def counts(cls) -> set[str]:
        """The names, without their dots, of the settings that hold whole numbers."""
        schema = cls.model_json_schema()
        return {
            name
            for model in (schema, *schema.get("$defs", {}).values())
            for name, field in model["properties"].items()
            if any(
                one.get("type") == "integer"
                for one in (field, field.get("items", {}), *field.get("anyOf", ()))
            )
        } | {"target", "seats", "hand_size", "table_size"}

    def idle(self) -> list[Idle]:
        """The settings that depend on others. A section's key stands for all the keys in it."""
        return []

    def idle_settings(self) -> dict[str, str]:
        """The reason, for each setting that is not at its default and does nothing."""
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
                if name in reasons:  # Whoever names a key of it is mistaken, whatever the value.
                    inner = dict.fromkeys(sorted(section.model_fields_set), reasons[name])
                found |= {f"{name}.{key}": reason for key, reason in inner.items()}
        return found

    def refuse_idle(self, but: Collection[str] = ()) -> None:
        for key, reason in self.idle_settings().items():
            if key not in but:
                raise InputError(f"{key} would do nothing: {reason}. Drop {key}=.")

    def without_idle(self) -> Self:
        """The same job, with those settings back at their defaults."""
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
        """Settings that a user has given. Each must do something."""
        settings = cls.of_stored(values)
        settings.refuse_idle()
        return settings

    @classmethod
    def of_stored(cls, values: Mapping[str, Any]) -> Self:
        """Settings from a job's files, where an earlier release may have let idle ones in."""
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


class GameSettings(Settings):
    """What training and evaluation share."""

    game: str = "scopa"
    rules: dict[str, Any] = {}
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    out: Text | None = None
    resume: Text | None = None
    progress: bool = True

    @model_validator(mode="before")
    @classmethod
    def _normalise_rules(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        rules = resolve_rules(values.get("game", "scopa"), values.get("rules"))
        return {**values, "game": rules.game, "rules": house_rules(rules)}

    def resolved_rules(self) -> Rules:
        return resolve_rules(self.game, self.rules)

    @classmethod
    def resumed(cls, stored: Mapping[str, Any], given: Mapping[str, Any], free: set[str]) -> Self:
        """A stopped job's settings. Of those given again, only the `free` ones may differ."""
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
    """A command goes on with the job in its out= folder only if it would have started that job."""
    before, now = dict(dotted(old)), dict(dotted(new))
    for key in {**before, **now}:
        if before.get(key) != now.get(key):
            hint = " To go on with that run, give resume= in place of out=." * (job == "run")
            raise InputError(
                f"{folder} already holds a {job} with {key}={before.get(key)}, and this command "
                f"has {key}={now.get(key)}. Choose another out=.{hint}"
            )
