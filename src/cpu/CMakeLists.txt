plait_stage(cpu SOURCES emit.cpp executable.cpp jit.cpp math_calls.cpp values.cpp USES loops runtime LINKS plait::llvm plait::sleef)
