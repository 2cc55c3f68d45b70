"""Users' own YAML files, as a source of configs for Hydra.

Hydra's own source would misread a file with a byte-order mark, know nothing of our defaults, and
let a file overrule a group that was chosen on the command line.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from agents.cli.catalog import Catalog, group_choice, yaml_file
from scopa_env import InputError

_catalogs: list[Catalog] = []


@contextmanager
def offered_to_hydra(catalog: Catalog) -> Iterator[None]:
    for plugin in (_UsersFiles, _UsersFolders):
        Plugins.instance().register(plugin)
    _catalogs.append(catalog)
    try:
        yield
    finally:
        _catalogs.pop()


class _UsersFolders(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in _catalogs[-1].folders if _catalogs else ():
            path = f"{_UsersFiles.scheme()}://{folder}"
            if folder == _catalogs[-1].first_folder:
                search_path.prepend("user", path, anchor=SearchPathQuery(provider="main"))
            else:
                search_path.append("user", path)


class _UsersFiles(FileConfigSource):
    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.catalog = _catalogs[-1]

    @staticmethod
    def scheme() -> str:
        return "user"

    def _file(self, config_path: str) -> Path | None:
        name, primary = config_path.removesuffix(".yaml"), self.catalog.primary
        if primary is not None and name == self.catalog.config_name:
            return primary
        path = yaml_file(Path(self.path), name)
        return None if path == primary else path

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        return not config_path or self.catalog.holds_group(Path(self.path), config_path)

    def load_config(self, config_path: str) -> ConfigResult:
        catalog, path = self.catalog, self._file(config_path)
        assert path is not None
        group = config_path.rpartition("/")[0]
        header, content = catalog.read(path, group)
        if header["package"] == "_global_":
            _choose_groups(content, catalog)
            if any(content.get(key) is not None for key in catalog.rivals):
                # This file's budget also replaces one of the other kind from an earlier file.
                content = dict.fromkeys(catalog.rivals) | content
        if path == catalog.primary:
            _build_on_ours(content, catalog)
        _give_way(path, group, header["package"], content, catalog)
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), header)


def _is_override(entry: Any) -> bool:
    return isinstance(entry, dict) and any(str(key).startswith("override ") for key in entry)


def _as_override(entry: Any, catalog: Catalog) -> Any:
    """Our file has made a choice in each of its groups, which another can only override."""
    group, option = group_choice(entry) or (None, None)
    return {f"override /{group}": option} if group in catalog.our_groups else entry


def _choose_groups(content: dict[str, Any], catalog: Catalog) -> None:
    """`network: large` in a file means what network=large does on the command line."""
    for group in catalog.our_groups - {"game"}:
        if isinstance(content.get(group), str):
            choice = {f"override /{group}": catalog.option(group, content.pop(group))}
            content["defaults"] = [*content.get("defaults", []), choice]


def _reaches_ours(defaults: list[Any], catalog: Catalog, seen: set[str]) -> bool:
    files = (entry for entry in defaults if isinstance(entry, str))
    for name in {file.lstrip("/").removesuffix(".yaml") for file in files} - seen:
        if name in (catalog.command, f"{catalog.command}_defaults"):
            return True
        inherited = (
            catalog.read(path, "")[1].get("defaults", []) if (path := catalog.find(name)) else []
        )
        if _reaches_ours(inherited, catalog, seen | {name}):
            return True
    return False


def _build_on_ours(content: dict[str, Any], catalog: Catalog) -> None:
    """The file that --config-name names starts from the command's own, unless it says otherwise."""
    defaults = content.get("defaults", [])
    if not _reaches_ours(defaults, catalog, set()):
        own = (_as_override(entry, catalog) for entry in defaults if entry != "quiet_hydra")
        defaults = [catalog.command, *own]
    content["defaults"] = sorted(
        defaults if "_self_" in defaults else [*defaults, "_self_"], key=_is_override
    )


def _give_way(
    path: Path, group: str, package: str | None, content: dict[str, Any], catalog: Catalog
) -> None:
    """Drop what a group on the command line sets, since Hydra would apply this file after it."""
    settings = content if package == "_global_" else {package or group: content}
    for chosen, (by_all, by_some) in catalog.set_by_typed_groups().items():
        # Between two typed groups the narrower one wins: game=scopa over a recipe.
        if group in catalog.typed and (group in catalog.keys or chosen not in catalog.keys):
            continue
        for key in by_some:
            dropped = _drop_choice(content, key[1:]) if key[0] == "/" else _drop(settings, key)
            if dropped and key not in by_all:
                raise InputError(
                    f"{path} sets {key}, and so do some but not all of the swept {chosen}= "
                    "options. Drop it from that file, or set it in every option."
                )


def _drop(settings: Any, key: str) -> bool:
    outer, dot, rest = key.partition(".")
    if not isinstance(settings, dict) or outer not in settings:
        return False
    if dot:
        return _drop(settings[outer], rest)
    del settings[outer]
    return True


def _drop_choice(content: dict[str, Any], group: str) -> bool:
    overrides = filter(_is_override, content.get("defaults", []))
    found = [entry for entry in overrides if (group_choice(entry) or [None])[0] == group]
    for entry in found:
        content["defaults"].remove(entry)
    return bool(found)
