cmake_minimum_required(VERSION 3.25)
project(stenciltune VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "GCC ${CMAKE_CXX_COMPILER_VERSION} is too old. Name GCC 12 or later with "
                      "CXX in a new build folder, or build with conda as docs/installing.md says.")
endif()

option(STENCILTUNE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(STENCILTUNE_INSTALL "Install the library and the command" ON)
option(STENCILTUNE_MPI "Build the MPI component, if MPI is found" ON)
option(STENCILTUNE_PYTHON "Build the Python package's compiled module" OFF)
option(STENCILTUNE_WERROR "Treat compiler warnings as errors" OFF)
option(STENCILTUNE_UNITY "Compile a folder at a time, which is faster from scratch" ON)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/unity.cmake)
set(MPI_CXX_FOUND OFF)
if(STENCILTUNE_MPI AND NOT SKBUILD)  # The Python package reaches MPI through mpi4py.
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 COMPONENTS CXX QUIET)
endif()

# The reference must round after each operation, as the kernels do.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow
                    $<$<BOOL:${STENCILTUNE_WERROR}>:-Werror>)

# Precompiled, since most files take longer to read these than their own text.
set(STENCILTUNE_COMMON_HEADERS
    <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <future> <map> <memory>
    <optional> <random> <set> <span> <string> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp>)

add_subdirectory(tuner)
if(STENCILTUNE_INSTALL)
  include(cmake/install.cmake)
endif()
if(STENCILTUNE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
