import pytest
import torch

from vos.errors import VosError
from vos.objectness.network import Architecture, ObjectnessNetwork
from vos.objectness.wider_resnet import WiderResNet38
from vos.objectness.wider_resnet_weights import import_weights

# Stage: (blocks, (kernel, channels) of each convolution), from the architecture's published table.
TABLE = {
    2: (3, [(3, 128), (3, 128)]),
    3: (3, [(3, 256), (3, 256)]),
    4: (6, [(3, 512), (3, 512)]),
    5: (3, [(3, 512), (3, 1024)]),
    6: (1, [(1, 512), (3, 1024), (1, 2048)]),
    7: (1, [(1, 1024), (3, 2048), (1, 4096)]),
}


def published(source):
    """A state dict with a distribution's documented keys. Each tensor is one number, so files stay small."""
    state, psa, suffix = {}, source == "psa", ".0" if source == "nvidia" else ""

    def add(key, *shape):
        state[key] = torch.tensor(-1.0 - len(state)).expand(shape)

    def norm(name, channels):
        for kind in ("weight", "bias", "running_mean", "running_var"):
            add(f"{name}{suffix}.{kind}", channels)

    add("conv1a.weight" if psa else "mod1.conv1.weight", 64, 3, 3, 3)
    inputs = 64
    for stage, (blocks, convs) in TABLE.items():
        for i in range(blocks):
            block = (f"b{stage}_{i}" if i else f"b{stage}") if psa else f"mod{stage}.block{i + 1}"
            if not i:
                add(f"{block}.{'conv_branch1' if psa else 'proj_conv'}.weight", convs[-1][1], inputs, 1, 1)
            for k, (kernel, outputs) in enumerate(convs):
                branch = ["2a", "2b1", "2b2"][k]
                norm(f"{block}." + (f"bn_branch{branch}" if psa else f"convs.bn{k + 1}" if k else "bn1"), inputs)
                add(
                    f"{block}.{f'conv_branch{branch}' if psa else f'convs.conv{k + 1}'}.weight",
                    outputs,
                    inputs,
                    kernel,
                    kernel,
                )
                inputs = outputs
    norm("bn7" if psa else "bn_out", 4096)
    if not psa:
        add("classifier.fc.weight", 1000, 4096)
    return state


def test_size_and_stride():
    with torch.device("meta"):
        network = ObjectnessNetwork(Architecture("wrn38", None))
        assert sum(weight.numel() for weight in network.parameters()) == 123_955_010
        assert network(torch.zeros(1, 3, 480, 854)).shape == (1, 2, 60, 107)
        for variant in ("a2", "a"):
            assert WiderResNet38(variant)(torch.zeros(1, 3, 480, 854)).shape == (1, 4096, 60, 107)


@pytest.mark.parametrize(
    ("source", "variant", "key"),
    [
        ("psa", "a1", "b4_2.bn_branch2b1"),
        ("nvidia", "a2", "mod4.block3.convs.bn2.0"),
        ("mapillary", "a", "mod4.block3.convs.bn2"),
    ],
)
def test_each_distribution_imports_as_its_own_variant(source, variant, key, tmp_path):
    state = published(source)
    wrapped = state if source == "psa" else {"state_dict": {f"module.{name}": value for name, value in state.items()}}
    torch.save(wrapped, tmp_path / "weights.pth")
    network = import_weights(tmp_path / "weights.pth")
    assert network.variant == variant
    norm, scale = network.stages[2][2].norms[1], state[f"{key}.weight"]
    assert torch.equal(norm.bias, state[f"{key}.bias"])
    assert torch.equal(norm.weight, scale.abs() + 1e-5 if source == "mapillary" else scale)
    used = {round(abs(value.flatten()[0].item())) for value in network.state_dict().values() if value.ndim}
    assert used == set(range(1, len(state) + (source == "psa")))
    assert network.stages[3][0].convs[0].dilation == ((1, 1) if variant == "a1" else (2, 2))
    assert network.stages[0][0].convs[0].stride == ((2, 2) if variant == "a1" else (1, 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b5.conv_branch2a.weight": None}, "lacks b5.conv_branch2a.weight"),
        ({"aspp.weight": torch.ones(1)}, "holds aspp.weight"),
        ({"conv1a.weight": torch.ones(1)}, "wrong shape"),
        ({"bn7.running_mean": None}, "not a wider ResNet-38"),
    ],
)
def test_the_import_is_strict(change, message, tmp_path):
    torch.save(
        {key: value for key, value in (published("psa") | change).items() if value is not None}, tmp_path / "w.pth"
    )
    with pytest.raises(VosError, match=message):
        import_weights(tmp_path / "w.pth")
