plait_stage(vulkan USES runtime shaders LINKS plait::volk)
