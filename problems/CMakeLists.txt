plumbline_folder(pl_problems pl_common PkgConfig::Archive OpenMP::OpenMP_C)

file(GLOB suites CONFIGURE_DEPENDS suites/*.txt)
plumbline_embed(pl_problems pl_builtin_suites ${suites})
