"""Dense layers on oneDNN, which ships inside PyTorch.

PyTorch sends float32 matrix products to MKL, which reaches half of the peak on AMD processors.
oneDNN reaches it on both makes, and fuses the ReLU. It compiles a kernel for each shape, so
callers pad their rows to a few sizes.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from jettag.data.batch import Packed

_AVAILABLE = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith(
    "AVX"
)


def suits(x: Tensor) -> bool:
    plain = not torch.is_autocast_enabled("cpu") and not torch.compiler.is_compiling()
    return plain and _AVAILABLE and x.is_cpu and x.dtype == torch.float32 and x.dim() == 2 and len(x) > 0


def affine(x: Tensor, weight: Tensor, bias: Tensor | None, activation: str = "none") -> Tensor:
    by_input = weight.T.contiguous().T  # the order in which the kernel reads it
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, by_input, bias, activation, [], "none")
    return result


def _summed_outer_products(a: Tensor, b: Tensor) -> Tensor:
    """a.T @ b, as the weight gradient of a 1x1 convolution: the one form that transposes neither."""
    if a.shape[1] < b.shape[1]:
        return _summed_outer_products(b, a).T
    images = (rows[None, None].permute(0, 3, 1, 2) for rows in (a, b))
    kernel, only_weights = a.new_empty(a.shape[1], b.shape[1], 1, 1), [False, True, False]
    product: Tensor = torch.ops.aten.convolution_backward(
        *images, kernel, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1, only_weights
    )[1]
    return product[:, :, 0, 0]


def _parameter_gradients(gradient: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    return _summed_outer_products(gradient, x), gradient.sum(0)


class Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return affine(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), gradient = ctx.saved_tensors, gradient.contiguous()
        of_input = affine(gradient, weight.T, None) if ctx.needs_input_grad[0] else None
        return of_input, *_parameter_gradients(gradient, x)


class PooledReluStack(torch.autograd.Function):
    """Per jet, the sum of `scale` times a stack of ReLU layers. Rows past the particles are ignored.

    Only the parameters get gradients.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, batch: Packed, scale: Tensor | None, *parameters: Tensor) -> Tensor:
        activations = [x]
        for weight, bias in zip(parameters[::2], parameters[1::2], strict=True):
            activations.append(affine(activations[-1], weight, bias, "relu"))
        ctx.activations, ctx.weights, ctx.jet, ctx.scale = activations, parameters[::2], batch.jet, scale
        rows = torch.arange(len(batch.jet))
        return functional.embedding_bag(
            rows, activations[-1], batch.bounds[:-1], mode="sum", per_sample_weights=scale
        )

    @staticmethod
    def backward(ctx: Any, pooled: Tensor) -> tuple[Tensor | None, ...]:
        activations, particles = ctx.activations, len(ctx.jet)
        gradient = torch.empty_like(activations[-1])
        gradient[particles:] = 0
        torch.index_select(pooled, 0, ctx.jet, out=gradient[:particles])
        if ctx.scale is not None:
            gradient[:particles] *= ctx.scale[:, None]
        gradients: list[Tensor] = []
        for weight in reversed(ctx.weights):
            torch.ops.aten.threshold_backward.grad_input(gradient, activations.pop(), 0, grad_input=gradient)
            gradients[:0] = _parameter_gradients(gradient, activations[-1])
            if len(activations) > 1:
                gradient = affine(gradient, weight.T, None)
        return None, None, None, *gradients
