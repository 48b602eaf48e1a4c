plait_stage(shaders USES ir loops spirv)
