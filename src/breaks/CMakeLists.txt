plait_stage(breaks USES syntax)
