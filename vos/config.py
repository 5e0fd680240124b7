"""From configuration to objects. With `vos.cli`, the only code that knows Hydra."""

import difflib
import inspect
import os
import re
from collections.abc import Mapping, Sequence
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
from vos.fingerprints import results_digest, settings_digest
from vos.video.base import Selection

if TYPE_CHECKING:
    from vos.runs.exporting import Exports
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
        return f"There is no setting {unknown[1]} here: `--cfg job` lists those that there are.{_hint(unknown[1])}"
    return f"Cannot read the settings ({first_line(error)}): `--help` shows how to write them."


def _hint(setting: str) -> str:
    """The choices that have this setting, or else a setting of its group with a name like it."""
    *parents, key = setting.split(".")
    group = CONF / parents[0] if parents else CONF
    files = sorted(group.rglob("*.yaml") if parents and group.is_dir() else CONF.glob("*.yaml"))
    words = {file: set(re.findall(r"^[ -]*(\w+):", file.read_text("utf-8"), re.MULTILINE)) for file in files}
    known = {word for found in words.values() for word in found}
    if key not in known:
        return "".join(f" Did you mean {word}?" for word in difflib.get_close_matches(key, sorted(known), 1))
    choices = [file.stem for file in files if key in words[file] and file.parent == group != CONF]
    return f" It comes with {parents[0]}={' or '.join(choices)}." if choices and len(parents) == 1 else ""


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
        return instantiated(plain(node), node._get_full_key(None))
    except OmegaConfBaseException as error:
        raise VosError(explain(error)) from error


def instantiated(settings: Any, where: str) -> Any:
    """The object that plain `settings` describe. Messages call them `where`."""
    try:
        _check_kinds(settings, where)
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


def picked(config: DictConfig, *keys: str) -> dict[str, Any]:
    return {key: plain(config[key]) for key in keys}


def fingerprint(config: DictConfig, *keys: str) -> str:
    """Changes when these settings, or the files that they name, do."""
    return settings_digest(picked(config, *keys))


def build_exports(node: DictConfig) -> "Exports":
    from vos.runs.exporting import Wanted

    return {str(name): Wanted(build(settings), plain(settings)) for name, settings in node.items()}


def selection_of(config: DictConfig) -> Selection:
    return Selection(config.start, config.end, config.stride)


def _route_checkpoint(config: DictConfig) -> None:
    """Where the seeder or the tracker could take `checkpoint=`, its kind decides."""
    from vos.objectness.judge_weights import is_judge

    takers = [part for part in ("seeder", "tracker") if "checkpoint" in config[part]]
    other = None
    if "seeder" in takers:
        other = "tracker" if is_judge(config.checkpoint) else "seeder"
    require(set(takers) - {other}, "This tracker takes no checkpoint: add tracker=onavos or tracker=objectness.")
    if other in takers and config[other].checkpoint == config.checkpoint:
        config[other].checkpoint = None


def build_segmenter(config: DictConfig) -> "Segmenter":
    from vos.runs.seed_cache import SeedCache
    from vos.runs.segmenter import Segmenter
    from vos.tracking.refinement import refined

    if config.checkpoint:
        _route_checkpoint(config)
    seeder = build(config.seeder)
    tracker = refined(build(config.tracker), config.tta, config.crf)
    cache = SeedCache(results_digest(picked(config, "seeder", "seed"))) if config.cache and seeder.costly else None
    return Segmenter(seeder, tracker, config.seed, cache)
