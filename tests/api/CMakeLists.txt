# Tests of the library as others use it. They reuse this build, and compile none of it again.
target_link_libraries(stenciltune_tests PRIVATE stenciltune::stenciltune)
add_dependencies(stenciltune_tests mock_cuda)

add_test(NAME launch_on_mock_driver COMMAND stenciltune_tests --gtest_filter=GpuLaunch.*:GpuLaunchPart.*)
set_tests_properties(launch_on_mock_driver PROPERTIES ENVIRONMENT_MODIFICATION "${use_mock}"
                     FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests")

if(STENCILTUNE_INSTALL AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME installed_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_test.sh
           ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()
