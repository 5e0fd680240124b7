"""Banks and both SPS seeders, on real photos."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import vos
from tests.clips import masks_in, save_frames
from tests.scenes import Studio
from vos.config import build, compose
from vos.datasets.voc import labelled_photos
from vos.pixels.geometry import iou
from vos.sam.model import load_sam
from vos.sps.bank import Bank
from vos.sps.discovery import BankBuilder


@pytest.fixture(scope="module")
def photos(data, tmp_path_factory):
    folder, labelled = tmp_path_factory.mktemp("photos"), labelled_photos(data / "VOCdevkit")
    for category in ("car", "dog"):
        (folder / category).mkdir()
        for path in labelled[category][:12]:
            shutil.copyfile(path, folder / category / path.name)
    return folder


@pytest.fixture(scope="module")
def banks(photos, tmp_path_factory):
    from vos.cli.exemplars import main

    folder = tmp_path_factory.mktemp("banks")
    main(compose("exemplars", {"input": photos}), folder)
    return folder


@pytest.fixture(scope="module")
def studio(data):
    return Studio(data)


def test_a_bank_is_plain_arrays_with_a_version_and_a_contact_sheet(banks, tmp_path):
    with np.load(banks / "dog.npz", allow_pickle=False) as stored:
        header = json.loads(str(stored["header"]))
        assert stored["codes"].shape[1] * 8 == 256
    assert (header["format"], header["model"]) == (1, "facebook/dinov2-small")
    assert np.asarray(Image.open(banks / "dog.png")).std() > 30
    Bank.open(banks / "dog.npz").save(tmp_path / "again.npz")
    assert np.array_equal(
        Bank.open(tmp_path / "again.npz").exemplars.codes, Bank.open(banks / "dog.npz").exemplars.codes
    )


@pytest.mark.parametrize(("category", "object_id"), [("car", 1), ("dog", 2)])
def test_the_photos_choose_the_object_whether_or_not_it_moves(category, object_id, banks, studio):
    shots = [studio.shot(studio.road, (studio.car, 20 + 12 * step, 170), (studio.dog, 330, 40)) for step in range(3)]
    found = vos.segment(
        [frame for frame, _ in shots], {"seeder.exemplars": banks / f"{category}.npz"}, seeder="sps", preset="fast"
    )
    assert all(iou(frame.mask > 0, labels == object_id) > 0.8 for frame, (_, labels) in zip(found, shots, strict=True))


def test_an_absent_category_is_said_plainly(cli, banks, studio, tmp_path):
    save_frames(tmp_path / "street", [studio.frame("car-shadow", number) for number in range(2)])
    command = "infer", "input=street", "seeder=sps", "preset=fast"
    code, text = cli(*command, f"seeder.exemplars={banks}", "seeder.category=Dog", "output=out")
    assert code == 0 and "does not seem to be in the video" in text
    assert not masks_in(tmp_path / "out/masks/street").any()
    assert (
        "no category cat: choose from car, dog" in cli(*command, f"seeder.exemplars={banks}", "seeder.category=cat")[1]
    )
    replace(Bank.open(banks / "dog.npz"), features="timm 0, template 8").save(tmp_path / "vgg.npz")
    code, text = cli(*command, "seeder.exemplars=vgg.npz", "output=other")
    assert code and "made with other features" in text


def test_the_paper_end_to_end_needs_no_mask_supervised_model(cli, banks, data, tmp_path, monkeypatch):
    load_sam.cache_clear()  # or an earlier test's copy would serve
    monkeypatch.setattr("vos.sam.model.Sam.__init__", lambda *_: pytest.fail("SAM was loaded"))
    video = (
        "data=davis2016",
        f"data.root={data / 'DAVIS'}",
        "data.videos=[car-shadow]",
        "stride=7",
        "seeder.keyframes=3",
    )
    code, text = cli("infer", "experiment=sps", *video, f"seeder.exemplars={banks}", "export=mattes", "output=out")
    assert code == 0, text
    assert json.loads((tmp_path / "out/metrics.json").read_text())["J"] > 60
    assert len(np.unique(masks_in(tmp_path / "out/mattes/car-shadow"))) > 100


def test_odd_photos_work_and_a_folders_bank_is_rebuilt_when_they_change(
    photos, hardware, tmp_path, monkeypatch, caplog
):
    dogs = [Image.open(path) for path in sorted((photos / "dog").iterdir())]
    exif = Image.Exif()
    exif[0x0112] = 6
    dogs[0].convert("L").save(tmp_path / "grey.JPG")
    dogs[1].convert("CMYK").save(tmp_path / "print.jpg")
    dogs[2].convert("RGBA").save(tmp_path / "alpha.png")
    dogs[3].rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif)
    dogs[4].resize((3, 2)).save(tmp_path / "speck.png")
    (tmp_path / "broken.jpg").write_text("not a photo")
    builds, real = [], BankBuilder.build
    monkeypatch.setattr(BankBuilder, "build", lambda *given: builds.append(real(*given)) or builds[-1])

    def bank():
        library = build(
            compose("infer", {"seeder": "sps", "seeder.exemplars": tmp_path, "exemplars/salient": "regions"}).seeder
        ).library
        library.load(hardware)
        return library.bank(None)

    assert np.array_equal(bank().prototype, bank().prototype)
    assert [found.unreadable for found in builds] == [1]
    assert len({one.photo for one in builds[0].kept + builds[0].dropped}) == 5
    (tmp_path / "alpha.png").unlink()
    bank()
    assert len(builds) == 2
