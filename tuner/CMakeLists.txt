file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/templates/* ${PROJECT_SOURCE_DIR}/configs/*.json
     ${PROJECT_SOURCE_DIR}/db/*.sql ${PROJECT_SOURCE_DIR}/db/*.json)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
          -DOUTPUT=embedded_files.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded_paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/(api|cli|mpi|mpi/command|python)/[^/]*$")
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")

add_library(stenciltune_core STATIC ${core_sources} embedded_files.cpp)
target_include_directories(stenciltune_core PUBLIC . include ${PROJECT_SOURCE_DIR})
target_include_directories(stenciltune_core SYSTEM PUBLIC ${STENCILTUNE_CUDA_INCLUDE_DIR}
                           PRIVATE ${STENCILTUNE_XXHASH_INCLUDE_DIR} ${STENCILTUNE_EIGEN_INCLUDE_DIR})
target_link_libraries(stenciltune_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json SQLiteCpp ${STENCILTUNE_SQLITE} Threads::Threads
  PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_precompile_headers(stenciltune_core PRIVATE ${STENCILTUNE_COMMON_HEADERS})
stenciltune_unite(stenciltune_core)
# tests/faults links another copy of this one in its place.
set_source_files_properties(stencil/lower/retime.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(cuda/nvrtc_places.cpp PROPERTIES
  COMPILE_DEFINITIONS STENCILTUNE_CUDA_LIBRARY_DIR="${STENCILTUNE_CUDA_LIBRARY_DIR}")

add_library(stenciltune_commands STATIC ${cli_sources})
target_compile_definitions(stenciltune_commands PRIVATE STENCILTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stenciltune_commands PUBLIC stenciltune_core PRIVATE CLI11::CLI11)
target_precompile_headers(stenciltune_commands PRIVATE ${STENCILTUNE_COMMON_HEADERS})
stenciltune_unite(stenciltune_commands)

add_executable(stenciltune_cli cli/main.cpp)
set_target_properties(stenciltune_cli PROPERTIES OUTPUT_NAME stenciltune)
target_link_libraries(stenciltune_cli PRIVATE stenciltune_commands)

add_subdirectory(api)
# The command is the library's worker, which it looks for beside itself.
add_dependencies(stenciltune_library stenciltune_cli)
set_target_properties(stenciltune_cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(MPI_CXX_FOUND)
  add_subdirectory(mpi)
endif()
if(STENCILTUNE_PYTHON)
  add_subdirectory(python)
endif()
