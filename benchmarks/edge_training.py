"""Train the network that gives cut-outs their edges, and write the weights that ship with the package."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.edge_samples import KEPT, Composer
from vos.exports.matting.evidence import CHANNELS
from vos.exports.matting.network import WEIGHTS, EdgeNetwork

BATCH, LEARNING_RATE = 12, 3e-3


def composed(voc: Path, count: int) -> tuple[Tensor, Tensor]:
    composer = Composer(voc)
    inputs, alphas = np.empty((count, KEPT, KEPT, CHANNELS), np.float16), np.empty((count, KEPT, KEPT), np.float16)
    for position in range(count):
        inputs[position], alphas[position] = composer.sample()
    return torch.from_numpy(inputs), torch.from_numpy(alphas)


def loss_of(found: Tensor, alpha: Tensor) -> Tensor:
    """The error and its gradients. Overshooting a true 0 or 1 costs nothing, since alpha is clipped."""
    error = (
        torch.where(alpha < 0.004, found.clamp(min=0), torch.where(alpha > 0.996, found.clamp(max=1), found)) - alpha
    )
    return error.abs().mean() + error.diff(dim=1).abs().mean() + error.diff(dim=2).abs().mean()


def trained(inputs: Tensor, alphas: Tensor, steps: int) -> EdgeNetwork:
    torch.manual_seed(0)
    network = EdgeNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    recent = 0.0
    for step in range(1, steps + 1):
        chosen, flips = torch.randint(len(inputs), [BATCH]), [axis for axis in (1, 2) if step & axis]
        batch, alpha = (one[chosen].flip(flips).transpose(1, 2 if step & 4 else 1) for one in (inputs, alphas))
        with torch.autocast("cpu", torch.bfloat16):
            found = network(batch.bfloat16().contiguous().permute(0, 3, 1, 2))
        loss = loss_of(found, alpha.float())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        optimiser.step()
        schedule.step()
        recent += loss.item() / 500
        if step % 500 == 0:
            print(f"step {step}: loss {recent:.4f}", flush=True)
            recent = 0.0
    return network


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.edge_training", description=__doc__)
    parser.add_argument("voc", type=Path, help="VOCdevkit/VOC2007")
    parser.add_argument("--patches", type=int, default=14_000)
    parser.add_argument("--steps", type=int, default=15_000)
    arguments = parser.parse_args()
    network = trained(*composed(arguments.voc, arguments.patches), arguments.steps)
    torch.save(network.half().state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
