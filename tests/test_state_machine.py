"""Any order of calls gives what the manual says. The model here is numpy in float64."""

import warnings

import numpy as np
import pytest
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gr_afterglow import AfterglowWarning, Analyzer, Settings, SettingsError, Trigger
from gr_afterglow.engine.trigger import learning
from gr_afterglow.results import reference
from support import noise, tone

START = {"samp_rate": 1e4, "fft_size": 64, "spectra_per_frame": 5}
RULES = {"hysteresis_db": 0, "max_duration": 1e5, "margin_db": 15}
CHANGES = {
    "fft_size": (64, 128),
    "window": ("hann", "blackman-harris"),
    "overlap": (0, 0.5, 0.8),
    "unit": ("dBFS", "dBFS/Hz"),
    "offset_db": (0, 10, -7.5),
    "ref_level": (0, -10),
    "spectra_per_frame": (1, 5, 12),
    "decay": (1, 0.3),
}
# The manual's table of changes, typed again so that the declarations are not their own judge.
KEEP_THE_HOLD = {"unit", "offset_db", "ref_level", "spectra_per_frame", "decay"}
KEEP_THE_EVENT = {"ref_level", "decay"}
RELEARN = {"fft_size", "window", "samp_rate"}
TOO_CLOSE_DB, NOISE_TOP_DB = 0.1, -48


