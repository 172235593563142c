# The library and the command again, with two faults planted. The linker prefers the faulty objects
# to those in the core's archive, so nothing else is compiled twice.
function(plant from right wrong)
  cmake_path(GET from FILENAME name)
  add_custom_command(OUTPUT ${name} DEPENDS ${from} plant.cmake stenciltune_core VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFROM=${from} -DTO=${name} -DRIGHT=${right} -DWRONG=${wrong}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/plant.cmake)
endfunction()

# In a pass: a result waits for its store, even where another result needs it sooner.
plant(${PROJECT_SOURCE_DIR}/tuner/stencil/lower/retime.cpp
      "= std::min(slack[id], needed[id])" "= is_result[id] ? 0 : std::min(slack[id], needed[id])")
# In a template: a tile of doubles loads its rows from one row further on.
plant(${PROJECT_BINARY_DIR}/tuner/embedded_files.cpp "window.load(launch, at)"
      "window.load(launch, {at.column, at.across, at.along + (Stencil::inputs[0].type == Type::float64)})")

add_library(planted_faults OBJECT retime.cpp embedded_files.cpp)
target_link_libraries(planted_faults PUBLIC stenciltune_core)
target_compile_options(planted_faults PRIVATE -O0)

add_executable(faulty_stenciltune $<TARGET_OBJECTS:stenciltune_cli>)
target_link_libraries(faulty_stenciltune PRIVATE planted_faults stenciltune_commands)

add_executable(planted_fault_tests planted_faults.cpp $<TARGET_OBJECTS:stenciltune_library>)
target_link_libraries(planted_fault_tests PRIVATE planted_faults test_support)
target_precompile_headers(planted_fault_tests REUSE_FROM test_support)
add_dependencies(planted_fault_tests faulty_stenciltune mock_cuda)

add_test(NAME planted_faults_on_mock_driver COMMAND planted_fault_tests)
set_tests_properties(planted_faults_on_mock_driver PROPERTIES ENVIRONMENT_MODIFICATION "${use_mock}"
                     FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests")
add_test(NAME planted_faults_on_gpu COMMAND planted_fault_tests --gtest_filter=Gpu*)
set_tests_properties(planted_faults_on_gpu PROPERTIES LABELS gpu RESOURCE_LOCK gpu
                     SKIP_REGULAR_EXPRESSION "no GPU")
