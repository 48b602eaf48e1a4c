plait_stage(syntax)
