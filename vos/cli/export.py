"""`vos export`: add exports to a finished run, with no seeder or tracker loaded."""

from omegaconf import DictConfig

from vos.config import build_exports
from vos.opening import run_of
from vos.progress import open_ended_progress


def main(config: DictConfig) -> None:
    run, exports = run_of(config), build_exports(config.export)
    with open_ended_progress("videos") as progress:
        run.write(exports, None if config.video is None else [run.pick(config.video)], progress)
    print(f"Results are in {run.path.resolve()}")
