plait_stage(runtime
  SOURCES blas.cpp buffers.cpp launch.cpp numbers.cpp reshape.cpp routines.cpp threads.cpp
  LINKS plait::threads ${CMAKE_DL_LIBS}
)
