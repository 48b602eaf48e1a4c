"""Settings for all the tests, which the processes that they start inherit."""

import os

os.environ.setdefault("PLAIT_VULKAN_VALIDATE", "1")
# Older validation layers look for hazards between submissions only if the environment says so.
os.environ.setdefault("VK_LAYER_ENABLES", "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT")
