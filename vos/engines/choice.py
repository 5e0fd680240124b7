"""The engine for a machine."""

import inspect
from collections.abc import Callable
from pathlib import Path

from vos.engines.base import Engine, Passes
from vos.engines.replay import Replay
from vos.files import content_digest
from vos.hardware import Hardware
from vos.pretrained import revision_of


def load_engine(build: Callable[[str, Hardware], Passes], name: str, hardware: Hardware) -> Engine:
    """`build` makes the network from a pretrained model's `name`. Once it has been compiled, that is not needed."""
    if not hardware.compiled:
        return Replay(build(name, hardware))
    from vos.engines.compiled import Compiled

    # An edit elsewhere in a clone must not cost another compilation.
    folders = Path(__file__).parent, Path(inspect.getfile(build)).parent
    code = content_digest(
        [Path(inspect.getfile(Hardware)), *sorted(file for one in folders for file in one.glob("*.py"))]
    )
    return Compiled(lambda: build(name, Hardware.on(hardware.device, 32)), [build.__name__, revision_of(name)], code)
