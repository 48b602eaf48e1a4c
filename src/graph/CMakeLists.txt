plait_stage(graph USES ir syntax)
