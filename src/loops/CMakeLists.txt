plait_stage(loops USES dependence ir)
