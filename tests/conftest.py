"""Settings for all the tests, which the processes that they start inherit."""

import atexit
import os
import shutil
import tempfile

import pytest

os.environ.setdefault("PLAIT_VULKAN_VALIDATE", "1")
# Older validation layers look for hazards between submissions only if the environment says so.
os.environ.setdefault("VK_LAYER_ENABLES", "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT")

# Never the user's. All the tests share it, so two programs with one key would fail one of them.
os.environ["PLAIT_CACHE_DIR"] = tempfile.mkdtemp(prefix="plait-tests-")
atexit.register(shutil.rmtree, os.environ["PLAIT_CACHE_DIR"], ignore_errors=True)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A folder of the test's own, which does not exist yet."""
    monkeypatch.setenv("PLAIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
