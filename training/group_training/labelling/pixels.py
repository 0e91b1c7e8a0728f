"""Turns a sensor_msgs Image or CompressedImage into a JPEG of a size that a page can play."""

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from group_perception.errors import InputError

MAX_SIZE = 960
_FILE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_DEPTH_HEADER = 12
"""Bytes that compressed_depth_image_transport puts before its PNG."""
_NAMED = re.compile(r"(rgba?|bgra?|mono|bayer_[rgb]{4})(8|16)")
_OPENCV = re.compile(r"(8|16|32|64)([usf])c([134])")
_OPENCV_ORDERS = {"1": "mono", "3": "bgr", "4": "bgra"}
_PACKED_YUV = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}
_PLANAR_YUV = {"nv12": "uv", "nv21": "vu"}


def as_jpeg(message: Any) -> bytes:
    is_raw = hasattr(message, "encoding")
    try:
        picture = _raw(message) if is_raw else _compressed(message)
        picture.thumbnail((MAX_SIZE, MAX_SIZE), Image.Resampling.BOX, reducing_gap=1.0)
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=80)
    except (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError):
        kind = message.encoding if is_raw else message.format
        raise InputError(f"An image is damaged, or {kind!r:.60} cannot be shown.") from None
    return file.getvalue()


def _compressed(message: Any) -> Image.Image:
    data = message.data[_DEPTH_HEADER:] if "compressedDepth" in message.format else message.data
    picture = Image.open(io.BytesIO(data), formats=_FILE_FORMATS)
    if picture.mode.startswith(("I", "F")):
        return Image.fromarray(_eight_bits(np.asarray(picture)))
    return picture if picture.mode in ("RGB", "L") else picture.convert("RGB")


def _raw(message: Any) -> Image.Image:
    encoding = message.encoding.lower()
    if encoding in _PACKED_YUV or encoding in _PLANAR_YUV:
        return _yuv(message, encoding)
    if named := _NAMED.fullmatch(encoding):
        order, bits, kind = *named.groups(), "u"
    elif typed := _OPENCV.fullmatch(encoding):
        order, bits, kind = _OPENCV_ORDERS[typed[3]], typed[1], typed[2].replace("s", "i")
    else:
        raise ValueError(encoding)
    dtype = np.dtype(f"{'>' if message.is_bigendian else '<'}{kind}{int(bits) // 8}")
    channels = 1 if order.startswith(("mono", "bayer")) else len(order)
    rows = _rows(message, message.height, message.width * channels * dtype.itemsize)
    pixels = np.ascontiguousarray(rows).view(dtype).reshape(message.height, message.width, channels)
    if order == "mono":
        return Image.fromarray(_eight_bits(pixels[..., 0]))
    if channels > 1:
        size, layout = (message.width, message.height), order.upper().replace("A", "X")
        return Image.frombytes("RGB", size, _eight_bits(pixels).tobytes(), "raw", layout)
    # Each square of four Bayer cells becomes one pixel.
    places = (divmod(order.removeprefix("bayer_").index(color), 2) for color in "rgb")
    height, width = message.height // 2, message.width // 2
    colors = [pixels[y::2, x::2][:height, :width] for y, x in places]
    return Image.fromarray(_eight_bits(np.concatenate(colors, axis=2)))


def _yuv(message: Any, encoding: str) -> Image.Image:
    height, width = message.height, message.width
    if order := _PACKED_YUV.get(encoding):
        rows = _rows(message, height, 2 * width)
        luma, chroma = rows[:, order.index("y") :: 2], [rows[:, order.index(c) :: 4] for c in "uv"]
    else:
        rows, order = _rows(message, height * 3 // 2, width), _PLANAR_YUV[encoding]
        luma, chroma = rows[:height], [rows[height:, order.index(c) :: 2] for c in "uv"]
    planes = [Image.fromarray(plane).resize((width, height), 0) for plane in (luma, *chroma)]
    return Image.merge("YCbCr", planes)


def _rows(message: Any, count: int, used: int) -> NDArray[np.uint8]:
    """Without the padding that may end each row."""
    step = message.step or used
    return message.data[: count * step].reshape(count, step)[:, :used]


def _eight_bits(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Depth, and sensors of 10 or 12 bits, would look black without stretching."""
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    brightest = np.quantile(values[::8, ::8], 0.99) or 1.0
    return (values.clip(0, brightest) * (255 / brightest)).astype(np.uint8)
