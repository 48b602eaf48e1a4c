plait_stage(ir)
