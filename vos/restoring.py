"""Settings that a run folder stored, as this release reads them.

A folder may come from anywhere, so it chooses values and never code: our classes are found by name among the present
choices, wherever they have moved, and any other must be of the kind that is asked for.
"""

import inspect
import pydoc
import re
from functools import cache
from typing import Any

from omegaconf import OmegaConf

from vos.config import CONF, compose
from vos.errors import require
from vos.fingerprints import texts_in


def choices(group: str) -> list[str]:
    return sorted(file.stem for file in (CONF / group).glob("*.yaml"))


@cache
def _defaults(group: str, choice: str) -> Any:
    return OmegaConf.to_container(compose("infer", {group: choice})[group], resolve=True)


def _classes(group: str, choice: str) -> list[str]:
    return re.findall(r"_target_: \S+\.(\w+)", (CONF / group / f"{choice}.yaml").read_text("utf-8"))


def restored(group: str, stored: dict[str, Any], kind: type) -> dict[str, Any] | None:
    """The settings of a `tracker` or of `data`, or None if this release has no such class."""
    target = stored["_target_"]
    if not target.startswith("vos."):
        return _own(stored, kind)
    found = (choice for choice in choices(group) if target.rpartition(".")[2] in _classes(group, choice)[:1])
    return next((_overlaid(_defaults(group, choice), stored) for choice in found), None)


def restored_exports(name: str, stored: dict[str, Any], kind: type) -> dict[str, dict[str, Any]]:
    """The settings of each export that `name` stands for."""
    if not stored.get("_target_", "vos.").startswith("vos."):
        return {name: _own(stored, kind)}
    return {key: _overlaid(present, stored) for key, present in _defaults("export", name).items()}


def _own(stored: dict[str, Any], kind: type) -> dict[str, Any]:
    found = pydoc.locate(stored["_target_"])
    fits = isinstance(found, type) and issubclass(found, kind)
    require(fits, f"The run names {stored['_target_']}, which is no {kind.__name__} here: put it on PYTHONPATH.")
    return {key: value if key == "_target_" else _inert(value) for key, value in stored.items()}


def _overlaid(present: Any, stored: Any) -> Any:
    """`present`, with the stored value of each setting that still exists."""
    if not (isinstance(present, dict) and "_target_" in present and isinstance(stored, dict)):
        return _inert(stored)
    built: Any = pydoc.locate(present["_target_"])
    keys = {*present, *inspect.signature(built).parameters} - {"_target_"}
    return present | {key: _overlaid(present.get(key), value) for key, value in stored.items() if key in keys}


def _inert(value: Any) -> Any:
    builds = [text for text, key, _ in texts_in(value) if key == "_target_"]
    require(not builds, f"The run's settings would build {', '.join(builds)}: add tracker=memory, or mend config.yaml.")
    return value
