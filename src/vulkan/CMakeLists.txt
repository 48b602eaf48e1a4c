plait_stage(vulkan USES runtime LINKS plait::volk)
