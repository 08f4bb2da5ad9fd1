#include "formats/google/active_task_table.h"

#include "util/array.h"
#include "util/random.h"

constexpr uint32_t BLOCK_TASKS = 4; /* one cache line of entries */

struct task_group {
    int64_t job;
    uint32_t number; /* the index of its first task, over BLOCK_TASKS */
    uint32_t block;  /* 0 for an empty slot */
};

static size_t hash_group(const struct active_task_table *table, int64_t job, uint32_t number) {
    const uint64_t key = (uint64_t)job * RANDOM_STEP;
    return ((key ^ key >> 32) + number) * RANDOM_STEP >> __builtin_clzll(table->slot_count - 1);
}

/* The slot of a group, which is empty if the group is absent. */
static struct task_group *find_slot(const struct active_task_table *table, int64_t job,
                                    uint32_t number) {
    for (size_t slot = hash_group(table, job, number);;
         slot = (slot + 1) & (table->slot_count - 1)) {
        struct task_group *group = &table->groups[slot];
        if (((group->job == job) & (group->number == number)) || !group->block)
            return group;
    }
}

static bool is_block_empty(const struct active_task *block) {
    bool is_empty = true;
    for (uint32_t i = 0; i < BLOCK_TASKS; i++)
        is_empty &= (block[i].state == ACTIVE_IDLE) &
                    ((block[i].millicores & block[i].memory_mib) == NO_REQUEST);
    return is_empty;
}

static void free_empty_blocks(struct active_task_table *table) {
    for (size_t slot = 0; slot < table->slot_count; slot++) {
        struct task_group *group = &table->groups[slot];
        const size_t first = (size_t)group->block * BLOCK_TASKS;
        if (!first || !is_block_empty(&table->entries[first]))
            continue;
        table->entries[first].task = table->free_block;
        table->free_block = group->block;
        table->group_count--;
        group->block = 0;
    }
}

/* Leaves at least a quarter of the slots to be filled before the next rebuild. */
static bool rebuild_groups(struct active_task_table *table, size_t additional_count) {
    free_empty_blocks(table);
    const struct active_task_table old = *table;
    size_t slot_count = MAX(old.slot_count, 1024);
    while (old.group_count + additional_count > slot_count / 8 * 3)
        slot_count *= 2;
    struct task_group *groups;
    if (!ARRAY_NEW(groups, slot_count))
        return false;
    table->groups = groups;
    table->slot_count = slot_count;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.groups[i].block)
            *find_slot(table, old.groups[i].job, old.groups[i].number) = old.groups[i];
    free(old.groups);
    return true;
}

/* Reserves capacity for `count` further groups. */
static bool reserve_groups(struct active_task_table *table, size_t count) {
    return (table->group_count + count < table->slot_count / 8 * 5 ||
            rebuild_groups(table, count)) &&
           table->group_count + count < NO_INDEX &&
           ARRAY_RESERVE(table->entries, table->entry_capacity,
                         (MAX(table->block_count, table->group_count + count) + 1) * BLOCK_TASKS);
}

static uint32_t allocate_block(struct active_task_table *table) {
    const uint32_t block = table->free_block ? table->free_block : ++table->block_count;
    struct active_task *entries = &table->entries[(size_t)block * BLOCK_TASKS];
    if (table->free_block)
        table->free_block = entries[0].task;
    for (uint32_t i = 0; i < BLOCK_TASKS; i++)
        entries[i] = ABSENT_TASK;
    table->group_count++;
    return block;
}

static struct active_task *get_entry(const struct active_task_table *table,
                                     const struct task_group *group, uint32_t index) {
    return &table->entries[(size_t)group->block * BLOCK_TASKS + index % BLOCK_TASKS];
}

struct active_task *active_table_find(const struct active_task_table *table, int64_t job,
                                      uint32_t index) {
    if (!table->group_count)
        return nullptr;
    const struct task_group *group = find_slot(table, job, index / BLOCK_TASKS);
    return group->block ? get_entry(table, group, index) : nullptr;
}

static inline struct active_task *add_entry(struct active_task_table *table, int64_t job,
                                            uint32_t index) {
    struct task_group *group = find_slot(table, job, index / BLOCK_TASKS);
    if (!group->block)
        *group = (struct task_group){job, index / BLOCK_TASKS, allocate_block(table)};
    return get_entry(table, group, index);
}

struct active_task *active_table_add(struct active_task_table *table, int64_t job, uint32_t index) {
    return reserve_groups(table, 1) ? add_entry(table, job, index) : nullptr;
}

bool active_table_find_events(struct active_task_table *table, const struct google_event *events,
                              size_t count) {
    enum { PREFETCH_DISTANCE = 16 };
    if (!reserve_groups(table, count) || !ARRAY_RESERVE(table->found, table->found_capacity, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct google_event *later = &events[MIN(i + PREFETCH_DISTANCE, count - 1)];
        __builtin_prefetch(
            &table->groups[hash_group(table, later->job, later->index / BLOCK_TASKS)]);
        table->found[i] = add_entry(table, events[i].job, events[i].index);
        __builtin_prefetch(table->found[i], 1);
    }
    return true;
}

void active_table_destroy(struct active_task_table *table) {
    free(table->groups);
    free(table->entries);
    free(table->found);
    *table = (struct active_task_table){};
}
