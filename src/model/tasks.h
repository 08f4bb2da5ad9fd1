/* The columnar task store. It holds only values from the source, and is read-only once built, so
 * threads can share it. */
#ifndef PLAN_MODEL_TASKS_H
#define PLAN_MODEL_TASKS_H

#include "util/sort.h"
#include "util/string_table.h"
#include "util/units.h"

enum task_flag {
    TASK_BACKLOG = 1,  /* submitted before the trace start */
    TASK_CENSORED = 2, /* still running at the trace end */
    TASK_SMALL = 4,    /* the source specifies the size class */
    TASK_LARGE = 8,
    /* What the task asks for that is not modelled, for the import statistics. */
    TASK_CONSTRAINED = 16,
    TASK_USES_DISK = 32,
    TASK_USES_RDMA = 64, /* only in task tables */
    TASK_UPDATED = 64,   /* only in Google's traces */
    TASK_DROPPED = 128,  /* removed by the next tasks_compact */
};

enum termination_state {
    ENDING_UNKNOWN,
    ENDING_FINISH,
    ENDING_FAIL,
    ENDING_KILL,
    ENDING_EVICT,
    ENDING_LOST,
    ENDING_TIMEOUT,
    ENDING_RESTART, /* the task was submitted or scheduled again */
    ENDING_RUNNING,
    ENDING_COUNT
};

extern const char *const ending_names[ENDING_COUNT];

/* A label identifies a job or a task. A non-negative integer is stored as itself, which needs no
 * lookup. Any other text is stored as -2 minus its index in `names`. */
#define NO_LABEL INT64_C(-1)
#define NO_TIME INT64_MIN
#define NO_PRIORITY INT32_MIN
#define NO_PROFIT INT64_MIN

#define TASK_COLUMNS(X)                                                                            \
    X(int64_t, arrival_ms, 0)                                                                      \
    X(int64_t, duration_ms, 0)                                                                     \
    X(uint32_t, millicores, 0)                                                                     \
    X(uint32_t, memory_mib, 0)                                                                     \
    X(uint8_t, flags, 0)

/* X(type, name, absent value). A column is NULL until a task has a value other than the absent
 * one. */
#define TASK_OPTIONAL_COLUMNS(X)                                                                   \
    X(uint8_t, ending, ENDING_UNKNOWN)                                                             \
    X(uint32_t, user, NO_INDEX)           /* in `names` */                                         \
    X(uint32_t, origin, NO_INDEX)         /* a node index */                                       \
    X(uint32_t, parents, NO_INDEX)        /* in `names`: the cell's text */                        \
    X(uint32_t, node_durations, NO_INDEX) /* in `names`: the cell's text */                        \
    X(int32_t, priority, NO_PRIORITY)                                                              \
    X(int64_t, job, NO_LABEL)                                                                      \
    X(int64_t, id, NO_LABEL)                                                                       \
    X(int64_t, wait_ms, NO_TIME)                                                                   \
    X(int64_t, deadline_ms, NO_TIME)                                                               \
    X(int64_t, profit_ppm, NO_PROFIT)                                                              \
    X(uint32_t, milligpus, 0)          /* total over the job's nodes */                            \
    X(uint32_t, gpu_model, NO_INDEX)   /* in `names`: the allowed models, separated by '|' */      \
    X(uint32_t, partition, NO_INDEX)   /* in `names`; may be a comma-separated list */             \
    X(uint32_t, account, NO_INDEX)     /* in `names` */                                            \
    X(uint32_t, qos, NO_INDEX)         /* in `names` */                                            \
    X(uint32_t, cluster, NO_INDEX)     /* in `names` */                                            \
    X(uint32_t, node_count, 0)         /* 0 if the source does not give it */                      \
    X(int64_t, time_limit_ms, NO_TIME) /* the run time that the user requested */

/* The columns that hold an index into `names`. */
#define TASK_NAME_COLUMNS(X)                                                                       \
    X(user) X(parents) X(node_durations) X(gpu_model) X(partition) X(account) X(qos) X(cluster)

#define TASK_FIELD(type, name, absent) type name;
#define TASK_COLUMN(type, name, absent) type *name;
#define TASK_ABSENT_VALUE(type, name, absent) .name = (absent),

/* One row of the store. Initialize it with make_empty_task(). */
struct task {
    TASK_COLUMNS(TASK_FIELD)
    TASK_OPTIONAL_COLUMNS(TASK_FIELD)
};

