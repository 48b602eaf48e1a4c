plait_stage(frontend SOURCES calls.cpp expressions.cpp frame.cpp statements.cpp USES graph library syntax)
