"""The YAML files that a command can use, ours and the user's, as a Hydra config source.

Hydra composes the config. This source only completes each file as Hydra loads it, so that a user
need write no boilerplate: a file gets its `@package`, and builds on the command's own config.

Later entries of a defaults list win. So the groups that the command line chooses go to the end:

    defaults: [train, (the file's own list), _self_, experiment, recipe, game, network]
"""

import json
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast

import yaml
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from agents.cli.hydra_app.overrides import check_number, match_option, parse_overrides
from agents.runtime.settings import CONFIGS, GameSettings, Settings, user_path
from agents.training.config import TrainConfig, format_of_config
from scopa_env import InputError

MAX_BYTES = 2**20
_SUFFIXES = (".yaml", ".yml")
_GLOBAL = "_global_"
_PACKAGE_HEADER = re.compile(r"\A(?:\s*#.*\n)*?\s*#\s*@package\s+(\S+)")
# An entry of a defaults list: a file's name, or {group: option}.
Entry = str | dict[str, Any]


class ConfigFiles:
    """The config files of one command line.

    Args:
        command: "train" or "evaluate", which is also the name of its file in configs/.
        schema: The command's settings.
        config_name: The value of `--config-name`: the user's primary config.
        config_path: The value of `--config-path`: a folder that is searched before ours.
        config_dir: The value of `--config-dir`: a folder that is searched after ours.

    Raises:
        InputError: If a folder or the primary config does not exist.
    """

    def __init__(
        self,
        command: str,
        schema: type[GameSettings],
        config_name: str | None,
        config_path: str | None,
        config_dir: str | None,
    ) -> None:
        self.command, self._schema, self._settings = command, schema, schema.describe()
        self._sections = {
            key
            for key, about in self._settings.items()
            if isinstance(about.default, Settings | dict)
        }
        self._own_file = CONFIGS / f"{command}.yaml"
        self.our_groups = set(_choices(yaml.safe_load(self._own_file.read_bytes())["defaults"]))
        first, last = _folder(config_path), _folder(config_dir)
        self._primary = _find_primary(command, config_name, first, last) or self._own_file
        self._folders = [*first, CONFIGS, *last]
        if not any(self._primary.is_relative_to(folder) for folder in self._folders):
            self._folders.append(self._primary.parent)
        # Hydra knows a config only by its name, so the user's must not take one of ours.
        self.config_name = self._primary.stem
        if self._primary != self._own_file and (CONFIGS / f"{self.config_name}.yaml").exists():
            self.config_name = f"own_{self.config_name}"
        # What the command line chooses: the options of each group, and whether it gives a budget.
        self.chosen: dict[str, list[str]] = {}
        self._has_budget = False
        self._late_groups: list[str] = []

    @property
    def are_all_ours(self) -> bool:
        """Whether the user has named no file and no folder."""
        return self._folders == [CONFIGS]

    def options(self, group: str) -> list[str]:
        """The names of a group's options. The list is empty if there is no such group."""
        if group in self._settings and group not in self._sections | self.our_groups:
            return []  # A folder called `out` or `players` is no group.
        folders = (
            folder for folder in self._folders if folder != CONFIGS or group in self.our_groups
        )
        files = (path for folder in folders for path in (folder / group).glob("*.y*ml"))
        return sorted({path.stem for path in files if path.suffix in _SUFFIXES})

    def subgroups(self, parent: str) -> list[str]:
        """The names of the groups inside a group, or of the outermost ones for ""."""
        names = {path.name for folder in self._folders for path in (folder / parent).glob("*/")}
        return sorted(name for name in names if self.options(f"{parent}/{name}".lstrip("/")))

    def find(self, name: str) -> Path | None:
        """The file of a config such as "network/large"."""
        if name == self.config_name:
            return self._primary
        paths = (folder / f"{name}{suffix}" for folder in self._folders for suffix in _SUFFIXES)
        return next((path for path in filter(os.path.isfile, paths) if path != self._primary), None)

    def follow(self, words: Sequence[str]) -> None:
        """Note the groups and the budget that the command line's overrides choose."""
        for override in parse_overrides(words):
            key, value = override.key_or_group, override.value()
            self._has_budget |= key in self._schema.rivals and value is not None
            if key.startswith("hydra") or override.package or override.is_delete():
                continue
            if self.options(key) and not isinstance(value, dict):
                names = (
                    override.sweep_string_iterator() if override.is_sweep_override() else [value]
                )
                names = value if isinstance(value, list) else names
                self.chosen[key] = [str(name).strip("'") for name in names]
        order: list[str] = []
        for group in sorted(self.chosen, key=self._precedence):
            moved = [*sorted(self._chosen_by(group) - self.chosen.keys()), group]
            order = [*(other for other in order if other not in moved), *moved]
        self._late_groups = order

    def _precedence(self, group: str) -> tuple[bool, bool]:
        """The narrower choice wins: game=scopa over a recipe, and a recipe over an experiment."""
        return group in self._settings, group in self.our_groups

    def _chosen_by(self, group: str) -> set[str]:
        """Our groups that the chosen options of `group` set, as a recipe sets the game."""
        names = (f"{group}/{option}" for option in self.chosen[group])
        lists = (self.load(name)[1].get("defaults", []) for name in names if self.find(name))
        return {other for defaults in lists for other in _choices(defaults)} & self.our_groups

    def load(self, name: str) -> tuple[str | None, dict[str, Any]]:
        """A config's package and its completed content.

        Raises:
            InputError: If its file is too large, is not YAML, or holds an ambiguous number.
        """
        path, group = self.find(name), name.rpartition("/")[0]
        assert path is not None
        package, content = self._read(path)
        if package is None and group.partition("/")[0] not in {*self._sections, "hydra"}:
            package = _GLOBAL
        defaults = content.pop("defaults", [])
        if package == _GLOBAL and path != self._own_file:
            defaults = self._on_top_of_ours(defaults, content)
            if any(content.get(key) is not None for key in self._schema.rivals):
                # This file's budget also replaces one of the other kind from an earlier file.
                content = dict.fromkeys(self._schema.rivals) | content
        if path == self._primary:
            defaults = self._primary_defaults(defaults)
        else:
            defaults = [
                entry
                for entry in defaults
                if _is_override(entry) or _group_of(entry, group) not in self._late_groups
            ]
        return package, content | {"defaults": sorted(defaults, key=_is_override)}

    def _on_top_of_ours(self, defaults: list[Entry], content: dict[str, Any]) -> list[Entry]:
        """A file's defaults list, given that our config comes first and has a place for each group.

        `network: large` is taken out of `content`: it means what it does on the command line.
        """
        ours = {self.command, f"{self.command}_defaults", "quiet_hydra"}
        choices = {
            group: option
            for group, option in _choices(defaults).items()
            if group in self.our_groups
        }
        for group in sorted(self.our_groups - {"game"}):
            if isinstance(content.get(group), str):
                choices[group] = match_option(group, content.pop(group), self.options(group))
        others = (
            entry
            for entry in defaults
            if _group_of(entry) not in self.our_groups
            and str(entry).lstrip("/").removesuffix(".yaml") not in ours
        )
        return [*others, *({f"override /{group}": option} for group, option in choices.items())]

    def _primary_defaults(self, own: list[Entry]) -> list[Entry]:
        """The primary config's whole defaults list, in the order of the module's docstring."""
        defaults: list[Entry] = [] if self._primary == self._own_file else [self.command]
        defaults += [entry for entry in own if _group_of(entry) not in self._late_groups]
        defaults += [] if "_self_" in own else ["_self_"]
        defaults += [{group: _choices(own).get(group)} for group in self._late_groups]
        return defaults + [f"{self.command}_no_budget"] * self._has_budget

    def _read(self, path: Path) -> tuple[str | None, dict[str, Any]]:
        """The package that a file's header names, and its content."""
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path} is larger than the limit of 1 MiB. Name a YAML file of settings."
            )
        try:
            raw = path.read_bytes()
            text = raw.decode(json.detect_encoding(raw))  # Windows may write UTF-16, or a BOM.
            tree = yaml.compose(text, yaml.SafeLoader)
            if tree is not None and not isinstance(tree, yaml.MappingNode):
                raise InputError("it holds no settings. Write one on each line, as in 'seed: 1'.")
            for key, scalar in _plain_scalars("", tree):
                check_number(key, scalar, self._settings, in_yaml=True)
            content = self._nested(
                cast(dict[Any, Any], OmegaConf.to_container(OmegaConf.create(text)))
            )
            defaults = content.get("defaults", [])
            if not isinstance(defaults, list) or not all(
                isinstance(entry, str | dict) for entry in defaults
            ):
                raise InputError("'defaults' must be a list of files and of choices in groups.")
            if self._schema is TrainConfig and format_of_config(raw) == 1:
                content = _without_idle(path, content)
        except UnicodeError:
            raise InputError(f"{path} is not text in UTF-8. Save it as that.") from None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot use {path}: {' '.join(str(error).split())}") from None
        header = _PACKAGE_HEADER.match(text)
        return header[1] if header else None, content

    def _nested(self, content: dict[Any, Any]) -> dict[str, Any]:
        """Turn `ppo.lr: 1` into `ppo: {lr: 1}`, and drop a `ppo:` with nothing under it."""
        nested: dict[str, Any] = {}
        for key, value in sorted(content.items(), key=lambda item: "." in str(item[0])):
            *outer, last = str(key).split(".")
            place = nested
            for part in outer:
                place = place.setdefault(part, {}) if isinstance(place, dict) else place
            if not isinstance(place, dict) or last in place:
                raise InputError(f"it sets {key} twice. Keep one.")
            if value is not None or key not in self._sections:
                place[last] = value
        return nested

    @contextmanager
    def served(self) -> Iterator[None]:
        """While this lasts, Hydra finds these files, and the schema's defaults and help."""
        usage = "${hydra.help.header}\n${hydra.help.footer}\n\nGroups:\n$APP_CONFIG_GROUPS"
        template = f"{usage}\nSettings, with their defaults:\n{self._schema.help()}"
        defaults = self._schema().model_dump() | {"hydra": {"help": {"template": template}}}
        store = ConfigStore.instance()
        store.store(f"{self.command}_defaults", defaults)
        store.store(f"{self.command}_no_budget", dict.fromkeys(self._schema.rivals))
        Plugins.instance().register(_Source)
        Plugins.instance().register(_SearchPath)
        token = _served.set(self)
        try:
            yield
        finally:
            _served.reset(token)


