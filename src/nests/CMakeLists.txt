plait_stage(nests USES dependence syntax)
