#include "formats/google/run_assembler.h"

static int64_t get_clock_offset_ms(const struct run_assembler *assembler) {
    return assembler->counts_from_zero ? 0 : GOOGLE_CLOCK_OFFSET_MS;
}

static int64_t get_time_ms(const struct run_assembler *assembler, int64_t time_us) {
    return MAX(time_us / 1000, get_clock_offset_ms(assembler));
}

/* Events come in time order, so all earlier ones are at time 0, which is now the trace's start. */
static void switch_to_clock_from_zero(struct run_assembler *assembler, struct tasks *tasks) {
    assembler->counts_from_zero = true;
    for (uint32_t task = 0; task < tasks->count; task++) {
        tasks->arrival_ms[task] = tasks->duration_ms[task] = 0;
        tasks->flags[task] &= (uint8_t)~TASK_BACKLOG;
    }
}

static void detect_clock(struct run_assembler *assembler, struct tasks *tasks, int64_t time_us) {
    if (implies_clock_from_zero(time_us) && !assembler->counts_from_zero)
        switch_to_clock_from_zero(assembler, tasks);
}

/* The flags of a task whose wait begins at `time_us`. */
static uint8_t get_waiting_flags(const struct run_assembler *assembler, int64_t time_us) {
    return time_us < get_clock_offset_ms(assembler) * 1000 ? TASK_DROPPED | TASK_BACKLOG
                                                           : TASK_DROPPED;
}

static bool begin_wait(const struct run_assembler *assembler, struct tasks *tasks,
                       struct active_task *active, const struct google_event *event,
                       struct error *error) {
    struct task task = make_empty_task();
    task.arrival_ms = get_time_ms(assembler, event->time_us);
    task.flags = get_waiting_flags(assembler, event->time_us);
    task.job = event->job;
    task.id = event->index;
    /* These allocate their columns; the SCHEDULE gives the values. */
    task.wait_ms = task.priority = 0;
    task.user = 0;
    task.ending = ENDING_RUNNING;
    active->task = tasks->count;
    active->state = ACTIVE_WAITING;
    return tasks_add(tasks, &task, error);
}

static void record_request(struct tasks *tasks, struct active_task *active) {
    tasks->millicores[active->task] = active->millicores;
    tasks->memory_mib[active->task] = active->memory_mib;
    active->is_request_stored = true;
}

static void begin_run(struct run_assembler *assembler, struct workload *workload,
                      struct active_task *active, const struct google_event *event) {
    struct tasks *tasks = &workload->tasks;
    struct import_statistics *statistics = &workload->imported;
    const uint32_t task = active->task;
    record_request(tasks, active);
    tasks->wait_ms[task] = get_time_ms(assembler, event->time_us) - tasks->arrival_ms[task];
    tasks->priority[task] = event->priority;
    tasks->user[task] = event->user;
    active->state = ACTIVE_RUNNING;
    statistics->never_ran--;
    /* A run that is left out is not also counted as updated. */
    active->is_update_counted = event->run_flags & (RUN_DEDICATED | RUN_IN_ALLOC);
    if (active->is_update_counted) {
        ++*(event->run_flags & RUN_DEDICATED ? &statistics->on_dedicated
                                             : &statistics->in_alloc_sets);
        return;
    }
    tasks->flags[task] &= (uint8_t)~TASK_DROPPED;
    assembler->has_missing_requests |=
        active->millicores == NO_REQUEST || active->memory_mib == NO_REQUEST;
    tasks->flags[task] |= (event->run_flags & RUN_CONSTRAINED ? TASK_CONSTRAINED : 0) |
                          (event->run_flags & RUN_WITH_DISK ? TASK_USES_DISK : 0);
}

/* duration_ms holds the end time until compute_durations, so that an end reads no column. */
static void end_run(const struct run_assembler *assembler, struct tasks *tasks,
                    struct active_task *active, int64_t time_us, enum termination_state ending) {
    tasks->duration_ms[active->task] = get_time_ms(assembler, time_us);
    tasks->ending[active->task] = (uint8_t)ending;
    active->state = ACTIVE_IDLE;
}

static void end_task(const struct run_assembler *assembler, struct workload *workload,
                     struct active_task *active, const struct google_event *event) {
    struct tasks *tasks = &workload->tasks;
    const bool is_stored = active->state != ACTIVE_IDLE;
    if (active->state == ACTIVE_RUNNING) {
        end_run(assembler, tasks, active, event->time_us, event->ending);
    } else if (active->state == ACTIVE_WAITING) {
        record_request(tasks, active);
    } else {
        workload->imported.orphans++;
    }
    active->state = ACTIVE_IDLE;
    /* The entry is kept only for a request that no task in the store shows. */
    if (is_stored && active->is_request_stored)
        *active = ABSENT_TASK;
}

static void update_request(struct active_task *active, const struct google_event *event) {
    const uint32_t millicores =
        event->millicores == NO_REQUEST ? active->millicores : event->millicores;
    const uint32_t memory_mib =
        event->memory_mib == NO_REQUEST ? active->memory_mib : event->memory_mib;
    active->is_request_stored &=
        (millicores == active->millicores) & (memory_mib == active->memory_mib);
    active->millicores = millicores;
    active->memory_mib = memory_mib;
}

