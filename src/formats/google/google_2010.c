/* Google's 2010 trace, in which a row is one task during one period. */
#include "formats/google/active_task_table.h"
#include "util/array.h"

enum column { TIME, JOB, TASK, JOB_TYPE, CORES, MEMORY, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"Time",    "ParentID|JobID", "TaskID",
                                                       "JobType", "NrmlTaskCores",  "NrmlTaskMem"};

static const struct schema schema = {column_names, COLUMN_COUNT,
                                     (1 << COLUMN_COUNT) - 1 - (1 << JOB_TYPE)};

#define PERIOD_MS (300 * SECOND_MS)
#define PPB_SCALE INT64_C(1000000000)

struct state {
    struct event_sorter sorter;
    struct active_task_table active;
    double *cores_ppb; /* by task, summed over its periods; exact for any real trace */
    size_t capacity;
};

static bool parse_row(const struct reader_context *reader, const struct row *row, void *record,
                      struct error *error) {
    const struct settings *settings = reader->settings;
    struct google_event *event = record;
    int64_t time_ms;
    int64_t index;
    int64_t memory_mib;
    if (!parse_scaled_field(row, TIME, SECOND_MS, 0, LIMIT_CLOCK_MS, &time_ms, error) ||
        !parse_identifier_field(row, JOB, INT64_MAX, &event->job, error) ||
        !parse_identifier_field(row, TASK, UINT32_MAX, &index, error) ||
        !parse_scaled_field(row, CORES, PPB_SCALE, 0, LIMIT_MILLICORES * PPB_SCALE,
                            &event->cores_ppb, error) ||
        !parse_scaled_field(row, MEMORY, settings->machine_memory_mib, 0, LIMIT_MEMORY_MIB,
                            &memory_mib, error))
        return false;
    event->time_us = time_ms * 1000;
    event->index = (uint32_t)index;
    event->memory_mib = (uint32_t)memory_mib;
    event->type = GOOGLE_UPDATE_RUNNING;
    return (uint128_t)event->cores_ppb * (uint64_t)settings->machine_cores_milli <=
               (uint128_t)LIMIT_MILLICORES * PPB_SCALE ||
           fail_field(row, CORES, error, "is above the limit of 2 million cores");
}

static bool begin_run(struct state *state, struct tasks *tasks, struct active_task *active,
                      const struct google_event *event, struct error *error) {
    struct task task = make_empty_task();
    task.arrival_ms = event->time_us / 1000;
    task.job = event->job;
    task.id = event->index;
    active->task = tasks->count;
    active->state = ACTIVE_RUNNING;
    if (!ARRAY_RESERVE(state->cores_ppb, state->capacity, tasks->count + (size_t)1))
        return fail_memory(error);
    state->cores_ppb[active->task] = 0;
    return tasks_add(tasks, &task, error);
}

static bool consume_events(struct reader_context *reader, struct google_event *events, size_t count,
                           struct error *error) {
    struct state *state = reader->state;
    struct tasks *tasks = &reader->workload->tasks;
    if (!active_table_find_events(&state->active, events, count))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct active_task *active = state->active.found[i];
        const int64_t time_ms = events[i].time_us / 1000;
        const int64_t end_ms =
            active->state == ACTIVE_RUNNING
                ? tasks->arrival_ms[active->task] + tasks->duration_ms[active->task]
                : -1;
        if (time_ms < end_ms) {
            reader->workload->imported.duplicates++;
            continue;
        }
        if (time_ms > end_ms && !begin_run(state, tasks, active, &events[i], error))
            return false;
        tasks->duration_ms[active->task] += PERIOD_MS;
        tasks->memory_mib[active->task] =
            MAX(tasks->memory_mib[active->task], events[i].memory_mib);
        state->cores_ppb[active->task] += (double)events[i].cores_ppb;
    }
    return true;
}

static bool merge_batch(struct reader_context *reader, const struct batch *batch,
                        struct error *error) {
    struct state *state = reader->state;
    return event_sorter_add_batch(&state->sorter, reader, batch, consume_events, error);
}

static bool finish_trace(struct reader_context *reader, struct error *error) {
    struct state *state = reader->state;
    struct tasks *tasks = &reader->workload->tasks;
    if (!event_sorter_finish(&state->sorter, reader, consume_events, error))
        return false;
    const int64_t first_ms = state->sorter.first_us / 1000;
    const int64_t end_ms = state->sorter.last_us / 1000 + PERIOD_MS;
    for (uint32_t i = 0; i < tasks->count; i++) {
        const uint128_t divisor = (uint128_t)(tasks->duration_ms[i] / PERIOD_MS) * PPB_SCALE;
        const uint128_t sum =
            (uint128_t)state->cores_ppb[i] * (uint64_t)reader->settings->machine_cores_milli;
        tasks->millicores[i] = (uint32_t)((sum + divisor / 2) / divisor);
        if (tasks->arrival_ms[i] == first_ms)
            tasks->flags[i] |= TASK_BACKLOG;
        if (tasks->arrival_ms[i] + tasks->duration_ms[i] == end_ms)
            tasks->flags[i] |= TASK_CENSORED;
    }
    return google_sort_tasks(tasks, error) && reader_set_clock(reader, first_ms, end_ms, error);
}

static void destroy_state(struct reader_context *reader) {
    struct state *state = reader->state;
    event_sorter_destroy(&state->sorter);
    active_table_destroy(&state->active);
    free(state->cores_ppb);
}

const struct format format_google_2010 = {
    .name = "google-2010",
    .summary = "Google's 2010 trace, with a row per task and 300 s period",
    .record_size = sizeof(struct google_event),
    .state_size = sizeof(struct state),
    .schema = &schema,
    .parse = parse_row,
    .merge = merge_batch,
    .finish = finish_trace,
    .destroy = destroy_state,
};
