"""`hparams_search=`: a Hydra sweeper on Optuna, whose studies resume and can be shared.

Hydra's own plugin needs Optuna 2, which cannot store a study, and starts its trials and job folders again each time.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep, Transformer
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.sweeper import Sweeper
from omegaconf import DictConfig, OmegaConf

from vos.cli.sweep import SWEEP_NAME
from vos.errors import VosError, first_line, require, require_count
from vos.files import digest, write_text

INCIDENTAL = ("output", "overwrite", "cache", "logger", "plot", "trainer.devices")


class Search(Sweeper):
    """conf/hydra/sweeper/search.yaml explains the arguments."""

    def __init__(
        self,
        direction: Literal["maximize", "minimize"],
        n_trials: int,
        n_jobs: int,
        max_failure_rate: float,
        storage: str | None,
        study_name: str,
        sampler: Any,
        params: Any,
    ) -> None:
        self.direction, self.n_trials, self.n_jobs, self.max_failure_rate = (
            direction,
            n_trials,
            n_jobs,
            max_failure_rate,
        )
        self.storage, self.study_name, self.sampler, self.params = storage, str(study_name), sampler, params or {}

    def setup(self, *, hydra_context: Any, task_function: Any, config: DictConfig) -> None:
        require_count("hydra.sweeper.n_trials", self.n_trials)
        require_count("hydra.sweeper.n_jobs", self.n_jobs)
        self.folder, self.overwrite = Path(str(config.hydra.sweep.dir)).resolve(), config.overwrite
        self.jobs = Plugins.instance().instantiate_launcher(hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> None:
        typed = [f"{key}={value}" for key, value in self.params.items()] + arguments
        self.settings = {one.get_key_element(): one for one in OverridesParser.create().parse_overrides(typed)}
        study = self._study()
        own = [trial for trial in study.trials if trial.user_attrs.get("folder") == str(self.folder)]
        if own:
            os.environ[SWEEP_NAME] = own[0].user_attrs["sweep"]  # one table and one group for all of it
        # We hold this folder's lock, so its running trials were killed. Their jobs go on where they stopped.
        batch, count = [trial for trial in own if not trial.state.is_finished()], len(own)
        while batch := batch or self._ask(study, count):
            self._run(study, batch)
            batch, count = [], batch[-1].user_attrs["job"] + 1
        if any(trial.value is not None for trial in study.trials):
            best = {"name": "optuna", "best_params": study.best_params, "best_value": study.best_value}
            write_text(self.folder / "optimization_results.yaml", OmegaConf.to_yaml(best))

    def _study(self) -> Any:
        try:
            import optuna
            from optuna.storages.journal import JournalFileBackend, JournalStorage
        except ImportError as error:
            raise VosError('A search needs Optuna: pip install "vos-framework[sweeps]".') from error
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        journal = self.folder / "study.log"
        if self.overwrite:
            journal.unlink(missing_ok=True)
        storage = self.storage or JournalStorage(JournalFileBackend(str(journal)))
        try:
            study = optuna.create_study(
                storage=storage, study_name=self.study_name, direction=self.direction, load_if_exists=True
            )
        except Exception as error:  # each database's driver raises its own
            raise VosError(f"Cannot open the study ({first_line(error)}): check the hydra.sweeper settings.") from error
        question = digest({key: one.input_line for key, one in self.settings.items() if not key.startswith(INCIDENTAL)})
        remedy = (
            "choose another hydra.sweeper.study_name" if self.storage else "choose another output=, or overwrite=true"
        )
        same = study.user_attrs.get("settings", question) == question
        require(same, f"The study {self.study_name} searched with other settings: {remedy}.")
        study.set_user_attr("settings", question)
        return study

    def _ask(self, study: Any, first_job: int) -> list[Any]:
        trials, seed = [], self.sampler.keywords.get("seed")
        for job in range(first_job, first_job + min(self.n_jobs, self.n_trials - len(study.trials))):
            trials.append(trial := study.ask())
            # With one seed for all, a resumed or shared study would try the same settings again.
            study.sampler = self.sampler(seed=None if seed is None else int(digest(seed, trial.number)[:8], 16))
            for key, override in self.settings.items():
                if override.is_sweep_override():
                    _suggest(trial, key, override)
            for key, value in (("job", job), ("sweep", os.environ[SWEEP_NAME]), ("folder", str(self.folder))):
                trial.set_user_attr(key, value)
        return trials

    def _run(self, study: Any, trials: list[Any]) -> None:
        from optuna.trial import TrialState

        overrides = [
            [
                f"{key}={trial.params[key]}" if key in trial.params else one.input_line
                for key, one in self.settings.items()
            ]
            for trial in trials
        ]
        ends: Sequence[JobReturn] = self.jobs.launch(overrides, trials[0].user_attrs["job"])  # type: ignore[arg-type]
        failed = [end.status != JobStatus.COMPLETED for end in ends]
        for trial, end, failure in zip(trials, ends, failed, strict=True):
            study.tell(trial.number, None if failure else end.return_value, TrialState.FAIL if failure else None)
        require(sum(failed) <= self.max_failure_rate * len(ends), "Too many trials failed: the table says why.")


def _suggest(trial: Any, key: str, override: Override) -> None:
    space = override.value()
    if isinstance(space, IntervalSweep):
        suggest = trial.suggest_int if isinstance(space.start, int) else trial.suggest_float
        suggest(key, space.start, space.end, log="log" in space.tags)
        return
    values = list(override.sweep_iterator(Transformer.encode))
    if isinstance(space, RangeSweep) and isinstance(space.step, int) and isinstance(values[0], int):
        trial.suggest_int(key, min(values), max(values), step=abs(space.step))  # type: ignore[type-var]
    else:
        trial.suggest_categorical(key, values)
