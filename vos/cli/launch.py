"""Running a command under Hydra, with one-line errors."""

import atexit
import gc
import importlib
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigSource
from hydra.types import RunMode
from omegaconf import DictConfig

from vos import errors
from vos.cli.ranks import holding
from vos.cli.search import Search
from vos.cli.slurm import Slurm
from vos.cli.sweep import Sweep, conclude, run_job
from vos.config import CONF, FAULTS, explain, quote
from vos.errors import VosError, require
from vos.fingerprints import is_path_key

EXPECTED = VosError, OSError, *FAULTS
IN_PLACE = {"fix", "export", "review"}
NAME_KEYS = {"video", "category"}


def launch(command: str, arguments: list[str]) -> None:
    prepare_process()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # have Hydra raise instead of printing
    ConfigSource._get_header_dict = staticmethod(_hydra_header)  # type: ignore[method-assign,assignment]
    # Hydra takes plugins only by such names. A real package there would be imported by every Hydra application.
    Plugins.instance().class_name_to_class |= {"hydra_plugins.vos.Search": Search, "hydra_plugins.vos.Slurm": Slurm}
    sweeping = bool({"-m", "--multirun"} & set(arguments))
    sys.argv[1:] = _flags_first([protect(argument, sweeping) for argument in arguments])
    with _one_line_errors(), Sweep.held:
        require(not (sweeping and command in IN_PLACE), f"`vos {command}` changes one run in place: drop -m.")
        Sweep.config = None
        try:
            hydra.main(str(CONF), command, version_base="1.3")(_task(command))()
        except Exception:
            if Sweep.config is not None:
                conclude(Sweep.config)  # failed jobs are told in the table
            raise
        if Sweep.config is not None:
            conclude(Sweep.config)


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here if it names the same output.", file=sys.stderr)
        sys.exit(130)
    except EXPECTED as error:
        logging.getLogger("vos").debug("", exc_info=error)
        sys.exit(f"error: {describe(error)}")


def describe(error: Exception) -> str:
    return explain(error) if isinstance(error, FAULTS) else errors.describe(error)


def _hydra_header(text: str, read: Callable[[str], Any] = ConfigSource._get_header_dict) -> Any:
    """Hydra stops looking for `# @package` at the `---`, comment or byte order mark that may open a YAML file."""
    opening = takewhile(lambda line: re.match(r"\s*(#|---|%|$)", line), text.removeprefix("\ufeff").splitlines())
    return read("\n".join(found[0] for line in opening if (found := re.search(r"#\s*@package\s+\S+", line))))


def _task(command: str) -> Any:
    def task(config: DictConfig) -> Any:
        prepare_process()  # a launcher may have started a new process
        main, run = importlib.import_module(f"vos.cli.{command}").main, HydraConfig.get()
        if run.mode == RunMode.MULTIRUN:
            return run_job(main, config, describe)
        with _one_line_errors():  # before Hydra adds a line of its own
            if command in IN_PLACE:  # these lock their run for each change
                return main(config)
            require(config.output, "output is empty: name a folder.")
            output = Path(str(config.output)).expanduser()
            with holding(output):
                return main(config, output)

    return task


def protect(argument: str, sweeping: bool) -> str:
    """Quote a path or a name so that Hydra's grammar leaves its spaces, commas, brackets and digits alone."""
    key, equals, value = argument.partition("=")
    if not (equals and (is_path_key(key) or key in NAME_KEYS)) or value in {"", "null"}:
        return argument
    if key in NAME_KEYS:
        return argument if value[0] == value[-1] in "'\"" else f"{key}={quote(value)}"
    exists = os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 (Path raises on overlong names)
    if key == "runs" and not exists and re.fullmatch(r"\[[^'\"]*\]", value):
        return f"{key}=[{','.join(quote(part.strip()) for part in value[1:-1].split(','))}]"
    is_list = value[0] + value[-1] == "[]" and key.endswith(("path", "runs"))
    if not exists and (value[0] in "'\"" or "${" in value or is_list):
        return argument  # written in Hydra's own syntax
    parts = value.split(",") if sweeping and not exists and key != "output" else [value]
    return f"{key}={','.join(quote(os.path.expanduser(part)) for part in parts)}"  # noqa: PTH111


def _flags_first(arguments: list[str]) -> list[str]:
    """Hydra's parser wants the settings side by side."""
    settings = [word for word in arguments if "=" in word and not word.startswith("-")]
    return [word for word in arguments if word not in settings] + settings


def prepare_process() -> None:
    """Show our own messages and no library's. VOS_DEBUG=1 shows everything, with tracebacks."""
    gc.set_threshold(50_000, 50)  # at the defaults, collections take a fifth of the time that imports do
    atexit.register(gc.freeze)  # or they take another second on the way out
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot show is no reason to fail
    debugging = bool(os.environ.get("VOS_DEBUG"))
    log = logging.getLogger("vos")
    if not log.handlers:
        log.addHandler(_CurrentStderr())
    log.setLevel(logging.DEBUG if debugging else logging.INFO)
    log.propagate = False
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not debugging:
        warnings.simplefilter("ignore")
        os.environ.setdefault("PYTHONWARNINGS", "ignore")
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        # These set their own levels when they are imported, but keep their filters.
        for name in ("pytorch_lightning", "lightning_fabric", "lightning_utilities"):
            for module in ("utilities.rank_zero", "utilities.seed", "utilities.distributed", "core.rank_zero"):
                logging.getLogger(f"{name}.{module}").disabled = True
        logging.getLogger("pytorch_lightning.accelerators.cuda").disabled = True


class _CurrentStderr(logging.Handler):
    """Writes to whatever `sys.stderr` is now, which a progress bar replaces to keep itself at the bottom."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)