# Hydra constructs its plugins itself, so they find the command's files here.
_served: ContextVar[ConfigFiles] = ContextVar("served")


class _SearchPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if _served.get(None):
            search_path.append("scopa-env", f"{_Source.scheme()}://configs")


class _Source(ConfigSource):
    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.files = _served.get()

    @staticmethod
    def scheme() -> str:
        return "scopa"

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        return self.files.find(config_path.removesuffix(".yaml")) is not None

    def is_group(self, config_path: str) -> bool:
        return not config_path or bool(self.files.options(config_path))

    def load_config(self, config_path: str) -> ConfigResult:
        package, content = self.files.load(config_path.removesuffix(".yaml"))
        header = {"package": package}
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), header)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        groups = [] if results_filter == ObjectType.CONFIG else self.files.subgroups(config_path)
        options = [] if results_filter == ObjectType.GROUP else self.files.options(config_path)
        return sorted({*groups, *options})


def _folder(given: str | None) -> list[Path]:
    """The folder that a flag names, if it is given."""
    if given is not None and not user_path(given).is_dir():
        raise InputError(f"There is no folder of configs {given!r}. Check its path.")
    return [] if given is None else [user_path(given).resolve()]


def _find_primary(
    command: str, name: str | None, first: list[Path], last: list[Path]
) -> Path | None:
    """The user's file that takes the place of the command's own, if there is one."""
    name = name or command
    places = first if name == command else [*first, *last, Path.cwd()]
    for place in places:
        for path in (place / user_path(name + suffix) for suffix in (".yaml", "", ".yml")):
            if os.path.isfile(path):  # noqa: PTH113 (never raises)
                return None if path.resolve().parent == CONFIGS.resolve() else path.resolve()
    if name.removesuffix(".yaml") != command:
        raise InputError(
            f"There is no config {name!r} in {' or '.join(map(str, places))}. "
            "Give --config-name the path of a YAML file."
        )
    return None


