"""Radios as sources. All are mocks on loopback, or a module that is built here."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import gr_afterglow as ga
from gr_afterglow.core.settings.radio import RadioSettings
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.frontends.cli import options
from gr_afterglow.sources.radios import conditioning, ledger
from gr_afterglow.sources.radios.radio import Radio, RadioSource
from radios import Receiver, RedPitaya, RtlTcp
from support import environment, plain_spectra, run_python

TUNED = "--rate", "2.4M", "--center", "98.3M", "--window", "flat-top", "--json"


def opened(server, **settings):
    return Radio(
        server.address, Overrides(samp_rate=2.4e6, center_freq=98.3e6), RadioSettings(**settings)
    )


def powers(result):
    return {round(peak["freq_hz"], -4): peak["power_db"] for peak in result["peaks"]}


def analyze(*arguments, env=None):
    done = run_python("-m", "gr_afterglow", "analyze", *arguments, "--json", env=env)
    return done.returncode, json.loads(done.stdout or "null"), done.stderr


@pytest.mark.debian_tools
def test_gr_osmosdr_takes_the_mock_for_rtl_tcp(tmp_path):
    client = """
import sys, osmosdr
from gnuradio import blocks, gr
source, graph = osmosdr.source(sys.argv[1]), gr.top_block()
source.set_sample_rate(2.048e6), source.set_center_freq(98.3e6), source.set_freq_corr(-3)
source.set_gain_mode(False), source.set_gain(20.7)
graph.connect(source, blocks.head(8, 2**21), blocks.file_sink(8, sys.argv[2]))
graph.run()
"""
    with RtlTcp() as server:
        done = run_python("-c", client, f"rtl_tcp=127.0.0.1:{server.port}", tmp_path / "iq")
    assert done.returncode == 0 and "R820T tuner with 29 RF" in done.stderr
    theirs = {(1, 98_300_000), (2, 2_048_000), (3, 1), (4, 207), (5, 2**32 - 3)}
    assert theirs <= set(server.commands)
    spectrum = plain_spectra(np.fromfile(tmp_path / "iq", "c8")[-(2**16) :]).mean(axis=0)
    assert spectrum[512 - 150] == pytest.approx(-35, abs=0.3)
    # Ours sends the same commands.
    with RtlTcp() as server:
        given = Overrides(samp_rate=2.048e6, center_freq=98.3e6)
        with Radio(server.address, given, RadioSettings(gain=20.7, ppm=-3)) as radio:
            next(chunk for chunk in RadioSource(radio).chunks() if len(chunk.samples))
    assert set(server.commands) == theirs


def test_analyze_reads_true_levels_and_nothing_of_the_tuning_before(cli):
    with RtlTcp() as server:
        result = cli("analyze", server.address, *TUNED, "--duration", "0.5", "--gain", "30dB")
    assert (result.status, result.json["samples"], result.json["gaps"]) == (0, 1_200_000, 0)
    assert powers(result.json) == pytest.approx({98e6: -26, 98.3e6: -28.9}, abs=0.15)
    assert "its gain is 29.7 dB, where 30 dB was asked for" in result.err


@pytest.mark.parametrize("flag, found", [("--remove-dc", {98e6}), ("--swap-iq", {98.3e6, 98.6e6})])
def test_conditioning(cli, flag, found):
    with RtlTcp() as server:
        result = cli("analyze", server.address, *TUNED, "--start", "0.1", "--duration", "0.3", flag)
    assert set(powers(result.json)) == found and result.json["samples"] == 720_000


def test_detect_dates_and_cuts_out_a_radios_burst(cli, tmp_path):
    air = Receiver({})

    def burst():
        while air.count < 6e5 or not air.tuned_to:
            time.sleep(0.01)
        while not stop.wait(0.4):
            air.air[98.5e6] = -20
            time.sleep(0.1)
            air.air.clear()

    stop, began = threading.Event(), time.time()
    with RtlTcp(air) as server:
        (keying := threading.Thread(target=burst)).start()
        result = cli(
            "detect", server.address, *TUNED[:4], "--json", "--duration", 2, "--extract", tmp_path
        )
        stop.set()
        keying.join()
    bursts = [each for each in result.json["signals"] if abs(each["center_freq"] - 98.5e6) < 5e3]
    assert len(bursts) >= 2 and all(began < each["time"] < time.time() for each in bursts)
    assert np.median([each["power_db"] for each in bursts]) == pytest.approx(-20, abs=0.5)
    assert len(list(tmp_path.glob("*.sigmf-meta"))) >= len(bursts)


def test_a_dropped_connection_is_a_gap_and_the_radio_is_set_again(cli):
    ga.Analyzer(2.4e6, input_type="cu8", window="flat-top", outputs="max")
    with RtlTcp(hang_ups=[2_400_000] * 9) as server:
        result = cli("analyze", server.address, *TUNED, "--duration", 2, "--settle", "0.1")
    assert result.status == 0 and result.json["gaps"] >= 1 and "trying again" in result.err
    assert server.commands.count((1, 98_300_000)) == server.connections > 1
    assert result.json["samples"] + result.json["settling_samples"] == 4_800_000
    # An odd byte was left over each time, so I and Q would be swapped if it were kept.
    assert powers(result.json) == pytest.approx({98e6: -35, 98.3e6: -28.9}, abs=0.15)


def test_a_radio_that_stays_away_ends_a_timed_run_with_its_results(cli, monkeypatch):
    monkeypatch.setattr(options, "_LONGEST_OUTAGE", 0.5)
    server, listen = RtlTcp(), ledger.Ledger.listen

    def unplug_soon(*arguments):
        listen(*arguments)
        threading.Timer(0.8, server.__exit__).start()

    monkeypatch.setattr(ledger.Ledger, "listen", unplug_soon)
    result = cli("analyze", server.__enter__().address, *TUNED, "--duration", 60)
    assert result.status == 1 and "it has been gone for" in result.err
    assert powers(result.json)[98e6] == pytest.approx(-35, abs=0.2)


def test_a_link_that_keeps_dropping_ends_a_timed_run(cli, monkeypatch):
    monkeypatch.setattr(options, "_LONGEST_OUTAGE", 1)
    with RtlTcp(hang_ups=[200_000] * 1000) as server:
        result = cli("analyze", server.address, *TUNED, "--duration", 1)
    assert result.status and "has been gone" in result.err and result.err.count("trying again") == 1


def test_what_comes_after_the_end_is_not_counted_as_dropped():
    with RtlTcp() as server, opened(server) as radio:
        radio.receiver.longest_backlog, source = 0.3, RadioSource(radio, 100_000, 580_000)
        time.sleep(1.5)
        chunks = [chunk for chunk in source.chunks() if len(chunk.samples)]
    assert (chunks[0].position, sum(len(chunk.samples) for chunk in chunks)) == (100_000, 480_000)
    assert radio.receiver.ledger.dropped == 0 and chunks[0].begins.lost_before is None


def test_a_slow_reader_sheds_whole_stretches_and_every_sample_is_counted():
    with RtlTcp() as server, opened(server) as radio:
        radio.receiver.longest_backlog, source = 0.1, RadioSource(radio, 0, 6_000_000)
        read = lost = position = 0
        times = []
        while chunk := source.read(2**20):
            lost += (chunk.begins and chunk.begins.lost_before) or 0
            if len(chunk.samples):
                assert chunk.position == read + lost
                times += [chunk.begins.time - chunk.position / 2.4e6] if chunk.begins else []
                read, position = read + len(chunk.samples), chunk.position
                time.sleep(0.3)
        assert radio.receiver.ledger.dropped == lost == 6_000_000 - read
        assert lost > position / 4 and np.ptp(times) < 0.2
        with pytest.warns(ga.AfterglowWarning, match=r"samples \(\d+\.\d%\) were dropped"):
            radio.report()
    assert server.most_lag < 0.25  # The server was never held up for the reader's 0.3 s.


def test_a_rate_that_the_radio_does_not_keep_is_said(monkeypatch):
    clock = iter(np.arange(0, 100, 0.1))
    monkeypatch.setattr(conditioning.time, "monotonic", lambda: next(clock))
    slow, right = conditioning.PaceCheck(2.4e6), conditioning.PaceCheck(2.4e6)
    assert not any(right.wrong_rate(240_000) for _ in range(200))
    said = [rate for _ in range(200) if (rate := slow.wrong_rate(180_000))]
    assert said == [pytest.approx(1.8e6)]


def test_ctrl_c_keeps_an_endless_analysis():
    with RtlTcp() as server:
        command = [sys.executable, "-m", "gr_afterglow", "analyze", server.address, *TUNED]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment(), **pipes) as process:
            assert b"until Ctrl-C" in process.stderr.readline()
            time.sleep(1.5)
            process.send_signal(signal.SIGINT)
            result = json.loads(process.stdout.read())
    assert process.returncode == 130 and powers(result)[98e6] == pytest.approx(-35, abs=0.2)


@pytest.mark.parametrize(
    "flags, status, text",
    [
        (("--antenna", "RX"), 2, "cannot choose an antenna"),
        (("--center", "5G"), 2, "and not 5 GHz"),
        (("--format", "cu8"), 2, "--format is for recordings"),
        (("--channel", 1), 2, "there is no channel 1"),
        (("--gain", "loud"), 2, "'loud' is not a number"),
        (("--rate", "500k"), 0, "an RTL-SDR refuses 500 kS/s without a word"),
        (("--center", "10M"), 0, "its R820T tunes 24 MHz to 1.766 GHz"),
        (("--ppm", "1.4"), 0, "its correction is 1 ppm, where 1.4 ppm was asked for"),
        ((), 0, "with no --center, it is at 100 MHz"),
    ],
)
def test_what_rtl_tcp_refuses_or_rounds_is_said(cli, flags, status, text):
    with RtlTcp() as server:
        result = cli("analyze", server.address, "--duration", "0.05", "--settle", 0, *flags)
    assert result.status == status and text in result.err


def test_what_is_no_radio_is_refused(cli, monkeypatch):
    with RtlTcp(header=b"HTTP/1.1 400") as server:
        assert "no rtl_tcp server: it sent b'HTTP'" in cli("analyze", server.address).err
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"rtl_tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert f"cannot open {address}: Connection refused" in cli("detect", address).err
        with pytest.raises(ga.InputError, match="in a flowgraph"):
            ga.open_recording(address)
    monkeypatch.setitem(sys.modules, "SoapySDR", None)  # So that nothing can search.
    for source, text in {
        "rtl_tcp://": "not an address such as",
        "rtl_tcp://127.0.0.1:99999": "not an address such as",
        "soapy:": "name its driver",
        "soapy:driver=remote": "give remote= too",
        "soapy:driver=testradio": "install python3-soapysdr",
    }.items():
        result = cli("analyze", source)
        assert result.status == 2 and text in result.err, source
    assert "--gain is for a radio" in cli("analyze", "--demo", "--gain", 3).err
    assert "cannot be tuned" in cli("sweep", "a.cu8", "--range", "1M:2M").err


@pytest.mark.debian_tools
def test_soapy_through_the_red_pitayas_module():
    air = {7.05e6: -20, 7.3e6: -33, 7.71e6: -40}
    with RedPitaya(Receiver(air, 1e5, 6e5, stale=0.03)) as server:
        flags = "--rate", "250k", "--center", "7M", "--duration", 0.5, "--remove-dc"
        status, result, said = analyze(server.address, *flags)
        assert status == 0, said
        assert powers(result) == pytest.approx({7.05e6: -20}, abs=0.1)
        assert "and not 300 kS/s" in analyze(server.address, "--rate", "300k")[2]
        sweep = "sweep", server.address, "--rate", "500k", "--range", "7M:8M", "--count", 1
        done = run_python("-m", "gr_afterglow", *sweep, "--json")
    assert powers(json.loads(done.stdout)) == pytest.approx(air, abs=0.3)


@pytest.mark.debian_tools
def test_soapy_levels_overflows_and_rounding(soapy_module):
    flags = "--rate", "1.02M", "--center", "100.104M", "--gain", 7, "--antenna", "B"
    source = "soapy:driver=testradio,overflow=9000000"
    status, result, said = analyze(source, *flags, "--duration", 10, env=soapy_module)
    assert (status, result["samp_rate"], result["center_freq"]) == (0, 1e6, 100.1e6)
    assert powers(result)[100.3e6] == pytest.approx(-20 + 6 - 20, abs=0.05)
    assert (result["gaps"], result["lost_samples"], result["samples"]) == (1, 50_000, 9_950_000)
    for text in ("rate is 1 MS/s", "centre is 100.1 MHz", "gain is 6 dB"):
        assert text in said
    for flags, text in {
        ("--center", "1G"): "it takes 50 MHz to 103 MHz, and not 1 GHz",
        ("--antenna", "C"): "no antenna 'C', but A, B",
        ("--gain", "auto"): "it has no automatic gain",
    }.items():
        status, _, said = analyze("soapy:driver=testradio", *flags, env=soapy_module)
        assert status == 2 and text in said


@pytest.mark.debian_tools
def test_a_soapy_sweep_through_failures_steps_and_refusals(soapy_module):
    sweep = "sweep", "soapy:driver=testradio,fail=1500000", "--range", "100M:108M", "--rate", "2M"
    done = run_python("-m", "gr_afterglow", *sweep, "--count", 2, "--json", env=soapy_module)
    result = json.loads(done.stdout)
    (peak,) = result["peaks"]
    assert abs(peak["freq_hz"] - 100.3e6) < result["bin_hz"] and abs(peak["db"] + 20) < 0.2
    assert result["gaps"] >= 1 and result["missed_tunings"] == 14 and result["unseen_bins"] > 400
    assert done.stderr.count("cannot tune to") == 1 and "tunes in steps" in done.stderr
