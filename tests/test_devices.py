"""`plait.devices()`, and how Vulkan is loaded."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest

import plait


def run(program: str, **environment: str) -> subprocess.CompletedProcess[str]:
    """Vulkan is loaded once in a process, so each setting needs a new one."""
    return subprocess.run(
        [sys.executable, "-c", f"import os, sys, plait\n{program}"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def output(program: str, **environment: str) -> str:
    result = run(program, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_the_cpu_comes_first_and_then_the_vulkan_devices() -> None:
    cpu, *others = plait.devices()
    assert (cpu.id, cpu.kind, cpu.float64) == ("cpu", "cpu", True)
    assert others, "The tests need a Vulkan device; Mesa's lavapipe will do."
    assert [device.id for device in others] == [f"vulkan:{number}" for number in range(len(others))]
    assert {device.kind for device in others} <= {"discrete", "integrated", "virtual", "software", "other"}
    assert all(device.name and device.memory > 2**26 for device in (cpu, *others))
    with pytest.raises(dataclasses.FrozenInstanceError):
        cpu.id = "vulkan:0"  # type: ignore[misc]


def test_vulkan_is_loaded_only_when_it_is_asked_for() -> None:
    program = """
def is_loaded():
    return "libvulkan" in open("/proc/self/maps").read()
plait.jit(lambda x: x + 1)(1)
print(is_loaded())
plait.devices()
print(is_loaded())
"""
    assert output(program).split() == ["False", "True"]


def test_without_a_driver_there_is_only_the_cpu() -> None:
    program = "print([device.id for device in plait.devices()])"
    assert output(program, VK_ICD_FILENAMES="/missing.json", VK_DRIVER_FILES="/missing.json") == "['cpu']"


def test_without_a_loader_there_is_only_the_cpu(tmp_path: Path) -> None:
    # The search for a library ends at the first file of its name, even an empty one.
    for name in ("libvulkan.so.1", "libvulkan.so"):
        (tmp_path / name).touch()
    folders = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])])
    assert output("print([device.id for device in plait.devices()])", LD_LIBRARY_PATH=folders) == "['cpu']"


def test_limits_take_features_away() -> None:
    program = "print({device.float64 for device in plait.devices()[1:]})"
    assert output(program, PLAIT_VULKAN_LIMITS="groups=8,float64=0") == "{False}"


def test_an_unknown_limit_is_named() -> None:
    errors = run("plait.devices()", PLAIT_VULKAN_LIMITS="float46=0").stderr
    assert "ValueError: PLAIT_VULKAN_LIMITS has no limit 'float46'; there are int64, float64," in errors


def test_validation_needs_its_layer() -> None:
    errors = run("plait.devices()", PLAIT_VULKAN_VALIDATE="1", VK_LAYER_PATH="/missing").stderr
    assert "RuntimeError: PLAIT_VULKAN_VALIDATE asks for the Khronos validation layer" in errors


def test_a_forked_child_is_refused_and_exits_cleanly() -> None:
    program = """
plait.devices()
if os.fork() == 0:
    try:
        plait.devices()
    except RuntimeError as error:
        print(error)
else:
    print(os.wait()[1])
"""
    refusal, status = output(program).splitlines()
    assert "forked after Vulkan was loaded" in refusal
    assert status == "0"
