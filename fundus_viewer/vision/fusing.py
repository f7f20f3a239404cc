"""Turning a trained network into its fastest form for inference."""

import platform
from functools import cache

import torch
from torch import Tensor, nn

from fundus_viewer.vision.device import Device
from fundus_viewer.vision.mobilenet import ConvNorm
from fundus_viewer.vision.networks import Network


class OneDnnConvolution(nn.Module):
    """Convolution and ReLU in one call, on weights laid out once; torch's own would do that at every call.

    These are the operators that torch.compile emits for a CPU, without its minute of compiling. They are private,
    so they are used only where they prove to compute what the public ones do.
    """

    def __init__(self, convolution: nn.Conv2d, relu: bool) -> None:
        super().__init__()
        self._geometry = convolution.padding, convolution.stride, convolution.dilation, convolution.groups
        self._weight, self._bias = convolution.weight, convolution.bias
        self._activation = "relu" if relu else "none"
        self._laid_out: dict[torch.Size, Tensor] = {}  # the best layout depends on the input's size

    def forward(self, x: Tensor) -> Tensor:
        if (weight := self._laid_out.get(x.shape)) is None:
            weight = torch.ops.mkldnn._reorder_convolution_weight(self._weight, *self._geometry, list(x.shape))
            self._laid_out[x.shape] = weight
        return torch.ops.mkldnn._convolution_pointwise(x, weight, self._bias, *self._geometry, self._activation, [], "")


@torch.no_grad()
def for_inference(network: Network, device: Device) -> Network:
    """Fold each normalisation into its convolution, and move to the device. The network is changed in place."""
    use_one_dnn = device.is_cpu and device.dtype == torch.float32 and one_dnn_works()
    fused = OneDnnConvolution if use_one_dnn else _public_convolution
    for parent in list(network.eval().modules()):
        for name, child in parent.named_children():
            if isinstance(child, ConvNorm):
                folded = nn.utils.fuse_conv_bn_eval(child.conv, child.norm).requires_grad_(False).to(device.dtype)
                setattr(parent, name, fused(folded, child.relu))
    network.requires_grad_(False)
    return network.to(device.target, device.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]


@cache
def one_dnn_works() -> bool:
    if platform.machine().lower() not in ("x86_64", "amd64") or not torch.backends.mkldnn.is_available():
        return False
    with torch.random.fork_rng(devices=[]):  # a program that imports us keeps its random numbers
        convolution, x = nn.Conv2d(4, 8, 3, padding=1).requires_grad_(False), torch.randn(1, 4, 6, 6)
    x = x.contiguous(memory_format=torch.channels_last)
    try:
        result = OneDnnConvolution(convolution, relu=True)(x)
        return torch.allclose(result, _public_convolution(convolution, relu=True)(x), atol=1e-4)
    except (AttributeError, RuntimeError, TypeError):  # the operators are gone, or take other arguments
        return False


def _public_convolution(convolution: nn.Conv2d, relu: bool) -> nn.Module:
    return nn.Sequential(convolution, nn.ReLU(inplace=True)) if relu else convolution
