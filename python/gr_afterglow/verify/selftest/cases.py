"""Every case."""

from .analyzer_cases import analyzer_cases
from .case import Case
from .detector_cases import detector_cases
from .panorama_cases import panorama_cases
from .stage_cases import stage_cases
from .zoom_cases import zoom_cases


def all_cases() -> list[Case]:
    return [*analyzer_cases(), *zoom_cases(), *detector_cases(), *panorama_cases(), *stage_cases()]
