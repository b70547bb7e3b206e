"""The self-test passes, covers every kernel, and reports what is planted for it."""

import re
import subprocess
import sys
import time

import numpy as np
import pytest

from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.verify.selftest.case import Buffer, Case, output
from gr_afterglow.verify.selftest.cases import all_cases
from gr_afterglow.verify.selftest.runner import run_cases
from support import ROOT, environment

# In one process, since the runner would keep each child's complaints to itself.
UNDER_OCLGRIND = """
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.verify.selftest import cases, runner
device = matching_devices("oclgrind")[0]
for case in cases.all_cases():
    if not runner._obstacle(case, device):
        print(case.kernel, runner._fault(case, device) or "right")
"""


def test_every_kernel_has_a_case():
    sources = "".join(path.read_text() for path in (ROOT / "kernels").glob("*.cl"))
    assert set(re.findall(r"__kernel[^;{]*?void (\w+)\(", sources)) == {
        case.kernel for case in all_cases()
    }


def test_the_device_passes(cli):
    done = cli("selftest", "--json")
    assert done.status == 0, [case for case in done.json["cases"] if case["status"] == "fail"]
    skipped = [case["reason"] for case in done.json["cases"] if case["status"] == "skip"]
    assert all("generic address space" in reason for reason in skipped)
    assert done.json["passed"] + len(skipped) == len(all_cases())


def test_wrong_hanging_and_broken_kernels_are_reported(tmp_path):
    device = matching_devices()[0]
    bodies = {"right": "*out = 7;", "wrong": "*out = 8;", "silent": "", "broken": "nonsense"}
    if device.type == "cpu":  # On a GPU it could take the screen with it.
        bodies["hanging"] = "while (*out != 7) {}"
    cases = []
    for name, body in bodies.items():
        (tmp_path / f"{name}.cl").write_text(
            f"__kernel void k(__global volatile int *out) {{ {body} }}"
        )
        cases.append(
            Case(name, tmp_path / f"{name}.cl", "k", (1,), (1,), {"out": output(np.int32([7]))})
        )
    found = {o.name: f"{o.status} {o.reason}" for o in run_cases(cases, device, 3)}
    assert found.pop("right") == "pass "
    causes = {
        "wrong": "is 8, not 7",
        "silent": "not 7",
        "broken": "does not build",
        "hanging": "timed out",
    }
    assert all(said.startswith("fail") and causes[name] in said for name, said in found.items()), (
        found
    )


def test_compiling_does_not_count_against_the_time_limit(tmp_path):
    """Its process alone takes longer than the limit to start, and the text was never compiled."""
    steps = "".join(f"x = sin(x) * {time.time_ns() % 10**9 + n}e-9f;" for n in range(300))
    path = tmp_path / "slow.cl"
    path.write_text(f"__kernel void k(__global float *a) {{ float x = a[0]; {steps} a[0] = x; }}")
    case = Case("slow", path, "k", (1,), (1,), {"a": Buffer(np.float32([0]), np.float32([0]))})
    (outcome,) = run_cases([case], matching_devices()[0], 0.25)
    assert (outcome.status, outcome.reason) == ("pass", "") and outcome.seconds > 0.25


@pytest.mark.debian_tools
def test_oclgrind_finds_no_race_and_no_stray_access():
    racy = """
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
source = "__kernel void k(__global int *a) { a[0] = get_global_id(0); }"
program = cl.Program(context, source).build()
program.k(cl.CommandQueue(context), (4,), (4,), cl.Buffer(context, 1, 4)).wait()
"""

    def grind(code):
        command = [
            "oclgrind",
            "--data-races",
            *(
                "--build-options",
                "-cl-opt-disable -Dalways_inline=noinline -w",
            ),  # It cannot run all of LLVM.
            "--local-mem-size",
            "65536",
            sys.executable,
            "-W",
            "ignore",
            "-c",
            code,
        ]
        return subprocess.run(
            command,
            env=environment(PYOPENCL_NO_CACHE="1"),
            capture_output=True,
            text=True,
            timeout=500,
        )

    assert "data race" in grind(racy).stderr  # It exits with 0 whatever it finds.
    done = grind(UNDER_OCLGRIND)
    assert done.stderr == ""
    results = [line.split(maxsplit=1) for line in done.stdout.splitlines()]
    assert {kernel for kernel, _ in results} == {case.kernel for case in all_cases()}
    assert {verdict for _, verdict in results} == {"right"}
