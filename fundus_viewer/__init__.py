"""Optic disc and cup outlines, cup-to-disc ratios and tilt from fundus photos."""

from typing import TYPE_CHECKING, Any

from fundus_viewer.about import VERSION
from fundus_viewer.errors import FundusError

if TYPE_CHECKING:
    from fundus_viewer.workflows.api import Result, analyze, analyze_many

__version__ = VERSION
__all__ = ["FundusError", "Result", "analyze", "analyze_many"]


def __getattr__(name: str) -> Any:
    """The engine loads on first use, so that `--help` and the window start without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fundus_viewer.workflows import api

    return getattr(api, name)