def _is_override(entry: Entry) -> bool:
    return isinstance(entry, dict) and any(str(key).startswith("override ") for key in entry)


def _group_of(entry: Entry, parent: str = "") -> str | None:
    """The group in which an entry chooses. `parent` is the group of the file that holds it."""
    if not isinstance(entry, dict) or len(entry) != 1:
        return None
    group = str(*entry).removeprefix("override ").removeprefix("optional ")
    return (group if group.startswith("/") else f"{parent}/{group}").lstrip("/")


def _choices(defaults: list[Entry]) -> dict[str, Any]:
    """The option that a defaults list chooses in each group."""
    return {
        group: next(iter(entry.values()))
        for entry in defaults
        if isinstance(entry, dict) and (group := _group_of(entry))
    }


def _plain_scalars(key: str, node: yaml.Node | None) -> Iterator[tuple[str, str]]:
    """Each unquoted value as it was written, with its key."""
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from _plain_scalars(str(name.value), value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _plain_scalars(key, item)
    elif isinstance(node, yaml.ScalarNode) and node.style is None:
        yield key, node.value


def _without_idle(path: Path, content: dict[str, Any]) -> dict[str, Any]:
    """A run's config.yaml of format 1 may hold settings that did nothing. Leave them out."""
    config = TrainConfig.of_stored(content)
    if not (idle := config.idle_settings()):
        return content
    warnings.warn(f"{path} has {', '.join(idle)}, which did nothing. Left out.", stacklevel=1)
    return config.without_idle().model_dump(include=set(content))
