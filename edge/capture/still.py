"""Still pictures, as a viewer would show them."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge.capture.source import check_file, refuse
from edge.frame import Frame

_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"}
_LONGEST_SIDE = 4096


def is_still(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_still(path: Path) -> Frame:
    check_file(path)
    try:
        # Pillow warns of odd metadata, and of large pictures at half the size at which it refuses them.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.format != "MPO" and getattr(image, "is_animated", False):  # MPO is a phone's JPEG
                raise refuse(path, "it holds several pictures; convert it to a video or to single ones")
            image.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))
            shown = _as_rgb(ImageOps.exif_transpose(image))
    except UnidentifiedImageError:
        raise refuse(path, "not a JPEG, PNG, BMP, TIFF, WebP or AVIF picture") from None
    except Image.DecompressionBombError:
        raise refuse(path, "the picture is too large; the limit is 178 megapixels") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise refuse(
            path, getattr(error, "strerror", None) or "the picture is damaged or cut short"
        ) from None
    shown.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return Frame.from_bgr(np.ascontiguousarray(np.asarray(shown)[..., ::-1]), 0.0)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip these, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # what lies under a transparent pixel is not part of the picture
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return image.convert("RGB")
