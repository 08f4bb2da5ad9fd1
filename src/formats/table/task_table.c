#include "formats/table/task_table.h"

#include "formats/table/task_header.h"
#include "formats/table/task_table_write.h"
#include "util/array.h"

/* The duration of an unfinished task, until the end of the trace is known. */
constexpr int64_t UNFINISHED_MS = -1;

/* Arrivals in seconds that fall in the years 2001 to 2096 count from 1970. */
constexpr int64_t MIN_EPOCH_MS = 1'000'000'000 * SECOND_MS;
constexpr int64_t MAX_EPOCH_MS = 4 * MIN_EPOCH_MS;

bool task_table_start(struct reader_context *reader, struct error *error) {
    struct task_table_state *state = reader->state;
    state->last_arrival_ms = state->last_end_ms = NO_TIME;
    state->declared_end_ms = state->declared_epoch_ms = NO_TIME;
    if (!task_filter_parse(&state->filter, reader->settings->filter, error))
        return false;
    for (uint8_t i = 0; i < state->filter.term_count; i++) {
        const struct filter_term *term = &state->filter.terms[i];
        state->filter_columns[i] = schema_find_column(&reader->columns.schema, term->name);
        state->filter_terms |= term->task_column < 0 ? COLUMN_BIT(i) : 0;
    }
    return true;
}

static bool matches_filter(const struct task_table_state *state, const struct row *row) {
    uint64_t groups = 0;
    uint64_t matched_groups = 0;
    for (uint64_t rest = state->filter_terms; rest;) {
        const uint8_t index = pop_column(&rest);
        const struct filter_term *term = &state->filter.terms[index];
        groups |= COLUMN_BIT(term->group);
        if (filter_term_matches(term, get_field_text(row, state->filter_columns[index])))
            matched_groups |= COLUMN_BIT(term->group);
    }
    return matched_groups == groups;
}

bool task_table_parse(const struct reader_context *reader, const struct row *row, void *record,
                      struct error *error) {
    struct task_row *parsed = record;
    if (!parse_task_row(row, parsed, error))
        return false;
    if (parsed->kind == ROW_RAN && !matches_filter(reader->state, row))
        parsed->kind = ROW_OUTSIDE_FILTER;
    return true;
}

/* A trace may override defaults, but may not name files or change how it is read. */
static bool set_trace_defaults(struct buffer *defaults, struct string_view pairs,
                               struct error *error) {
    struct settings settings;
    settings_init(&settings);
    defaults->size = 0;
    buffer_add(defaults, pairs);
    if (!buffer_check(defaults, error))
        return false;
    bool ok = settings_apply(&settings, buffer_string(defaults), FROM_WORKLOAD, error);
    for (enum setting_id id = 0; ok && id < SETTING_COUNT; id++)
        if (settings.source[id] == FROM_WORKLOAD && id != SETTING_policy &&
            (setting_table[id].kind == KIND_TEXT || setting_table[id].group <= GROUP_WORKLOAD))
            ok = fail(error, "a trace cannot set --%s", setting_get_flag(id).text);
    error->status = STATUS_FAILED;
    return ok || fail_at(error, "trace_defaults: ");
}

static bool merge_metadata(struct reader_context *reader, const struct trace_metadata *metadata,
                           const struct string_table *names, struct error *error) {
    struct task_table_state *state = reader->state;
    struct workload *workload = reader->workload;
    if (metadata->start_ms != NO_TIME)
        state->first_ms = MIN(state->first_ms, metadata->start_ms);
    state->declared_end_ms = MAX(state->declared_end_ms, metadata->end_ms);
    if (metadata->epoch_ms != NO_TIME) {
        if (state->declared_epoch_ms == NO_TIME)
            state->declared_epoch_ms = metadata->epoch_ms;
        if (metadata->epoch_ms != state->declared_epoch_ms)
            state->has_conflicting_epochs = true;
    }
    workload->is_batch_log |= metadata->is_batch_log;
    if (metadata->machine != NO_INDEX) {
        workload->machine.size = 0;
        buffer_add(&workload->machine, string_table_get(names, metadata->machine));
    }
    return metadata->defaults == NO_INDEX ||
           set_trace_defaults(&workload->defaults, string_table_get(names, metadata->defaults),
                              error);
}

