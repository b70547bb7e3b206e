"""Packages that are too old are refused, at the floors that pip enforces."""

import re

import pytest

from gr_afterglow import DeviceError
from gr_afterglow.core import versions
from support import ROOT, run_python, tone, write_sigmf

WINDOW = ["view", "r.sigmf-meta", "--screenshot", "r.png"]
PICTURE = ["analyze", "r.sigmf-meta", "--png", "r.png"]
NEEDS_QT = pytest.mark.debian_tools


def test_the_floors_are_those_of_pyproject():
    floors = dict(re.findall(r'"(\w+)>=([\d.]+)"', (ROOT / "pyproject.toml").read_text()))
    assert {**floors, "GNU Radio": "3.10"}.items() >= versions.OLDEST.items()


@pytest.mark.parametrize("found", ["0.12.4", "0.12.10", "0.13.0rc1", "1.0", "0.14.0.dev0+g1a2b"])
def test_versions_compare_as_numbers(found):
    versions.require("pyqtgraph", found)
    with pytest.raises(ImportError, match=re.escape(f"pyopencl {found} is too old")):
        versions.require("pyopencl", found)


@pytest.mark.parametrize(
    ("package", "attribute", "found", "arguments"),
    [
        ("numpy", "numpy.__version__", "1.20.3", PICTURE),
        ("matplotlib", "matplotlib.__version__", "3.4.3", PICTURE),
        pytest.param("matplotlib", "matplotlib.__version__", "3.4.3", WINDOW, marks=NEEDS_QT),
        pytest.param("pyqtgraph", "pyqtgraph.__version__", "0.12.3", WINDOW, marks=NEEDS_QT),
        pytest.param("PyQt5", "PyQt5.QtCore.PYQT_VERSION_STR", "5.14.1", WINDOW, marks=NEEDS_QT),
    ],
)
def test_the_command_refuses_an_old_package_in_one_line(
    tmp_path, package, attribute, found, arguments
):
    write_sigmf(tmp_path / "r", tone(9000, 0.125, -20))
    code = f"""
import sys, {attribute.rpartition(".")[0]}
{attribute} = {found!r}
from gr_afterglow.frontends.cli.commands import main
sys.exit(main({arguments!r}))
"""
    done, needed = run_python("-c", code, cwd=tmp_path), versions.OLDEST[package]
    assert done.returncode == 1 and not (tmp_path / "r.png").exists()
    assert done.stderr.splitlines() == [
        f"afterglow: error: {package} {found} is too old: version {needed} or later is needed"
    ]


def test_the_blocks_refuse_an_old_gnu_radio():
    code = """
from gnuradio import afterglow, gr
gr.api_version = lambda: "9"
afterglow.analyzer
"""
    last = run_python("-c", code).stderr.splitlines()[-1]
    assert last.endswith("GNU Radio 3.9 is too old: version 3.10 or later is needed")


def test_an_old_pyopencl_is_refused_only_on_the_pocl_that_it_fails_on():
    new_pocl = "OpenCL 3.0 PoCL 3.1+debian  Linux"
    versions.require_pyopencl_for("OpenCL 2.0 pocl 1.8  Linux", "2021.2.13")
    versions.require_pyopencl_for(new_pocl, "2022.1.6")
    with pytest.raises(DeviceError, match=r"pyopencl 2021\.2\.13 .* 2022\.1\.6 or later"):
        versions.require_pyopencl_for(new_pocl, "2021.2.13")
