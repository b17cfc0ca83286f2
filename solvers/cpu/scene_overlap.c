/* Which cameras see a common point, and whether S is then worth forming and factorising. */
#include "solvers/cpu/groups.h"
#include "solvers/cpu/scene_complement.h"

/* Costs are in units of one observation's share of a product with S. */
enum {
    PAIR_COST = 4,         /* of adding one block to S */
    ENTRIES_PER_UNIT = 10, /* in a product with a stored matrix */
    TYPICAL_ITERATIONS = 100,
};

/* What a factorisation may cost once S is formed, if it is to be quicker than iterating. */
static double spare_units(const pl_scene_system *system)
{
    double pairs = 0;
    for (int64_t point = 0; point < system->points; point++) {
        double views = system->point_start[point + 1] - system->point_start[point];
        pairs += views * (views + 1) / 2;
    }
    return TYPICAL_ITERATIONS * (double)system->observations - PAIR_COST * pairs;
}

static void group_by_camera(pl_scene_complement *complement, const pl_scene_system *system)
{
    pl_engine *engine = &complement->engine;
    complement->camera_start = PL_LASTING(engine, int32_t, system->cameras + 1);
    complement->by_camera = PL_LASTING(engine, int32_t, system->observations);
    complement->point = PL_LASTING(engine, int32_t, system->observations);
    pl_engine_group(engine, NULL, system->observations, system->camera, system->cameras,
                    complement->camera_start, complement->by_camera);
    if (engine->status == PL_OK)
        pl_list_keys(system->point_start, system->points, complement->point);
}

static void note_block(pl_terms *terms, int32_t row, int32_t column)
{
    if (terms->term)
        pl_put_term(terms, terms->count, row, column, -1, -1, 0);
    terms->count++;
}

/* Counts the blocks of the upper triangle of S, and lists them if `terms` has room. */
static void find_blocks(const pl_scene_complement *complement, const pl_scene_system *system,
                        int32_t *last_partner, pl_terms *terms)
{
    terms->count = 0;
    for (int32_t camera = 0; camera < system->cameras; camera++) {
        last_partner[camera] = camera;
        note_block(terms, camera, camera);
        for (int i = complement->camera_start[camera]; i < complement->camera_start[camera + 1];
             i++) {
            int32_t observation = complement->by_camera[i];
            for (int32_t b = system->point_start[complement->point[observation]]; b < observation;
                 b++) {
                int32_t other = system->camera[b];
                if (last_partner[other] != camera)
                    note_block(terms, other, camera);
                last_partner[other] = camera;
            }
        }
    }
}

static bool plan_factor(pl_scene_complement *complement, const pl_scene_system *system,
                        double units)
{
    pl_engine *engine = &complement->engine;
    group_by_camera(complement, system);
    pl_axis axis = pl_axis_create(engine, system->cameras, NULL, PL_CAMERA_SIZE);
    int32_t *last_partner = PL_SCRATCH(engine, int32_t, system->cameras);
    if (engine->status != PL_OK)
        return false;
    pl_terms terms = {0};
    find_blocks(complement, system, last_partner, &terms);
    if (!pl_multilevel_may_suit(engine, &axis, terms.count) ||
        terms.count > INT32_MAX / (PL_CAMERA_SIZE * PL_CAMERA_SIZE))
        return false;
    terms = pl_terms_take(engine, terms.count);
    if (engine->status != PL_OK)
        return false;
    find_blocks(complement, system, last_partner, &terms);
    complement->matrix = pl_assembly_create(engine, axis, terms, 0).matrix;
    pl_outlook outlook = {.iterations =
                              units * ENTRIES_PER_UNIT / (2 * (double)complement->matrix.entries)};
    return pl_multilevel_create(engine, &complement->matrix, outlook, &complement->factor) &&
           pl_multilevel_is_inverse(&complement->factor);
}

pl_status pl_scene_complement_create(pl_context *context, const pl_scene_system *system,
                                     pl_scene_complement **complement)
{
    *complement = NULL;
    double units = spare_units(system);
    if (units <= 0)
        return PL_OK;
    void *object = NULL;
    pl_scene_complement *made = pl_engine_create(context, &pl_host_machine, sizeof *made, &object);
    bool wanted = made && plan_factor(made, system, units);
    pl_status status = made ? pl_engine_settle_structure(&made->engine) : PL_OUT_OF_MEMORY;
    if (wanted && status == PL_OK)
        *complement = made;
    else
        pl_scene_complement_destroy(object);
    return status;
}

void pl_scene_complement_destroy(pl_scene_complement *complement)
{
    if (!complement)
        return;
    pl_multilevel_destroy(&complement->factor);
    pl_engine_destroy(complement);
}
