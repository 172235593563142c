include(${CMAKE_CURRENT_LIST_DIR}/stenciltune-targets.cmake)

# Only a project that asks for this component needs MPI.
foreach(stenciltune_component IN LISTS stenciltune_FIND_COMPONENTS)
  set(stenciltune_targets ${CMAKE_CURRENT_LIST_DIR}/stenciltune-${stenciltune_component}-targets.cmake)
  set(stenciltune_${stenciltune_component}_FOUND FALSE)
  if(EXISTS ${stenciltune_targets})
    find_package(MPI QUIET)
    set(stenciltune_mpi_FOUND ${MPI_FOUND})
  endif()
  if(stenciltune_${stenciltune_component}_FOUND AND NOT TARGET stenciltune::mpi)
    include(${stenciltune_targets})
    target_link_libraries(stenciltune::mpi INTERFACE
                          $<TARGET_NAME_IF_EXISTS:MPI::MPI_C> $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
  elseif(NOT stenciltune_${stenciltune_component}_FOUND AND stenciltune_FIND_REQUIRED_${stenciltune_component})
    set(stenciltune_FOUND FALSE)
    set(stenciltune_NOT_FOUND_MESSAGE
        "It has no component '${stenciltune_component}'. 'mpi' needs MPI, both when it is built and now.")
  endif()
endforeach()
