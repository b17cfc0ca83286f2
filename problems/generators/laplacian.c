/* Sparse symmetric positive definite matrices: block Laplacians of a graph, plus a shift.
 *
 * Each link adds K'K for K = [P, -P C], where P is near the identity and C rotates a block's
 * entries. Off-diagonal blocks are thus not symmetric, and without the shift all ones is a null
 * vector, so the shift sets the condition. */
#include "common/memory.h"
#include "problems/generate.h"
#include "problems/generators/links.h"
#include "problems/random.h"

#include <stdlib.h>

enum { MAX_SIDE = PL_MAX_VARIABLE_SIZE };

typedef struct builder {
    pl_sparse *a;
    int side;
    bool duplicates; /* each link brings its own diagonal blocks */
    int32_t *next;   /* free place of each row */
} builder;

static double *block_at(const pl_sparse *a, int64_t block)
{
    return a->values + block * a->block_height * a->block_width;
}

/* The first block of a row is on the diagonal. */
static double *block_for(builder *build, int32_t row, int32_t column)
{
    if (row == column && !build->duplicates)
        return block_at(build->a, build->a->row_start[row]);
    build->a->column[build->next[row]] = column;
    return block_at(build->a, build->next[row]++);
}

static void add_link(builder *build, const int32_t ends[2], uint64_t key)
{
    int side = build->side;
    double k[2][MAX_SIDE][MAX_SIDE];
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++) {
            k[0][i][j] = (i == j) + 0.5 * pl_random_signed(key, i * side + j) / sqrt(side);
            k[1][i][(j + 1) % side] = -k[0][i][j];
        }
    }
    for (int pair = 0; pair < 4; pair++) {
        double *block = block_for(build, ends[pair / 2], ends[pair % 2]);
        for (int entry = 0; entry < side * side; entry++)
            for (int i = 0; i < side; i++)
                block[entry] += k[pair / 2][i][entry / side] * k[pair % 2][i][entry % side];
    }
}

static builder start_rows(const pl_links *links, int side, bool duplicates, double shift,
                          pl_sparse *a)
{
    *a = (pl_sparse){links->nodes, links->nodes, side, side,
                     .row_start = PL_NEW(int32_t, links->nodes + 1)};
    builder build = {a, side, duplicates, PL_NEW(int32_t, links->nodes)};
    for (int64_t end = 0; end < 2 * links->count; end++)
        a->row_start[links->ends[end / 2][end % 2] + 1] += duplicates ? 2 : 1;
    for (int64_t row = 0; row < links->nodes; row++)
        a->row_start[row + 1] += a->row_start[row] + 1;
    a->blocks = a->row_start[links->nodes];
    a->column = PL_NEW(int32_t, a->blocks);
    a->values = PL_NEW(double, pl_sparse_entries(a));
    for (int32_t row = 0; row < links->nodes; row++) {
        a->column[a->row_start[row]] = row;
        build.next[row] = a->row_start[row] + 1;
        for (int i = 0; i < side; i++)
            block_at(a, a->row_start[row])[i * (side + 1)] = shift;
    }
    return build;
}

/* The power of two by which one row and column are scaled. */
static double scale_of(const pl_spec *spec, pl_precision precision, uint64_t key, int64_t row)
{
    int extreme = precision == PL_F64 ? 480 : 48;
    if (pl_spec_is(spec, "scale", "graded"))
        return ldexp(1, (int)pl_random_below(key, row, extreme / 2) - extreme / 4);
    return ldexp(1, pl_spec_is(spec, "scale", "huge") ? extreme : -extreme);
}

static void scale(const pl_spec *spec, pl_precision precision, uint64_t key, pl_sparse *a)
{
    int side = a->block_width;
    for (int64_t row = 0; row < a->block_rows; row++)
        for (int64_t block = a->row_start[row]; block < a->row_start[row + 1]; block++)
            for (int entry = 0; entry < side * side; entry++)
                block_at(a, block)[entry] *=
                    scale_of(spec, precision, key, row * side + entry / side) *
                    scale_of(spec, precision, key, (int64_t)a->column[block] * side + entry % side);
}

static void add_flaw(const pl_spec *spec, pl_sparse *a)
{
    int64_t row = a->block_rows / 2;
    int64_t size = (int64_t)a->block_width * a->block_width;
    double *diagonal = block_at(a, a->row_start[row]);
    double *last = block_at(a, a->blocks) - 1;
    if (pl_spec_is(spec, "flaw", "nan") || pl_spec_is(spec, "flaw", "inf"))
        diagonal[0] = pl_spec_is(spec, "flaw", "nan") ? NAN : INFINITY;
    if (pl_spec_is(spec, "flaw", "nan-off") || pl_spec_is(spec, "flaw", "inf-off"))
        *last = pl_spec_is(spec, "flaw", "nan-off") ? NAN : INFINITY;
    if (pl_spec_is(spec, "flaw", "zero-pivot") || pl_spec_is(spec, "flaw", "negative-pivot"))
        diagonal[0] *= pl_spec_is(spec, "flaw", "zero-pivot") ? 0 : -1;
    /* Every diagonal block stays sound, so only the search directions can show this one. */
    for (int64_t i = 0; pl_spec_is(spec, "flaw", "indefinite") && i < a->block_rows; i++)
        for (int64_t entry = 0; entry < size; entry++)
            block_at(a, a->row_start[i])[entry] /= 4;
}

static bool generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                     pl_problem *problem, pl_error *error)
{
    pl_links links = pl_make_links(spec, seed);
    bool fits = links.nodes + 4 * links.count <= INT32_MAX;
    if (fits) {
        builder build = start_rows(&links, (int)pl_spec_integer(spec, "block", 1),
                                   pl_spec_is(spec, "duplicates", "yes"),
                                   pl_spec_number(spec, "shift", 1e-2), &problem->sparse);
        uint64_t key = pl_random_key(seed, "weights");
        for (int64_t link = 0; link < links.count; link++)
            add_link(&build, links.ends[link], pl_random_bits(key, link));
        free(build.next);
        if (pl_spec_text(spec, "scale", NULL))
            scale(spec, precision, pl_random_key(seed, "scale"), &problem->sparse);
        if (links.nodes > 0)
            add_flaw(spec, &problem->sparse);
    }
    free(links.ends);
    return fits || pl_raise(error, PL_EXIT_USAGE, "this laplacian has too many blocks");
}

const pl_family pl_laplacian_family = {
    .name = "laplacian",
    .help = "a sparse symmetric positive definite matrix on a graph, with unsorted rows",
    .kind = PL_SPARSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            PL_LINKS_PARAMETERS,
            {"block", NULL, 1, MAX_SIDE, true, "the side of a block (1)"},
            {"shift", NULL, 1e-12, 1e6, false, "the least eigenvalue; the largest is a few (0.01)"},
            {"duplicates", "no|yes", .help = "whether diagonal blocks come in pieces"},
            {"scale", "tiny|huge|graded", .help = "near underflow or overflow, or row by row"},
            {"flaw", "nan|inf|nan-off|inf-off|zero-pivot|negative-pivot|indefinite",
             .help = "what a solver must report"},
            {0},
        },
    .generate = generate,
};
