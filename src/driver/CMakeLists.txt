plait_stage(driver USES cpu frontend graph loops shaders)
