"""Each way to install, with and without what the extension needs."""

import json
import os
import re
import subprocess
import sys

import pytest

from support import ROOT, tone, write_sigmf

pytestmark = pytest.mark.debian_tools
NO_COMPILER = {"CXX": "/no/such/c++", "CC": "/no/such/cc"}
LEFT_OUT = "Leaving out the extension _native"


@pytest.fixture
def run(tmp_path):
    """Runs a command away from the source tree. Returns all that it printed, on one line."""
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command, **variables):
        done = subprocess.run(
            list(map(str, command)),
            cwd=tmp_path,
            env={**clean, **variables},
            capture_output=True,
            text=True,
            timeout=500,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return run


@pytest.fixture
def recording(tmp_path):
    return write_sigmf(tmp_path / "r", tone(9000, 0.125, -20))


def configure(python=sys.executable):
    return "cmake", "-S", ROOT, "-B", "build", f"-DPython_EXECUTABLE={python}"


@pytest.mark.parametrize("compiler", [True, False], ids=["compiler", "no_compiler"])
@pytest.mark.parametrize("way", ["cmake", "wheel"])
def test_an_installed_copy_does_the_main_job(run, recording, tmp_path, way, compiler):
    prefix, tools = tmp_path / "prefix", {} if compiler else NO_COMPILER
    python, command = prefix / "bin/python", prefix / "bin/afterglow"
    run(sys.executable, "-m", "venv", "--system-site-packages", prefix)
    if way == "cmake":
        assert (LEFT_OUT in run(*configure(python), **tools)) != compiler
        built = run("make", "-C", "build", "install", **tools)
        assert (prefix / "share/gnuradio/grc/blocks/afterglow_analyzer.block.yml").exists()
        assert "export PATH" not in built
    else:
        built = run(python, "-m", "pip", "wheel", "-v", "--no-deps", ROOT, **tools)
        run(python, "-m", "pip", "install", f"{next(tmp_path.glob('*.whl'))}[gui]")
    assert (LEFT_OUT in built) != compiler
    assert not list(prefix.glob("lib/*/site-packages/gnuradio/__init__.*"))

    found = run(command, "analyze", recording, "--json", "--png", "r.png")
    assert json.JSONDecoder().raw_decode(found)[0]["peak"]["freq_hz"] == 100.125e6
    assert "peak -20.00 dBFS" in run(python, ROOT / "examples/analyze_recording.py", recording)
    assert "logged" in run(command, "monitor", recording, "--out", "log", "--serve", 0)
    said = run(command, "install-grc", "--dir", "blocks")
    assert sorted(os.listdir(tmp_path / "blocks")) == sorted(os.listdir(ROOT / "grc"))
    assert ("_native is not built" in said) != compiler
    assert len(list(prefix.glob("lib/*/site-packages/gr_afterglow/_native*"))) == compiler


def test_ctest_passes_with_no_compiler_and_one_added_later_is_found(run):
    assert "for lack of a C++ compiler" in run(*configure(), **NO_COMPILER)
    run("make", "-C", "build", **NO_COMPILER)
    assert "Passed" in run("ctest", "--test-dir", "build", "-R", "qa_stages")
    assert LEFT_OUT not in run(*configure())
    assert "_native" in run("make", "-C", "build", "help")


@pytest.mark.parametrize(
    ("flag", "lacking"),
    [
        ("-DCMAKE_DISABLE_FIND_PACKAGE_pybind11=ON", "pybind11"),
        ("-DPython_INCLUDE_DIR=/no/such/include", "Python's headers"),
    ],
)
def test_cmake_names_what_else_the_extension_lacks(run, tmp_path, flag, lacking):
    run(*configure(), flag, f"-DCMAKE_INSTALL_PREFIX={tmp_path / 'prefix'}")
    assert f"{LEFT_OUT}, for lack of {lacking}." in run("make", "-C", "build", "install")
    assert run("prefix/bin/afterglow", "--version").startswith("gr-afterglow")


def test_a_custom_prefix_works_with_the_lines_that_the_install_prints(run, recording, tmp_path):
    run(*configure(), f"-DCMAKE_INSTALL_PREFIX={tmp_path / 'my sdr'}", **NO_COMPILER)
    exports = re.findall(r'export \w+="[^"]*"', run("make", "-C", "build", "install"))
    assert len(exports) == 3

    def shell(line, *arguments):
        return run("sh", "-ec", "; ".join([*exports, line]), *arguments, HOME=str(tmp_path))

    assert "-20.00 dBFS" in run("my sdr/bin/afterglow", "analyze", recording)
    assert shell("command -v afterglow") == str(tmp_path / "my sdr/bin/afterglow")
    where = "from gnuradio import afterglow; print(afterglow.__file__)"
    assert shell('"$0" -c "$1"', sys.executable, where).startswith(str(tmp_path / "my sdr"))
    shell("grcc 'my sdr/share/gnuradio/examples/afterglow/analyzer_peaks.grc'")
    assert "freq_hz" in shell('"$0" analyzer_peaks.py', sys.executable)
