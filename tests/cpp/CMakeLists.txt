find_package(GTest QUIET)
plait_require("${GTest_FOUND}" GoogleTest libgtest-dev)

# Apart, so that `make test-tsan` need not build the compiler.
add_library(plait_runtime_cases OBJECT blas_test.cpp buffers_test.cpp process_test.cpp threads_test.cpp undo_log_test.cpp)
target_link_libraries(plait_runtime_cases PUBLIC plait_runtime GTest::gtest_main ${CMAKE_DL_LIBS})
add_executable(plait_runtime_tests EXCLUDE_FROM_ALL visible_pool.cpp)
target_link_options(plait_runtime_tests PRIVATE LINKER:--wrap=pthreadpool_parallelize_1d)
target_link_libraries(plait_runtime_tests PRIVATE plait_runtime_cases)

add_executable(plait_tests
  cache_test.cpp
  executable_test.cpp
  ir_test.cpp
  shader_mathematics_test.cpp
  spirv_test.cpp
  vulkan_test.cpp
)
target_link_libraries(plait_tests PRIVATE plait_cache plait_cpu plait_ir plait_runtime_cases plait_shaders plait_spirv)

# NumPy's wheels carry their BLAS beside the package. Its tests are skipped under any other NumPy.
file(GLOB numpy_blas "${Python_SITEARCH}/numpy.libs/libscipy_openblas*.so")
set_source_files_properties(blas_test.cpp PROPERTIES COMPILE_DEFINITIONS "NUMPY_BLAS=\"${numpy_blas}\"")

# The tests of Vulkan replace some of its functions, and run shaders that owe nothing to our own compiler.
target_link_libraries(plait_tests PRIVATE plait_vulkan plait::volk)
find_program(PLAIT_GLSLANG glslangValidator)
plait_require("${PLAIT_GLSLANG}" glslangValidator glslang-tools)
foreach(shader IN ITEMS add total widths)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/glsl/${shader}.comp")
  add_custom_command(OUTPUT ${shader}.spv
    COMMAND "${PLAIT_GLSLANG}" --quiet --target-env vulkan1.1 -o ${shader}.spv "${source}"
    DEPENDS "${source}")
  target_sources(plait_tests PRIVATE ${shader}.spv)
endforeach()
set_source_files_properties(vulkan_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "SHADER_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")

# `make fuzz-spirv` compiles this with Clang. It is listed here so that clang-tidy has a command for it.
add_library(plait_spirv_fuzzer OBJECT EXCLUDE_FROM_ALL spirv_fuzzer.cpp)
target_link_libraries(plait_spirv_fuzzer PRIVATE plait_spirv)
