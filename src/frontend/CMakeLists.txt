plait_stage(frontend USES graph library syntax)
