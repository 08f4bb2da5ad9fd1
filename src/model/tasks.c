#include "model/tasks.h"

#include "io/number.h"
#include "util/array.h"

const char *const ending_names[ENDING_COUNT] = {"",     "finish",  "fail",    "kill",   "evict",
                                                "lost", "timeout", "restart", "running"};

#define ALL_COLUMNS(X) TASK_COLUMNS(X) TASK_OPTIONAL_COLUMNS(X)

void tasks_destroy(struct tasks *tasks) {
#define FREE(type, name, absent) free(tasks->name);
    ALL_COLUMNS(FREE)
    string_table_destroy(&tasks->names);
    *tasks = (struct tasks){0};
}

/* After a failure the columns differ in capacity, but each still holds every task. */
static bool resize_columns(struct tasks *tasks, size_t capacity) {
    bool ok = true;
#define RESIZE(type, name, absent) ok = ok && ARRAY_RESIZE(tasks->name, capacity);
#define RESIZE_IF_PRESENT(type, name, absent)                                                      \
    ok = ok && (!tasks->name || ARRAY_RESIZE(tasks->name, capacity));
    TASK_COLUMNS(RESIZE)
    TASK_OPTIONAL_COLUMNS(RESIZE_IF_PRESENT)
    if (ok || capacity < tasks->capacity)
        tasks->capacity = capacity;
    return ok;
}

bool tasks_reserve(struct tasks *tasks, size_t count, struct error *error) {
    if (count > LIMIT_TASKS)
        return fail_fatal(error, "there are more tasks than the limit of 2 billion");
    return count <= tasks->capacity ||
           resize_columns(tasks, MIN(MAX(count, 2 * tasks->capacity), LIMIT_TASKS)) ||
           fail_memory(error);
}

[[gnu::noinline]] bool tasks_prepare_columns(struct tasks *tasks, struct task task,
                                             struct error *error) {
    const uint32_t index = tasks->count;
    if (index == tasks->capacity && !tasks_reserve(tasks, (size_t)index + 1, error))
        return false;
#define CREATE_IF_NEEDED(type, name, absent)                                                       \
    if (!tasks->name && task.name != (absent)) {                                                   \
        if (!ARRAY_RESIZE(tasks->name, tasks->capacity))                                           \
            return fail_memory(error);                                                             \
        for (uint32_t i = 0; i < index; i++)                                                       \
            tasks->name[i] = (absent);                                                             \
    }
    TASK_OPTIONAL_COLUMNS(CREATE_IF_NEEDED)
    return true;
}

struct task tasks_get(const struct tasks *tasks, uint32_t index) {
#define GET(type, name, absent) .name = tasks->name ? tasks->name[index] : (type)(absent),
    return (struct task){ALL_COLUMNS(GET)};
}

void tasks_compact(struct tasks *tasks) {
    uint32_t kept_count = 0;
    for (uint32_t from = 0; from < tasks->count; from++) {
        uint32_t end = from;
        while (end < tasks->count && !(tasks->flags[end] & TASK_DROPPED))
            end++;
#define MOVE(type, name, absent)                                                                   \
    if (tasks->name)                                                                               \
        memmove(tasks->name + kept_count, tasks->name + from, (end - from) * sizeof(type));
        if (kept_count < from && from < end) {
            ALL_COLUMNS(MOVE)
        }
        kept_count += end - from;
        from = end;
    }
    tasks->count = kept_count;
    resize_columns(tasks, kept_count);
}

/* Copies only the ranges that `order` permutes, which are few and short in a nearly sorted
 * trace. */
bool tasks_reorder(struct tasks *tasks, uint32_t first, uint32_t end,
                   const struct sort_entry *order, struct error *error) {
    int64_t *scratch = nullptr;
    size_t capacity = 0;
    for (uint32_t from = first; from < end; from++) {
        if (order[from - first].index == from)
            continue;
        uint32_t last = from;
        for (uint32_t i = from; i <= last; i++)
            last = MAX(last, order[i - first].index);
        const size_t count = (size_t)(last - from) + 1;
        if (!ARRAY_RESERVE(scratch, capacity, count)) {
            free(scratch);
            return fail_memory(error);
        }
#define GATHER(type, name, absent)                                                                 \
    if (tasks->name) {                                                                             \
        for (size_t i = 0; i < count; i++)                                                         \
            memcpy((char *)scratch + i * sizeof(type),                                             \
                   &tasks->name[order[from - first + i].index], sizeof(type));                     \
        memcpy(tasks->name + from, scratch, count * sizeof(type));                                 \
    }
        ALL_COLUMNS(GATHER)
        from = last;
    }
    free(scratch);
    return true;
}

