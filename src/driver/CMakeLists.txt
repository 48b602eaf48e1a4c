plait_stage(driver USES cache cpu frontend graph loops shaders)
