"""The worker of a block that feeds an engine."""

from typing import Any, Generic, TypeVar

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stream_engine import StreamEngine
from gr_afterglow.opencl.handles import Event

from ._ring import Rings
from ._worker import Tags, Worker

_E = TypeVar("_E", bound=StreamEngine[Any, Any])


class EngineWorker(Worker, Generic[_E]):
    def __init__(self, engine: _E) -> None:
        self.engine, self._rings = engine, Rings(engine.device)
        engine.defer_pinned_uploads()

    def start(self, resumes: bool) -> None:
        if not resumes:
            self.engine.drop_results()

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        self._rings.pin("input", items)
        return self._analyse(items, tags, position)

    def _analyse(self, items: Array, tags: Tags, position: int) -> Tags:
        self.engine.feed(items)
        return tags

    def still_reading(self) -> Event | None:
        return self.engine.take_pinned_upload()

    def failed(self, error: Exception) -> None:
        """The pump waits for uploads by itself, so the engine may not know that one has failed."""
        if isinstance(error, DeviceError):
            self.engine.guard.failure = self.engine.guard.failure or str(error)

    def let_go(self) -> None:
        try:
            self.engine.finish_transfers()
        finally:
            self._rings.unpin()
