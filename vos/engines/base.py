"""A network is written once, as a torch module. An engine runs its passes by name."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

Engine = Callable[..., Sequence[Tensor]]
"""A pass's name and its inputs, to its outputs."""


class Passes(nn.Module):
    """Its passes are methods from tensors to tensors. They hold for inputs of every size."""

    quantised: tuple[str, ...] = ()
    """The passes whose linear layers may run in 8 bits."""
    exact: tuple[str, ...] = ()
    """The names of modules that keep their precision even there."""
    recorded: tuple[str, ...] = ()
    """Those that may become CUDA graphs: they move nothing between the host and the device."""

    def examples(self) -> dict[str, Sequence[Tensor]]:
        """Small inputs for each pass, to trace it with."""
        raise NotImplementedError
