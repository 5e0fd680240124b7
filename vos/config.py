"""From configuration to objects. With `vos.cli`, the only code that knows Hydra."""

import difflib
import inspect
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, InstantiationException, MissingConfigException
from hydra.types import RunMode
from hydra.utils import get_object, instantiate
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from vos.errors import VosError, first_line, require
from vos.files import change_digest, digest
from vos.video.base import Selection

if TYPE_CHECKING:
    from vos.runs.segmenter import Segmenter

PACKAGE = Path(__file__).parent
# Inside the package in a wheel; beside it in a clone.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"
FAULTS = HydraException, OmegaConfBaseException, yaml.YAMLError
KINDS: dict[type, tuple[str, set[type]]] = {
    float: ("a number", {int, float}),
    int: ("a whole number", {int}),
    bool: ("true or false", {bool, int}),
}
PATH_KEYS = {"input", "output", "predictions", "checkpoint", "root", "path", "exemplars", "weights", "photos"}


def is_path_key(key: str) -> bool:
    return key.lstrip("+").rsplit(".", 1)[-1] in PATH_KEYS


def quote(text: str) -> str:
    """`text` as a value that Hydra's override grammar reads back unchanged."""
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_literal, value))}]"
    if isinstance(value, str | os.PathLike):
        text = os.path.expanduser(value)  # noqa: PTH111 (Path would rewrite what is not a path)
        return (
            text if re.fullmatch(r"[a-z]\w*", text, re.ASCII) and text not in {"null", "true", "false"} else quote(text)
        )
    return "null" if value is None else str(value)


def as_overrides(settings: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_literal(value)}" for key, value in settings.items()]


def compose(name: str, settings: Mapping[str, Any], typed: Sequence[str] = ()) -> DictConfig:
    """The config `name` with `settings` and `typed` overrides applied. Hydra's global instance is not touched."""
    loader = ConfigLoaderImpl(create_config_search_path(str(CONF)))
    overrides = [*as_overrides(settings), *typed]
    try:
        config = loader.load_configuration(name, overrides, RunMode.RUN, from_shell=False)
    except FAULTS as error:
        raise VosError(explain(error)) from error
    with open_dict(config):
        del config["hydra"]
    return config


def explain(error: Exception) -> str:
    """One line for a fault in the configuration."""
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} is required: add {error.full_key}=... to the command."
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        return f"{group}={option} is not known: choose from {', '.join(error.options)}."
    if isinstance(error, yaml.YAMLError):
        return f"A YAML file cannot be read ({' '.join(str(error).split())}): mend it, and indent with plain spaces."
    if misplaced := re.match(r"In '([^']*)': Could not override '[^']*@", str(error)):
        return f"{misplaced[1]}.yaml changes other groups, so its very first line must be `# @package _global_`."
    if unknown := re.match(r"Could not override '([^']*)'", str(error)):
        key = unknown[1].rsplit(".", 1)[-1]
        known = {word for file in CONF.rglob("*.yaml") for word in re.findall(r"(\w+):", file.read_text())} - {key}
        hint = "".join(f" Did you mean {word}?" for word in difflib.get_close_matches(key, sorted(known), 1))
        return f"There is no setting {unknown[1]} here: `--cfg job` lists those that there are.{hint}"
    return f"Cannot read the settings ({first_line(error)}): `--help` shows how to write them."


def plain(node: Any) -> Any:
    """A config as resolved dicts and lists."""
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True) if OmegaConf.is_config(node) else node


def _sealed(settings: Any) -> Any:
    """Hydra resolves values twice, which would undo the escape in a file name with `${`. It leaves a `Path` alone."""
    if isinstance(settings, dict):
        return {key: _sealed(value) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_sealed(value) for value in settings]
    return Path(settings) if isinstance(settings, str) and "${" in settings else settings


def _check_kinds(settings: Any, where: str) -> None:
    """Text or a blank in place of a number would otherwise fail mid-run, or count as true."""
    if isinstance(settings, dict) and "_target_" in settings:
        parameters = inspect.signature(get_object(settings["_target_"])).parameters
        for key, value in settings.items():
            _check_kinds(value, f"{where}.{key}")
            if key in parameters and parameters[key].annotation in KINDS:
                kind, types = KINDS[parameters[key].annotation]
                require(type(value) in types, f"{where}.{key}={value!r} is not allowed: give {kind}.")


def build(node: Any) -> Any:
    """The object that a config node describes."""
    try:
        settings = plain(node)
        _check_kinds(settings, node._get_full_key(None))
        return instantiate(_sealed(settings), _convert_="all")
    except OmegaConfBaseException as error:
        raise VosError(explain(error)) from error
    except (InstantiationException, ImportError) as error:
        cause: BaseException = error
        while not isinstance(cause, VosError) and cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, VosError):
            raise cause from None
        raise VosError(f"A setting is wrong ({first_line(cause)}): `--cfg job` lists the settings.") from error


def paths_in(settings: Any, key: str = "") -> Iterator[Path]:
    """The existing files and folders that plain `settings` name."""
    if isinstance(settings, dict):
        for inner, value in settings.items():
            yield from paths_in(value, inner)
    elif isinstance(settings, list):
        for value in settings:
            yield from paths_in(value, key)
    elif isinstance(settings, str) and is_path_key(key) and Path(settings).exists():
        yield Path(settings)


def fingerprint(config: DictConfig, *keys: str) -> str:
    """Changes when these settings, or the files that they name, do."""
    settings = _without_sources({key: plain(config[key]) for key in keys})
    return digest(settings, [change_digest(path) for path in paths_in(settings)])


def _without_sources(settings: Any, parent: str = "") -> Any:
    """Where the videos lie, which of them run and what is cached changes no video's result."""
    if not isinstance(settings, dict):
        return settings
    sources = {"root", "path", "videos"} if parent == "data" else set()
    return {key: _without_sources(value, key) for key, value in settings.items() if key not in {*sources, "cache"}}


def selection_of(config: DictConfig) -> Selection:
    return Selection(config.start, config.end, config.stride)


def build_segmenter(config: DictConfig) -> "Segmenter":
    from vos.runs.seed_cache import SeedCache
    from vos.runs.segmenter import Segmenter
    from vos.tracking.refinement import refined

    seeder = build(config.seeder)
    tracker = refined(build(config.tracker), config.tta, config.crf)
    cache = SeedCache(fingerprint(config, "seeder", "seed")) if config.cache and seeder.costly else None
    return Segmenter(seeder, tracker, config.seed, cache)
