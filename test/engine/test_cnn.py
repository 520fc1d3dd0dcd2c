"""Backbones, on real weights, against timm's own feature maps."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from skimage import data

from ssr_tracking_ros.engine.errors import TrackerError
from ssr_tracking_ros.engine.features.cnn import CnnSettings, load_backbone

CPU = CnnSettings(device="cpu")
STRIDES = (4, 16)


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="needs the [deep] extra")


@pytest.fixture(scope="module")
def timm(torch):
    return pytest.importorskip("timm", reason="needs the [deep] extra")


@pytest.fixture(scope="module")
def backbone(timm):
    return load_backbone(CPU, STRIDES)


@pytest.fixture(scope="module")
def patches():
    bgr = data.astronaut()[..., ::-1].transpose(2, 0, 1).astype(np.float32)
    return np.stack([bgr[:, 40:136, 150:294], bgr[:, 300:396, 100:244]])


@pytest.mark.parametrize("name", [CPU.backbone, "resnet18.a1_in1k"])
def test_maps_are_those_of_timm(torch, timm, patches, name):
    reference = timm.create_model(name, pretrained=True, features_only=True, out_indices=(1, 3)).eval()
    rgb = patches[:, ::-1].transpose(0, 2, 3, 1) / 255
    rgb = (rgb - reference.pretrained_cfg["mean"]) / reference.pretrained_cfg["std"]
    with torch.no_grad():
        wanted = reference(torch.tensor(rgb.transpose(0, 3, 1, 2), dtype=torch.float32))
    backbone = load_backbone(CPU.changed(backbone=name), STRIDES)
    for found, expected, stride, channels in zip(backbone(patches), wanted, STRIDES, backbone.channels, strict=True):
        assert found.shape == (2, channels, 96 // stride, 144 // stride) and found.dtype == np.float32
        np.testing.assert_allclose(found, expected, atol=1e-4 * float(expected.abs().max()))


def test_grey_is_three_equal_channels(backbone, patches):
    grey = patches[:, 1:2]
    np.testing.assert_array_equal(backbone(grey)[1], backbone(grey.repeat(3, axis=1))[1])


def test_threads_share_one_backbone_and_get_the_same_maps(backbone, patches):
    with ThreadPoolExecutor(4) as pool:
        assert all(loaded is backbone for loaded in pool.map(load_backbone, [CPU] * 4, [STRIDES] * 4))
        for maps in pool.map(backbone, [patches] * 16):
            np.testing.assert_array_equal(maps[1], backbone(patches)[1])


def test_it_works_on_the_calling_thread_alone(backbone, patches):
    def working_time():
        return {thread.id: thread.user_time for thread in psutil.Process().threads()}

    before = working_time()
    for _ in range(200):
        backbone(patches)
    spent = sorted(time - before.get(thread, 0) for thread, time in working_time().items())
    assert sum(spent[:-1]) < 0.25 * spent[-1]


@pytest.mark.parametrize(
    ("name", "centres"), [("resnet18", (0.5, 0.5)), ("vgg11", (2, 8)), ("tf_mobilenetv3_small_100", (3.5, 15.5))]
)
def test_centres_are_where_a_network_with_uniform_kernels_looks(torch, timm, name, centres):
    from ssr_tracking_ros.engine.features.cnn_exporter import survey

    with torch.device("meta"):  # VGG's classifier is large, and is cut off
        network = timm.models.FeatureGraphNet(timm.create_model(name), (2, 4) if name == "vgg11" else (1, 3))
    network = network.to_empty(device="cpu").eval()
    for key, value in network.state_dict().items():
        fill = 1 / value[0].numel() if value.ndim == 4 else key.endswith(("weight", "running_var"))
        value.fill_(0 if ".se." in key else fill)  # squeeze-and-excitation sees the whole patch
    assert survey(network, STRIDES)[1] == centres

    for i, (stride, centre) in enumerate(zip(STRIDES, centres)):
        # A bright band that is symmetric about cell 12's centre excites the cells on its two sides equally.
        image = torch.ones(1, 3, 32, 400)
        image[..., (torch.arange(400) + 0.5 - 12 * stride - centre).abs() < stride] = 2
        with torch.no_grad():
            row = network(image)[i][0, 0, 0]
        assert abs(row[11] - row[13]) < 0.01 * (row[12] - row[8])


def test_a_local_file_gives_the_same_maps(backbone, patches):
    from huggingface_hub import hf_hub_download

    local = load_backbone(CPU.changed(weights=hf_hub_download(f"timm/{CPU.backbone}", "model.safetensors")), STRIDES)
    np.testing.assert_array_equal(local(patches)[1], backbone(patches)[1])


@pytest.mark.parametrize(
    ("weights", "name", "strides", "advice"),
    [
        ("", "resnet18.a1_in1", STRIDES, "unknown backbone.*such as resnet18.a1_in1k"),
        ("", "?", STRIDES, "unknown backbone.*list_pretrained"),
        (__file__, "resnet18", STRIDES, "does not hold the weights of resnet18"),
        ("", CPU.backbone, (64,), r"strides \[2, 4, 8, 16, 32\]"),
    ],
)
def test_bad_settings_say_what_to_do(timm, tmp_path, weights, name, strides, advice):
    from ssr_tracking_ros.engine.features.cnn_exporter import export

    with pytest.raises(TrackerError, match=advice):
        export(tmp_path, weights, name, strides)
