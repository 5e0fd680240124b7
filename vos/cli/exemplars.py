"""`vos exemplars`: build a bank and a contact sheet for each category."""

from pathlib import Path

from omegaconf import DictConfig

from vos.config import build, plain
from vos.errors import require, require_replaceable
from vos.hardware import Hardware, keep_freed_memory, pick_device
from vos.reporting.contact_sheet import write_contact_sheet
from vos.sps.library import pick_category, sources_in


def main(config: DictConfig, output: Path) -> None:
    root = Path(str(config.input))
    sources = sources_in(root)
    wanted = plain(config.categories) or list(sources)
    categories = [pick_category(sources, name, root) for name in (wanted if isinstance(wanted, list) else [wanted])]
    require(
        output.resolve() != root.resolve(), f"output={output} would put contact sheets among the photos: change it."
    )
    for category in categories:
        require(isinstance(sources[category], list), f"{sources[category]} is not a folder of photos: name one.")
        for path in (output / f"{category}.npz", output / f"{category}.png"):
            require_replaceable(not path.exists(), config.overwrite, f"{path} exists")
    builder = build(config.exemplars)
    keep_freed_memory()
    builder.load(Hardware.on(pick_device(config.trainer.accelerator), config.trainer.precision))
    for category in categories:
        found = builder.build(category, sources[category])
        found.bank.save(output / f"{category}.npz")
        write_contact_sheet(output / f"{category}.png", found)
        print(f"{category}: kept {len(found.kept)} proposals and dropped {len(found.dropped)}.")
    print(f"Results are in {output.resolve()}")
