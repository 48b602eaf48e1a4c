plait_stage(frontend USES calls graph library runtime syntax)
