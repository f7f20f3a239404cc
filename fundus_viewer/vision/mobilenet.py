"""The MobileNetV4-small encoder, laid out so that timm's ImageNet weights load into it.

It is spelled out here because importing timm takes longer than importing torch itself.
"""

import torch
from torch import Tensor, nn

IMAGENET_WEIGHTS = "mobilenetv4_conv_small.e2400_r224_in1k"
CHANNELS = (32, 64, 96, 128)  # at strides 4, 8, 16 and 32


class ConvNorm(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1, relu: bool = True):
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.conv(x))
        return x.relu_() if self.relu else x


class Bottleneck(nn.Sequential):
    """A universal inverted bottleneck; a kernel of 0 leaves that depthwise convolution out."""

    def __init__(self, inputs: int, outputs: int, first: int, middle: int, expansion: int, stride: int = 1) -> None:
        wide = inputs * expansion
        super().__init__()
        if first:
            self.append(ConvNorm(inputs, inputs, first, groups=inputs, relu=False))
        self.append(ConvNorm(inputs, wide, 1))
        if middle:
            self.append(ConvNorm(wide, wide, middle, stride, groups=wide))
        self.append(ConvNorm(wide, outputs, 1, relu=False))
        self.residual = stride == 1

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input)
        return output + input if self.residual else output


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # The blocks after each stage's first: their first kernel, middle kernel and expansion.
        stride_16 = [(0, 3, 2)] * 4 + [(3, 0, 4)]
        stride_32 = [(5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)]
        self.stages = nn.ModuleList(
            [
                nn.Sequential(ConvNorm(3, 32, 3, 2), ConvNorm(32, 32, 3, 2), ConvNorm(32, 32, 1)),
                nn.Sequential(ConvNorm(32, 96, 3, 2), ConvNorm(96, 64, 1)),
                nn.Sequential(Bottleneck(64, 96, 5, 5, 3, 2), *(Bottleneck(96, 96, *block) for block in stride_16)),
                nn.Sequential(Bottleneck(96, 128, 3, 3, 6, 2), *(Bottleneck(128, 128, *block) for block in stride_32)),
            ]
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        return features

    def freeze(self, stages: int) -> None:
        """Leave the first stages out of training."""
        for stage in list(self.stages)[:stages]:
            stage.requires_grad_(False)

    @torch.no_grad()
    def copy_from(self, timm_model: nn.Module) -> None:
        """Both models list their tensors in the same order; timm's goes on with layers that we drop."""
        self.load_state_dict(dict(zip(self.state_dict(), timm_model.state_dict().values(), strict=False)))
