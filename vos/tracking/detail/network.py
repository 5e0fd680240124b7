"""The detail network, and its weights on disk."""

from pathlib import Path

from torch import Tensor

from vos.objectness.small_weights import read_weights, reading
from vos.objectness.unet import UNet
from vos.tracking.detail.evidence import CHANNELS, PROBABILITY

SHIPPED = Path(__file__).with_name("detail.safetensors")
KIND = "detail"


class DetailNetwork(UNet):
    def __init__(self) -> None:
        super().__init__(CHANNELS, cell=2)

    def forward(self, evidence: Tensor) -> Tensor:
        """uint8 [N, H, W, CHANNELS] to the object's logits [N, H, W]."""
        maps = evidence.permute(0, 3, 1, 2).float().sub_(128).div_(64)
        return 2 * (maps[:, PROBABILITY] + self.correction(maps))


def load_detail(path: str | Path) -> DetailNetwork:
    network = DetailNetwork()
    with reading(path, "a detail network"):
        network.load_state_dict(read_weights(path)[1])
    return network
