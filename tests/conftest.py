"""Settings for all the tests, which the processes that they start inherit."""

import os

os.environ.setdefault("PLAIT_VULKAN_VALIDATE", "1")
