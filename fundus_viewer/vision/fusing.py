"""Turning a trained network into its fastest form for inference."""

import platform

import torch
from torch import Tensor, nn

from fundus_viewer.vision.device import Device
from fundus_viewer.vision.mobilenet import ConvNorm
from fundus_viewer.vision.networks import Network


class _OneDnnConvolution(nn.Module):
    """Convolution and ReLU in one call, on weights laid out once; torch's own would do that at every call.

    These are the operators that torch.compile emits for a CPU, without its minute of compiling.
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
    one_dnn = (
        device.dtype == torch.float32
        and torch.backends.mkldnn.is_available()
        and platform.machine().lower() in ("x86_64", "amd64")
    )
    for parent in list(network.eval().modules()):
        for name, child in parent.named_children():
            if isinstance(child, ConvNorm):
                folded = nn.utils.fuse_conv_bn_eval(child.conv, child.norm).requires_grad_(False).to(device.dtype)
                plain = nn.Sequential(folded, *[nn.ReLU(inplace=True)] * child.relu)
                setattr(parent, name, _OneDnnConvolution(folded, child.relu) if one_dnn else plain)
    return network.requires_grad_(False).to(device.target, device.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
