"""`vos review`: open a run, or a video that has none, in the browser."""

import signal
import webbrowser
from pathlib import Path
from threading import Thread

from omegaconf import DictConfig, OmegaConf

from vos.cli.job import describe_job
from vos.config import build, compose
from vos.errors import require
from vos.opening import run_of
from vos.reporting.summary import write_summary
from vos.review.app import Review
from vos.review.server import listen
from vos.runs.blank import takes_blanks, write_blanks
from vos.runs.folder import fitting_name
from vos.runs.lock import locked
from vos.runs.record import Records
from vos.video.inputs import find_videos


def main(config: DictConfig) -> None:
    named = not OmegaConf.is_interpolation(config, "run")
    require(named or config.input or Records(Path(config.run)).names(), "Say what to open: run=out, or input=clip.mp4.")
    path = Path(str(config.run)).expanduser()
    require(not path.is_file(), f"run={path} is a file: open a video with input={path}.")
    if config.input and takes_blanks(path):
        _begin(path, Path(str(config.input)))
    run = run_of(config)
    first = "" if config.video is None else f"#{run.videos.index(run.pick(config.video))}"
    review = Review(run, build(config.doubts))
    server, address = listen(review, config.port)
    print(f"Reviewing {path.resolve()} at {address}{first}\nCtrl-C ends it.", flush=True)
    if config.browser:
        Thread(target=webbrowser.open, args=[address + first], daemon=True).start()  # some browsers do not return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.run()  # until it is interrupted
    review.close()


def _begin(path: Path, source: Path) -> None:
    videos = find_videos(source)
    for video in videos:
        video.name = fitting_name(video.name)
    settings = compose("infer", {"input": source, "output": path, "export": "masks"})
    settings.seeder = None
    with locked(path):
        write_blanks(path, videos)
        if not (path / "config.yaml").exists():
            describe_job(settings, path)
        write_summary(path, Records(path).records())
