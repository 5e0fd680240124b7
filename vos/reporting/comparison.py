"""Scored runs against a baseline, video by video."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vos.errors import VosError, require
from vos.files import atomic, listing, read_json
from vos.reporting.tables import Rows, varying


@dataclass(frozen=True)
class ScoredRun:
    name: str
    scores: dict[str, dict[str, Any]]
    seconds: dict[str, float]
    """For each video, without loading networks, which only a process's first one pays for."""

    @classmethod
    def read(cls, path: Path, name: str) -> "ScoredRun":
        try:
            scores = read_json(path / "metrics.json")["videos"]
            videos = read_json(path / "summary.json")["videos"] if (path / "summary.json").exists() else {}
            seconds = {key: sum(one["seconds"].values()) - one["seconds"].get("load", 0) for key, one in videos.items()}
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError) as error:
            raise VosError(
                f"{path} holds no scores of videos: name the output of `vos infer data=...` or of `vos score`."
            ) from error
        return cls(name, scores, seconds)


def runs_in(path: Path) -> list[ScoredRun]:
    """The run at `path`, or the jobs of the sweep there that did not fail, each named by what was swept."""
    if not (path / "jobs").is_dir():
        return [ScoredRun.read(path, str(path))]
    jobs = {file.stem: read_json(file) for file in listing(path / "jobs") if file.suffix == ".json"}
    swept = varying([job["settings"] for job in jobs.values()])
    return [
        ScoredRun.read(path / folder, " ".join([str(path / folder), *(f"{k}={job['settings'].get(k)}" for k in swept)]))
        for folder, job in jobs.items()
        if "error" not in job
    ]


@dataclass(frozen=True)
class Statistics:
    """The interval holds `level` of the mean differences of `resamples` draws of the videos. Smaller differences than
    `tie` are neither wins nor losses."""

    level: float
    resamples: int
    tie: float
    seed: int

    def __post_init__(self) -> None:
        valid = 0 < self.level < 1 and self.resamples > 0 and self.tie >= 0 and self.seed >= 0
        require(
            valid, "statistics.level must lie between 0 and 1, resamples be positive, and tie and seed not negative."
        )

    def __call__(self, differences: np.ndarray) -> dict[str, Any]:
        interval = {}
        if len(differences) > 1:  # one video says nothing about another
            draws = np.random.default_rng(self.seed).choice(differences, (self.resamples, len(differences)))
            bounds = np.quantile(draws.mean(axis=1), [(1 - self.level) / 2, (1 + self.level) / 2])
            interval = dict(zip(("low", "high"), bounds.tolist(), strict=True))
        wins, losses = int((differences > self.tie).sum()), int((differences < -self.tie).sum())
        return {"difference": float(differences.mean()), **interval, "wins": wins, "losses": losses}


class Comparison:
    """The first run is the baseline. Only the videos that all the runs have are compared."""

    def __init__(self, runs: list[ScoredRun], metric: str | None, statistics: Statistics) -> None:
        require(len(runs) > 1, "There is nothing to compare: name two runs, as in 'runs=[a,b]', or a sweep.")
        require(len({run.name for run in runs}) == len(runs), "A run is named twice: name each once.")
        self.runs, self.statistics = runs, statistics
        self.videos = [video for video in runs[0].scores if all(video in run.scores for run in runs)]
        self.left_out = sorted({video for run in runs for video in run.scores} - {*self.videos})
        require(self.videos, "The runs have no video in common: compare runs on one dataset.")
        entries = [run.scores[video] for run in runs for video in self.videos]
        known = [key for key in entries[0] if all(isinstance(entry.get(key), float) for entry in entries)]
        self.metric = metric or ("J&F" if "J&F" in known else "J")
        require(self.metric in known, f"Not every video has {self.metric}: set metric= to one of {', '.join(known)}.")
        self.scores = np.array([entry[self.metric] for entry in entries]).reshape(len(runs), -1)
        self.differences = self.scores - self.scores[0]

    def by_run(self) -> Rows:
        rows = []
        for run, scores, differences in zip(self.runs, self.scores, self.differences, strict=True):
            row = {"run": run.name, self.metric: float(scores.mean())}
            row |= {"seconds": float(sum(run.seconds.get(video, 0) for video in self.videos))} if run.seconds else {}
            rows.append(row if run is self.runs[0] else row | self.statistics(differences))
        return rows

    def by_video(self) -> Rows:
        return [
            {"video": video, "run": run.name, self.metric: float(self.scores[row, column])}
            | ({"seconds": float(run.seconds[video])} if video in run.seconds else {})
            | ({"difference": float(self.differences[row, column])} if row else {})
            for column, video in enumerate(self.videos)
            for row, run in enumerate(self.runs)
        ]

    def plot(self, path: Path) -> None:
        """A line for each run: a dot for each video's difference, and their mean with its interval."""
        from matplotlib.figure import Figure

        baseline, *rows = self.by_run()
        figure = Figure(figsize=(8, 1.4 + 0.6 * len(rows)), layout="constrained")
        axes = figure.subplots()
        axes.axvline(0, color="grey", linewidth=1)
        for line, (row, differences) in enumerate(zip(rows, self.differences[1:], strict=True)):
            axes.plot(differences, np.full(len(differences), line + 0.12), "o", color="C0", alpha=0.4, markersize=5)
            if "low" in row:
                axes.hlines(line - 0.12, row["low"], row["high"], color="black")
            axes.plot(row["difference"], line - 0.12, "D", color="black")
        axes.set_yticks(range(len(rows)), [row["run"].replace(" ", "\n") for row in rows], parse_math=False)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(f"Difference in {self.metric} from {baseline['run']}", parse_math=False)
        axes.set_title(f"Each video, and the mean with its {self.statistics.level:.0%} interval", fontsize="medium")
        with atomic(path) as partial:
            figure.savefig(partial, format="png", dpi=120)
