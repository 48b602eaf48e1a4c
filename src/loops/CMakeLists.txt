plait_stage(loops
  SOURCES addresses.cpp build_loops.cpp count_references.cpp dependence.cpp interchange_loops.cpp kernel.cpp
          lanes.cpp merge_loops.cpp outline_kernels.cpp schedule.cpp sweep.cpp vector_plan.cpp
  USES ir
)
