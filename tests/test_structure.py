"""The shape of the code: what imports what, what stays private, and what is generated."""

import ast
import inspect
import re
import shutil
import subprocess

import pytest

import gr_afterglow
from gr_afterglow.opencl.device import Device, build_options
from gr_afterglow.opencl.kernel_source import kernel_folder, program_source
from gr_afterglow.opencl.ops.launch import Kernel
from gr_afterglow.verify.selftest.cases import all_cases
from support import ROOT, noise, run_python, tone

SOURCES = {
    ".".join(path.relative_to(ROOT / "python").with_suffix("").parts): ast.parse(path.read_text())
    for path in (ROOT / "python").rglob("*.py")
}
_BELOW_THE_ENGINE = {"core", "results", "opencl"}
_BELOW_THE_VIEWS = _BELOW_THE_ENGINE | {"engine", "sources"}
MAY_IMPORT = {
    "core": set(),
    "results": {"core"},
    "sources": {"core"},
    "opencl": {"core", "results"},
    "engine": _BELOW_THE_ENGINE,
    "log": {"core", "results"},
    "monitor": _BELOW_THE_ENGINE | {"engine", "log"},
    "live": _BELOW_THE_VIEWS | {"log"},
    "offline": _BELOW_THE_VIEWS,
    "verify": _BELOW_THE_VIEWS | {"offline", "blocks"},
    "qt": {"core", "results", "live"},
    "web": {"core", "results", "live", "log"},
    "cli": _BELOW_THE_VIEWS | {"live", "log", "monitor", "offline", "verify", "qt", "web"},
    "blocks": _BELOW_THE_VIEWS | {"live", "log", "monitor", "qt", "web"},
}
ONLY_IN = {
    "pyopencl": {"opencl"},
    "PyQt5": {"qt", "cli", "blocks"},
    "pyqtgraph": {"qt"},
    "aiohttp": {"web"},
    "sqlite3": {"log"},
    "gnuradio": {"blocks", "verify"},
    "pmt": {"blocks", "verify"},
    "unittest": set(),
    "subprocess": set(),
}


def folder_of(module):
    if module.startswith("gnuradio.afterglow"):
        return "blocks"
    found = re.match(r"gr_afterglow\.(?:frontends\.)?(?!frontends)([a-z]\w*)", module)
    return found and found[1]


def imports_of(module, tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = module.split(".")[: -node.level] if node.level else []
            yield from (".".join(filter(None, [*base, node.module, n.name])) for n in node.names)


def test_imports_point_one_way():
    wrong = []
    for module, tree in SOURCES.items():
        own = folder_of(module)
        for imported in imports_of(module, tree) if own else ():
            is_upward = folder_of(imported) not in (None, own, *MAY_IMPORT[own])
            if is_upward or own not in ONLY_IN.get(imported.split(".")[0], {own}):
                wrong.append(f"{module} imports {imported}")
    assert wrong == []
    assert {folder_of(module) for module in SOURCES} - {None} == set(MAY_IMPORT)


def reaches_inside(tree):
    for node in ast.walk(tree):
        is_private = isinstance(node, ast.Attribute) and re.match(r"_(?!_)", node.attr)
        if is_private and ast.unparse(node.value) not in ("self", "cls", "super()", "os"):
            yield ast.unparse(node)


def test_no_object_reaches_into_another():
    assert list(reaches_inside(ast.parse("self._a._b; self._c; x._d"))) == ["self._a._b", "x._d"]
    assert [(name, each) for name, tree in SOURCES.items() for each in reaches_inside(tree)] == []


def test_help_shows_every_argument_of_the_public_classes():
    for name in ("Analyzer", "Trigger", "PowerSpectrum", "Histogram", "Peaks"):
        parameters = inspect.signature(getattr(gr_afterglow, name)).parameters
        assert "device" in parameters and "settings" not in parameters
    assert inspect.signature(gr_afterglow.Trigger).parameters["fft_size"].default == 1024


@pytest.mark.debian_tools
def test_the_generated_files_are_fresh():
    from codegen.__main__ import generated_files

    made = dict(generated_files())
    stale = [path.name for path, text in made.items() if path.read_text() != text]
    assert stale == [], "run scripts/generate"
    assert set((ROOT / "grc").iterdir()) <= set(made)


@pytest.mark.debian_tools
def test_one_declaration_gives_a_setting_everything(tmp_path):
    for folder in ("python", "codegen", "grc", "docs", "kernels"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    declared = tmp_path / "python/gr_afterglow/core/settings/analysis.py"
    new = 'tilt: float = setting(2.5, number(0, 9), "Tilt", "A slope", RESTART, flag="DB")'
    declared.write_text(
        declared.read_text().replace("    overlap: float", f"    {new}\n    overlap: float")
    )
    use = """
from gnuradio import afterglow
import numpy as np
block = afterglow.analyzer(1e6, tilt=1)
block._engine.feed(np.ones(5000, "c8"))
print(block.set_tilt(10), block.snapshot().spectra, block.set_tilt(3), block.snapshot().spectra)
"""
    there = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "python")}}
    assert run_python("-m", "codegen", **there).returncode == 0
    assert run_python("-c", use, **there).stdout.splitlines()[-1] == "False 8 True 0"
    assert "--tilt DB" in run_python("-m", "gr_afterglow", "analyze", "--help", **there).stdout
    for path, expected in {
        "grc/afterglow_qt_sink.block.yml": ("id: tilt", "set_tilt(${tilt})", "0 <= tilt <= 9"),
        "python/gr_afterglow/__init__.pyi": ("tilt: float = 2.5",),
        "python/gnuradio/afterglow/__init__.pyi": ("def set_tilt(self, tilt: float)",),
        "docs/settings.md": ("| `tilt` | A slope | 2.5 | 0 to 9 | restarts | `--tilt` |",),
    }.items():
        assert all(text in (tmp_path / path).read_text() for text in expected), path


