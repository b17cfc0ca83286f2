# The commit and the hash of solvers/ are looked up at every build, not only when configuring.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.inc)
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${CMAKE_CUDA_FLAGS} ${sanitizers}" flags)
string(REPLACE ";" " " flags "${flags}")
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
add_custom_target(pl_build_info BYPRODUCTS ${build_info} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
    -DVERSION=${PROJECT_VERSION} -DTYPE=${CMAKE_BUILD_TYPE} "-DFLAGS=${flags}"
    "-DCOMPILER=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
    "-DARCHITECTURES=${architectures}" -DBENCHMARK=${benchmark_VERSION}
    -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake)

include(${PROJECT_SOURCE_DIR}/cmake/LateLibraries.cmake)
plumbline_folder(pl_harness
  pl_late_functions plumbline pl_problems pl_reference pl_plots benchmark::benchmark ${CMAKE_DL_LIBS})
target_include_directories(pl_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(pl_harness pl_build_info)

add_executable(plumbline_program main.c)
set_target_properties(plumbline_program PROPERTIES OUTPUT_NAME plumbline)
target_link_libraries(plumbline_program PRIVATE pl_harness)
