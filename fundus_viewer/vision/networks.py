"""The networks. Each takes prepared pixels and gives logit maps, scores, or both."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fundus_viewer.anatomy.outline import Box
from fundus_viewer.vision.mobilenet import CHANNELS, IMAGENET_WEIGHTS, ConvNorm, Encoder
from fundus_viewer.vision.model_file import ModelError, NetworkSpec, Weights


class Output(NamedTuple):
    maps: Tensor | None = None
    scores: Tensor | None = None
    features: Tensor | None = None  # the last convolution's activations, which Grad-CAM++ weighs


class Network(nn.Module):
    """Scores are always a linear layer, `scorer`, on the mean of the features."""

    scorer: nn.Linear
    float32_layout = torch.channels_last  # the faster one for training on a CPU without bfloat16

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec = spec

    def normalise(self, pixels: Tensor) -> Tensor:
        """From a batch of 8-bit pictures to the network's input, in channels-last layout."""
        x = pixels.permute(0, 3, 1, 2).float()
        if self.spec.preprocessing != "standardise":
            return x / 127.5 - 1 if self.spec.centred else x / 255
        sparse = x[:, :, ::4, ::4].contiguous()
        # The floor keeps noise in an empty blue channel from being blown up.
        mean, spread = sparse.mean((2, 3)), sparse.std((2, 3)) + 3
        # Whole rows at a time: broadcasting over three interleaved channels is several times slower.
        rows = x.permute(0, 2, 3, 1).flatten(2)
        rows = (rows - mean.repeat(1, x.shape[3])[:, None]).div_(spread.repeat(1, x.shape[3])[:, None])
        return rows.unflatten(2, (-1, 3)).permute(0, 3, 1, 2)

    def start_from_imagenet(self) -> None:
        """Load the pretrained weights that the architecture starts from, if any. This downloads them once."""

    @torch.no_grad()
    def take_over(self, weights: Weights) -> None:
        """Those of an earlier network that fit. New maps and scores come after the old ones, and start afresh."""
        for name, own in self.state_dict().items():
            if (old := weights.get(name)) is not None and old.ndim and old.shape[1:] == own.shape[1:]:
                rows = min(len(old), len(own))
                own[:rows] = torch.tensor(old[:rows])

    def freeze_stem(self) -> None:
        """Leave the first layers out of training. They hold what all photos share, and cost much of a step."""

    def feature_box(self, seen: Box) -> Box:
        """The part of a photo that the features' grid covers, when the network is shown `seen`."""
        return seen

    def export_weights(self) -> Weights:
        return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in self.state_dict().items()}


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2, mode="nearest")


