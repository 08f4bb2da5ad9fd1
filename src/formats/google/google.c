#include "formats/google/google.h"

#include "util/array.h"
#include "util/sort.h"

#include <inttypes.h>

bool parse_google_time_slow_path(const struct row *row, uint32_t column, int64_t *time_us,
                                 struct error *error) {
    struct decimal decimal;
    if (!parse_decimal_field(row, column, &decimal, error))
        return false;
    /* 2^63 - 1 does not survive a float, and comes back as 9.22337E+18 or the like. */
    const double time = decimal_to_double(decimal);
    *time_us = GOOGLE_AFTER_TRACE_US;
    if (time >= 9.22e18 && time < 9.23e18)
        return true;
    /* Spreadsheets show a number of twelve digits or more to six. */
    const struct string_view text = string_view_trim(row->cells[column]);
    if (time >= 1e11 && memchr(text.data, 'E', text.size) && decimal.exponent > 3)
        return fail_field(row, column, error,
                          "was rounded when the file was saved; use the original file");
    return parse_integer_field_slow_path(row, column, 0, LIMIT_CLOCK_MS * 1000, time_us, error);
}

/* As in part-00003-of-00500 or instance_events-000000000003. */
static bool parse_part_number(const char *path, int64_t *number) {
    const char *slash = strrchr(path, '/');
    const char *name = strstr(slash ? slash : path, "part-");
    const char *shard = strstr(slash ? slash : path, "instance_events-");
    return (name && strlen(name) >= 19 && digits_parse((struct string_view){name + 5, 5}, number) &&
            strncmp(name + 10, "-of-", 4) == 0) ||
           (shard && strlen(shard) >= 28 &&
            digits_parse((struct string_view){shard + 16, 12}, number));
}

bool google_check_parts(const struct inputs *inputs, int64_t *first_part, struct error *error) {
    struct sort_entry *parts;
    if (!ARRAY_NEW(parts, inputs->count))
        return fail_memory(error);
    size_t count = 0;
    for (uint32_t i = 0; i < inputs->count; i++) {
        int64_t number;
        if (parse_part_number(inputs->files[i].path, &number))
            parts[count++] = (struct sort_entry){(uint64_t)number, i};
    }
    bool ok = sort_entries(parts, count) || fail_memory(error);
    *first_part = count == inputs->count ? (int64_t)parts[0].key : 0;
    for (size_t i = 1; ok && i < count; i++) {
        const char *before = inputs->files[parts[i - 1].index].path;
        const char *after = inputs->files[parts[i].index].path;
        const uint64_t expected = parts[i - 1].key + 1;
        if (parts[i].key < expected)
            ok = fail_fatal(error, "%s and %s are the same part, which would count twice", before,
                            after);
        else if (parts[i].key == expected + 1)
            ok = fail_fatal(error, "part %" PRIu64 " is missing between %s and %s", expected,
                            before, after);
        else if (parts[i].key > expected)
            ok = fail_fatal(error, "parts %" PRIu64 " to %" PRIu64 " are missing between %s and %s",
                            expected, parts[i].key - 1, before, after);
    }
    free(parts);
    return ok;
}

static bool sort_equal_arrivals(const struct tasks *tasks, struct sort_entry *order, uint32_t first,
                                uint32_t count) {
    bool is_sorted = true;
    for (uint32_t i = 0, task = first; i < count; i++, task++) {
        order[i] = (struct sort_entry){(uint64_t)tasks->id[task], task};
        is_sorted &=
            !i || tasks->job[task - 1] < tasks->job[task] ||
            (tasks->job[task - 1] == tasks->job[task] && tasks->id[task - 1] <= tasks->id[task]);
    }
    if (is_sorted)
        return true;
    if (!sort_entries(order, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        order[i].key = (uint64_t)tasks->job[order[i].index];
    return sort_entries(order, count);
}

/* Works in blocks, so that a large trace needs no second list of all its tasks. */
bool google_sort_tasks(struct tasks *tasks, struct error *error) {
    enum { BLOCK_TASKS = 4096 };
    struct sort_entry *order = nullptr;
    size_t capacity = 0;
    bool ok = tasks_sort(tasks, error);
    for (uint32_t first = 0, from = 0, end = 0; ok && from < tasks->count; from = end) {
        while (end < tasks->count && tasks->arrival_ms[end] == tasks->arrival_ms[from])
            end++;
        ok = (ARRAY_RESERVE(order, capacity, end - first) &&
              sort_equal_arrivals(tasks, order + (from - first), from, end - from)) ||
             fail_memory(error);
        if (ok && (end - first >= BLOCK_TASKS || end == tasks->count)) {
            ok = tasks_reorder(tasks, first, end, order, error);
            first = end;
        }
    }
    free(order);
    return ok;
}
