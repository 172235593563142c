# Templates, the catalogue and shipped results are compiled in, so these files are all there is.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stenciltune)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME stenciltune)
install(TARGETS stenciltune_cli)
install(TARGETS stenciltune_library EXPORT stenciltune)
install(DIRECTORY tuner/include/ TYPE INCLUDE)
install(EXPORT stenciltune NAMESPACE stenciltune:: FILE stenciltune-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(stenciltune-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stenciltune-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} stenciltune stenciltune /)
  include(CPack)
endif()
