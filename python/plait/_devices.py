"""The devices that compiled code can run on."""

import os
import platform
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from plait import _core


@dataclass(frozen=True)
class Device:
    """One of `plait.devices()`."""

    id: str
    """What `jit(device=...)` takes: "cpu", or such as "vulkan:0"."""
    name: str
    kind: Literal["cpu", "discrete", "integrated", "virtual", "software", "other"]
    memory: int
    """In bytes."""
    float64: bool
    """Whether it computes in double precision."""


def devices() -> list[Device]:
    """List the CPU, and then each device that has Vulkan 1.1 and can compute.

    This loads Vulkan, which a process forked afterwards cannot use. Without a Vulkan loader or driver, the
    list has only the CPU.
    """
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cpu = Device("cpu", _processor_name(), "cpu", memory, float64=True)
    return [cpu, *(Device(f"vulkan:{row[0]}", *row[1:]) for row in _core.vulkan_devices())]


def _processor_name() -> str:
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