static bool extend_span(struct task_table_state *state, const struct task_row *row,
                        struct error *error) {
    const struct task *task = &row->task;
    if (!state->has_rows) {
        state->has_rows = true;
        state->clock = row->clock;
        state->first_ms = task->arrival_ms;
    }
    state->first_ms = MIN(state->first_ms, task->arrival_ms);
    state->last_arrival_ms = MAX(state->last_arrival_ms, task->arrival_ms);
    state->last_end_ms = MAX(state->last_end_ms, task_get_recorded_end_ms(task));
    state->has_unambiguous_arrival |= !row->may_be_compact_date;
    state->day_number_kinds |= (uint8_t)(1 << row->day_number);
    return row->clock == state->clock ||
           fail(error, "some arrivals are dates and some are seconds; use one kind");
}

static void translate_names(struct task *task, const uint32_t *name_indices) {
#define TRANSLATE_NAME(column)                                                                     \
    if (task->column != NO_INDEX)                                                                  \
        task->column = name_indices[task->column];
    TASK_NAME_COLUMNS(TRANSLATE_NAME)
    if (task->id < NO_LABEL)
        task->id = -2 - (int64_t)name_indices[-2 - task->id];
    if (task->job < NO_LABEL)
        task->job = -2 - (int64_t)name_indices[-2 - task->job];
}

static bool add_tasks(struct workload *workload, struct task_row *row, const uint32_t *name_indices,
                      struct error *error) {
    struct tasks *tasks = &workload->tasks;
    if (row->is_unfinished)
        row->task.duration_ms = UNFINISHED_MS;
    row->task.flags |= (row->uses_disk ? TASK_USES_DISK : 0) |
                       (row->uses_rdma ? TASK_USES_RDMA : 0) |
                       (row->is_constrained ? TASK_CONSTRAINED : 0);
    translate_names(&row->task, name_indices);
    for (uint32_t i = 0; i < row->count; i++)
        if (!tasks_add(tasks, &row->task, error))
            return false;
    return true;
}

static bool merge_row(struct reader_context *reader, struct task_row *row,
                      const struct string_table *names, struct error *error) {
    struct task_table_state *state = reader->state;
    struct import_statistics *statistics = &reader->workload->imported;
    if (row->kind == ROW_NEVER_RAN || row->kind == ROW_UNUSABLE) {
        *(row->kind == ROW_UNUSABLE ? &statistics->unusable : &statistics->never_ran) += row->count;
        return true;
    }
    if (!extend_span(state, row, error) ||
        (row->has_metadata && !merge_metadata(reader, &row->metadata, names, error)))
        return false;
    if (row->kind == ROW_RAN)
        return add_tasks(reader->workload, row, state->name_indices, error);
    statistics->outside_filter += row->count;
    return true;
}

static bool check_filter_columns(const struct task_table_state *state, const struct batch *batch,
                                 struct error *error) {
    for (uint64_t rest = state->filter_terms; rest;) {
        const uint8_t index = pop_column(&rest);
        if (!dialect_has_column(batch->dialect, state->filter_columns[index]))
            return fail(error, "--filter: %s has no column named '%.*s'",
                        input_get_name(batch->input),
                        STRING_VIEW_ARGS(state->filter.terms[index].name));
    }
    return true;
}

static void record_duration_mismatch(const struct batch *batch, size_t index, struct error *error) {
    const struct string_view duration = dialect_get_column_name(batch->dialect, COLUMN_DURATION);
    const struct string_view end = dialect_get_column_name(batch->dialect, COLUMN_END);
    (void)fail(error,
               "%.*s, read as seconds, differs from the time between start and end by a factor of "
               "10 or more, here and in nearly all rows. Give its unit, as in --columns "
               "'duration=%.*s*60' for minutes or 'duration=%.*s' for seconds; or --columns "
               "end=%.*s to use start and end",
               STRING_VIEW_ARGS(duration), STRING_VIEW_ARGS(duration), STRING_VIEW_ARGS(duration),
               STRING_VIEW_ARGS(end));
    (void)batch_fail_at(batch, index, error);
}

