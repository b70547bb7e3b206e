import importlib
import json
import os
import subprocess
import types
import warnings

import pytest
from hypothesis import HealthCheck, settings

import gr_afterglow
from gr_afterglow.frontends.cli.commands import main
from gr_afterglow.opencl.device import matching_devices
from support import NO_RECORDINGS, RECORDINGS, ROOT

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_report_header():
    # With no OpenCL device this raises, and the suite fails.
    return f"gr-afterglow {gr_afterglow.__version__} on {matching_devices()[0].name}"


@pytest.fixture(autouse=True)
def own_configuration(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(autouse=True)
def no_safe_plan_unasked():
    """A fault in a tuned kernel must fail its test, and not be worked around."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*(using a safer plan|not using \\w+ atomics)")
        yield


@pytest.fixture(params=["cpu", "gpu"])
def shape(request):
    return request.param


@pytest.fixture
def recordings():
    if not RECORDINGS.is_dir():
        pytest.skip(NO_RECORDINGS)
    return RECORDINGS


@pytest.fixture
def cli(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and out else None
        return types.SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run


@pytest.fixture(scope="session")
def display(tmp_path_factory):
    """A virtual screen."""
    number, into = os.pipe()
    server = subprocess.Popen(
        [
            "Xvfb",
            "-displayfd",
            str(into),
            "-screen",
            "0",
            "1400x900x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ],
        pass_fds=[into],
        stderr=subprocess.DEVNULL,
    )
    os.close(into)
    with os.fdopen(number) as told:
        name = f":{told.readline().strip()}"
    runtime = str(tmp_path_factory.mktemp("runtime"))
    yield {"DISPLAY": name, "QT_QPA_PLATFORM": "xcb", "XDG_RUNTIME_DIR": runtime}
    # Qt ends the process if its screen goes away, so the server ends after this process does.
    watcher = f"while kill -0 {os.getpid()} 2>/dev/null; do sleep 0.2; done; kill {server.pid}"
    subprocess.Popen(["sh", "-c", watcher], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def app(display):
    os.environ.update(display)
    yield importlib.import_module("gr_afterglow.frontends.qt").application()
    for name in display:
        del os.environ[name]


@pytest.fixture
def window(app):
    from screen import Window

    opened = []

    def open_window(*arguments, **settings):
        opened.append(Window(app, *arguments, **settings))
        return opened[-1]

    yield open_window
    for each in opened:
        each.close()


@pytest.fixture(scope="session")
def soapy_module(tmp_path_factory):
    """The environment in which SoapySDR finds the driver testradio."""
    folder = tmp_path_factory.mktemp("soapy")
    build = ["g++", "-O1", "-std=c++17", "-shared", "-fPIC", ROOT / "tests/soapy_module.cpp"]
    subprocess.run([*build, "-lSoapySDR", "-o", folder / "libtestradio.so"], check=True)
    return {"SOAPY_SDR_PLUGIN_PATH": str(folder)}
