"""Backbones, on real weights, against timm's own feature maps."""

import os
import subprocess
import sys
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


def python(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)
    return done.stdout + done.stderr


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


def test_the_runner_for_gpus_agrees_with_the_one_for_cpus(torch, backbone, patches):
    from ssr_tracking_ros.engine.features.cnn_network import cut_network
    from ssr_tracking_ros.engine.features.cnn_runtimes import chosen_device, torch_runner

    network = cut_network(CPU.backbone, "", STRIDES)[0]
    assert not any("blocks.4" in name or "classifier" in name for name, _ in network.named_parameters())
    images = patches / 128 - 1
    for found, expected in zip(torch_runner(network, chosen_device("auto"))(images), backbone.run(images), strict=True):
        np.testing.assert_allclose(found, expected, atol=0.02 * np.abs(expected).max())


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
    from ssr_tracking_ros.engine.features.cnn_network import survey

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


def test_a_local_file_gives_the_same_maps_and_leaves_torch_random_state(torch, backbone, patches):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(f"timm/{CPU.backbone}", "model.safetensors")
    state = torch.get_rng_state()
    local = load_backbone(CPU.changed(weights=path), STRIDES)
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_array_equal(local(patches)[1], backbone(patches)[1])
    with pytest.raises(TrackerError, match="does not hold the weights of resnet18"):
        load_backbone(CPU.changed(backbone="resnet18", weights=path), STRIDES)


@pytest.mark.parametrize(
    ("changes", "strides", "advice"),
    [
        ({"backbone": "resnet18.a1_in1"}, STRIDES, "unknown backbone.*such as resnet18.a1_in1k"),
        ({"backbone": "?"}, STRIDES, "unknown backbone.*list_pretrained"),
        ({"weights": "absent.safetensors"}, STRIDES, "not a file"),
        ({"weights": __file__}, STRIDES, "does not hold the weights"),
        ({}, (64,), r"strides \[2, 4, 8, 16, 32\]"),
    ],
)
def test_bad_settings_say_what_to_do(timm, changes, strides, advice):
    with pytest.raises(TrackerError, match=advice):
        load_backbone(CPU.changed(**changes), strides)


def test_cuda_without_a_gpu_says_what_to_do(torch, timm, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(TrackerError, match="set device to cpu"):
        load_backbone(CPU.changed(device="cuda"), (8,))


LOAD = "from ssr_tracking_ros.engine.features.cnn import *; load_backbone(CnnSettings(), (16,))"


def test_no_network_and_no_copy_says_what_to_do(timm, tmp_path):
    output = python(LOAD, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert "TrackerError: could not download" in output and "set weights to its path" in output


def test_missing_torch_says_what_to_do():
    output = python(f"import sys; sys.modules['torch'] = sys.modules['timm'] = None; {LOAD}")
    assert "TrackerError: this preset needs" in output and "[deep]" in output
