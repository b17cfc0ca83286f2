# The readers' fuzz target. Any build replays its seeds; run.sh links it with libFuzzer.

option(PLUMBLINE_FUZZ "Link the fuzz target with libFuzzer, as tests/fuzz/run.sh does" OFF)
add_executable(fuzz_readers readers.c)
target_link_libraries(fuzz_readers PRIVATE pl_problems)
if(PLUMBLINE_FUZZ)
  target_compile_options(pl_problems PRIVATE -fsanitize=fuzzer-no-link)
  # Low enough for the fuzzer to reach, and for no input to take a gigabyte.
  target_compile_definitions(pl_problems PRIVATE "PL_MAX_DIMENSION=INT64_C(1000)")
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz_readers PRIVATE replay.c)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/*)
  add_test(NAME fuzz/seeds COMMAND fuzz_readers ${seeds})
endif()
