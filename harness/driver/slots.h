/* The policy that says which problems are resident on the device. It has no state of its own. */
#ifndef PL_HARNESS_SLOTS_H
#define PL_HARNESS_SLOTS_H

#include <stdbool.h>
#include <stdint.h>

enum { PL_MAX_SLOTS = 32, PL_NONE = -1 };

/* How much there is to learn from sampling a candidate. */
typedef struct pl_standing {
    double uncertainty; /* relative; infinite for one that is new */
    int idle_rounds;    /* since it last fell */
} pl_standing;

typedef struct pl_slot_rules {
    double target;   /* a candidate that is this certain is finished */
    int patience;    /* one that has been idle for this many rounds is stale */
    int most_placed; /* in this call; the caller may be short of memory */
} pl_slot_rules;

/* Two maps that are each other's inverse. An empty slot or a waiting candidate has PL_NONE. */
typedef struct pl_slot_map {
    int slots;
    int64_t occupant[PL_MAX_SLOTS];
    int64_t candidates;
    int *slot_of;
} pl_slot_map;

/* Bit s stands for slot s. A slot may be in both. */
typedef struct pl_slot_changes {
    uint32_t cleared, allocated;
} pl_slot_changes;

/* Clears the slots of finished and stale candidates, and gives free slots to the most uncertain of
 * those that wait and are neither; the earlier wins a tie. If the maps are out of bounds or
 * disagree, it changes nothing and returns false. */
bool pl_reassign_slots(const pl_standing *standings, pl_slot_rules rules, pl_slot_map *map,
                       pl_slot_changes *changes);

#endif
