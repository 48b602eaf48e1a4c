# Headers only. Every target links this one, and takes the include root and the flags from it.
add_library(plait_support INTERFACE)
target_include_directories(plait_support INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(plait_support INTERFACE ${PLAIT_COMPILE_OPTIONS})
