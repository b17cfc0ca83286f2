# tests/<folder>/test_<name>.c is a cmocka program that links only that folder's target.
# tests/cli/test_<name>.sh drives the program, whose path is in $PLUMBLINE. Exit 77 is a skip.

pkg_check_modules(Cmocka REQUIRED IMPORTED_TARGET cmocka)

foreach(folder common problems reference solvers results plots harness)
  set(library pl_${folder})
  if(folder STREQUAL solvers)
    set(library plumbline)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/test_*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${folder}_${name} ${source})
    set_target_properties(${folder}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_include_directories(${folder}_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${folder}_${name} PRIVATE ${library} PkgConfig::Cmocka m)
    add_test(NAME ${folder}/${name} COMMAND ${folder}_${name})
    set_tests_properties(${folder}/${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

set_tests_properties(solvers/test_full_gpu PROPERTIES RUN_SERIAL ON) # it takes all the memory
target_link_options(solvers_test_optimize PRIVATE LINKER:--wrap=calloc,--wrap=realloc)

# Linked in under NVML's own name, so that it is what the monitor's dlopen finds.
add_library(mock_nvml SHARED harness/mock_nvml.c)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock) # off every other program's path
target_include_directories(mock_nvml PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(mock_nvml PRIVATE -Wno-missing-prototypes)
target_link_libraries(harness_test_monitor PRIVATE mock_nvml)
# The driver's folder is often on LD_LIBRARY_PATH, which only the older kind of run path overrides.
target_link_options(harness_test_monitor PRIVATE LINKER:--disable-new-dtags)

file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.sh)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME cli/${name} COMMAND bash ${script})
  set_tests_properties(cli/${name} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT PLUMBLINE=${PROJECT_BINARY_DIR}/plumbline)
endforeach()
set_tests_properties(cli/test_install PROPERTIES RUN_SERIAL ON) # CPack may relink the program

add_subdirectory(faults)
add_subdirectory(fuzz)

foreach(name adjust_scene fit_decays)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/examples/${name}.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE plumbline m)
endforeach()
