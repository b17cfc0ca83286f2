/* The slot policy: seeded properties, and its refusal of broken maps. */
#include "harness/driver/slots.h"
#include "problems/random.h"
#include "tests/unit.h"

enum { CANDIDATES = 40, ROUNDS = 60, SEEDS = 200 };

typedef struct world {
    pl_standing standings[CANDIDATES];
    int slot_of[CANDIDATES];
    pl_slot_map map;
} world;

static void empty(world *state, int slots)
{
    state->map = (pl_slot_map){slots, {0}, CANDIDATES, state->slot_of};
    for (int slot = 0; slot < PL_MAX_SLOTS; slot++)
        state->map.occupant[slot] = PL_NONE;
    for (int i = 0; i < CANDIDATES; i++) {
        state->slot_of[i] = PL_NONE;
        state->standings[i] = (pl_standing){INFINITY, 0};
    }
}

static bool is_worthwhile(const world *state, int64_t i, pl_slot_rules rules)
{
    return state->standings[i].uncertainty > rules.target &&
           state->standings[i].idle_rounds < rules.patience;
}

static void assert_no_better_waits(const world *state, double uncertainty, pl_slot_rules rules)
{
    for (int i = 0; i < CANDIDATES; i++)
        if (state->slot_of[i] == PL_NONE && is_worthwhile(state, i, rules))
            assert_true(state->standings[i].uncertainty <= uncertainty);
}

static void check_round(world *state, pl_slot_rules rules)
{
    pl_slot_map before = state->map;
    pl_slot_changes changes;
    assert_true(pl_reassign_slots(state->standings, rules, &state->map, &changes));
    int placed = __builtin_popcount(changes.allocated);
    assert_true(placed <= rules.most_placed);
    for (int slot = 0; slot < before.slots; slot++) {
        int64_t was = before.occupant[slot];
        int64_t is = state->map.occupant[slot];
        bool spent = was != PL_NONE && !is_worthwhile(state, was, rules);
        assert_int_equal(changes.cleared >> slot & 1, spent);
        assert_int_equal(changes.allocated >> slot & 1, is != PL_NONE && is != was);
        assert_int_equal(is == was && was != PL_NONE, was != PL_NONE && !spent);
        if (is != PL_NONE)
            assert_true(state->slot_of[is] == slot && is_worthwhile(state, is, rules));
        if (is != PL_NONE && is != was)
            assert_no_better_waits(state, state->standings[is].uncertainty, rules);
        if (is == PL_NONE && placed < rules.most_placed)
            assert_no_better_waits(state, 0, rules);
    }
}

static void random_rounds_keep_every_rule(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t key = pl_random_key(seed, "slots");
        int64_t draw = 0;
        world state;
        empty(&state, 1 + (int)pl_random_below(key, draw++, PL_MAX_SLOTS));
        for (int round = 0; round < ROUNDS; round++) {
            check_round(&state, (pl_slot_rules){0.3, 3, (int)pl_random_below(key, draw++, 6)});
            for (int change = 0; change < 8; change++, draw += 3)
                state.standings[pl_random_below(key, draw, CANDIDATES)] = (pl_standing){
                    pl_random_uniform(key, draw + 1), (int)pl_random_below(key, draw + 2, 4)};
        }
    }
}

static void broken_maps_are_refused_untouched(void **unused)
{
    (void)unused;
    for (int flaw = 0; flaw < 6; flaw++) {
        world state;
        empty(&state, flaw == 0 ? PL_MAX_SLOTS + 1 : 4);
        const int64_t occupants[] = {PL_NONE, CANDIDATES, -2, 5, PL_NONE, PL_NONE};
        const int slots[] = {PL_NONE, PL_NONE, PL_NONE, PL_NONE, 4, 2};
        state.map.occupant[1] = occupants[flaw];
        state.slot_of[7] = slots[flaw];
        pl_slot_changes changes;
        assert_false(
            pl_reassign_slots(state.standings, (pl_slot_rules){0, 1, 4}, &state.map, &changes));
        assert_true(changes.cleared == 0 && changes.allocated == 0);
        assert_true(state.map.occupant[0] == PL_NONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_rounds_keep_every_rule),
        cmocka_unit_test(broken_maps_are_refused_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
