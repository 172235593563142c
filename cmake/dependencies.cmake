# Each library comes from the system if it is there, and else from a pinned release.
include(FetchContent)

macro(stenciltune_fetch name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                       GIT_SHALLOW ON SYSTEM ${ARGN})
  FetchContent_MakeAvailable(${name})
endmacro()

find_package(Threads REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 3.35 REQUIRED)

stenciltune_fetch(fmt fmtlib/fmt 9.1.0 FIND_PACKAGE_ARGS 9)
stenciltune_fetch(nlohmann_json nlohmann/json v3.11.2 FIND_PACKAGE_ARGS 3.11)
stenciltune_fetch(CLI11 CLIUtils/CLI11 v2.1.2 FIND_PACKAGE_ARGS 2.1)

set(SQLITECPP_INTERNAL_SQLITE OFF)
set(SQLITECPP_RUN_CPPLINT OFF)
set(SQLITECPP_RUN_CPPCHECK OFF)
stenciltune_fetch(SQLiteCpp SRombauts/SQLiteCpp 3.2.1 FIND_PACKAGE_ARGS)

find_path(STENCILTUNE_XXHASH_INCLUDE_DIR xxhash.h)
if(NOT STENCILTUNE_XXHASH_INCLUDE_DIR)
  stenciltune_fetch(xxhash Cyan4973/xxHash v0.8.1)
  set(STENCILTUNE_XXHASH_INCLUDE_DIR ${xxhash_SOURCE_DIR})
endif()

find_path(STENCILTUNE_EIGEN_INCLUDE_DIR Eigen/Cholesky PATH_SUFFIXES eigen3)
if(NOT STENCILTUNE_EIGEN_INCLUDE_DIR)
  # Only its headers are used, so its own build is left out.
  FetchContent_Declare(eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 3.4.0
                       GIT_SHALLOW ON SOURCE_SUBDIR Eigen)
  FetchContent_MakeAvailable(eigen)
  set(STENCILTUNE_EIGEN_INCLUDE_DIR ${eigen_SOURCE_DIR})
endif()

# Only CUDA's headers are needed to build: NVRTC and the driver are loaded at run time.
find_path(STENCILTUNE_CUDA_INCLUDE_DIR nvrtc.h
          HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
          PATH_SUFFIXES include)
if(NOT STENCILTUNE_CUDA_INCLUDE_DIR OR NOT EXISTS ${STENCILTUNE_CUDA_INCLUDE_DIR}/cuda.h)
  message(FATAL_ERROR "cuda.h and nvrtc.h were not found. Install NVIDIA's cuda-nvrtc-dev and "
                      "cuda-cudart-dev packages, 12.4 or later, or set CUDA_HOME.")
endif()
find_path(STENCILTUNE_CUDA_LIBRARY_DIR NAMES libnvrtc.so.13 libnvrtc.so.12
          HINTS ${STENCILTUNE_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
