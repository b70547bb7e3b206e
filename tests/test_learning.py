"""A learned mask fits the signal that it was learned from, whatever happens meanwhile or later."""

import numpy as np
import pytest

from gr_afterglow import AfterglowWarning, Trigger
from support import noise, plain_spectra, tone

SIGNAL = noise(400_000, -50) + tone(400_000, 0.125, -20)
LEARNED = plain_spectra(SIGNAL[:100_000]).max(axis=0) + 6


def count_events(trigger, samples):
    trigger.feed(samples)
    trigger.finish()
    return len(trigger.events())


def assert_quiet_but_not_deaf(trigger):
    assert count_events(trigger, SIGNAL[100_000:]) == 0
    assert count_events(trigger, SIGNAL[:5000] + tone(5000, -0.25, -40)) == 1


@pytest.mark.parametrize(
    "disturb",
    [
        Trigger.reset,
        lambda t: t.configure(ref_level=-5),
        lambda t: t.configure(spectra_per_frame=3),
    ],
)
def test_restarting_the_statistics_just_before_the_end_loses_nothing(disturb):
    trigger = Trigger(1e6, learn=0.1)
    trigger.feed(SIGNAL[:99_900])
    disturb(trigger)
    trigger.feed(SIGNAL[99_900:100_000])
    np.testing.assert_allclose(trigger.mask_db, LEARNED, atol=0.02)
    assert_quiet_but_not_deaf(trigger)


@pytest.mark.parametrize("loss", ["skip", "bad samples", "gaps"])
def test_time_without_good_spectra_does_not_count(loss):
    trigger = Trigger(1e6, learn=0.1)
    if loss == "skip":
        trigger.skip(10**6)
    if loss == "bad samples":
        trigger.feed(np.full(250_000, np.nan, np.complex64))
    if loss == "gaps":
        for _ in range(150):
            trigger.feed(SIGNAL[:1000])
            trigger.mark_gap()
    trigger.feed(SIGNAL[:90_000])
    assert trigger.learning and trigger.mask_db is None
    trigger.feed(SIGNAL[90_000:200_000])
    assert np.median(trigger.mask_db) == pytest.approx(np.median(LEARNED), abs=0.5)


@pytest.mark.parametrize(
    ("change", "shift"),
    [
        ({"offset_db": 10}, 10),
        ({"unit": "dBFS/Hz"}, -10 * np.log10(2.0044 * 1e6 / 1024)),
        ({"margin_db": 9}, 3),
    ],
)
def test_it_follows_a_change_of_scale(change, shift):
    trigger = Trigger(1e6, learn=0.1)
    trigger.feed(SIGNAL[:100_000])
    trigger.configure(**change)
    np.testing.assert_allclose(trigger.mask_db, LEARNED + shift, atol=0.02)
    assert_quiet_but_not_deaf(trigger)


@pytest.mark.parametrize(
    "change",
    [{"fft_size": 512}, {"window": "flat-top"}, {"window_length": 300}, {"samp_rate": 2e6}],
)
def test_it_is_learned_again_when_the_spectra_change(change):
    trigger = Trigger(1e6, learn=0.1)
    trigger.feed(SIGNAL[:100_000])
    with pytest.warns(AfterglowWarning, match=r"learning again for 0\.1 s"):
        trigger.configure(**change)
    assert trigger.learning and trigger.mask_db is None
    assert_quiet_but_not_deaf(trigger)


def test_a_mask_that_was_given_stays_as_it_was_given():
    trigger = Trigger(1e6, learn=0.1)
    trigger.feed(SIGNAL[:100_000])
    trigger.set_mask(-33)
    trigger.configure(fft_size=512, offset_db=10)
    assert not trigger.learning and trigger.mask_db.tolist() == [-33] * 512


def test_spelling_out_the_windows_length_changes_no_spectrum():
    trigger = Trigger(1e6, learn=0.1)
    trigger.feed(SIGNAL[:100_000])
    trigger.configure(window_length=1024)
    np.testing.assert_allclose(trigger.mask_db, LEARNED, atol=0.02)
