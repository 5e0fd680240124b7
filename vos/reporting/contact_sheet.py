"""A picture of what exemplar discovery kept and dropped."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from vos.sps.discovery import Discovery, read_photo
from vos.video.masks import write_png

TILE, COLUMNS, ROWS, HEADING = 96, 12, 4, 28


def write_contact_sheet(path: Path, discovery: Discovery) -> None:
    """Both halves run from the best rank to the worst, evenly sampled if they do not fit."""
    half, rest = (HEADING + min(ROWS, -(-len(part) // COLUMNS)) * TILE for part in (discovery.kept, discovery.dropped))
    sheet = Image.new("RGB", (COLUMNS * TILE, half + rest), "white")
    for top, title, proposals in ((0, "Kept", discovery.kept), (half, "Dropped", discovery.dropped)):
        ImageDraw.Draw(sheet).text((4, top + 4), f"{title}: {len(proposals)}", "black", font_size=18)
        shown = np.linspace(0, len(proposals) - 1, min(len(proposals), COLUMNS * ROWS)).round().astype(int)
        for place, position in enumerate(shown):
            crop = Image.fromarray(read_photo(proposals[position].photo)).crop(tuple(proposals[position].box.tolist()))
            tile = ImageOps.pad(crop, (TILE - 2, TILE - 2), color="whitesmoke")
            sheet.paste(tile, (place % COLUMNS * TILE, top + HEADING + place // COLUMNS * TILE))
    write_png(path, sheet)
