plumbline_folder(pl_plots pl_results)

file(GLOB assets CONFIGURE_DEPENDS assets/*)
plumbline_embed(pl_plots pl_plot_assets ${assets})
