plait_stage(cpu USES loops runtime LINKS plait::llvm plait::sleef)
