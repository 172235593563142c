# Each NAME.cpp here is a program, build/bench_NAME. It can use the public library, and the
# internals for what that does not offer, such as GPU memory and timing.
file(GLOB bench_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS bench_sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE stenciltune::stenciltune stenciltune_core)
  add_dependencies(bench_${name} stenciltune_cli)
endforeach()
if(TARGET stenciltune_mpi_network)
  add_executable(bench_exchange_cost mpi/exchange_cost.cpp)
  target_link_libraries(bench_exchange_cost PRIVATE stenciltune::stenciltune stenciltune_core stenciltune_mpi_network)
endif()
