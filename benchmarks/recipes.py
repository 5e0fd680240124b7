"""The papers' experiments, each at a scale that two cores finish in about a minute."""

from benchmarks.common import Bench, Rows, table

FEW = {"data.videos": ["car-shadow", "dog"], "stride": 13}
SCORES = {"job", "J&F", "J", "F"}


def _run(bench: Bench, common: dict, recipes: dict[str, list[str]]) -> Rows:
    rows = []
    for recipe, grid in recipes.items():
        typed = {word.partition("=")[0] for word in grid}
        settings = {key: value for key, value in (bench.davis | FEW | common).items() if key not in typed}
        for job in bench.sweep(settings | {"experiment": recipe}, *grid):
            swept = " ".join(f"{key}={value}" for key, value in job.items() if key not in SCORES)
            rows.append({"Recipe": f"`{recipe}`", "Setting": f"`{swept}`", "J": float(job["J"])})
    return rows


@table
def pseudo_gt_recipes(bench: Bench) -> Rows:
    recipes = {
        "pseudo_gt_every_frame": ["stride=26"],
        "pseudo_gt_steps": ["tracker.first_frame_steps=50,500"],
        "pseudo_gt_components": ["views=3"],
        "pseudo_gt_seeds": [],
    }
    return _run(bench, {}, recipes)


@table
def sps_recipes(bench: Bench) -> Rows:
    recipes = {
        "sps_sparse": ["stride=1,10", "end=12", "data.videos=[dog]"],
        "sps_neighbours": ["seeder.matcher.neighbours=1,200"],
        "sps_selection": ["seeder.weight=1,9", "seeder.tau=0.1,0.9"],
        "sps_proposals": [f"seeder.exemplars={bench.data / 'VOCdevkit'}", "data.videos=[dog]"],
    }
    return _run(bench, {"seeder.exemplars": bench.banks}, recipes)
