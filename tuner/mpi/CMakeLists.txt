# The optional component: a library for C++ and C, and a command. Nothing else links MPI.
add_library(stenciltune_mpi_network OBJECT mpi_network.cpp)
target_include_directories(stenciltune_mpi_network PUBLIC .. ../include)
target_link_libraries(stenciltune_mpi_network PUBLIC MPI::MPI_CXX fmt::fmt ${CMAKE_DL_LIBS})
set_target_properties(stenciltune_mpi_network PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(stenciltune_mpi SHARED grid.cpp)
add_library(stenciltune::mpi ALIAS stenciltune_mpi)
target_include_directories(stenciltune_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(stenciltune_mpi PUBLIC stenciltune::stenciltune
                      PRIVATE $<BUILD_INTERFACE:stenciltune_mpi_network>)
# A project of C alone has no MPI::MPI_CXX, so the package's config adds the one that it has.
target_link_libraries(stenciltune_mpi INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)
target_link_options(stenciltune_mpi PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(stenciltune_mpi PROPERTIES
  EXPORT_NAME mpi CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH $ORIGIN
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} SOVERSION ${PROJECT_VERSION_MAJOR})

file(GLOB command_sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(stenciltune_mpi_cli ${command_sources})
target_link_libraries(stenciltune_mpi_cli PRIVATE stenciltune_commands stenciltune_mpi_network)
set_target_properties(stenciltune_mpi_cli PROPERTIES OUTPUT_NAME stenciltune-mpi
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(stenciltune_mpi_cli stenciltune_cli)
stenciltune_unite(stenciltune_mpi_cli)
