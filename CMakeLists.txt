cmake_minimum_required(VERSION 3.22)
# LLVM's package file probes for its dependencies with the C compiler.
project(plait LANGUAGES C CXX)

option(PLAIT_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(PLAIT_BUILD_TESTS "Build the C++ tests" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Stage.cmake)

# In the order in which a function travels. A stage uses only those above it.
add_subdirectory(src/support)
add_subdirectory(src/runtime)
add_subdirectory(src/dependence)
add_subdirectory(src/syntax)
add_subdirectory(src/bytecode)
add_subdirectory(src/calls)
add_subdirectory(src/nests)
add_subdirectory(src/breaks)
add_subdirectory(src/ir)
add_subdirectory(src/graph)
add_subdirectory(src/library)
add_subdirectory(src/frontend)
add_subdirectory(src/loops)
add_subdirectory(src/cpu)
add_subdirectory(src/spirv)
add_subdirectory(src/shaders)
add_subdirectory(src/driver)
add_subdirectory(src/bindings)

if(PLAIT_BUILD_TESTS)
  add_subdirectory(tests/cpp)
endif()
