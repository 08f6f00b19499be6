"""3x3 convolutions by Winograd's F(4x4, 3x3), after Lavin and Gray (2016), for inference.

It needs a quarter of the multiplications. A CPU's library does not use it in float32.

T: tiles of 6x6 inputs and 4x4 outputs, I and O: input and output channels.
"""

import functools

import torch
from torch import Tensor

_POINTS = (0, 1, -1, 2, -0.5)  # and infinity; these keep the rounding errors low
_BYTES_AT_ONCE = 2**23  # of transformed tiles, which should stay in the cache


@functools.cache
def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """Toom-Cook's, in two dimensions: for inputs [36, 36], kernels [36, 9], outputs [16, 36]."""

    def powers(count: int) -> Tensor:
        finite = torch.tensor(_POINTS, dtype=torch.float64)[:, None] ** torch.arange(count)
        return torch.cat([finite, torch.eye(count, dtype=torch.float64)[-1:]])

    inputs = powers(6).inverse().T.contiguous()
    kernels = powers(3)
    outputs = powers(4).T.contiguous()
    return inputs.kron(inputs).float(), kernels.kron(kernels).float(), outputs.kron(outputs).float()


def transform_kernels(weight: Tensor) -> Tensor:
    """A convolution's [O, I, 3, 3] weight as the [36, I, O] kernels that `convolve` takes."""
    return torch.einsum("wk,oik->wio", _transforms()[1], weight.flatten(2)).contiguous()


def convolve(maps: Tensor, kernels: Tensor, bias: Tensor | None, wraps: bool) -> Tensor:
    """Convolve with a stride of 1 and a padding of 1, on a CPU and without gradients.

    Args:
        maps: float32 [N, I, H, W].
        kernels: [36, I, O], from `transform_kernels`.
        bias: [O], or None.
        wraps: whether the side edges meet. All other padding is zeros.

    Returns:
        [N, O, H, W], with the channels last in memory.
    """
    (count, channels, height, width), outputs = maps.shape, kernels.shape[2]
    rows, columns = -(-height // 4), -(-width // 4)
    to_tiles, _, from_tiles = _transforms()
    result = maps.new_empty(count, rows, 4, columns, 4, outputs)
    step = max(1, _BYTES_AT_ONCE // (36 * 4 * columns * max(channels, outputs)))
    step = -(-rows // -(-rows // step))  # even shares
    for image, target in zip(maps.permute(0, 2, 3, 1), result, strict=True):
        for top in range(0, rows, step):
            band = _padded_band(image, 4 * top, 4 * min(step, rows - top), 4 * columns, wraps)
            tiles = band.unfold(0, 6, 4).unfold(1, 6, 4).permute(3, 4, 0, 1, 2).reshape(36, -1)
            products = (to_tiles @ tiles).view(36, -1, channels) @ kernels  # [36, T, O]
            pixels = (from_tiles @ products.flatten(1)).view(4, 4, -1, columns, outputs)
            pixels = pixels.permute(2, 0, 3, 1, 4)
            torch.add(pixels, 0 if bias is None else bias, out=target[top : top + step])
    result = result.view(count, 4 * rows, 4 * columns, outputs)
    return result[:, :height, :width].permute(0, 3, 1, 2)


def _padded_band(image: Tensor, top: int, rows: int, columns: int, wraps: bool) -> Tensor:
    """So many rows and columns of [H, W, I] from `top`, and one more on every side."""
    part, width = image[max(0, top - 1) : top + rows + 1], image.shape[1]
    band = image.new_zeros(rows + 2, columns + 2, image.shape[2])
    filled = band[int(top == 0) :][: len(part)]
    filled[:, 1 : width + 1] = part
    if wraps:
        filled[:, 0], filled[:, width + 1] = part[:, -1], part[:, 0]
    return band
