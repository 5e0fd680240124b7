"""What stands in for the operations that Apple machines lack, run on whatever machine this is."""

import sys
import tomllib
from importlib import metadata

import numpy as np
import pytest
import torch
from packaging.requirements import Requirement
from packaging.version import Version

from tests.clips import ROOT
from vos.objectness.network import average_pool
from vos.sps import codes


@pytest.mark.parametrize("size", [(12, 16), (13, 17), (9, 5), (6, 8)])
def test_pooling_never_asks_for_sides_that_do_not_divide(size, monkeypatch):
    maps, real = (
        torch.randn(2, 3, *size, generator=torch.Generator().manual_seed(0)),
        torch.nn.functional.adaptive_avg_pool2d,
    )

    def as_on_mps(maps, grid):
        assert not np.mod(maps.shape[2:], grid).any()
        return real(maps, grid)

    monkeypatch.setattr(torch.nn.functional, "adaptive_avg_pool2d", as_on_mps)
    assert torch.allclose(average_pool(maps, (6, 8)), real(maps, (6, 8)), atol=1e-6)


def test_codes_and_neighbours_are_as_good_without_faiss(monkeypatch):
    descriptors = torch.randn(600, 300, generator=torch.Generator().manual_seed(0)) * torch.linspace(3, 0.1, 300)

    def kept_by_signs(coder):
        return np.abs((descriptors.numpy() - coder.mean) @ coder.projection).mean()

    theirs = codes.Coder.fit(descriptors)
    coded = theirs(descriptors)
    expected = codes.nearest(coded[:50], coded, 7)[0]
    vectors = descriptors.numpy()[:50], descriptors.numpy(), 3
    near = codes.nearest_vectors(*vectors)
    monkeypatch.setattr(codes, "USE_FAISS", False)
    monkeypatch.setitem(sys.modules, "faiss", None)
    distances, positions = codes.nearest(coded[:50], coded, 7)
    assert np.array_equal(distances, expected) and np.array_equal(positions[:, 0], np.arange(50))
    assert np.allclose(codes.nearest_vectors(*vectors), near, atol=0.01)
    assert kept_by_signs(codes.Coder.fit(descriptors)) >= kept_by_signs(theirs)  # which is what ITQ maximises


def test_no_later_minor_release_of_transformers_is_installed_untested():
    wanted = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (allowed,) = (one.specifier for one in wanted if one.name == "transformers")
    tested = Version(metadata.version("transformers"))
    assert tested in allowed and f"{tested.major}.{tested.minor + 1}.0" not in allowed
