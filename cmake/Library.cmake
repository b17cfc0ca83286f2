# The shared libplumbline that users link, made of the same objects as the program's static one. It
# carries its own needs, so a plain C project can link it without knowing of CUDA, OpenMP or LAPACK.

add_library(plumbline_shared SHARED $<TARGET_OBJECTS:plumbline>)
add_library(Plumbline::plumbline ALIAS plumbline_shared)
target_link_libraries(plumbline_shared PRIVATE plumbline)
target_include_directories(plumbline_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# Only our own names are exported, not those of CUDA's static runtime or of CUB.
set(exports ${PROJECT_BINARY_DIR}/plumbline.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: pl_*; local: *; };\n")
target_link_options(plumbline_shared PRIVATE LINKER:--version-script=${exports},-Bsymbolic-functions)

set_target_properties(plumbline_shared PROPERTIES
  OUTPUT_NAME plumbline
  EXPORT_NAME plumbline
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}) # before 1.0, a minor release may break

# A project that includes this one and names no build type would otherwise get slow solvers.
target_compile_options(plumbline PRIVATE $<$<CONFIG:>:-O3>)
