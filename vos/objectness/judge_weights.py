"""A judge on disk: the weights that ship with the package, or a checkpoint of `train.py`."""

from dataclasses import asdict, dataclass
from pathlib import Path

from vos.errors import VosError, require
from vos.files import read_json
from vos.objectness.checkpoint import FORMAT, read_checkpoint
from vos.objectness.judge import Judge
from vos.objectness.small_weights import read_weights, reading
from vos.pretrained import locate

SHIPPED = Path(__file__).with_name("judge.safetensors")


@dataclass(frozen=True)
class Blueprint:
    """Enough to rebuild a judge, in plain values."""

    trunk: str
    stages: list[list[int]]
    """The trunk's width and depth at each stage."""
    widths: list[int]

    @classmethod
    def on(cls, trunk: str, widths: list[int]) -> "Blueprint":
        return cls(trunk, _stages(trunk), widths)

    def build(self, dropout: float = 0.0) -> Judge:
        return Judge([32, 64, 256 + self.stages[0][2]], self.widths, dropout)

    def trunk_for(self, sam: str) -> str:
        """`sam` if it is the kind of SAM that this judge learned on, which spares a second copy."""
        return sam if _stages(sam) == self.stages else self.trunk


def _stages(sam: str) -> list[list[int]]:
    try:
        trunk = read_json(locate(sam) / "config.json")["vision_config"]["backbone_config"]
        return [trunk["embed_dim_per_stage"], trunk["blocks_per_stage"]]
    except (KeyError, TypeError, ValueError) as error:
        raise VosError(f"{sam} is not a SAM 2.1 model: name one, such as facebook/sam2.1-hiera-tiny.") from error


def is_judge(path: str | Path) -> bool:
    """Whether `checkpoint=` names a judge, and not a tracker's network."""
    return Path(path).suffix == SHIPPED.suffix or "judge" in read_checkpoint(path)["vos"]


def load_judge(path: str | Path, dropout: float = 0.0) -> tuple[Judge, Blueprint]:
    require(is_judge(path), f"{path} holds a tracker's network: give one from experiment=adapt or experiment=judge.")
    with reading(path, "a judge"):
        header, weights = read_weights(path)
        blueprint = Blueprint(**header["judge"])
        judge = blueprint.build(dropout)
        judge.load_state_dict(weights)
    return judge.eval(), blueprint


def header_of(blueprint: Blueprint) -> dict:
    return {"format": FORMAT, "judge": asdict(blueprint)}
