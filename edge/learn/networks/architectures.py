"""The networks. Each gives log-odds."""

from typing import Any

import timm
import torch
from torch import nn
from torch.nn import functional

from edge.choices import Backbone
from edge.detect.changes import PLANES, RUNS

_PRETRAINED = {
    Backbone.MOBILENET: "mobilenetv4_conv_small.e2400_r224_in1k",
    Backbone.INCEPTION: "inception_v3.tv_in1k",
}


class ColourNetwork(nn.Module):  # type: ignore[misc]
    """An ImageNet backbone that scores each place of an RGB picture; the whole gets nearly the highest."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.body = timm.create_model(_PRETRAINED[backbone], pretrained=True, num_classes=0)
        self.head = nn.Conv2d(self.body.num_features, 1, 1)
        self.enlarge = backbone is Backbone.INCEPTION  # it needs 75 pixels or more
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(self.body.pretrained_cfg[name]).view(3, 1, 1))

    def forward(self, planes: Any) -> Any:
        if self.enlarge:
            planes = functional.interpolate(planes, scale_factor=2.0, mode="bilinear")
        features = self.body.forward_features((planes - self.mean) / self.std)
        places = self.head(functional.dropout2d(features, 0.15, self.training)).flatten(1)
        return (places.softmax(1) * places).sum(1)


def _convolution(inputs: int, outputs: int, stride: int = 1) -> Any:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class MotionNetwork(nn.Module):  # type: ignore[misc]
    """Reads three overlapping runs of four frames alike, then asks what they have in common.

    Flame deforms in every run. A passing car or a lamp switching shows in one.
    """

    def __init__(self) -> None:
        super().__init__()
        self.run = nn.Sequential(_convolution(PLANES, 16, 2), _convolution(16, 32, 2), _convolution(32, 32))
        self.across = nn.Sequential(_convolution(64, 64, 2), _convolution(64, 64), _convolution(64, 96, 2))
        self.head = nn.Linear(96, 1)

    def forward(self, planes: Any) -> Any:
        runs = planes.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        first, second, third = self.run(runs).unflatten(0, (-1, RUNS)).unbind(1)
        shared = torch.cat(
            [(first + second + third) / 3, torch.minimum(torch.minimum(first, second), third)], 1
        )
        return self.head(self.across(shared).mean((2, 3)))[:, 0]
