file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${sources})
get_property(stages GLOBAL PROPERTY PLAIT_STAGES)
target_link_libraries(_core PRIVATE ${stages} Python::NumPy)
target_compile_definitions(_core PRIVATE NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION NPY_TARGET_VERSION=NPY_2_0_API_VERSION)

# Many statics here are made by running Python, which lets other threads in. Under C++'s lock, one of those would
# wait for the static while it held the GIL. Without the lock it makes the static again, which does no harm.
target_compile_options(_core PRIVATE -fno-threadsafe-statics)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION plait)
elseif(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  # Beside the Python files, so that the checkout can be imported as it stands.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/plait")
endif()
