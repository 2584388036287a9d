"""Random numbers that nobody can predict from earlier ones, as they could with NumPy's generators."""

import hashlib
import math
import os

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

_FLOAT_BITS = 53


def masks(seed: bytes, modulus: int, shapes: list[tuple[int, ...]]) -> list[NDArray[np.int64]]:
    """Integers below `modulus`, a power of two, which depend on the whole seed."""
    stream = Cipher(algorithms.AES(hashlib.sha256(seed).digest()), modes.CTR(bytes(16))).encryptor()
    words = (np.frombuffer(stream.update(bytes(8 * math.prod(shape))), "<i8").reshape(shape) for shape in shapes)
    return [each & (modulus - 1) for each in words]


def gaussian_noise(count: int) -> NDArray[np.float64]:
    """With a deviation of 1, by the method of Box and Muller."""
    radius, angle = ((each + 1) / 2**_FLOAT_BITS for each in masks(os.urandom(32), 2**_FLOAT_BITS, [(count,)] * 2))
    return np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
