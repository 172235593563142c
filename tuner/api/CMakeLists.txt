# The public library. It hides all that it is built from, so users need none of its dependencies'
# headers, and may link other versions of them.
file(GLOB api_sources CONFIGURE_DEPENDS *.cpp)
add_library(stenciltune_library SHARED ${api_sources})
add_library(stenciltune::stenciltune ALIAS stenciltune_library)
target_include_directories(stenciltune_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tuner/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(stenciltune_library INTERFACE cxx_std_17)
target_link_libraries(stenciltune_library PRIVATE stenciltune_core)
target_link_options(stenciltune_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(stenciltune_library PROPERTIES
  OUTPUT_NAME stenciltune EXPORT_NAME stenciltune CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT SKBUILD)  # A wheel cannot hold links.
  set_target_properties(stenciltune_library PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
endif()

file(RELATIVE_PATH bin_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(library.cpp PROPERTIES COMPILE_DEFINITIONS
  "STENCILTUNE_VERSION=\"${PROJECT_VERSION}\";STENCILTUNE_BIN_FROM_LIB=\"${bin_from_lib}\"")
