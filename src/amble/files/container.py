"""The bytes of a model file: a signature, a version, a JSON header, arrays and a checksum."""

import json
import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from amble.base.errors import AmbleError
from amble.files.atomic import PathLike, replacing
from amble.kernels.arrays import Array, whole_array

SIGNATURE = b"\x89AMBLE\r\n"
VERSION = 1

_OPENING = struct.Struct("<8sIQ")  # the signature, the version, and the length of the header
_CHECKSUM = struct.Struct("<I")
_WHOLE_TYPES = ("<u1", "<u2", "<u4", "<i8")
_FLOAT_TYPE = "<f8"


def write(path: PathLike, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Stores arrays of floats, or of non-negative whole numbers, each in the narrowest type that holds it."""
    listed, blocks = list[dict[str, Any]](), list[Any]()
    for name, array in arrays.items():
        if array.dtype == object:
            listed.append({"name": name, "hex": [f"{value:x}" for value in array.tolist()]})
        else:
            largest = array.max(initial=0)
            fitting = (kind for kind in _WHOLE_TYPES if largest <= np.iinfo(kind).max)
            kind = _FLOAT_TYPE if array.dtype.kind == "f" else next(fitting)
            listed.append({"name": name, "type": kind, "shape": list(map(int, array.shape))})
            blocks.append(np.ascontiguousarray(array, dtype=kind).ravel().view(np.uint8).data)
    text = json.dumps({**header, "arrays": listed}, ensure_ascii=False, separators=(",", ":"))
    encoded, checksum = text.encode("utf-8", "surrogatepass"), 0
    with replacing(path) as stream:
        for block in (_OPENING.pack(SIGNATURE, VERSION, len(encoded)), encoded, *blocks):
            stream.write(block)
            checksum = zlib.crc32(block, checksum)
        stream.write(_CHECKSUM.pack(checksum))


def read(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays of a file that begins with the signature."""
    data = memoryview(Path(path).read_bytes())
    if len(data) < _OPENING.size + _CHECKSUM.size:
        raise damaged(path, "it is cut short")
    _, version, length = _OPENING.unpack_from(data)
    if version > VERSION:
        raise AmbleError(
            f"{path} has model format version {version}, and this amble reads up to version {VERSION}. "
            "It comes from a newer amble: upgrade to open it."
        )
    if _CHECKSUM.unpack(data[-_CHECKSUM.size :])[0] != zlib.crc32(data[: -_CHECKSUM.size]):
        raise damaged(path, "its checksum does not match")
    position = _OPENING.size + length
    header, arrays = json.loads(str(data[_OPENING.size : position], "utf-8", "surrogatepass")), {}
    for entry in header.pop("arrays"):
        if "hex" in entry:
            array = whole_array([int(digits, 16) for digits in entry["hex"]])
        elif entry["type"] in (*_WHOLE_TYPES, _FLOAT_TYPE):
            array = np.frombuffer(data, entry["type"], math.prod(entry["shape"]), position).reshape(entry["shape"])
            position += array.nbytes
        else:
            raise damaged(path, "an array has an unknown type")
        arrays[entry["name"]] = array
    return header, arrays


def damaged(path: PathLike, reason: str) -> AmbleError:
    return AmbleError(f"{path} is damaged: {reason}. Restore it from a copy, or make the model again.")
