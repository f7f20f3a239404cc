"""A study's settings, and the flags that they define. Values count as the report rounds them."""

from dataclasses import dataclass

from fundus_viewer.errors import FundusError
from fundus_viewer.study.form import Form


@dataclass(frozen=True)
class Settings:
    vcdr_flag: float = 0.65
    asymmetry_flag: float = 0.2
    dispute_vcdr: float = 0.2
    mm_per_pixel: float = 0.0  # 0: unknown
    masked: bool = False
    hide_model: bool = False
    style: bool = False  # a new study sets it; one by release 0.3.0 has not said
    profile: str = ""  # the one that this study took its start from
    model: str = ""  # empty: the shipped default
    frozen: bool = False
    form: Form = ()  # the study's own fields

    def __post_init__(self) -> None:
        for name in ("vcdr_flag", "asymmetry_flag", "dispute_vcdr", "mm_per_pixel"):
            if not 0 <= getattr(self, name) <= 1:
                raise FundusError(f"The setting {name} must lie between 0 and 1.")

    def flags_vcdr(self, vcdr: float) -> bool:
        return round(vcdr, 3) >= self.vcdr_flag

    def flags_asymmetry(self, difference: float) -> bool:
        return round(abs(difference), 3) >= self.asymmetry_flag

    def is_dispute(self, difference: float) -> bool:
        return round(abs(difference), 3) > self.dispute_vcdr
