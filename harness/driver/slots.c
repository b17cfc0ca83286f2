/* Decides which slots to clear and which problems get them. */
#include "harness/driver/slots.h"

static bool is_consistent(const pl_slot_map *map)
{
    if (map->slots < 1 || map->slots > PL_MAX_SLOTS || map->candidates < 0)
        return false;
    for (int slot = 0; slot < map->slots; slot++) {
        int64_t held = map->occupant[slot];
        if (held != PL_NONE && (held < 0 || held >= map->candidates || map->slot_of[held] != slot))
            return false;
    }
    for (int64_t i = 0; i < map->candidates; i++) {
        int slot = map->slot_of[i];
        if (slot != PL_NONE && (slot < 0 || slot >= map->slots || map->occupant[slot] != i))
            return false;
    }
    return true;
}

static bool can_teach(pl_standing standing, pl_slot_rules rules)
{
    return standing.uncertainty > rules.target && standing.idle_rounds < rules.patience;
}

static int64_t best_waiting(const pl_standing *standings, pl_slot_rules rules,
                            const pl_slot_map *map)
{
    int64_t best = PL_NONE;
    for (int64_t i = 0; i < map->candidates; i++)
        if (map->slot_of[i] == PL_NONE && can_teach(standings[i], rules) &&
            (best == PL_NONE || standings[i].uncertainty > standings[best].uncertainty))
            best = i;
    return best;
}

bool pl_reassign_slots(const pl_standing *standings, pl_slot_rules rules, pl_slot_map *map,
                       pl_slot_changes *changes)
{
    *changes = (pl_slot_changes){0};
    if (!is_consistent(map))
        return false;
    for (int slot = 0, placed = 0; slot < map->slots; slot++) {
        int64_t *held = &map->occupant[slot];
        if (*held != PL_NONE && !can_teach(standings[*held], rules)) {
            map->slot_of[*held] = PL_NONE;
            *held = PL_NONE;
            changes->cleared |= 1U << slot;
        }
        if (*held == PL_NONE && placed < rules.most_placed &&
            (*held = best_waiting(standings, rules, map)) != PL_NONE) {
            map->slot_of[*held] = slot;
            changes->allocated |= 1U << slot;
            placed++;
        }
    }
    return true;
}