static bool add_event_to_run(struct run_assembler *assembler, struct workload *workload,
                             struct active_task *active, const struct google_event *event,
                             struct error *error) {
    struct tasks *tasks = &workload->tasks;
    update_request(active, event);
    switch (event->type) {
    case GOOGLE_END:
        end_task(assembler, workload, active, event);
        return true;
    case GOOGLE_UPDATE_RUNNING:
        if (active->state == ACTIVE_RUNNING && !active->is_update_counted) {
            tasks->flags[active->task] |= TASK_UPDATED;
            workload->imported.updated++;
        }
        active->is_update_counted = true;
        return true;
    case GOOGLE_SUBMIT:
    case GOOGLE_QUEUE:
    case GOOGLE_SCHEDULE:
        if (active->state == ACTIVE_RUNNING)
            end_run(assembler, tasks, active, event->time_us, ENDING_RESTART);
        break;
    case GOOGLE_ENABLE:
        if (active->state == ACTIVE_WAITING) {
            tasks->arrival_ms[active->task] = get_time_ms(assembler, event->time_us);
            tasks->flags[active->task] = get_waiting_flags(assembler, event->time_us);
        }
        break;
    default:
        break;
    }
    assembler->unsubmitted_count += active->state == ACTIVE_IDLE && event->type == GOOGLE_SCHEDULE;
    /* Each wait counts as one that never ran, until it does. */
    workload->imported.never_ran += active->state == ACTIVE_IDLE;
    if (active->state == ACTIVE_IDLE && !begin_wait(assembler, tasks, active, event, error))
        return false;
    if (event->type == GOOGLE_SCHEDULE)
        begin_run(assembler, workload, active, event);
    return true;
}

[[gnu::flatten]] bool assembler_add_events(struct run_assembler *assembler,
                                           struct workload *workload,
                                           const struct google_event *events, size_t count,
                                           struct error *error) {
    if (!active_table_find_events(&assembler->active, events, count))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        detect_clock(assembler, &workload->tasks, events[i].time_us);
        if (!add_event_to_run(assembler, workload, assembler->active.found[i], &events[i], error))
            return false;
    }
    return true;
}

bool assembler_end_run(struct run_assembler *assembler, struct workload *workload,
                       const struct google_event *event) {
    struct active_task *active = active_table_find(&assembler->active, event->job, event->index);
    if (!active || active->state != ACTIVE_RUNNING)
        return false;
    detect_clock(assembler, &workload->tasks, event->time_us);
    update_request(active, event);
    end_task(assembler, workload, active, event);
    return true;
}

/* Runs that are still open, whose end time is 0 so far, end with the last event. */
static void compute_durations(const struct run_assembler *assembler, const struct tasks *tasks) {
    const int64_t last_ms = get_time_ms(assembler, assembler->sorter.last_us);
    const struct tasks columns = *tasks; /* a store to `flags` could alias the original */
    for (uint32_t task = 0; task < columns.count; task++) {
        const bool is_open = columns.ending[task] == ENDING_RUNNING;
        columns.flags[task] |= is_open * TASK_CENSORED;
        columns.duration_ms[task] +=
            is_open * last_ms - columns.arrival_ms[task] - columns.wait_ms[task];
    }
}

/* Ended tasks leave the hash table, so a run whose own wait gave no request looks back through the
 * store for its key's last one. */
static bool fill_missing_requests(struct active_task_table *table, struct tasks *tasks) {
    for (uint32_t i = 0; i < tasks->count; i++) {
        if (tasks->millicores[i] != NO_REQUEST && tasks->memory_mib[i] != NO_REQUEST)
            continue;
        struct active_task *active = active_table_add(table, tasks->job[i], (uint32_t)tasks->id[i]);
        if (!active)
            return false;
        *active = (struct active_task){.state = ACTIVE_WAITING};
    }
    for (uint32_t i = 0; i < tasks->count; i++) {
        struct active_task *active =
            active_table_find(table, tasks->job[i], (uint32_t)tasks->id[i]);
        if (!active || active->state == ACTIVE_IDLE)
            continue;
        if (tasks->millicores[i] != NO_REQUEST)
            active->millicores = tasks->millicores[i];
        if (tasks->memory_mib[i] != NO_REQUEST)
            active->memory_mib = tasks->memory_mib[i];
        active->task = i;
        record_request(tasks, active);
    }
    return true;
}

bool assembler_finish(struct run_assembler *assembler, struct reader_context *reader,
                      struct error *error) {
    struct workload *workload = reader->workload;
    compute_durations(assembler, &workload->tasks);
    active_table_destroy(&assembler->active);
    if (assembler->has_missing_requests &&
        !fill_missing_requests(&assembler->active, &workload->tasks))
        return fail_memory(error);
    active_table_destroy(&assembler->active);
    const int64_t first_ms = get_time_ms(assembler, assembler->sorter.first_us);
    workload->imported.excerpt = first_ms > GOOGLE_CLOCK_OFFSET_MS &&
                                 (assembler->first_part > 0 || workload->imported.orphans > 0);
    if (workload->imported.excerpt)
        import_warn(&workload->imported,
                    "This is an excerpt: it begins %s into the trace, and lacks the tasks that "
                    "were already running, which usually are most of the load. Read from part 0 "
                    "with --from %.0fs instead.",
                    format_seconds(ms_to_seconds(first_ms - GOOGLE_CLOCK_OFFSET_MS)).text,
                    ms_to_seconds(first_ms - GOOGLE_CLOCK_OFFSET_MS));
    tasks_compact(&workload->tasks);
    return google_sort_tasks(&workload->tasks, error) &&
           reader_set_clock(reader, first_ms, get_time_ms(assembler, assembler->sorter.last_us),
                            error);
}

void assembler_destroy(struct run_assembler *assembler) {
    active_table_destroy(&assembler->active);
    event_sorter_destroy(&assembler->sorter);
}
