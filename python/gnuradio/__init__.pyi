# For mypy alone, and not installed: the rest of this package is GNU Radio's, which has no types.
from typing import Any

def __getattr__(name: str) -> Any: ...
