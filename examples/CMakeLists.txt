# A project of its own: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=INSTALLED
cmake_minimum_required(VERSION 3.25)
project(stenciltune_examples LANGUAGES C CXX)

find_package(stenciltune 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
# The examples take their GPU memory from the CUDA runtime. stenciltune itself needs none of it.
find_package(CUDAToolkit REQUIRED)

add_executable(blur blur.cpp)
add_executable(convolve convolve.c)
add_executable(poisson poisson.cpp)
add_executable(seismic seismic.cpp)
add_executable(cavity cavity.cpp)
foreach(example blur convolve poisson seismic cavity)
  target_link_libraries(${example} PRIVATE stenciltune::stenciltune CUDA::cudart_static)
endforeach()
if(TARGET stenciltune::mpi)
  add_executable(ranks ranks.c)
  target_link_libraries(ranks PRIVATE stenciltune::mpi CUDA::cudart_static)
endif()
