plait_stage(runtime LINKS plait::threads ${CMAKE_DL_LIBS})
