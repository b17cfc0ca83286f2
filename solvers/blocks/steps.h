/* The list of parallel steps. Each machine makes a loop or a kernel of every one.
 *
 * A plain step NAME is pl_step_NAME(arguments, index). A summing step adds up lists of terms, in an
 * order that each machine fixes. A list's result is cut into tiles of WIDTH numbers:
 *
 *   pl_tiles_NAME(arguments, list)                how many tiles the list has; 0 to leave it out
 *   pl_add_NAME(arguments, list, tile, run, sum)  adds a run of its terms to a tile's sum
 *   pl_store_NAME(arguments, list, tile, sum)     takes the whole sum */
#ifndef PL_BLOCKS_STEPS_H
#define PL_BLOCKS_STEPS_H

#include "solvers/blocks/assembly_steps.h"
#include "solvers/blocks/cancellation_steps.h"
#include "solvers/blocks/elimination_steps.h"
#include "solvers/blocks/engine_steps.h"
#include "solvers/blocks/hessian_steps.h"
#include "solvers/blocks/iteration_steps.h"
#include "solvers/blocks/model_steps.h"
#include "solvers/blocks/pivot_steps.h"

#define PL_EACH_STEPS(X)                                                                           \
    X(check_offsets, pl_offsets_check)                                                             \
    X(mark_long_lists, pl_long_list_search)                                                        \
    X(gather_long_lists, pl_long_list_search)                                                      \
    X(conclude, pl_conclusion)                                                                     \
    X(convert, pl_conversion)                                                                      \
    X(measure_variables, pl_axis_layout)                                                           \
    X(mark_blocks, pl_block_search)                                                                \
    X(gather_blocks, pl_block_search)                                                              \
    X(share_places, pl_block_search)                                                               \
    X(spread_blocks, pl_dense_copy)                                                                \
    X(count_row_terms, pl_row_terms)                                                               \
    X(list_row_terms, pl_row_terms)                                                                \
    X(measure_factors, pl_hessian)                                                                 \
    X(count_factor_terms, pl_factor_terms)                                                         \
    X(list_factor_terms, pl_factor_terms)                                                          \
    X(weigh_residuals, pl_weighing)                                                                \
    X(weigh_blocks, pl_weighing)                                                                   \
    X(keep_diagonal, pl_diagonal_update)                                                           \
    X(damp_diagonal, pl_diagonal_update)                                                           \
    X(count_lower_entries, pl_export)                                                              \
    X(export_block, pl_export)                                                                     \
    X(key_links, pl_link_search)                                                                   \
    X(gather_links, pl_link_search)                                                                \
    X(choose_independent, pl_choice)                                                               \
    X(mark_kept, pl_numbering)                                                                     \
    X(measure_kept, pl_numbering)                                                                  \
    X(place_kept, pl_numbering)                                                                    \
    X(mark_cut_links, pl_link_filter)                                                              \
    X(gather_cut_links, pl_link_filter)                                                            \
    X(count_reduced_terms, pl_reduced_terms)                                                       \
    X(list_reduced_terms, pl_reduced_terms)                                                        \
    X(factor_pivots, pl_pivot_update)                                                              \
    X(whiten_links, pl_elimination)                                                                \
    X(solve_pivots, pl_pivot_solve)                                                                \
    X(find_loss, pl_cancellation)                                                                  \
    X(admit_loss, pl_cancellation)                                                                 \
    X(invert_diagonal, pl_jacobi_update)                                                           \
    X(apply_jacobi, pl_jacobi_product)                                                             \
    X(lay_out_variables, pl_graph_layout)                                                          \
    X(lay_out_factors, pl_graph_layout)                                                            \
    X(evaluate_factors, pl_graph_evaluation)                                                       \
    X(move_variables, pl_graph_move)                                                               \
    X(sum_partly, pl_totals)                                                                       \
    X(find_scale, pl_balancing)                                                                    \
    X(apply_scale, pl_balancing)                                                                   \
    X(weigh_misfit, pl_audit)                                                                      \
    X(admit_misfit, pl_audit)

#define PL_SUM_STEPS(X)                                                                            \
    X(blocks, pl_block_sums, PL_TILE_ENTRIES)                                                      \
    X(gradient, pl_hessian, PL_TILE)                                                               \
    X(rows, pl_row_sums, PL_TILE)

#endif
