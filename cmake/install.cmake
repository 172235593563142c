# Templates, the catalogue and shipped results are compiled in, so these files are all there is.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stenciltune)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME stenciltune)
install(TARGETS stenciltune_cli)
install(TARGETS stenciltune_library EXPORT stenciltune)
install(DIRECTORY tuner/include/ TYPE INCLUDE)
install(EXPORT stenciltune NAMESPACE stenciltune:: FILE stenciltune-targets.cmake
        DESTINATION ${package_folder})
install(FILES cmake/stenciltune-config.cmake DESTINATION ${package_folder})
if(TARGET stenciltune_mpi)
  # A component of its own, since it runs only with the MPI that it was built with.
  install(TARGETS stenciltune_mpi_cli COMPONENT mpi)
  install(TARGETS stenciltune_mpi EXPORT stenciltune_mpi COMPONENT mpi)
  install(DIRECTORY tuner/mpi/include/ TYPE INCLUDE COMPONENT mpi)
  install(EXPORT stenciltune_mpi NAMESPACE stenciltune:: FILE stenciltune-mpi-targets.cmake
          DESTINATION ${package_folder} COMPONENT mpi)
endif()
write_basic_package_version_file(stenciltune-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stenciltune-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} stenciltune stenciltune /)
  include(CPack)
endif()
