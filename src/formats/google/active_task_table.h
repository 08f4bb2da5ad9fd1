/* The tasks that are waiting or running, by Google's key.
 *
 * A job's tasks have consecutive indices and their events come in bursts, so a hash table maps each
 * group of adjacent indices to one block of entries. Blocks that have become empty are recycled
 * when the hash table is rebuilt. */
#ifndef PLAN_FORMATS_GOOGLE_ACTIVE_TASK_TABLE_H
#define PLAN_FORMATS_GOOGLE_ACTIVE_TASK_TABLE_H

#include "formats/google/events.h"
#include "formats/google/google.h"

enum active_task_state : uint8_t { ACTIVE_IDLE, ACTIVE_WAITING, ACTIVE_RUNNING };

struct active_task {
    uint32_t task;       /* its index in the store */
    uint32_t millicores; /* the last request seen, or NO_REQUEST */
    uint32_t memory_mib;
    enum active_task_state state;
    bool is_update_counted;
    bool is_request_stored; /* the store has this request for `task` */
};

/* The entry of a key that the table does not hold. Assigning it removes a key. */
constexpr struct active_task ABSENT_TASK = {.millicores = NO_REQUEST, .memory_mib = NO_REQUEST};

/* Starts zeroed. */
struct active_task_table {
    struct task_group *groups; /* open addressing */
    size_t slot_count;
    size_t group_count;
    struct active_task *entries; /* in blocks; the first block is unused */
    size_t entry_capacity;
    uint32_t block_count;
    uint32_t free_block; /* of a list that is linked by each first entry's `task`; or 0 */
    /* The result of active_table_find_events. */
    struct active_task **found;
    size_t found_capacity;
};

/* The entry of a key, valid until a key is added; nullptr or an ABSENT_TASK if the key is absent.
 */
struct active_task *active_table_find(const struct active_task_table *table, int64_t job,
                                      uint32_t index);

/* The same, but an absent key is added; nullptr if memory ran out. */
[[nodiscard]] struct active_task *active_table_add(struct active_task_table *table, int64_t job,
                                                   uint32_t index);

/* Sets table->found[i] to the entry of events[i], likewise. False if memory ran out. */
[[nodiscard]] bool active_table_find_events(struct active_task_table *table,
                                            const struct google_event *events, size_t count);

void active_table_destroy(struct active_task_table *table);

#endif