class Model:
    """Levels are kept in dBFS, as (position, spectrum)."""

    def __init__(self):
        self.settings = Settings(**START)
        self.held, self.position = np.empty(0, np.complex64), 0
        self.spectra, self.open_frame, self.hold = [], [], []
        self.frames, self.events, self.over = [], [], []
        self.mask_dbfs = self.learn_seconds = self.learning = None
        self.latest_mask, self.elsewhere = None, {}
        self.is_unsure = self.has_noise = False
        self.rate_since = 0, 0.0

    def feed(self, samples):
        while self.learning and len(samples) >= self.learning["left"]:
            part, samples = np.split(samples, [self.learning["left"]])
            self.analyze(part)
            self.try_to_end_learning()
        if self.learning:
            self.learning["left"] -= len(samples)
        self.analyze(samples)

    def analyze(self, samples):
        now, self.held = self.settings, np.concatenate([self.held, samples])
        for dbfs in reference.spectra_db(self.held, now) - now.level_offset:
            self.add(dbfs)
            self.held, self.position = self.held[now.hop :], self.position + now.hop

    def add(self, dbfs):
        self.spectra.append(dbfs)
        self.open_frame.append((self.position, dbfs))
        if len(self.open_frame) == self.settings.frame_spectra:
            self.end_frame()
        excess = -np.inf
        if not np.isnan(dbfs[0]):
            self.hold.append(dbfs)
            if self.learning:
                self.learning["seen"].append(dbfs)
            if self.mask_dbfs is not None:
                excess = (dbfs - self.mask_dbfs).max()
        self.is_unsure |= abs(excess) < TOO_CLOSE_DB
        if excess > 0:
            self.over.append(self.position)
            # Noise over a poor mask may be several events at a time, and the model has only one.
            self.has_noise = (self.has_noise and len(self.over) > 1) or dbfs.max() < NOISE_TOP_DB
            self.is_unsure |= self.has_noise and len(self.over) > 2
        else:
            self.end_event(ongoing=False)

    def end_frame(self):
        if self.open_frame:
            good = reference.good_spectra(np.array([dbfs for _, dbfs in self.open_frame]))
            top = good.max(initial=-200) + self.settings.level_offset
            self.frames.append((self.open_frame[0][0], len(good), pytest.approx(top, abs=0.02)))
        self.open_frame = []

    def end_event(self, ongoing=True):
        if self.over:
            span = self.over[-1] - self.over[0] + self.settings.length
            times = self.time_at(self.over[0]), span / self.settings.samp_rate
            self.events.append((self.over[0], pytest.approx(times), ongoing))
        self.over = []

    def time_at(self, position):
        sample, time = self.rate_since
        return time + (position - sample) / self.settings.samp_rate

    def forget_held(self):
        self.held, self.position = self.held[:0], self.position + len(self.held)

    def reset(self):
        self.spectra, self.open_frame, self.hold = [], [], []

    def learn(self, seconds):
        self.latest_mask, self.elsewhere = None, {}
        self.start_learning(seconds)

    def start_learning(self, seconds):
        samples = max(round(seconds * self.settings.samp_rate), self.settings.length)
        self.learn_seconds, self.mask_dbfs = seconds, None
        self.learning = {"samples": samples, "left": samples, "seen": []}

    def try_to_end_learning(self):
        samples, seen = self.learning["samples"], self.learning["seen"]
        if (missing := self.settings.spectra_in(samples) - len(seen)) > 0:
            self.learning["left"] = max(missing * self.settings.hop, samples // 8)
        else:
            self.mask_dbfs, self.learning = np.max(seen, axis=0) + RULES["margin_db"], None
            self.latest_mask = self.mask_dbfs

    def configure(self, changes):
        changed = {name for name, value in changes.items() if value != getattr(self.settings, name)}
        if changed - KEEP_THE_EVENT:
            self.end_event()
        if changed - {"decay"}:
            self.end_frame()
            self.spectra = []
        if changed - KEEP_THE_HOLD:
            self.hold = []
        if changed & {"samp_rate", "center_freq"}:
            self.forget_held()
            self.rate_since = self.position, self.time_at(self.position)
        left, self.settings = self.settings.center_freq, self.settings.replace(**changes)
        relearns = self.latest_mask is not None and bool(changed & RELEARN)
        if relearns:
            self.learn(self.learn_seconds)
        elif self.learn_seconds and "center_freq" in changed:
            self.elsewhere[left] = self.mask_dbfs, self.learning
            known = self.elsewhere.pop(self.settings.center_freq, (self.latest_mask, None))
            self.mask_dbfs, self.learning = known
            if self.learning == "afresh" or (self.mask_dbfs is None and not self.learning):
                self.start_learning(self.learn_seconds)
        elif changed - KEEP_THE_HOLD:
            for center, (mask, begun) in self.elsewhere.items():
                self.elsewhere[center] = mask, begun and "afresh"
            if self.learning:
                self.start_learning(self.learn_seconds)
        self.analyze(self.held[:0])  # A shorter window may fit in the samples that are held.
        return relearns


class Machine(RuleBasedStateMachine):
    shape = None
    reached = None

    @initialize(kind=st.sampled_from(("learned", "learned", "learning", "no mask", "analyzer")))
    def start(self, kind):
        watches = kind != "analyzer"
        self.model, self.watches, self.frames, self.events = Model(), watches, [], []
        keywords = {**START, "shape": self.shape, "outputs": ("max",)}
        self.real = Trigger(**keywords, **RULES) if watches else Analyzer(**keywords)
        # Few random runs would get as far as a mask by themselves.
        if kind in ("learning", "learned"):
            self.learn(0.1)
        if kind == "learned":
            self.feed(1200, "noise", 0)

    @rule(
        # The last is long enough to be launched at once, and not gathered first.
        count=st.sampled_from((0, 1, 37, 300, 1000, 2500)) | st.integers(0, 700) | st.just(2**16),
        kind=st.sampled_from(("noise", "noise", "burst", "bad")),
        seed=st.integers(0, 99),
    )
    def feed(self, count, kind, seed):
        samples = noise(count, -45, seed)
        if kind == "burst":
            samples[count // 2 :] += tone(count - count // 2, 0.2, -15)
        if kind == "bad":
            samples[count // 3 : count // 3 + 40] = np.nan
        self.real.feed(samples)
        self.model.feed(samples)

    @rule(
        changes=st.lists(st.sampled_from(list(CHANGES)), min_size=1, max_size=2).flatmap(
            lambda names: st.fixed_dictionaries({n: st.sampled_from(CHANGES[n]) for n in names})
        )
    )
    def configure(self, changes):
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always", AfterglowWarning)
            self.real.configure(**changes)
        relearns = self.model.configure(changes)
        assert any("learning again" in str(each.message) for each in said) == relearns
        self.reached["relearned"] += relearns

    @rule(name=st.sampled_from(("center_freq", "samp_rate")), value=st.sampled_from((1e4, 2e4)))
    def retune(self, name, value):
        self.configure({name: value})

    @rule(bad=st.sampled_from(({"overlap": 1}, {"window_length": 999}, {"holdoff": -1})))
    def refuse(self, bad):
        with pytest.raises(SettingsError):
            self.real.configure(offset_db=33, center_freq=5, **bad)

    @rule()
    def reset(self):
        self.real.reset()
        self.model.reset()
        if not self.watches:
            self.model.forget_held()

    @rule(count=st.integers(0, 5000))
    def skip(self, count):
        self.real.skip(count)
        self.model.end_event()
        self.model.end_frame()
        self.model.forget_held()
        self.model.position += count

    @precondition(lambda self: self.watches)
    @rule(seconds=st.sampled_from((0.001, 0.03, 0.1)))
    def learn(self, seconds):
        self.real.learn(seconds)
        self.model.end_event()
        self.model.reset()
        self.model.learn(seconds)

    @precondition(lambda self: self.model.learning)
    @rule(short_by=st.integers(1, 100), resets=st.booleans())
    def disturb_the_end_of_learning(self, short_by, resets):
        self.feed(max(self.model.learning["left"] - short_by, 0), "noise", short_by)
        if resets:
            self.reset()
        else:
            self.configure({"offset_db": self.model.settings.offset_db + 1})
        self.feed(short_by, "noise", 0)
        self.look()

    # A rule and not an invariant: looking launches held samples, which could hide a fault.
    @rule()
    def look(self):
        real, model, now = self.real, self.model, self.model.settings
        assert (real.settings, real.samples) == (now, model.position + len(model.held))
        totals, db = real.snapshot(), np.reshape(model.spectra, (-1, now.bins)) + now.level_offset
        assert reference.disagreement(totals, db, now) == ""
        hold = np.reshape(model.hold, (-1, now.bins)).max(axis=0, initial=-200) + now.level_offset
        np.testing.assert_allclose(totals.hold_db, hold, atol=TOO_CLOSE_DB)
        for batch in real.frames():
            self.frames += zip(batch.start, batch.spectra, batch["max"].max(axis=1), strict=True)
        assert self.frames == model.frames
        if self.watches:
            self.look_at_the_trigger()

    def look_at_the_trigger(self):
        real, model = self.real, self.model
        assert real.learning == bool(model.learning)
        if model.mask_dbfs is None:
            assert real.mask_db is None
        else:
            wanted = model.mask_dbfs + model.settings.level_offset
            np.testing.assert_allclose(real.mask_db, wanted, atol=TOO_CLOSE_DB)
        self.events += [
            (each.offset, (each.time, each.duration), each.ongoing) for each in real.events()
        ]
        if not model.is_unsure:
            assert self.events == model.events
            self.reached["events"] += len(self.events)

    def teardown(self):
        if hasattr(self, "real"):
            self.look()


def test_any_order_of_calls_agrees_with_float64(shape, monkeypatch):
    # These lessons are short. How their max is raised has a test in test_blinding.py.
    monkeypatch.setattr(learning, "_ENOUGH_SPECTRA", 0)
    reached = {"events": 0, "relearned": 0}
    machine = type("Machine", (Machine,), {"shape": shape, "reached": reached})
    limits = hypothesis_settings(max_examples=60, stateful_step_count=40)
    run_state_machine_as_test(machine, settings=limits)
    assert all(reached.values()), reached
