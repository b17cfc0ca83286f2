plumbline_folder(pl_reference pl_common SuiteSparse PkgConfig::Lapack OpenMP::OpenMP_C)

# Complex steps need no special care for infinities, which would slow every product.
set_source_files_properties(camera.c factor.c PROPERTIES COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fcx-limited-range>)
