"""What results depend on besides the values of their settings: files, pretrained models and a user's own code."""

import inspect
import pydoc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vos.files import change_digest, content_digest, digest
from vos.pretrained import revision_of

PATH_KEYS = {"input", "output", "predictions", "checkpoint", "root", "path", "exemplars", "weights", "photos"}
PATH_KEYS |= {"run", "runs", "mask"}


def is_path_key(key: str) -> bool:
    return key.lstrip("+").rsplit(".", 1)[-1] in PATH_KEYS


def texts_in(settings: Any, key: str = "", node: dict[str, Any] | None = None) -> Iterator[tuple[str, str, Any]]:
    """Each text in plain `settings`, with its key and the node that holds that key."""
    if isinstance(settings, dict):
        for inner, value in settings.items():
            yield from texts_in(value, str(inner), settings)
    elif isinstance(settings, list):
        for value in settings:
            yield from texts_in(value, key, node)
    elif isinstance(settings, str):
        yield settings, key, node


def paths_in(settings: Any) -> list[Path]:
    """The existing files and folders that plain `settings` name."""
    return [Path(text) for text, key, _ in texts_in(settings) if is_path_key(key) and Path(text).exists()]


def names_model(key: str, node: dict[str, Any]) -> bool:
    return key == "sam" or (key == "name" and ("kind" in node or node.get("_target_", "").startswith("vos.")))


def revisions_in(settings: Any) -> dict[str, str]:
    """The revision of each pretrained model that plain `settings` name."""
    names = {text for text, key, node in texts_in(settings) if names_model(key, node)}
    return {name: revision_of(name) for name in sorted(names)}


def own_code_in(settings: Any) -> list[Path]:
    """The modules that define the classes, other than ours, that plain `settings` build."""
    targets = [text for text, key, _ in texts_in(settings) if key == "_target_" and not text.startswith("vos.")]
    modules = [inspect.getmodule(part) for one in map(pydoc.locate, targets) for part in getattr(one, "__mro__", [one])]
    return sorted({Path(file) for module in modules if (file := getattr(module, "__file__", None))})


def settings_digest(settings: dict[str, Any]) -> str:
    """Changes when these plain settings, or the files that they name, do."""
    settings = _without_sources(settings)
    return digest(settings, [change_digest(path) for path in paths_in(settings)])


def results_digest(settings: dict[str, Any]) -> str:
    """Changes also with the models' weights, and with a user's own code."""
    return digest(settings_digest(settings), revisions_in(settings), content_digest(own_code_in(settings)))


def _without_sources(settings: Any, parent: str = "") -> Any:
    """Where the videos lie, which of them run and what is cached changes no video's result."""
    if not isinstance(settings, dict):
        return settings
    sources = {"root", "path", "videos"} if parent == "data" else set()
    return {key: _without_sources(value, key) for key, value in settings.items() if key not in {*sources, "cache"}}
