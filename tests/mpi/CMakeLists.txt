add_executable(tests_on_ranks on_ranks.cpp)
target_link_libraries(tests_on_ranks PRIVATE test_support stenciltune::mpi stenciltune_mpi_network)
target_precompile_headers(tests_on_ranks REUSE_FROM test_support)
add_dependencies(tests_on_ranks mock_cuda)
add_dependencies(stenciltune_tests stenciltune_mpi_cli)

function(add_test_on_ranks name filter)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh 4 $<TARGET_FILE:tests_on_ranks>
                                --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE} PROCESSORS 2
                       TIMEOUT 1200 ${ARGN})
endfunction()
add_test_on_ranks(ranks_on_the_host Ranks.* FAIL_REGULAR_EXPRESSION " 0 tests")
add_test_on_ranks(ranks_on_mock_driver GpuRanks.* FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests")
set_tests_properties(ranks_on_mock_driver PROPERTIES ENVIRONMENT_MODIFICATION "${use_mock}")
add_test_on_ranks(ranks_on_gpu GpuRanks.* LABELS gpu RESOURCE_LOCK gpu SKIP_REGULAR_EXPRESSION "no GPU")
