# The libraries that Plait builds on, each as a target: plait::llvm, plait::sleef, plait::isl, plait::threads,
# plait::spirv_headers, plait::volk.
#
# All are looked for before any is reported missing, so that one command installs what a machine lacks.

# plait_require(<variable that is true if it was found> <what it is> <its package on Debian and Ubuntu>)
macro(plait_require found name package)
  if(NOT ${found})
    string(APPEND missing_names "  ${name}\n")
    string(APPEND missing_packages " ${package}")
  endif()
endmacro()

# LLVM's package file fails obscurely without these, or leaves them for the linker to miss.
find_package(ZLIB QUIET)
plait_require(ZLIB_FOUND "zlib, for LLVM" zlib1g-dev)
find_library(PLAIT_ZSTD_LIBRARY zstd)
plait_require(PLAIT_ZSTD_LIBRARY "Zstandard, for LLVM" libzstd-dev)

# Distributions install several versions of LLVM side by side.
set(PLAIT_LLVM_VERSIONS 22 21 20 19 CACHE STRING "The major versions of LLVM that will do, best first")
set(llvm_directories)
foreach(version IN LISTS PLAIT_LLVM_VERSIONS)
  list(APPEND llvm_directories "/usr/lib/llvm-${version}" "/usr/lib64/llvm${version}")
endforeach()
find_package(LLVM CONFIG QUIET HINTS ${llvm_directories})
if(NOT LLVM_VERSION_MAJOR IN_LIST PLAIT_LLVM_VERSIONS)
  set(LLVM_FOUND FALSE)
  unset(LLVM_DIR CACHE)
endif()
list(JOIN PLAIT_LLVM_VERSIONS " or " llvm_versions)
list(GET PLAIT_LLVM_VERSIONS 0 best_llvm)
plait_require(LLVM_FOUND "LLVM ${llvm_versions}, with its static libraries (LLVM_DIR chooses one)" llvm-${best_llvm}-dev)

find_library(PLAIT_SLEEF_LIBRARY libsleef.so)
plait_require(PLAIT_SLEEF_LIBRARY "SLEEF, as a shared library" libsleef-dev)
find_library(PLAIT_MVEC_LIBRARY libmvec.so)

# Distributions' static builds of isl are not position independent.
find_library(PLAIT_ISL_LIBRARY libisl.so)
plait_require(PLAIT_ISL_LIBRARY "isl, as a shared library" libisl-dev)

find_package(Threads REQUIRED)
find_library(PLAIT_PTHREADPOOL_LIBRARY pthreadpool)
plait_require(PLAIT_PTHREADPOOL_LIBRARY pthreadpool libpthreadpool-dev)

find_path(PLAIT_SPIRV_HEADERS spirv/unified1/spirv.core.grammar.json)
plait_require(PLAIT_SPIRV_HEADERS "SPIRV-Headers, with its grammar" spirv-headers)
find_path(PLAIT_VULKAN_HEADERS vulkan/vulkan_core.h)
plait_require(PLAIT_VULKAN_HEADERS "the Vulkan headers" libvulkan-dev)
find_path(PLAIT_VOLK_SOURCE volk.c)
plait_require(PLAIT_VOLK_SOURCE "volk, with its source volk.c" libvulkan-volk-dev)

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module NumPy)
plait_require(Python_FOUND "Python 3.11 or later, with its headers and NumPy" python3-dev)

if(missing_names)
  message(FATAL_ERROR "Plait needs these, which were not found:\n${missing_names}"
    "On Debian and Ubuntu:\n  sudo apt-get install${missing_packages}")
endif()

execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "Plait needs nanobind:\n  ${Python_EXECUTABLE} -m pip install nanobind")
endif()

message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION}")
llvm_map_components_to_libnames(llvm_libraries orcjit passes native)
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
add_library(plait::llvm INTERFACE IMPORTED)
target_include_directories(plait::llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(plait::llvm INTERFACE ${llvm_definitions})
target_link_libraries(plait::llvm INTERFACE ${llvm_libraries})
# Unexported, so that it can share a process with another LLVM, such as Numba's or Mesa's.
target_link_options(plait::llvm INTERFACE "LINKER:--exclude-libs,ALL")

add_library(plait::sleef INTERFACE IMPORTED)
# Its routines are looked up by name at run time, so the linker sees no use of it.
target_link_libraries(plait::sleef INTERFACE
  "-Wl,--push-state,--no-as-needed,${PLAIT_SLEEF_LIBRARY},--pop-state" ${CMAKE_DL_LIBS})
# Some of glibc's vector routines are faster, and are used if they are there.
if(PLAIT_MVEC_LIBRARY)
  target_link_libraries(plait::sleef INTERFACE "-Wl,--push-state,--no-as-needed,${PLAIT_MVEC_LIBRARY},--pop-state")
endif()

add_library(plait::isl INTERFACE IMPORTED)
target_link_libraries(plait::isl INTERFACE "${PLAIT_ISL_LIBRARY}")

add_library(plait::threads INTERFACE IMPORTED)
target_link_libraries(plait::threads INTERFACE "${PLAIT_PTHREADPOOL_LIBRARY}" Threads::Threads)

add_library(plait::spirv_headers INTERFACE IMPORTED)
target_include_directories(plait::spirv_headers SYSTEM INTERFACE "${PLAIT_SPIRV_HEADERS}")

# Nothing of Vulkan is linked: volk opens the loader at run time, and is itself compiled from its source.
add_library(plait::volk INTERFACE IMPORTED)
target_include_directories(plait::volk SYSTEM INTERFACE "${PLAIT_VULKAN_HEADERS}" "${PLAIT_VOLK_SOURCE}")
target_link_libraries(plait::volk INTERFACE ${CMAKE_DL_LIBS})
