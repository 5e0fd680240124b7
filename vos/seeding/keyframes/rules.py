"""When to look, and what to keep. `conf/seeder/keyframes.yaml` explains each setting."""

from dataclasses import dataclass

from vos.errors import require_count


@dataclass(frozen=True)
class Rules:
    stretch: int
    held: int
    live_stretch: int
    live_held: int
    repeat: int
    spacing: int
    routine: int
    surprise: float
    fruitless: int
    blobs: int
    faint: float
    sure: float
    zoom: float
    centring: float
    slow: float
    surroundings: float
    cut_off: float
    unusual: float
    unchanged: float
    scenery: float
    alike: float
    covered: float
    explained: float
    lone: float
    trial: int
    clinging: float
    belief: float
    faded: float
    inside: float
    same: float
    apart: float
    equal: float
    prominent: float
    patience: int
    returns: float
    colour_bins: int
    filled: float
    unsure: float

    def __post_init__(self) -> None:
        for key in (
            "stretch",
            "live_stretch",
            "spacing",
            "routine",
            "blobs",
            "patience",
            "held",
            "live_held",
            "colour_bins",
        ):
            require_count(f"seeder.rules.{key}", getattr(self, key))
