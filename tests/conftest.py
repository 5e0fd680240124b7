import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from tests.clips import ROOT, encode
from vos.video.file import VideoFile

DATA = ROOT.parent / "shared" / "data"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["VOS_CACHE"] = str(cache := tmp_path_factory.mktemp("cache"))
    if "PYTEST_XDIST_WORKER" in os.environ:  # the workers compile each model once between them
        (engines := tmp_path_factory.getbasetemp().parent / "engines").mkdir(exist_ok=True)
        (cache / "engines").symlink_to(engines)


@pytest.fixture(scope="session")
def data() -> Path:
    if not DATA.is_dir():
        pytest.skip("needs the benchmark data in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def hardware():
    from vos.hardware import Hardware, keep_freed_memory, pick_device

    keep_freed_memory()
    return Hardware.on(pick_device())


@pytest.fixture(scope="session")
def bunny() -> list[np.ndarray]:
    """The demo clip's first frames, in which the rabbit stands up."""
    return list(VideoFile(ROOT / "demo" / "bunny.mp4").read(range(8)))


@pytest.fixture(scope="session")
def bunny_clip(bunny, tmp_path_factory) -> Path:
    """Lossless, since x264's lossy output differs from run to run."""
    return encode(tmp_path_factory.mktemp("clips") / "bunny.mp4", bunny, options={"qp": "0"})


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a real command in this process, which spares importing PyTorch again. Returns (exit code, output)."""
    from vos.cli import run

    monkeypatch.chdir(tmp_path)

    def command(name, *arguments):
        monkeypatch.setattr(sys, "argv", ["vos"])
        capsys.readouterr()
        try:
            run(name, [str(argument) for argument in arguments])
            code, message = 0, ""
        except SystemExit as stop:
            code, message = (1, stop.code) if isinstance(stop.code, str) else (stop.code, "")
        printed = capsys.readouterr()
        return code, printed.out + printed.err + message

    return command


@pytest.fixture
def script(tmp_path):
    """Runs infer.py or train.py in a new process, as a user would."""

    def command(name, *arguments, **environment):
        words = [sys.executable, str(ROOT / name), *map(str, arguments)]
        return subprocess.run(
            words, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, timeout=900
        )

    return command