class MobileUNet(Network):
    """Maps come out at a quarter of the input's size: outlines are smooth, so interpolating them loses little."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self.encoder = Encoder()
        c4, c8, c16, c32 = CHANNELS  # these, the decoder's widths and the features are numbered by their stride
        # Only the outliner needs a fine edge.
        w16, w8, w4 = (96, 48, 32) if "cup" in spec.maps else (64, 24, 16)
        if spec.score_stride == 8:
            w8 = 48
        self.up16 = ConvNorm(c32 + c16, w16, 3)
        self.up8 = ConvNorm(w16 + c8, w8, 3)
        self.up4 = nn.Sequential(ConvNorm(w8 + c4, w4, 3), ConvNorm(w4, w4, 3), nn.Conv2d(w4, len(spec.maps), 1))
        if spec.scores:
            self.last_convolution = ConvNorm(w8 if spec.score_stride == 8 else w16, 96, 3)
            self.scorer = nn.Linear(96, len(spec.scores))
            nn.init.zeros_(self.scorer.weight)  # Grad-CAM++ would show what is left of a random start

    def forward(self, x: Tensor, with_maps: bool = True) -> Output:
        f4, f8, f16, f32 = self.encoder(x)
        decoded = {16: self.up16(torch.cat([_doubled(f32), f16], 1))}
        if with_maps or self.spec.score_stride == 8:
            decoded[8] = self.up8(torch.cat([_doubled(decoded[16]), f8], 1))
        features = self.last_convolution(decoded[self.spec.score_stride]) if self.spec.scores else None
        scores = None if features is None else self.scorer(features.mean((2, 3)))
        maps = self.up4(torch.cat([_doubled(decoded[8]), f4], 1)) if with_maps else None
        return Output(maps, scores, features)

    def start_from_imagenet(self) -> None:
        self.encoder.copy_from(_timm_model(IMAGENET_WEIGHTS, pretrained=True))

    def freeze_stem(self) -> None:
        self.encoder.freeze(stages=1)


class ByteDropout(nn.Module):
    """Drops a tenth. On a CPU it draws a byte for each value, since torch's own takes a third of a step there."""

    DROPPED = 26  # of a byte's 256 values

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu):
            return functional.dropout(x, self.DROPPED / 256, self.training)
        words = torch.empty(x.numel() // 8, dtype=torch.int64, device=x.device).random_(-(2**63), None)
        kept = words.view(torch.uint8).as_strided(x.shape, x.stride()) >= self.DROPPED
        return x * kept.to(x.dtype).mul_(256 / (256 - self.DROPPED))


class PlainUNet(Network):
    """Sevastopolsky's U-Net: 32 filters at the top level and 64 at each of the four below."""

    float32_layout = torch.contiguous_format

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self.down = nn.ModuleList(self._level(*pair) for pair in [(3, 32), (32, 64), (64, 64), (64, 64), (64, 64)])
        self.up = nn.ModuleList(self._level(*pair) for pair in [(128, 64), (128, 64), (128, 64), (96, 32)])
        self.last = nn.Conv2d(32, len(spec.maps), 1)
        for name, parameter in self.named_parameters():  # as Keras, which the paper used, starts them
            if name.endswith("bias"):
                nn.init.zeros_(parameter)
            else:
                nn.init.xavier_uniform_(parameter)

    @staticmethod
    def _level(inputs: int, outputs: int) -> nn.Sequential:
        layers: list[nn.Module] = []
        for channels in (inputs, outputs):
            layers += [nn.Conv2d(channels, outputs, 3, padding=1), ByteDropout(), nn.ReLU(inplace=True)]
        return nn.Sequential(*layers)

    def forward(self, x: Tensor, with_maps: bool = True) -> Output:
        top, *lower = self.down
        x = top(x)
        skips = []
        for level in lower:
            skips.append(x)
            x = level(functional.max_pool2d(x, 2))
        for level in self.up:
            x = level(torch.cat([_doubled(x), skips.pop()], 1))
        return Output(self.last(x))


class Inception(Network):
    """Cho et al.'s classifier: Inception-v3, on centred pixels or on those less the training photos' mean picture."""

    # Its convolutions that shrink the picture have no padding, so the grid's cells begin some way inside.
    CELL, FIRST_CENTRE = 32, 37.5
    STEM = ("Conv2d_1a_3x3", "Conv2d_2a_3x3", "Conv2d_2b_3x3", "Conv2d_3b_1x1", "Conv2d_4a_3x3")

    mean_picture: Tensor

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self.body = _timm_model("inception_v3.tv_in1k", pretrained=False, num_classes=0)
        self.dropout = nn.Dropout(0.5)
        self.scorer = nn.Linear(2048, len(spec.scores))
        nn.init.kaiming_normal_(self.scorer.weight)
        if not spec.centred:
            self.register_buffer("mean_picture", torch.zeros(1, 3, spec.height, spec.width))

    @classmethod
    def cells_along(cls, pixels: int) -> int:
        return int(pixels - 2 * cls.FIRST_CENTRE) // cls.CELL + 1

    def forward(self, x: Tensor, with_maps: bool = True) -> Output:
        features = self.body.forward_features(x if self.spec.centred else (x - self.mean_picture + 1) / 2)
        # For a whole picture this is the mean. A window scores as a whole one would in which nothing else shows.
        pooled = features.float().sum((2, 3)) / self.cells_along(self.spec.width) / self.cells_along(self.spec.height)
        return Output(None, self.scorer(self.dropout(pooled.to(features.dtype))), features)

    def start_from_imagenet(self) -> None:
        self.body = _timm_model("inception_v3.tv_in1k", pretrained=True, num_classes=0)

    def freeze_stem(self) -> None:
        for name in self.STEM:
            self.body.get_submodule(name).requires_grad_(False)

    def feature_box(self, seen: Box) -> Box:
        across, down = seen.width / self.spec.width, seen.height / self.spec.height
        inset = self.FIRST_CENTRE - self.CELL / 2
        width, height = (self.CELL * self.cells_along(side) for side in (self.spec.width, self.spec.height))
        return Box(seen.left + inset * across, seen.top + inset * down, width * across, height * down)


def _timm_model(name: str, **options: Any) -> Any:
    try:
        import timm

        return timm.create_model(name, **options)
    except ImportError as error:
        raise ModelError(f"{name} needs timm, which the desktop bundle leaves out. Install with Python.") from error
    except OSError as error:
        raise ModelError(f"Training from scratch needs {name} from huggingface.co, once: {error}") from error


_ARCHITECTURES = {"mobile-unet": MobileUNet, "plain-unet": PlainUNet, "inception-v3": Inception}


def build_network(spec: NetworkSpec, weights: Weights | None = None) -> Network:
    try:
        network: Network = _ARCHITECTURES[spec.architecture](spec)
        if weights is not None:
            network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"The weights do not fit the architecture “{spec.architecture}”.") from error
    return network
