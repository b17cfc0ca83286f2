# Run with -P: writes what a record says about the build as C macros, if it has changed.

cmake_minimum_required(VERSION 3.22)

set(COMMIT unknown)
set(DIRTY false)
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} rev-parse HEAD
    OUTPUT_VARIABLE head RESULT_VARIABLE failed OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND git --no-optional-locks -C ${SOURCE} status --porcelain -uno
    OUTPUT_VARIABLE changes ERROR_QUIET)
  if(NOT failed)
    set(COMMIT ${head})
  endif()
  if(changes)
    set(DIRTY true)
  endif()
endif()

file(GLOB_RECURSE files RELATIVE ${SOURCE} ${SOURCE}/solvers/*)
foreach(name ${files})
  file(SHA256 ${SOURCE}/${name} hash)
  string(APPEND listing "${hash}  ${name}\n")
endforeach()
string(SHA256 SOLVERS_HASH "${listing}")

# A record holds no paths.
string(REGEX REPLACE "/[^ ]*" "<path>" FLAGS "${FLAGS}")

set(text "#define PL_BUILD_DIRTY ${DIRTY}\n")
foreach(name VERSION COMMIT SOLVERS_HASH COMPILER TYPE FLAGS ARCHITECTURES BENCHMARK)
  string(REGEX REPLACE "([\"\\])" "\\\\\\1" value "${${name}}")
  string(APPEND text "#define PL_BUILD_${name} \"${value}\"\n")
endforeach()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "@text@" @ONLY)
