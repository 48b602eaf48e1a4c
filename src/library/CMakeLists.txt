plait_stage(library USES graph)
