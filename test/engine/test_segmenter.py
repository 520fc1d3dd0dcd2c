"""The segmenter's networks, on real weights, against transformers' own video predictor."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from ssr_tracking_ros.engine.geometry import Box
from ssr_tracking_ros.engine.networks.store import find
from ssr_tracking_ros.engine.segmenter.layout import GRID, MASK_SIDE, SIDE
from ssr_tracking_ros.engine.segmenter.network import EXPORT, Network, SegmenterSettings, load_network

pytest.importorskip("onnx", reason="needs the [segment] extra")
data = pytest.importorskip("skimage.data")

CUP = Box(44, 28, 72, 80)
FRAMES = 5


def view(step):
    """A cup that drifts and turns."""
    warp = cv2.getRotationMatrix2D((290, 170), 4 * step, 0.286) + np.array([[0, 0, -210 + 4 * step], [0, 0, -99]])
    image = cv2.warpAffine(data.coffee()[..., ::-1], warp, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)


def best(masks):
    return max(masks, key=lambda mask: mask.quality)


def followed(network, **prompt):
    """The chosen mask of each frame, with every earlier frame remembered."""
    features = network.encode(view(0))
    masks = network.prompt(features, **prompt)
    chosen = [masks[0] if "box" in prompt else best(masks[1:])]
    memories = [network.remember(features, chosen[0], prompted=True)]
    for step in range(1, FRAMES):
        features = network.encode(view(step))
        chosen.append(best(network.follow(features, memories)))
        memories.append(network.remember(features, chosen[-1], prompted=False))
    return chosen


def overlap(first, second):
    return np.sum((first > 0) & (second > 0)) / np.sum((first > 0) | (second > 0))


@pytest.fixture(scope="module")
def network():
    return load_network(SegmenterSettings())


@pytest.fixture(scope="module")
def exact():
    return Network("", "cpu", "float32")


@pytest.fixture(scope="module")
def reference():
    transformers = pytest.importorskip("transformers")
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)  # its threads spin for minutes on a loaded machine
    config = transformers.Sam2VideoConfig.from_pretrained("facebook/sam2.1-hiera-tiny")
    config.image_size = config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[side, side] for side in (MASK_SIDE, 2 * GRID, GRID)]
    config.vision_config.backbone_config.window_size_per_stage = [8, 4, GRID, GRID // 2]
    config.memory_attention_rope_feat_sizes = [GRID, GRID]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    model = transformers.Sam2VideoModel.from_pretrained("facebook/sam2.1-hiera-tiny", config=config).eval()
    # The position codes of the middle of a 1024 px image.
    hiera = model.vision_encoder.backbone
    whole = torch.nn.functional.interpolate(hiera.pos_embed, (256, 256), mode="bicubic")
    middle = slice(128 - MASK_SIDE // 2, 128 + MASK_SIDE // 2)
    hiera.pos_embed = torch.nn.Parameter(whole[..., middle, middle])
    for codes in model.shared_image_embedding, model.prompt_encoder.shared_embedding:
        codes.positional_embedding = codes.positional_embedding * SIDE / 1024
    return model


@pytest.mark.parametrize(
    ("prompt", "points", "labels"),
    [({"box": CUP}, [(44, 28), (116, 108)], [2, 3]), ({"point": (71, 86)}, [(71, 86)], [1])],
)
def test_float_models_follow_as_transformers_does(exact, reference, prompt, points, labels):
    import torch
    from transformers import Sam2VideoInferenceSession

    session = Sam2VideoInferenceSession(video_height=SIDE, video_width=SIDE, dtype=torch.float32)
    centred = torch.tensor([[points]]) - 0.5  # its integers are pixel centres
    session.add_point_inputs(
        session.obj_id_to_idx(1), 0, {"point_coords": centred, "point_labels": torch.tensor([[labels]])}
    )
    session.obj_with_new_inputs = [1]
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
    for step, mask in enumerate(followed(exact, **prompt)):
        wanted = reference(session, frame=torch.from_numpy((view(step)[::-1] / 255 - mean) / deviation))
        tolerance = 0.05 if step else 0.002  # it keeps memories in bfloat16
        assert 50 < np.sum(mask.odds > 0) < 1000
        np.testing.assert_allclose(mask.odds, wanted.pred_masks[0, 0], atol=tolerance)
        assert mask.presence == pytest.approx(wanted.object_score_logits.item(), abs=tolerance)
        pointer = session.get_output(0, step, "object_pointer", is_conditioning_frame=step == 0)
        np.testing.assert_allclose(mask.pointer, pointer.ravel(), atol=tolerance)


def test_eight_bit_models_give_the_masks_of_float_ones(network, exact):
    for found, wanted in zip(followed(network, box=CUP), followed(exact, box=CUP)):
        assert overlap(found.odds, wanted.odds) > 0.93
        assert found.quality == pytest.approx(wanted.quality, abs=0.1)


def test_a_target_that_has_gone_is_absent_but_its_masks_are_not_blanked(network):
    features = network.encode(view(0))
    memories = [network.remember(features, network.prompt(features, box=CUP)[0], prompted=True)]
    assert network.follow(network.encode(view(1)), memories * 9)[0].presence > 0
    masks = network.follow(network.encode(data.grass()[None, :SIDE, :SIDE].astype(np.float32)), memories)
    assert len(masks) == 3 and all(mask.presence < 0 and mask.odds.std() > 0.1 for mask in masks)


def test_grey_is_three_equal_planes(network):
    grey = view(0)[1:2]
    np.testing.assert_array_equal(network.encode(grey).coarse, network.encode(grey.repeat(3, 0)).coarse)


def test_threads_share_one_network_and_get_the_same_masks(network):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: followed(load_network(SegmenterSettings()), box=CUP)[-1].odds, range(3)))
    assert load_network(SegmenterSettings()) is network
    np.testing.assert_array_equal(runs, [followed(network, box=CUP)[-1].odds] * 3)


def test_eight_bit_products_cannot_saturate_on_a_processor_without_vnni():
    """There, each two neighbouring products of an unsigned and a signed byte are added in 16 bits."""
    import onnx

    matrices = [
        onnx.numpy_helper.to_array(tensor).astype(int)
        for file in find(EXPORT, "").folder.glob("*.int8.onnx")
        for tensor in onnx.load(file).graph.initializer
        if tensor.data_type == onnx.TensorProto.INT8 and len(tensor.dims) == 2
    ]
    assert len(matrices) > 100 and all(255 * np.abs(each[::2] + each[1::2]).max() < 2**15 for each in matrices)