@pytest.mark.debian_tools
def test_a_type_checker_finds_a_users_mistakes(tmp_path):
    (tmp_path / "user.py").write_text("""import gr_afterglow as ga
from gnuradio import afterglow
trigger: ga.Analyzer = ga.Trigger(1e6, fft_size=512, mask_db=[(0, -3)], device="cpu")
rate: float = trigger.snapshot().settings.samp_rate
taken: bool = afterglow.qt_sink(title="a", window=[1, 2]).set_fft_size(64)
ga.Analyzer(1e6, fft_sise=512)  # wrong
ga.PowerSpectrum(1e6, levels=5)  # wrong
trigger.configure(overlap="half")  # wrong
afterglow.trigger(1e6, holdoff=None)  # wrong
afterglow.analyzer(1e6).set_overlap("half")  # wrong
ga.Analyser  # wrong
""")
    done = run_python("-m", "mypy", tmp_path / "user.py", cwd=ROOT, timeout=550)
    assert re.findall(r"user.py:(\d+): error", done.stdout) == ["6", "7", "8", "9", "10", "11"]
    assert all(
        (ROOT / "python" / each / "py.typed").exists()
        for each in ("gr_afterglow", "gnuradio/afterglow")
    )


def parameters_of(file, defines, kernel):
    """As the C preprocessor leaves them."""
    options = [each for each in build_options(defines) if each.startswith("-D")]
    source = program_source(kernel_folder() / file)
    done = subprocess.run(
        ["gcc", "-E", "-P", "-w", *options, "-"], input=source, capture_output=True, text=True
    )
    listed = re.search(rf"void {kernel}\((.*?)\)\s*{{", done.stdout, re.DOTALL)[1]
    return [re.search(r"(\w+)\s*$", each)[1] for each in listed.split(",")]


@pytest.mark.debian_tools
def test_arguments_have_the_names_and_the_order_of_their_kernels(monkeypatch):
    origins, launches = {}, {}
    build, make, launch = Device.program, Kernel.__init__, Kernel.__call__

    def noted_program(device, file, defines, *rest, **more):
        program = build(device, file, defines, *rest, **more)
        origins[id(program)] = file, defines
        return program

    def noted_kernel(kernel, queue, program, name):
        make(kernel, queue, program, name)
        kernel.origin = origins[id(program)]

    def noted_launch(kernel, *sizes, **arguments):
        launches[kernel.origin[0], kernel.name, tuple(arguments)] = kernel.origin[1]
        return launch(kernel, *sizes, **arguments)

    monkeypatch.setattr(Device, "program", noted_program)
    monkeypatch.setattr(Kernel, "__init__", noted_kernel)
    monkeypatch.setattr(Kernel, "__call__", noted_launch)
    ga = gr_afterglow
    for shape in ("cpu", "gpu"):
        trigger = ga.Trigger(1e6, shape=shape)
        ga.Histogram(100, 5, shape=shape)
        trigger.feed([0j] * 200_000)
        ga.Downconvert(1e6, 0, 10, shape=shape)
        trigger.snapshot(), trigger._engine.pipeline.accumulator.glance(1e-4)
        ga.PowerSpectrum(1e6, shape=shape)
        sweep = ga.Sweep(1e6, 0, 1e5, tune=bool, settle=0, shape=shape)
        sweep.feed(noise(sweep.needs()))
        ga.Detector(1e6, shape=shape).feed(noise(300_000, -50) + tone(300_000, 0.1, -20))
    ga.Analyzer(1e6, fft_size=2**20, shape="gpu"), ga.Peaks(1000)
    for lanes in (8, 1):  # With one lane, a CPU device takes the stages' GPU shape.
        monkeypatch.setattr(trigger.device, "cpu_lanes", lanes)
        ga.Unpack("cu8"), ga.Pad((3, 5), (4, 8)), ga.Quantize(), ga.Equalize(1000), ga.MinMax(1000)
    launched = {kernel for _, kernel, _ in launches}
    assert {case.kernel for case in all_cases()} - launched == {"put_low_everywhere"}
    for case in all_cases():
        launches[case.file, case.kernel, tuple(case.arguments)] = case.defines
    for (file, kernel, names), defines in launches.items():
        assert list(names) == parameters_of(file, defines, kernel), kernel
