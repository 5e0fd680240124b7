#!/usr/bin/env bash
# How this folder was written, with release 0.1.0 (commit 9bc8cbb) on PYTHONPATH. Its files are never written again.
set -euo pipefail
cd "$(dirname "$0")"
vos() { python -c 'from vos.cli import main; main()' "$@"; }

python - <<'PYTHON'
import timm
from pathlib import Path
from timm.models._hub import save_for_hf
from tests.clips import ROOT, encode, red_square, save_frames
from vos.pixels.geometry import resize
from vos.video.file import VideoFile

frames = [resize(frame, (72, 128)) for frame in VideoFile(ROOT / "demo/bunny.mp4").read(range(0, 18, 3))]
encode("bunny.mp4", frames)
save_frames(Path("photos"), frames[::2], "{}.jpg")
frames, masks = red_square(4)
for name in "ab":
    save_frames(Path("set/videos", name), frames)
    save_frames(Path("set/masks", name), masks.astype("uint8") * 255)
save_for_hf(timm.create_model("test_efficientnet"), "tiny", safe_serialization=True)
PYTHON
vos infer input=bunny.mp4 preset=fast export=all output=run
vos infer data=folder data.root=set seeder=truth preset=fast tracker.size=128 start=1 output=scored
vos exemplars input=photos output=banks exemplars/salient=regions exemplars/features=vgg16 \
    exemplars.features.name=timm/resnet18.a1_in1k exemplars.features.template=1
vos train data=folder data.root=set model=resnet18 model.name=tiny model.frozen=true debug=steps \
    loader.size=48 loader.crop=48 output=trained
mv banks/photos.npz trained/checkpoints/best.ckpt .
rm -r banks trained tiny