/* Zero-initialize before use. */
struct tasks {
    uint32_t count;
    size_t capacity;
    TASK_COLUMNS(TASK_COLUMN)
    TASK_OPTIONAL_COLUMNS(TASK_COLUMN)
    struct string_table names;
};

static inline struct task make_empty_task(void) {
    static const struct task empty = {TASK_OPTIONAL_COLUMNS(TASK_ABSENT_VALUE)};
    return empty;
}

/* The profit of task `index`: the trace's value, else its priority + 1, else 1. */
static inline double tasks_get_profit_ppm(const struct tasks *tasks, uint32_t index) {
    if (tasks->profit_ppm && tasks->profit_ppm[index] != NO_PROFIT)
        return (double)tasks->profit_ppm[index];
    const bool has_priority = tasks->priority && tasks->priority[index] != NO_PRIORITY;
    return (has_priority ? tasks->priority[index] + 1.0 : 1) * PPM_SCALE;
}

/* Whether task `index` is large: by the source's class, else if it runs for `large_from_ms` or
 * more. */
static inline bool task_is_large(const struct tasks *tasks, uint32_t index, int64_t large_from_ms) {
    const uint8_t flags = tasks->flags[index];
    return ((flags & TASK_LARGE) != 0) |
           (!(flags & TASK_SMALL) & (tasks->duration_ms[index] >= large_from_ms));
}

void tasks_destroy(struct tasks *tasks);

/* Ensures capacity for `count` tasks in total. Fails if `count` exceeds LIMIT_TASKS. */
bool tasks_reserve(struct tasks *tasks, size_t count, struct error *error);

/* The slow path of tasks_add: ensures capacity for `task`, and the optional columns that it needs.
 */
bool tasks_prepare_columns(struct tasks *tasks, struct task task, struct error *error);

#define TASK_NEEDS_COLUMN(type, name, absent) || (!tasks->name && task->name != (absent))
#define TASK_STORE(type, name, absent) tasks->name[index] = task->name;
#define TASK_STORE_IF_PRESENT(type, name, absent)                                                  \
    if (tasks->name)                                                                               \
        tasks->name[index] = task->name;

static inline bool tasks_add(struct tasks *tasks, const struct task *task, struct error *error) {
    const uint32_t index = tasks->count;
    if ((index == tasks->capacity TASK_OPTIONAL_COLUMNS(TASK_NEEDS_COLUMN)) &&
        !tasks_prepare_columns(tasks, *task, error))
        return false;
    TASK_COLUMNS(TASK_STORE)
    TASK_OPTIONAL_COLUMNS(TASK_STORE_IF_PRESENT)
    tasks->count = index + 1;
    return true;
}

struct task tasks_get(const struct tasks *tasks, uint32_t index);

/* Removes the tasks flagged TASK_DROPPED, and frees the unused capacity. */
void tasks_compact(struct tasks *tasks);

/* Permutes the tasks in [`first`, `end`): task first + i becomes the former task order[i].index. */
bool tasks_reorder(struct tasks *tasks, uint32_t first, uint32_t end,
                   const struct sort_entry *order, struct error *error);

/* The latest finish time of the tasks in [0, `end`). Each starts on arrival or, if `with_waits`,
 * after its recorded wait. */
int64_t tasks_get_last_finish_ms(const struct tasks *tasks, uint32_t end, bool with_waits);

/* Stable sort by arrival time. */
bool tasks_sort(struct tasks *tasks, struct error *error);

/* Copies the string table of `tasks` into the empty one of `copy`, preserving the indices. */
bool tasks_copy_names(struct tasks *copy, const struct tasks *tasks, struct error *error);

/* Sets `*label` to the label of `text`, interned in `names`; NO_LABEL if `text` is empty. */
bool make_label(struct string_table *names, struct string_view text, int64_t *label,
                struct error *error);

/* Translates `*label` from the string table `from` to the string table `to`. */
bool translate_label(struct string_table *to, const struct string_table *from, int64_t *label,
                     struct error *error);

/* Translates the index `*name`, which may be NO_INDEX, from the table `from` to the table `to`. */
bool translate_name(struct string_table *to, const struct string_table *from, uint32_t *name,
                    struct error *error);

/* Translates every name and label of `task` from the table `from` to the table `to`. */
bool task_move_names(struct string_table *to, const struct string_table *from, struct task *task,
                     struct error *error);

/* The text of `label`. An integer label is formatted into `digits`. */
struct string_view get_label_text(const struct string_table *names, int64_t label,
                                  char digits[static 24]);

#endif
