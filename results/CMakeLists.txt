plumbline_folder(pl_results pl_common OpenMP::OpenMP_C)
