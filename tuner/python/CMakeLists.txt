# The compiled half of the Python package. It needs the build requirements in pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

function(folder_of_package result name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} ${folder} PARENT_SCOPE)
endfunction()
folder_of_package(nanobind_folder nanobind)
folder_of_package(jaxlib_folder jaxlib)
include(${nanobind_folder}/cmake/nanobind-config.cmake)

# With nanobind's backend in a package of its own, one module serves every Python from 3.10 on.
file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(stenciltune_python NOMINSIZE NB_SUPPRESS_WARNINGS
                    BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend ${binding_sources})
target_include_directories(stenciltune_python PRIVATE ..)
target_include_directories(stenciltune_python SYSTEM PRIVATE ${jaxlib_folder}/include)
target_link_libraries(stenciltune_python PRIVATE stenciltune::stenciltune)
set_target_properties(stenciltune_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
                      INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
stenciltune_unite(stenciltune_python)
install(TARGETS stenciltune_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
