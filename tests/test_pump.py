"""The stream block's state machine, under a scheduler and a clock that the test makes up."""

import types

import numpy as np
import pytest
from gnuradio.afterglow._pump import Pump
from gnuradio.afterglow._worker import Made, Message, Worker
from hypothesis import given
from hypothesis import strategies as st


class Summing(Worker):
    """Sums each `size` items. Results come `lag` calls late, as a device's do."""

    def __init__(self, size=1, lag=0, uploads=False):
        self.size, self.lag, self.uploads = size, lag, uploads
        self.taken, self.calls, self.given, self.late, self.upload = [], [], 0, [], None

    def take(self, items, tags, position):
        assert position == len(self.taken)
        self.taken += items.tolist()
        self.calls.append(len(items))
        self.late.append(len(self.taken) // self.size)
        if self.uploads:
            self.upload = upload = types.SimpleNamespace(
                command_execution_status=1, end=len(self.taken)
            )
            upload.wait = lambda: setattr(upload, "command_execution_status", 0)
        return tags

    def collect(self, wait):
        while len(self.late) > (0 if wait else self.lag):
            first, self.given = self.given, self.late.pop(0)
            items = np.array(self.taken[first * self.size : self.given * self.size], int)
            ends = self.size * np.arange(first + 1, self.given + 1)
            yield Made([items.reshape(-1, self.size).sum(axis=1)], ends)
            yield Message("count", {"made": self.given})

    def items_for(self, room):
        return room * self.size

    def still_reading(self):
        return self.upload


class Scheduler:
    """Like GNU Radio's, it calls only while there is input, and ends when all is consumed."""

    def __init__(self, worker, buffer_items=64, tags=()):
        self.worker, self.time, self.input_tags = worker, 0.0, sorted(tags)
        self.pump = Pump(worker, buffer_items, lambda: self.time, self.sleep)
        self.arrived = self.consumed = 0
        self.output, self.output_tags, self.messages = [], [], []

    def sleep(self, seconds):
        self.time += seconds

    def tags(self, first, count):
        begin = self.consumed + first
        return [(at - begin, at) for at in self.input_tags if begin <= at < begin + count]

    def consume(self, count):
        self.consumed += count
        upload = self.worker.upload
        is_being_read = upload and upload.command_execution_status and upload.end <= self.consumed
        assert self.consumed <= len(self.worker.taken) and not is_being_read

    def put_tag(self, item, tag):
        self.output_tags.append((tag, len(self.output) + item))

    def publish(self, message):
        self.messages.append(message.fields["made"])

    def call(self, arriving=0, room=100):
        self.arrived += arriving
        if self.consumed < self.arrived:
            out = np.zeros(room, int)
            count = self.pump.work(np.arange(self.consumed, self.arrived), [out], self)
            self.output += out[:count].tolist()

    def run_dry(self, room=100):
        for _ in range(100_000):
            if self.consumed == self.arrived:
                return
            self.call(room=room)
        pytest.fail("it never took all of its input")


@given(
    calls=st.lists(st.tuples(st.integers(0, 90), st.integers(1, 20), st.booleans()), max_size=30),
    size=st.integers(1, 7),
    lag=st.integers(0, 3),
    uploads=st.booleans(),
    tags=st.sets(st.integers(0, 400), max_size=20),
    last_room=st.integers(1, 5),
)
def test_nothing_is_lost_and_tags_land_on_their_items(calls, size, lag, uploads, tags, last_room):
    scheduler = Scheduler(Summing(size, lag, uploads), tags=tags)
    for arriving, room, pause in calls:
        scheduler.time += pause
        scheduler.call(arriving, room)
    scheduler.run_dry(last_room)
    whole = scheduler.arrived // size
    assert scheduler.worker.taken == list(range(scheduler.arrived))
    assert scheduler.output == np.arange(whole * size).reshape(-1, size).sum(axis=1).tolist()
    assert scheduler.output_tags == [(at, at // size) for at in sorted(tags) if at < whole * size]
    assert len(scheduler.messages) == len(scheduler.worker.calls)


def test_it_waits_for_a_large_batch_but_not_for_long():
    scheduler = Scheduler(Summing(), buffer_items=1000)
    scheduler.call(401, room=1000)
    for _ in range(5):
        scheduler.call(10)
    assert scheduler.worker.calls == [400]
    scheduler.call(200, room=1000)
    assert scheduler.worker.calls == [400, 250]
    began = scheduler.time
    scheduler.call(5)
    while len(scheduler.worker.calls) == 2:
        scheduler.call()
    assert scheduler.time - began == pytest.approx(Worker.longest_wait, abs=0.002)


def test_a_slow_stream_is_not_polled():
    scheduler, calls = Scheduler(Summing(), buffer_items=10_000), 0
    scheduler.pump.set_buffer_items(10_000)
    while scheduler.time < 2:
        scheduler.time += 1e-4
        calls += scheduler.consumed < int(scheduler.time * 5000)
        scheduler.call(int(scheduler.time * 5000) - scheduler.arrived, room=10_000)
    assert len(scheduler.output) > 9500 and calls < 4 * 2 / Worker.longest_wait + 10


def test_input_that_a_smaller_buffer_holds_back_is_not_waited_for():
    """As where a branch with GNU Radio's usual buffers rejoins this block's output."""
    scheduler = Scheduler(Summing(), buffer_items=100_000)
    while len(scheduler.output) < 100_000:
        before = scheduler.time
        scheduler.call(room=1000)
        if scheduler.time > before:  # The neighbours run while it sleeps.
            scheduler.arrived = len(scheduler.output) + 500
        scheduler.arrived = scheduler.arrived or 500
    assert scheduler.time < 4 * Worker.longest_wait


def test_results_of_an_earlier_run_are_void_but_survive_a_lock():
    for resumes, expected in ((True, list(range(30))), (False, [])):
        scheduler = Scheduler(Summing())
        scheduler.worker.items_for = lambda room: 30
        scheduler.call(64, room=5)
        scheduler.pump.start(64, resumes=resumes)
        scheduler.arrived = scheduler.consumed
        scheduler.call(2)
        assert scheduler.output == (expected or list(range(5)))


def test_it_leaves_half_the_buffer_to_its_source():
    scheduler = Scheduler(Summing(), buffer_items=64)
    scheduler.call(64)
    assert scheduler.worker.calls == [32]


def test_a_worker_can_hold_the_last_item_and_is_told_how_long_it_was_idle():
    worker, dry = Summing(), []
    worker.holds_last_item, worker.ran_dry = lambda idle: idle < 0.5, dry.append
    scheduler = Scheduler(worker)
    scheduler.call(10)
    scheduler.run_dry()
    assert worker.calls == [9, 1] and len(dry) == 1 and 0.5 <= dry[0] <= 0.5 + Worker.longest_wait


def test_it_takes_no_more_than_the_outputs_room_or_the_workers_share():
    scheduler = Scheduler(Summing(size=3), buffer_items=1000)
    scheduler.call(900, room=10)
    scheduler.worker.share = lambda available, buffer_items: 7
    scheduler.call()
    assert scheduler.worker.calls == [30, 7]


def test_an_upload_overlaps_the_next_call():
    scheduler = Scheduler(Summing(uploads=True), buffer_items=100)
    scheduler.call(100)
    assert (scheduler.worker.calls, scheduler.consumed) == ([50], 0)
    scheduler.call()
    assert (scheduler.worker.calls, scheduler.consumed) == ([50, 49], 50)


def test_a_workers_own_tags_go_in_order_among_the_inputs():
    worker, made = Summing(), [Made([np.arange(9)], np.arange(1, 10), tags=[(4, "own")])]
    worker.collect = lambda wait: [made.pop()] if made and worker.taken else []
    scheduler = Scheduler(worker, tags=[2, 6])
    scheduler.call(20)
    assert scheduler.output_tags == [(2, 2), ("own", 4), (6, 6)]
