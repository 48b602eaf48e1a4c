plait_stage(driver SOURCES pipeline.cpp USES cpu frontend graph loops)
