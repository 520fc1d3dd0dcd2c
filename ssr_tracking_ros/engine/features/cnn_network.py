"""A timm name to a torch network that ends at the wanted layers, and that network's geometry."""

from __future__ import annotations

import difflib

import numpy as np
import timm
import torch

from ..errors import SettingError, TrackerError

_EXAMPLE = "resnet18.a1_in1k"
_TRIAL_CELLS = 4


def cut_network(name: str, weights: str, strides: tuple[int, ...]) -> tuple[torch.nn.Module, np.ndarray, np.ndarray]:
    """A network that gives one map for each of `strides`, and the mean and deviation of the RGB it was trained on."""
    model = _pretrained(name, weights)
    layers = getattr(model, "feature_info", [])
    index = {layers[i]["reduction"]: i for i in range(len(layers))}
    if not index.keys() >= set(strides):
        raise SettingError(
            f"the backbone {name} has feature maps at strides {sorted(index)}, and this preset needs {list(strides)}: "
            f"choose a convolutional network, such as {_EXAMPLE}"
        )
    network = timm.models.FeatureGraphNet(model, tuple(index[stride] for stride in strides))
    config = timm.data.resolve_model_data_config(model)
    return network.eval().requires_grad_(False), np.array(config["mean"]), np.array(config["std"])


def _pretrained(name: str, weights: str) -> torch.nn.Module:
    known = timm.list_pretrained()
    if name not in known and not ("." not in name and timm.is_model(name)):
        nearest = difflib.get_close_matches(name, known, n=1) or [_EXAMPLE]
        raise SettingError(f"unknown backbone {name!r}: choose one from timm.list_pretrained(), such as {nearest[0]}")
    try:
        with torch.random.fork_rng(devices=[]):  # building a model draws its starting weights
            model = timm.create_model(name, pretrained=True, pretrained_cfg_overlay={"file": weights or None})
    except Exception as error:  # the hub's client and each file format raise their own kinds
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        source = f"huggingface.co/timm/{name}"
        if weights:
            raise SettingError(
                f"{weights} does not hold the weights of {name} ({cause}): use model.safetensors from {source}"
            ) from error
        raise TrackerError(
            f"could not download the weights of {name} ({cause}): connect to the network once, "
            f"or copy model.safetensors from {source} to this machine and set weights to its path"
        ) from error
    return model.eval()


def trial_input(strides: tuple[int, ...]) -> torch.Tensor:
    side = _TRIAL_CELLS * max(strides)
    return torch.zeros(1, 3, side, side)


def survey(network: torch.nn.Module, strides: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """Each map's channel count, and where in a cell its receptive field is centred (see `Backbone.centres`)."""
    image = trial_input(strides)
    side, centres = image.shape[-1], {1: 0.5}

    def follow(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
        before, after = side // inputs[0].shape[-1], side // output.shape[-1]
        if after > before and before in centres:
            kernel, padding = (int(np.max(getattr(layer, name))) for name in ("kernel_size", "padding"))
            if type(layer).__name__.endswith("Same"):  # TensorFlow's padding, which puts the odd pixel last
                padding = (kernel - after // before) // 2
            centres.setdefault(after, centres[before] + before * ((kernel - 1) / 2 - padding))

    kinds = torch.nn.Conv2d, torch.nn.MaxPool2d, torch.nn.AvgPool2d
    hooks = [layer.register_forward_hook(follow) for layer in network.modules() if isinstance(layer, kinds)]
    maps = network(image)
    for hook in hooks:
        hook.remove()
    if any(stride not in centres or found.shape[2:] != (side // stride,) * 2 for stride, found in zip(strides, maps)):
        raise SettingError(
            f"this backbone's maps do not tile the image in whole cells: choose another, such as {_EXAMPLE}"
        )
    return tuple(found.shape[1] for found in maps), tuple(centres[stride] for stride in strides)
