"""What a name says: the right value, or none, or a warning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gr_afterglow.sources.recordings.encoding import Encoding
from gr_afterglow.sources.recordings.names import hints_in

# The name, the type, the rate and the centre.
SURE = [
    ("g001_433.92M_250k.cu8", "cu8", 250e3, 433.92e6),
    ("G001_250K_433.92m.CU8", "cu8", 250e3, 433.92e6),
    ("x 868,3 MHz 2.4Msps.cs16", "sc16", 2.4e6, 868.3e6),
    ("gqrx_20240131_120000_144500000_1800000_fc.raw", "cf32", 1.8e6, 144.5e6),
    ("gqrx_20240131_120000_144500000_1800000_fc.cs16", "sc16", 1.8e6, 144.5e6),
    ("baseband_144500000Hz_12-00-00_31-01-2024.wav", None, None, 144.5e6),
    ("HDSDR_20170821_180000Z_7086kHz_RF.wav", None, None, 7.086e6),
    ("SDRuno_20200907_184033Z_10000kHz.wav", None, None, 10e6),
    ("20171127T104156Z_77500_DF0KL_iq.wav", None, None, 77.5e3),
    ("kiwi.local_2021-03-01T10_00_00Z_7074.50_iq.wav", None, None, 7074.5e3),
    ("HackRF-20200101_101010-433_92MHz-2MSps-2MHz.complex16s", "sc8", 2e6, 433.92e6),
    ("USRP-13,560MHz-20MSps-20MHz.complex32s", "sc16", 20e6, 13.56e6),
    ("2024-01-02_03-04-05_6000000SPS_1701300000Hz.f32", "cf32", 6e6, 1701.3e6),
    ("2024-01-02_03-04-05-678_6000000SPS_1701300000Hz.s16", "sc16", 6e6, 1701.3e6),
    ("gamutrf_recording_gain40_1680000000_915000000Hz_2048000sps.s16", "sc16", 2.048e6, 915e6),
    ("sigdigger_20220101_120000Z_2400000_433920000_float32_iq.raw", "cf32", 2.4e6, 433.92e6),
    ("name-f9.150000e+08-s2.000000e+06-t20240524014205.cfile", "cf32", 2e6, 915e6),
    ("signal.1.92M.amar.dat", "cf32", 1.92e6, None),
    ("signal_sidelink_f5.92e9_s11.52e6_50prb_1ms.dat", "cf32", 11.52e6, 5.92e9),
    ("cap.sc8.1090M_10s_take2.bin", "sc8", None, 1090e6),
    ("tone_100M_1000k.cf32", "cf32", 1e6, 1e8),
    ("wspr_40m_7038.6kHz_12ksps.cf32", "cf32", 12e3, 7038.6e3),
    ("40m_band.cf32", "cf32", None, None),
    ("4G_20MHz_1815MHz_30.72Msps.cf32", "cf32", 30.72e6, 1815e6),
    ("20200101T120000Z_001_433.92MHz_2Msps.cu8", "cu8", 2e6, 433.92e6),
    ("20171127T104156Z_7074000_dl1m_160m_iq.wav", None, None, 7.074e6),
    ("bd_433.92M_250k.cu8", "cu8", 250e3, 433.92e6),
    ("run2.433.92M.250k.cu8", "cu8", 250e3, 433.92e6),
    ("cap_2024-01-15_433MHz.cu8", "cu8", None, 433e6),
    ("wifi_Freq2461.000MHzFs15000kHz.cs8", "sc8", 15e6, 2461e6),
    ("gsm_f935.2M_s1M.cfile", "cf32", 1e6, 935.2e6),
    ("freq_2437_rate_2000.cf32", "cf32", None, None),
    ("baud_rate_9600_437.5MHz.cf32", "cf32", None, 437.5e6),
    ("lora_915MHz_125kHz.cf32", "cf32", None, 915e6),
    ("lora_868.3M_500k_2Msps.cf32", "cf32", 2e6, 868.3e6),
    ("868M_bw_125k_1024k.cu8", "cu8", 1024e3, 868e6),
    ("125k_bw_868M.cu8", "cu8", None, 868e6),
    ("gmsk_4k8_8sps_436p5MHz.cf32", "cf32", None, 436.5e6),
    ("fs2.4M_fc433.92M.cu8", "cu8", 2.4e6, 433.92e6),
    ("freq_433920000_rate_2000000_iq_int16.bin", "sc16", 2e6, 433.92e6),
    ("wwv_10MHz_48ksps.cf32", "cf32", 48e3, 10e6),
    ("cu8_or_cs16.bin", None, None, None),
    ("speech.s16", None, None, None),
]
DOUBTFUL = [
    ("rtl_868.625M_2M4.complex16u", "cu8", 2.4e6, 868.625e6),
    ("rtl_4MHz_915M.cfile", "cf32", 4e6, 915e6),
    ("only_2M4.cu8", "cu8", None, None),
    ("two_250k_1024k.fc32", "cf32", None, None),
    ("rfid_13.56MHz_25MHz.cf32", "cf32", 25e6, 13.56e6),
    ("wlan_ch11_40MHz.cf32", "cf32", 40e6, None),
    ("ft8_40M_48k.cf32", "cf32", 48e3, 40e6),
    ("x_2.048M.cu8", "cu8", None, 2.048e6),
    ("range_100m.cu8", "cu8", None, 100e6),
    ("fm_88-108MHz.cs8", "sc8", None, 108e6),
    ("fm_100_3MHz.cu8", "cu8", None, 100.3e6),
    ("lora_868_1Msps.cf32", "cf32", 1e6, None),
    ("sr_433.92M_250k.cu8", "cu8", 250e3, 433.92e6),
    ("fm98.5MHz_2Msps.cu8", "cu8", 2e6, 5e6),
    ("rec_20240101_2_4Msps_433.92M.cu8", "cu8", 4e6, 433.92e6),
    ("rec_433900k.cu8", "cu8", 433.9e6, None),
    ("lte_10MHz.cf32", "cf32", None, None),
    ("lora_868.1M_1MHz.cu8", "cu8", 1e6, 868.1e6),
    ("keyfob_433-92MHz.cu8", "cu8", None, 433.92e6),
    ("cap_433MHz_2_048Msps.cu8", "cu8", 2.048e6, 433e6),
    ("adsb-1_1090MHz-2Msps_12.5k.cu8.xcf", "cu8", 2e6, 1090e6),
    ("x_100000Hz_48000sps.f32", "f32", 48e3, 1e5),
    ("gqrx_20240131_120000_144500000_1800000_fc.f32", "f32", 1.8e6, 144.5e6),
    ("gqrx_20240131_120000_144500000_1800000_fc_decimated_48k.raw", "cf32", 1.8e6, 144.5e6),
    ("fsk_38.4k_868M.cf32", "cf32", 38.4e3, 868e6),
    ("gpssim_2.6M.cs8", "sc8", None, 2.6e6),
    ("cap_100M_samples.cf32", "cf32", None, 100e6),
    ("adsb_1,090MHz.cu8", "cu8", None, 1.09e6),
    ("ism_433MHz_868MHz.cu8", "cu8", None, 868e6),
    ("7074k.cf32", "cf32", 7074e3, None),
    ("gps_int8.bin", "sc8", None, None),
    ("iq_dump.f32", "f32", None, None),
]


@pytest.mark.parametrize("row", SURE + DOUBTFUL, ids=lambda row: row[0])
def test_names(row):
    hints = hints_in(row[0])
    kind = hints.datatype and str(Encoding.named(hints.datatype.value))
    numbers = [guess and guess.value for guess in (hints.samp_rate, hints.center_freq)]
    assert (row[0], kind, *numbers) == row
    assert bool(hints.doubts) == (row in DOUBTFUL)


PARTS = [
    "_",
    "-",
    ".",
    ",",
    " ",
    "0",
    "1",
    "20",
    "433",
    "9" * 12,
    "e",
    "e+",
    "p",
    "k",
    "M",
    "m",
    "G",
]
PARTS += ["Hz", "sps", "s", "f", "fs", "bw", "if", "fc", "_fc", "wifi", "lte", "\u0663", "\u212a"]


@settings(max_examples=3000)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join))
def test_any_name_gives_values_that_can_be_used(name):
    hints = hints_in(name)
    assert not hints.samp_rate or 1e-6 <= hints.samp_rate.value <= 1e15
    assert not hints.center_freq or abs(hints.center_freq.value) <= 1e18
