"""Random changes to the appearance network's examples, none of which alters the answer."""

from typing import Any

import torch
from torch.nn import functional

_LUMA = torch.tensor([0.299, 0.587, 0.114]).view(3, 1, 1)


def _chance(count: int, probability: float) -> Any:
    return (torch.rand(count, 1, 1, 1) < probability).float()


def _spread(*shape: int) -> Any:
    return 2 * torch.rand(*shape) - 1


def _views(count: int, zoom: tuple[float, float], shift: float) -> Any:
    """Affine maps that zoom, stretch, tilt a little and mirror. Never upside down: flames rise."""
    views = torch.zeros(count, 2, 3)
    scale = zoom[0] + (zoom[1] - zoom[0]) * torch.rand(count)
    stretch, tilt = 1 + 0.15 * _spread(count), 0.12 * _spread(count)
    views[:, 0, 0], views[:, 1, 1] = scale * stretch * torch.sign(_spread(count)), scale / stretch
    views[:, 0, 1], views[:, 1, 0] = tilt, tilt * _spread(count)
    views[:, :, 2] = shift * _spread(count, 2)
    return views


def _sample(planes: Any, views: Any, side: int) -> Any:
    grid = functional.affine_grid(views, [len(planes), 1, side, side], align_corners=False)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)


def _degrade(planes: Any) -> Any:
    """Noise and blur, on parts of a batch that is already in random order."""
    count, side = len(planes), planes.shape[-1]
    noisy = planes[count // 6 : count // 2]
    noisy += torch.randn(len(noisy), *planes.shape[1:]) * 9 * torch.rand(len(noisy), 1, 1, 1) ** 2
    small = functional.interpolate(
        planes[: count // 4], int(side * (0.3 + 0.4 * torch.rand(()))), mode="area"
    )
    planes[: count // 4] = functional.interpolate(small, side, mode="bilinear")
    return planes.clamp_(0, 255)


def vary_colours(pictures: Any, side: int) -> Any:
    count = len(pictures)
    planes = _sample(pictures.permute(0, 3, 1, 2).float(), _views(count, (0.6, 1.0), 0.18), side)
    # Overexposure first, so that orange flames also come out yellow and white, as cheap cameras show them.
    gain = 2 ** (0.5 * _spread(count, 1, 1, 1) + _chance(count, 0.12) * torch.rand(count, 1, 1, 1))
    planes = (planes * gain * (1 + 0.07 * _spread(count, 3, 1, 1))).clamp_(0, 255)
    grey = (planes * _LUMA).sum(1, keepdim=True)
    saturation = (0.45 + 0.85 * torch.rand(count, 1, 1, 1)) * (1 - _chance(count, 0.12))
    haze = _chance(count, 0.25) * 0.35 * torch.rand(count, 1, 1, 1)
    return _degrade((grey + (planes - grey) * saturation) * (1 - haze) + 170 * haze)
