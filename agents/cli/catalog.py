"""The config files that one command line can reach: ours, and the user's."""

import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import yaml
from hydra.plugins.config_source import ConfigSource
from omegaconf import OmegaConf

from agents.cli.numbers import refuse_grouped_digits, refuse_other_base, warn_of_grouped_duration
from agents.runtime.settings import CONFIGS, GameSettings, dotted, user_path
from agents.training.config import TrainConfig
from agents.training.run_files import format_of_config
from scopa_env import InputError
from scopa_env.errors import unknown

MAX_BYTES = 2**20
_SUFFIXES = (".yaml", ".yml")


class Catalog:
    def __init__(self, command: str, schema: type[GameSettings], flags: Mapping[str, Any]) -> None:
        """`flags` has Hydra's `config_name`, `config_path` and `config_dir`."""
        self.command, self.keys = command, schema.keys()
        self.counts, self.rivals = schema.counts(), schema.rivals
        self._nested_keys = {
            key for key, value in schema().model_dump().items() if isinstance(value, dict)
        }
        # A folder called `out` or `players` is no group.
        self._plain_keys = {*self.keys} - self._nested_keys - {"game"}
        ours = yaml.safe_load((CONFIGS / f"{command}.yaml").read_bytes())["defaults"]
        self.our_groups = {group for group, _ in filter(None, map(group_choice, ours))}
        # Only the files of --config-path come before ours.
        self.first_folder, last = (_folder(flags[key]) for key in ("config_path", "config_dir"))
        self.folders = [folder for folder in (self.first_folder, last) if folder]
        self.primary = self._primary(flags["config_name"])
        self.config_name = command
        if self.primary is not None:
            if not any(self.primary.is_relative_to(folder) for folder in self.folders):
                self.folders.append(self.primary.parent)
            stem = self.primary.stem
            self.config_name = f"own_{stem}" if (CONFIGS / f"{stem}.yaml").exists() else stem
        # The options that the command line names, by group.
        self.typed: dict[str, list[str]] = {}

    def _primary(self, name: str | None) -> Path | None:
        """The user's file that stands in for the command's own, if there is one."""
        if name is None or name == self.command:
            name, places = self.command, [self.first_folder] if self.first_folder else []
        else:
            places = [*self.folders, Path.cwd()]
        for path in (
            place / user_path(name + suffix) for place in places for suffix in (".yaml", "", ".yml")
        ):
            if os.path.isfile(path):  # noqa: PTH113 (never raises)
                return None if path.resolve().parent == CONFIGS.resolve() else path.resolve()
        if name.removesuffix(".yaml") != self.command:
            raise InputError(
                f"There is no config {name!r} in {' or '.join(map(str, places))}. "
                "Give --config-name the path of a YAML file."
            )
        return None

    def holds_group(self, folder: Path, group: str) -> bool:
        return group not in self._plain_keys and bool(_yaml_files(folder / group))

    def options(self, group: str) -> list[str]:
        """A group's options; none if there is no such group."""
        folders = [folder for folder in self.folders if self.holds_group(folder, group)]
        folders += [CONFIGS] if group in self.our_groups else []
        return sorted({path.stem for folder in folders for path in _yaml_files(folder / group)})

    def option(self, group: str, name: str) -> str:
        """An option, given in any letter case."""
        options, name = self.options(group), name.strip().removesuffix(".yaml")
        alike = [one for one in options if one.lower() == name.lower()]
        if name in options or (self.find(f"{group}/{name}") and not alike):
            return name
        if len(alike) != 1:
            raise unknown(group, name, options)
        return alike[0]

    def find(self, name: str) -> Path | None:
        folders = filter(None, [self.first_folder, CONFIGS, *self.folders])
        return next(filter(None, (yaml_file(folder, name) for folder in folders)), None)

    def read(self, path: Path, group: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """A file's header and content. Outside a group of settings, it holds whole settings."""
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path} is larger than the limit of 1 MiB. Name a YAML file of settings."
            )
        try:
            raw = path.read_bytes()
            text = raw.decode(json.detect_encoding(raw))
            tree = yaml.compose(text, yaml.SafeLoader)
            if tree is not None and not isinstance(tree, yaml.MappingNode):
                raise InputError("it holds no settings. Write one on each line, as in 'seed: 1'.")
            self._check_numbers("", tree)
            content = cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(text)))
            defaults = content.get("defaults", [])
            if not isinstance(defaults, list) or not all(
                isinstance(one, str | dict) for one in defaults
            ):
                raise InputError("'defaults' must be a list of files and of choices in groups.")
            content = self._nested(content)
            if self.command == "train" and format_of_config(raw) == 1:
                content = _without_idle(path, content)
            header = ConfigSource._get_header_dict(text)  # noqa: SLF001
        except UnicodeError:
            raise InputError(f"{path} is not text in UTF-8. Save it as that.") from None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot use {path}: {' '.join(str(error).split())}") from None
        top = group.partition("/")[0]
        if header["package"] is None and top not in {*self.keys, "hydra"} - {"game"}:
            header["package"] = "_global_"
        return header, content

    def _nested(self, content: dict[Any, Any]) -> dict[str, Any]:
        """`ppo.lr: 1` as it is on the command line, and `ppo:` with nothing under it as nothing."""
        nested: dict[str, Any] = {}
        for key, value in sorted(content.items(), key=lambda item: "." in str(item[0])):
            *outer, last = str(key).split(".")
            place = nested
            for part in outer:
                place = place.setdefault(part, {}) if isinstance(place, dict) else place
            if not isinstance(place, dict) or last in place:
                raise InputError(f"it sets {key} twice. Keep one.")
            if value is not None or key not in self._nested_keys:
                place[last] = value
        return nested

    def _check_numbers(self, key: str, node: yaml.Node | None) -> None:
        if isinstance(node, yaml.MappingNode):
            for name, value in node.value:
                self._check_numbers(str(name.value).rpartition(".")[2], value)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._check_numbers(key, item)
        elif isinstance(node, yaml.ScalarNode) and node.style is None:
            refuse_other_base(key, node.value)
            warn_of_grouped_duration(key, node.value)
            if key in self.counts:
                refuse_grouped_digits(key, node.value)

    def set_by_typed_groups(self) -> dict[str, tuple[set[str], set[str]]]:
        """For each group on the command line: the keys that all its options set, and any.

        "/game" among them stands for a choice in that group.
        """
        found = {}
        for group, options in self.typed.items():
            keys = [self._set_by(group, option, set()) for option in options]
            found[group] = set.intersection(*keys), set.union(*keys)
        return found

    def _set_by(self, group: str, option: str, seen: set[Path]) -> set[str]:
        if (path := self.find(f"{group}/{option}")) is None or path in seen:
            return set()
        header, content = self.read(path, group)
        settings = dotted(content, "" if header["package"] == "_global_" else f"{group}.")
        keys = {key for key, _ in settings if key.rpartition(".")[2] != "defaults"}
        for other, choice in filter(None, map(group_choice, content.get("defaults", []))):
            keys |= {f"/{other}"} | self._set_by(other, choice, seen | {path})
        return keys | (set(self.rivals) if keys & set(self.rivals) else set())


def _without_idle(path: Path, content: dict[str, Any]) -> dict[str, Any]:
    """A run's config.yaml of release 0.2.0 may hold settings that did nothing."""
    config = TrainConfig.of_stored(content)
    if not (idle := config.idle_settings()):
        return content
    warnings.warn(f"{path} has {', '.join(idle)}, which did nothing. Left out.", stacklevel=1)
    return config.without_idle().model_dump(include=set(content))


def yaml_file(folder: Path, name: str) -> Path | None:
    return next(filter(os.path.isfile, (folder / f"{name}{end}" for end in _SUFFIXES)), None)


def _yaml_files(folder: Path) -> list[Path]:
    return [path for end in _SUFFIXES for path in folder.glob(f"*{end}")]


def group_choice(entry: Any) -> tuple[str, Any] | None:
    """The group and the option of an entry in a defaults list, unless it only names a file."""
    if not isinstance(entry, dict) or len(entry) != 1:
        return None
    [(key, option)] = entry.items()
    return str(key).removeprefix("override ").lstrip("/"), option


def _folder(given: str | None) -> Path | None:
    if given is not None and not user_path(given).is_dir():
        raise InputError(f"There is no folder of configs {given!r}. Check its path.")
    return None if given is None else user_path(given).resolve()
