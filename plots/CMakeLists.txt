plumbline_folder(pl_plots pl_results)
