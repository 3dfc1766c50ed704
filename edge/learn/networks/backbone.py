"""Exports the backbone: the first blocks of DINOv2-small, unchanged but for eight-bit weights."""

import logging
from pathlib import Path
from typing import Any

import timm
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import nn
from torch.nn import functional

from edge.detect.backbone import TOKEN
from edge.learn.networks.export import to_onnx

_BLOCKS = 8  # of 12; the last four add nothing on flames, and would not fit the wheel


class BackboneNetwork(nn.Module):  # type: ignore[misc]
    """Levels 0 to 255 in; one vector for the whole picture, then one for each token, out."""

    def __init__(self) -> None:
        super().__init__()
        self.body = timm.create_model(
            "vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=14 * TOKEN
        )

    def forward(self, planes: Any) -> Any:
        body = self.body
        mean, spread = (
            255 * torch.tensor(body.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std")
        )
        grid = body.patch_embed.proj((planes - mean) / spread)
        places = body.pos_embed[:, 1:].transpose(1, 2).unflatten(2, (14, 14))
        grid = grid + functional.interpolate(places, grid.shape[2:], mode="bilinear")
        tokens = torch.cat([body.cls_token + body.pos_embed[:, :1], grid.flatten(2).transpose(1, 2)], 1)
        return functional.layer_norm(body.blocks[:_BLOCKS](tokens), [body.embed_dim])


def export_backbone(path: Path) -> None:
    model = to_onnx(BackboneNetwork(), (3, 6 * TOKEN, 6 * TOKEN), any_size=True)
    unfinished = path.with_suffix(".partial")
    logging.disable(logging.WARNING)  # advice on preprocessing, which a transformer does not need
    # Seven of the eight bits: with all eight, x86 processors without VNNI saturate and give other answers.
    quantize_dynamic(model, unfinished, ["MatMul"], per_channel=True, reduce_range=True)
    logging.disable(logging.NOTSET)
    unfinished.replace(path)
