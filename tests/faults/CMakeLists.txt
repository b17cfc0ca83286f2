# Plug-ins for the tests, in plugins/ under the build folder: the examples, a solver that misbehaves
# on request, and one for each seeded fault (targets cpu-faults and tuned-faults, built by run.sh).

function(add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE m)
endfunction()

add_plugin(textbook ${PROJECT_SOURCE_DIR}/examples/host_plugin.c)
if(PLUMBLINE_CUDA)
  add_plugin(warp ${PROJECT_SOURCE_DIR}/examples/cuda_plugin.cu)
endif()
add_plugin(rogue rogue.c)
target_include_directories(rogue PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rogue PRIVATE plumbline)

# Patched copies of the files come first on the include path and on the link line, so they take the
# place of the library's own.
function(add_fault patch solver)
  get_filename_component(name ${patch} NAME_WE)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/${solver}/${name})
  file(STRINGS ${patch} patched REGEX "^\\+\\+\\+ b/")
  file(STRINGS ${patch} rebuilt REGEX "^Rebuild: ")
  list(TRANSFORM patched REPLACE "^\\+\\+\\+ b/" "")
  string(REGEX REPLACE "^Rebuild: " "" rebuilt "${rebuilt}")
  separate_arguments(rebuilt)
  set(files ${patched} ${rebuilt})
  if(NOT files MATCHES "\\.cu?(;|$)")
    message(FATAL_ERROR "${patch} changes only headers: name their users on a Rebuild: line")
  endif()
  list(TRANSFORM files PREPEND ${root}/ OUTPUT_VARIABLE copies)
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE originals)
  add_custom_command(OUTPUT ${copies}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/apply.sh ${patch} ${root} ${files}
    DEPENDS ${patch} ${originals} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${patch})

  set(target ${solver}-${name})
  add_plugin(${target} EXCLUDE_FROM_ALL ${copies} $<TARGET_OBJECTS:${solver}-entry>)
  target_include_directories(${target} BEFORE PRIVATE ${root} ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -w) # faulty code earns warnings
  target_link_libraries(${target} PRIVATE plumbline PkgConfig::Lapack OpenMP::OpenMP_C)
  target_link_options(${target} PRIVATE -Wl,--as-needed,--exclude-libs,ALL)
  add_dependencies(${solver}-faults ${target})
endfunction()

set(solvers cpu)
if(PLUMBLINE_CUDA)
  list(APPEND solvers tuned)
endif()
foreach(solver ${solvers})
  add_library(${solver}-entry OBJECT EXCLUDE_FROM_ALL entry.c)
  target_compile_definitions(${solver}-entry PRIVATE ORIGINAL=pl_${solver}_solver)
  target_include_directories(${solver}-entry PRIVATE ${PROJECT_SOURCE_DIR}/include)
  add_custom_target(${solver}-faults)
  file(GLOB patches CONFIGURE_DEPENDS ${solver}/*.patch)
  foreach(patch ${patches})
    add_fault(${patch} ${solver})
  endforeach()
  # The sanitizers would catch many of these before the suite could.
  if(NOT PLUMBLINE_SANITIZE)
    add_test(NAME faults/${solver}
      COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} ${solver})
    set_tests_properties(faults/${solver} PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
  endif()
endforeach()
