set(INSTALL_GTEST OFF)
stenciltune_fetch(GTest google/googletest release-1.12.1 FIND_PACKAGE_ARGS)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC stenciltune_core GTest::gmock_main)
target_compile_options(test_support PUBLIC -O0)  # Tests take longer to build than to run.
target_precompile_headers(test_support PRIVATE ${STENCILTUNE_COMMON_HEADERS} <gmock/gmock.h>)
# As the programs that share its precompiled header are.
set_target_properties(test_support PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(test_support PRIVATE -fPIE)
add_executable(stenciltune_tests ${test_sources})
target_link_libraries(stenciltune_tests PRIVATE test_support)
target_precompile_headers(stenciltune_tests REUSE_FROM test_support)
stenciltune_unite(test_support)
stenciltune_unite(stenciltune_tests)
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
  "STENCILTUNE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
add_executable(fake_worker support/fake_worker/main.cpp)
target_link_libraries(fake_worker PRIVATE stenciltune_core)
add_dependencies(stenciltune_tests stenciltune_cli fake_worker)

# A suite whose name starts with Gpu needs one, and skips without it.
gtest_discover_tests(stenciltune_tests TEST_FILTER "-Gpu*" DISCOVERY_MODE PRE_TEST
                     PROPERTIES ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
gtest_discover_tests(stenciltune_tests TEST_FILTER "Gpu*" DISCOVERY_MODE PRE_TEST
                     PROPERTIES LABELS gpu RESOURCE_LOCK gpu)

add_subdirectory(support/mock_cuda api/mock_cuda)
set(use_mock LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:mock_cuda>
             STENCILTUNE_NVRTC=set:$<TARGET_FILE:mock_cuda>)
add_subdirectory(api)
add_subdirectory(faults)
if(TARGET stenciltune_mpi)
  add_subdirectory(mpi)
endif()
