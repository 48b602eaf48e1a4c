plait_stage(dependence LINKS plait::isl)