bool task_table_merge(struct reader_context *reader, const struct batch *batch,
                      struct error *error) {
    struct task_table_state *state = reader->state;
    struct task_row *rows = (struct task_row *)batch->records;
    if (batch->is_first && !(duration_check_finish(&state->durations, error) &&
                             check_filter_columns(state, batch, error)))
        return false;
    if (!ARRAY_RESERVE(state->name_indices, state->name_index_capacity, batch->names.count) ||
        !string_table_add_all(&reader->workload->tasks.names, &batch->names, state->name_indices))
        return fail_memory(error);
    for (size_t i = 0; i < batch->count; i++) {
        if (duration_check_add(&state->durations, rows[i].duration_match))
            record_duration_mismatch(batch, i, &state->durations.first_mismatch);
        if (!merge_row(reader, &rows[i], &batch->names, error))
            return batch_fail_at(batch, i, error);
    }
    return true;
}

static void end_unfinished_tasks(struct tasks *tasks, int64_t end_ms) {
    for (uint32_t i = 0; i < tasks->count; i++) {
        if (tasks->duration_ms[i] != UNFINISHED_MS)
            continue;
        const struct task task = tasks_get(tasks, i);
        tasks->duration_ms[i] = MAX(end_ms - task_get_recorded_start_ms(&task), 0);
        tasks->flags[i] |= TASK_CENSORED;
        if (tasks->ending && !tasks->ending[i])
            tasks->ending[i] = ENDING_RUNNING;
    }
}

/* The calendar time of the trace's start, or 0 if it is unknown. */
static int64_t get_start_epoch_ms(const struct task_table_state *state) {
    if (state->has_conflicting_epochs)
        return 0;
    if (state->declared_epoch_ms != NO_TIME && state->clock == CLOCK_SECONDS)
        return MIN(MAX(state->declared_epoch_ms + state->first_ms, -LIMIT_CLOCK_MS),
                   LIMIT_CLOCK_MS);
    return state->clock == CLOCK_DATE ||
                   (state->first_ms >= MIN_EPOCH_MS && state->first_ms < MAX_EPOCH_MS)
               ? state->first_ms
               : 0;
}

bool task_table_finish(struct reader_context *reader, struct error *error) {
    struct task_table_state *state = reader->state;
    if (state->day_number_kinds & 1 << LIKELY_DAY_NUMBER &&
        !(state->day_number_kinds & 1 << NO_DAY_NUMBER))
        return fail(error,
                    "%s: every arrival looks like a spreadsheet's count of days; " DAY_NUMBER_ADVICE
                    ". If they are seconds, round them to milliseconds",
                    input_get_name(reader->inputs->files));
    if (state->has_rows && !state->has_unambiguous_arrival)
        return fail(error,
                    "%s: every arrival could be seconds or a date without separators, such as "
                    "20240304. Write dates as 2024-03-04 or 2024-03-04T09:00; if they are seconds, "
                    "give --columns 'arrival=NAME*1' with the column's name",
                    input_get_name(reader->inputs->files));
    if (!duration_check_finish(&state->durations, error))
        return false;
    const int64_t end_ms = state->declared_end_ms == NO_TIME
                               ? state->last_end_ms
                               : MAX(state->declared_end_ms, state->last_arrival_ms);
    if (state->has_conflicting_epochs)
        import_warn(&reader->workload->imported,
                    "The tables differ in trace_epoch, and each counts its times from 0, so their "
                    "tasks overlap. To join logs in time, convert them with one command.");
    end_unfinished_tasks(&reader->workload->tasks, end_ms);
    reader->workload->start_epoch_ms = get_start_epoch_ms(state);
    return reader_set_clock(reader, state->first_ms, end_ms, error);
}

void task_table_destroy(struct reader_context *reader) {
    const struct task_table_state *state = reader->state;
    free(state->name_indices);
}

static bool build_columns(const struct settings *settings, struct column_map *map,
                          struct error *error) {
    return build_task_columns(settings, nullptr, map, error);
}

const struct format format_tasks = {
    .name = "tasks",
    .summary = "a CSV table with a row per task: your own, or from 'plan convert'",
    TASK_TABLE_READER,
    .lists_ignored_columns = true,
    .schema = &task_table_schema,
    .build_columns = build_columns,
    .check = check_task_header,
    .parse = task_table_parse,
    .finish = task_table_finish,
    .write = task_table_write,
};
