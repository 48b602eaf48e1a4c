plait_stage(loops USES ir)
