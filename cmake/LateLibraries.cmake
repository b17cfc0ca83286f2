# Makes the target pl_late_functions: a stand-in for each function of NVIDIA's libraries that
# libplumbline calls, and a table of them. See harness/late_libraries.h. On a processor for which no
# jump is written below, the table is empty and the libraries are linked as usual.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(libraries "")
  if(PLUMBLINE_CUDA AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set(libraries "$<TARGET_FILE:CUDA::cublas>,$<TARGET_FILE:CUDA::cusolver>,$<TARGET_FILE:CUDA::cusparse>")
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/late_functions.c)
  add_custom_command(OUTPUT ${output} DEPENDS plumbline ${CMAKE_CURRENT_LIST_FILE} VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dlibraries=${libraries} -Dcaller=$<TARGET_FILE:plumbline>
      -Dnm=${CMAKE_NM} -Dobjdump=${CMAKE_OBJDUMP} -Doutput=${output} -P ${CMAKE_CURRENT_LIST_FILE})
  add_library(pl_late_functions STATIC ${output})
  target_include_directories(pl_late_functions PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_options(pl_late_functions INTERFACE -Wl,--as-needed)
  return()
endif()

# The rest runs at build time.
set(stand_ins "")
set(rows "")
string(REPLACE "," ";" libraries "${libraries}")
foreach(library ${libraries})
  execute_process(COMMAND ${objdump} -p ${library} OUTPUT_VARIABLE header COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${nm} -u ${caller} OUTPUT_VARIABLE wanted COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +(lib([a-z]+)[^\n]*)" header "${header}")
  set(soname ${CMAKE_MATCH_1})
  string(REGEX MATCHALL " U ${CMAKE_MATCH_2}[A-Za-z0-9_]+" names "${wanted}")
  list(TRANSFORM names REPLACE " U " "")
  list(REMOVE_DUPLICATES names)
  foreach(name ${names})
    string(APPEND stand_ins
      "__attribute__((visibility(\"hidden\"))) void *pl_late_${name};\n"
      "__asm__(\".pushsection .text; .globl ${name}; .hidden ${name}; .type ${name}, @function;\"\n"
      "        \"${name}: endbr64; jmp *pl_late_${name}(%rip); .popsection\");\n")
    string(APPEND rows "    {\"${soname}\", \"${name}\", &pl_late_${name}},\n")
  endforeach()
endforeach()
file(WRITE ${output} "#include \"harness/late_libraries.h\"\n\n${stand_ins}\n"
  "const pl_late_function pl_late_functions[] = {\n${rows}    {NULL, NULL, NULL},\n};\n")
