"""Pretrained models, by Hugging Face name or from a local folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vos.errors import VosError, first_line
from vos.files import content_digest

FILES = ["config.json", "model.safetensors"]
# The revisions that were tested. A new upload under one of these names changes nobody's results.
REVISIONS = {
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/wide_resnet50_2.racm_in1k": "30f73aceaaa1911830a9795b83ab1908dba18719",
}


def locate(name: str) -> Path:
    """The folder that holds a model's files. The network is used only if they are not on this machine."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    folder = Path(name).expanduser()
    if folder.is_dir():
        for file in FILES:
            if not (folder / file).is_file():
                raise VosError(f"The model folder {folder} has no {file}: it needs {' and '.join(FILES)}.")
        return folder
    name = _hub_name(name)
    revision = REVISIONS.get(name)
    try:
        paths = [try_to_load_from_cache(name, file, revision=revision) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            paths = [hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise VosError(
            f"Cannot download the model {name} ({first_line(error)}): check the name and the connection to "
            f"huggingface.co, or give a folder with {' and '.join(FILES)}."
        ) from error
    return Path(str(paths[-1])).parent


def revision_of(name: str) -> str:
    """A Hugging Face commit, or a fingerprint of a local folder's files."""
    if Path(name).expanduser().is_dir():
        return content_digest(locate(name) / file for file in FILES)
    return REVISIONS.get(name) or locate(name).name


def _hub_name(name: str) -> str:
    """A bare name, as in `resnet18.a1_in1k`, may be one of timm's own."""
    if "/" in name:
        return name
    import timm

    return (timm.is_model(name) and timm.get_pretrained_cfg(name).hf_hub_id) or name


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without its load reports and bars, which a host application gets back afterwards."""
    from transformers import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@quiet_transformers()
def load_transformer(model_class: Any, name: str, **options: Any) -> Any:
    """A frozen transformers model. Refuses files that would leave any weight at its random start."""
    folder = locate(name)
    offline = {"local_files_only": True, "use_kernels": False}  # by default it may fetch compiled code from the Hub
    try:
        model, report = model_class.from_pretrained(folder, output_loading_info=True, **offline, **options)
    except Exception as error:
        raise VosError(f"Cannot load {name} as {model_class.__name__} ({first_line(error)}): check it.") from error
    if report["missing_keys"]:
        raise VosError(f"{name} lacks weights that {model_class.__name__} needs: name a model of that kind.")
    return model.eval().requires_grad_(False)


def load_timm(name: str, **options: Any) -> Any:
    """A timm model with its weights."""
    import timm

    return timm.create_model(f"local-dir:{locate(name)}", pretrained=True, **options)
