plait_stage(bytecode USES syntax)
