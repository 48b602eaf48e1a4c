plait_stage(runtime SOURCES blas.cpp buffers.cpp threads.cpp LINKS plait::threads ${CMAKE_DL_LIBS})
