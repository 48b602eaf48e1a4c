# How all of Plait's C++ is compiled and linked.
include(CheckLanguage)
include(CheckLinkerFlag)

# LLVM's package file probes for its dependencies with the C compiler.
foreach(language IN ITEMS C CXX)
  check_language(${language})
  if(NOT CMAKE_${language}_COMPILER)
    unset(CMAKE_${language}_COMPILER CACHE)
    message(FATAL_ERROR "Plait needs compilers for C and C++20. On Debian and Ubuntu:\n  sudo apt-get install g++")
  endif()
  enable_language(${language})
endforeach()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(PLAIT_CCACHE ccache)
if(PLAIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Worktrees share cache entries: paths into src/ are made relative, and those into their common
  # .venv/ stay absolute.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}/src" "${PLAIT_CCACHE}")
endif()

foreach(linker IN ITEMS lld mold gold)
  check_linker_flag(CXX "-fuse-ld=${linker}" PLAIT_HAS_${linker})
  if(PLAIT_HAS_${linker})
    add_link_options("-fuse-ld=${linker}")
    break()
  endif()
endforeach()

# Arithmetic done at compile time must round as NumPy's does, so it is never contracted.
set(PLAIT_COMPILE_OPTIONS -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
if(PLAIT_WARNINGS_AS_ERRORS)
  list(APPEND PLAIT_COMPILE_OPTIONS -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC raises these falsely on correct uses of std::string, std::optional and std::vector.
  list(APPEND PLAIT_COMPILE_OPTIONS -Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow)
  # GCC may give a function an empty cold part. LLD then indexes the unwind entry of that part in place of the next
  # function's, and an exception that passes through the latter aborts.
  list(APPEND PLAIT_COMPILE_OPTIONS -fno-reorder-blocks-and-partition)
endif()
