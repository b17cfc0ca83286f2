# Builds text files into a target, so that the program needs nothing beside it.
#
#   plumbline_embed(target symbol file...)
#
# defines `const pl_embedded symbol[]` (see common/embedded.h), with each file under its base name.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(plumbline_embed target symbol)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -Dsymbol=${symbol} -Doutput=${output} "-Dfiles=${ARGN}"
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

# The rest runs at build time. It writes arrays, as ISO C limits the length of a string literal.
set(rows "")
foreach(file ${files})
  get_filename_component(name ${file} NAME)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", (const char[]){${bytes}0}},\n")
endforeach()
file(WRITE ${output}
  "#include \"common/embedded.h\"\n\nconst pl_embedded ${symbol}[] = {\n${rows}    {NULL, NULL},\n};\n")
