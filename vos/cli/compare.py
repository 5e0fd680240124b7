"""`vos compare`: scored runs, or a sweep's jobs, against the first of them."""

import logging
from pathlib import Path

from omegaconf import DictConfig

from vos.cli.job import dashboard_for
from vos.config import build, fingerprint, plain
from vos.errors import require_replaceable
from vos.reporting.comparison import Comparison, runs_in
from vos.reporting.tables import write_csv
from vos.reporting.terminal import print_table

log = logging.getLogger(__name__)


def main(config: DictConfig, output: Path) -> None:
    named = plain(config.runs)
    paths = [Path(str(path)).expanduser() for path in (named if isinstance(named, list) else [named])]
    comparison = Comparison([run for path in paths for run in runs_in(path)], config.metric, build(config.statistics))
    means, differences, plot = (output / name for name in ("compare.csv", "differences.csv", "compare.png"))
    for path in (means, differences, plot):
        require_replaceable(not path.exists(), config.overwrite, f"{path} exists")
    if comparison.left_out:
        log.warning(f"Left out, since not every run has them: {', '.join(comparison.left_out)}.")
    by_run, by_video = comparison.by_run(), comparison.by_video()
    print_table([row for row in by_video if "difference" in row])
    print_table(by_run)
    write_csv(means, by_run)
    write_csv(differences, by_video)
    comparison.plot(plot)
    with dashboard_for("compare", config, output, fingerprint(config, "runs", "metric")) as dashboard:
        dashboard.log_tables({"runs": by_run, "videos": by_video}, plot)
    print(f"Results are in {output.resolve()}")
