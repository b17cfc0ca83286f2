plumbline_folder(pl_problems pl_common PkgConfig::Archive PkgConfig::Zlib OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
target_include_directories(pl_problems SYSTEM PRIVATE ${Curl_INCLUDE_DIRS})

file(GLOB suites CONFIGURE_DEPENDS suites/*.txt)
plumbline_embed(pl_problems pl_builtin_suites ${suites})
plumbline_embed(pl_problems pl_builtin_catalogue fetch/catalogue.txt)