int64_t tasks_get_last_finish_ms(const struct tasks *tasks, uint32_t end, bool with_waits) {
    int64_t last_ms = 0;
    for (uint32_t i = 0; i < end; i++) {
        const int64_t wait_ms = with_waits && tasks->wait_ms ? MAX(tasks->wait_ms[i], 0) : 0;
        last_ms = MAX(last_ms, tasks->arrival_ms[i] + wait_ms + tasks->duration_ms[i]);
    }
    return last_ms;
}

bool tasks_sort(struct tasks *tasks, struct error *error) {
    uint32_t sorted_count = 1;
    while (sorted_count < tasks->count &&
           tasks->arrival_ms[sorted_count - 1] <= tasks->arrival_ms[sorted_count])
        sorted_count++;
    if (sorted_count >= tasks->count)
        return true;
    struct sort_entry *order = nullptr;
    if (!ARRAY_RESIZE(order, tasks->count))
        return fail_memory(error);
    for (uint32_t i = 0; i < tasks->count; i++)
        order[i] = (struct sort_entry){make_signed_sort_key(tasks->arrival_ms[i]), i};
    const bool ok = (sort_entries(order, tasks->count) || fail_memory(error)) &&
                    tasks_reorder(tasks, 0, tasks->count, order, error);
    free(order);
    return ok;
}

bool tasks_copy_names(struct tasks *copy, const struct tasks *tasks, struct error *error) {
    for (uint32_t name = 0; name < tasks->names.count; name++)
        if (string_table_add(&copy->names, string_table_get(&tasks->names, name)) == NO_INDEX)
            return fail_memory(error);
    return true;
}

bool make_label(struct string_table *names, struct string_view text, int64_t *label,
                struct error *error) {
    /* pandas writes 3 as 3.0 in an integer column that has a missing value. */
    struct string_view integer_part = text;
    if (text.size > 2 && text.data[text.size - 1] == '0' &&
        (text.data[text.size - 2] == '.' || text.data[text.size - 2] == ','))
        integer_part.size -= 2;
    if (digits_parse(integer_part, label) &&
        (integer_part.data[0] != '0' || integer_part.size == 1))
        return true;
    *label = NO_LABEL;
    if (!text.size)
        return true;
    const uint32_t name = string_table_add(names, text);
    *label = -2 - (int64_t)name;
    return name != NO_INDEX || fail_memory(error);
}

bool translate_name(struct string_table *to, const struct string_table *from, uint32_t *name,
                    struct error *error) {
    if (*name == NO_INDEX)
        return true;
    *name = string_table_add(to, string_table_get(from, *name));
    return *name != NO_INDEX || fail_memory(error);
}

bool translate_label(struct string_table *to, const struct string_table *from, int64_t *label,
                     struct error *error) {
    if (*label >= NO_LABEL)
        return true;
    uint32_t name = (uint32_t)(-2 - *label);
    const bool ok = translate_name(to, from, &name, error);
    *label = -2 - (int64_t)name;
    return ok;
}

bool task_move_names(struct string_table *to, const struct string_table *from, struct task *task,
                     struct error *error) {
#define TRANSLATE_NAME(column) &&translate_name(to, from, &task->column, error)
    return translate_label(to, from, &task->id, error) &&
           translate_label(to, from, &task->job, error) TASK_NAME_COLUMNS(TRANSLATE_NAME);
}

struct string_view get_label_text(const struct string_table *names, int64_t label,
                                  char digits[static 24]) {
    if (label < NO_LABEL)
        return string_table_get(names, (uint32_t)(-2 - label));
    size_t offset = 24;
    for (int64_t rest = label; rest > 0 || (rest == 0 && offset == 24); rest /= 10)
        digits[--offset] = (char)('0' + rest % 10);
    return (struct string_view){digits + offset, 24 - offset};
}
