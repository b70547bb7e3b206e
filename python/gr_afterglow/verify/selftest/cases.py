"""Every case."""

from .analyzer_cases import analyzer_cases
from .case import Case
from .stage_cases import stage_cases


def all_cases() -> list[Case]:
    return [*analyzer_cases(), *stage_cases()]
