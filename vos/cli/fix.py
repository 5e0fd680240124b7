"""`vos fix`: correct a finished run in place."""

from dataclasses import fields

from omegaconf import DictConfig

from vos.config import picked
from vos.errors import require
from vos.fixes.fix import Fix, told
from vos.opening import run_of
from vos.progress import open_ended_progress


def main(config: DictConfig) -> None:
    asked = picked(config, *(field.name for field in fields(Fix)))
    if config.undo:
        alone = all(value is None or value is False for value in asked.values())
        require(alone, "undo=true takes back the last fix, whatever that was: give it only run= and video=.")
        run = run_of(config)
        print(f"Undone: {told(run.undo(config.video))}")
    else:
        fix, run = Fix(**asked), run_of(config)
        with open_ended_progress(run.pick(config.video)) as progress:
            entry = run.apply(fix, config.video, progress)
        print(told(entry))
    print(f"Results are in {run.path.resolve()}")
