#include "formats/table/task_row.h"

#include "io/table/resource_field.h"
#include "io/time_zone.h"
#include "util/array.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

constexpr int64_t LIMIT_ROW_TASKS = 10'000'000;

constexpr uint64_t TIME_COLUMNS = COLUMN_BIT(COLUMN_ARRIVAL) | COLUMN_BIT(COLUMN_DURATION) |
                                  COLUMN_BIT(COLUMN_WAIT) | COLUMN_BIT(COLUMN_START) |
                                  COLUMN_BIT(COLUMN_END);

#define ENDING_NAME(name, ending) {name, sizeof(name) - 1, ENDING_##ending}

/* The task table's own words, and those of other schedulers. */
static const struct {
    char text[14];
    uint8_t size;
    uint8_t ending;
} ending_synonyms[] = {ENDING_NAME("finish", FINISH),      ENDING_NAME("fail", FAIL),
                       ENDING_NAME("kill", KILL),          ENDING_NAME("evict", EVICT),
                       ENDING_NAME("running", RUNNING),    ENDING_NAME("completed", FINISH),
                       ENDING_NAME("terminated", FINISH),  ENDING_NAME("failed", FAIL),
                       ENDING_NAME("succeeded", FINISH),   ENDING_NAME("timeout", TIMEOUT),
                       ENDING_NAME("cancelled", KILL),     ENDING_NAME("restart", RESTART),
                       ENDING_NAME("lost", LOST),          ENDING_NAME("finished", FINISH),
                       ENDING_NAME("success", FINISH),     ENDING_NAME("pass", FINISH),
                       ENDING_NAME("done", FINISH),        ENDING_NAME("error", FAIL),
                       ENDING_NAME("node_fail", FAIL),     ENDING_NAME("out_of_memory", FAIL),
                       ENDING_NAME("killed", KILL),        ENDING_NAME("canceled", KILL),
                       ENDING_NAME("evicted", EVICT),      ENDING_NAME("preempted", EVICT),
                       ENDING_NAME("requeued", RESTART),   ENDING_NAME("oom", FAIL),
                       ENDING_NAME("oomkilled", FAIL),     ENDING_NAME("oom_killed", FAIL),
                       ENDING_NAME("out of memory", FAIL), ENDING_NAME("out_of_me", FAIL),
                       ENDING_NAME("boot_fail", FAIL),     ENDING_NAME("failure", FAIL),
                       ENDING_NAME("deadline", TIMEOUT),   ENDING_NAME("timed out", TIMEOUT),
                       ENDING_NAME("timed_out", TIMEOUT),  ENDING_NAME("aborted", KILL),
                       ENDING_NAME("complete", FINISH)};

static bool is_time_missing(const struct row *row, uint32_t column) {
    return field_is_missing(row, column) ||
           (!is_digit(row->cells[column].data[0]) &&
            string_view_matches_name(string_view_trim(row->cells[column]), "Unknown"));
}

/* Parses an optional time, which must be on the arrival's `clock`. */
static bool parse_optional_timestamp(const struct row *row, uint32_t column, enum clock_kind clock,
                                     int64_t *time_ms, struct error *error) {
    enum clock_kind kind;
    *time_ms = NO_TIME;
    return is_time_missing(row, column) ||
           (parse_timestamp_field(row, column, time_ms, &kind, error) &&
            (kind == clock ||
             fail_field(row, column, error, "is not on the arrival's clock, which is in %s",
                        clock == CLOCK_DATE ? "dates" : "seconds")));
}

/* Sets `length_ms` to the time from `from_ms` to the timestamp in `column`. */
static bool parse_interval_end(const struct row *row, uint32_t column, enum clock_kind clock,
                               int64_t from_ms, int64_t *length_ms, struct error *error) {
    if (!parse_optional_timestamp(row, column, clock, length_ms, error))
        return false;
    /* In the hour that a clock change repeats, a time before `from_ms` is the second occurrence. */
    const struct time_zone *zone = row->dialect->dates->zone;
    if (*length_ms < from_ms && zone && clock == CLOCK_DATE)
        *length_ms = time_zone_get_repeat(zone, *length_ms);
    *length_ms -= from_ms;
    if (*length_ms < 0)
        return fail_field(row, column, error, "is before the %s",
                          column == COLUMN_START ? "arrival" : "start");
    return *length_ms <= LIMIT_SPAN_MS ||
           fail_field(row, column, error,
                      "is more than the limit of 100 years later; are the times in seconds?");
}

static bool is_empty_row(const struct row *row) {
    for (uint64_t rest = row->dialect->present_columns; rest;)
        if (string_view_trim(row->cells[pop_column(&rest)]).size)
            return false;
    return true;
}

/* Compares the duration with end - start, unless --columns names it. The end has no other use in
 * such a row, so an invalid one is no error. */
static enum duration_match compare_with_end(const struct row *row, const struct task_row *parsed) {
    int64_t end_ms;
    enum clock_kind clock;
    struct error ignored;
    if (is_time_missing(row, COLUMN_END) ||
        row->dialect->schema->mapped_columns & COLUMN_BIT(COLUMN_DURATION) ||
        !has_implicit_time_unit(row->cells[COLUMN_DURATION]) ||
        !parse_timestamp_field(row, COLUMN_END, &end_ms, &clock, &ignored) ||
        clock != parsed->clock)
        return DURATION_UNTESTED;
    return compare_duration(parsed->task.duration_ms,
                            end_ms - task_get_recorded_start_ms(&parsed->task));
}

static bool has_compact_date_magnitude(int64_t time_ms) {
    return (time_ms >= 1970'00'00 * SECOND_MS && time_ms < 2100'00'00 * SECOND_MS) ||
           time_ms >= 1970'00'00'00 * SECOND_MS;
}

/* `wait` and `duration` take precedence over `start` and `end`. A row that has no start where the
 * table records starts, and no duration either, never ran. */
static bool parse_times(const struct row *row, struct task_row *parsed, struct error *error) {
    const struct table_dialect *dialect = row->dialect;
    struct task *task = &parsed->task;
    const bool has_start = !is_time_missing(row, COLUMN_START);
    const bool has_wait = !field_is_missing(row, COLUMN_WAIT);
    const bool has_duration = !field_is_missing(row, COLUMN_DURATION);
    if (has_duration && !parse_duration_field(row, COLUMN_DURATION, &task->duration_ms, error))
        return false;
    if (!has_start && !has_wait && !task->duration_ms &&
        dialect_has_column(dialect, COLUMN_START) && !is_empty_row(row)) {
        parsed->kind = ROW_NEVER_RAN;
        return field_is_missing(row, COLUMN_ARRIVAL) ||
               parse_timestamp_field(row, COLUMN_ARRIVAL, &task->arrival_ms, &parsed->clock, error);
    }
    const bool arrives_at_start = has_start ? field_is_missing(row, COLUMN_ARRIVAL)
                                            : !dialect_has_column(dialect, COLUMN_ARRIVAL);
    const uint32_t first_column = arrives_at_start ? COLUMN_START : COLUMN_ARRIVAL;
    if (!parse_timestamp_field(row, first_column, &task->arrival_ms, &parsed->clock, error) ||
        (has_wait && !parse_duration_field(row, COLUMN_WAIT, &task->wait_ms, error)))
        return false;
    parsed->day_number =
        task->arrival_ms < DAY_MS ? classify_day_number(row, first_column) : NO_DAY_NUMBER;
    parsed->may_be_compact_date = parsed->clock == CLOCK_SECONDS &&
                                  has_compact_date_magnitude(task->arrival_ms) &&
                                  may_be_compact_date(row, first_column);
    if (arrives_at_start && has_wait)
        task->arrival_ms -= task->wait_ms;
    if (!arrives_at_start && has_start && !has_wait &&
        !parse_interval_end(row, COLUMN_START, parsed->clock, task->arrival_ms, &task->wait_ms,
                            error))
        return false;
    if (has_duration) {
        if (has_start || has_wait)
            parsed->duration_match = compare_with_end(row, parsed);
        return true;
    }
    if (!is_time_missing(row, COLUMN_END))
        return parse_interval_end(row, COLUMN_END, parsed->clock, task_get_recorded_start_ms(task),
                                  &task->duration_ms, error);
    parsed->is_unfinished = true;
    return dialect_has_column(dialect, COLUMN_END) ||
           fail_field(row, COLUMN_DURATION, error, "is neither seconds nor h:mm:ss");
}

static bool parse_label(const struct row *row, uint32_t column, int64_t *label,
                        struct error *error) {
    const struct string_view cell = row->cells[column];
    if ((cell.data[0] != '0' || cell.size == 1) && digits_parse(cell, label))
        return true;
    /* A name such as "pod-17" needs none of the checks below. */
    if (cell.data[0] >= 'A' && is_digit(cell.data[cell.size - 1]))
        return make_label(row->names, cell, label, error);
    const struct string_view text = get_field_text(row, column);
    struct decimal decimal;
    if (!make_label(row->names, text, label, error))
        return false;
    /* In a workflow, "sum" is a likely task name. */
    if (*label < NO_LABEL && !dialect_has_column(row->dialect, COLUMN_PARENTS) &&
        !reject_total_row(row, column, error))
        return false;
    /* A number saved in scientific notation is either still that number, or has lost digits. */
    if (*label < NO_LABEL && memchr(text.data, '+', text.size) && decimal_parse(text, &decimal) &&
        decimal.scientific)
        return parse_identifier_field_slow_path(row, column, INT64_MAX, label, error);
    return true;
}

/* Returns ENDING_UNKNOWN if `text` names no ending. */
static uint8_t find_ending(struct string_view text) {
    for (size_t i = 0; i < COUNT_OF(ending_synonyms); i++)
        if (text.size == ending_synonyms[i].size &&
            (text.data[0] | 0x20) == ending_synonyms[i].text[0] &&
            strncasecmp(text.data, ending_synonyms[i].text, text.size) == 0)
            return ending_synonyms[i].ending;
    return ENDING_UNKNOWN;
}

static bool parse_ending(const struct row *row, struct task *task, struct error *error) {
    const struct string_view text = get_field_text(row, COLUMN_ENDING);
    task->ending = find_ending(text);
    return task->ending || !text.size ||
           fail_field(row, COLUMN_ENDING, error,
                      "is not finish, fail, kill, evict, lost, timeout, restart or running");
}

/* A status is free text, so an unknown one is no error. Only a missing end shows a running task.
 * The first word counts in "CANCELLED by 1001" and "CANCELLED+". */
static void parse_status(const struct row *row, struct task *task) {
    const struct string_view text = get_field_text(row, COLUMN_STATUS);
    uint8_t ending = find_ending(text);
    if (ending == ENDING_UNKNOWN) {
        size_t size = 0;
        while (size < text.size &&
               (isalpha((unsigned char)text.data[size]) || text.data[size] == '_'))
            size++;
        ending = find_ending((struct string_view){text.data, size});
    }
    if (!task->ending && ending != ENDING_RUNNING)
        task->ending = ending;
}

static bool parse_task_flag(const struct row *row, uint32_t column, enum task_flag flag,
                            struct task *task, struct error *error) {
    bool is_set;
    const bool ok = parse_flag_field(row, column, &is_set, error);
    task->flags |= (uint8_t)(is_set ? flag : 0);
    return ok;
}

static bool parse_class(const struct row *row, struct task *task, struct error *error) {
    int index;
    const bool ok = parse_choice_field(row, COLUMN_CLASS, "small|large", &index, error);
    task->flags |= index ? TASK_LARGE : TASK_SMALL;
    return ok;
}

/* Of several memory columns, the first with a value is read. */
static bool parse_memory(const struct row *row, enum task_column column, struct task *task,
                         struct error *error) {
    int64_t memory_mib = 0;
    if (column != COLUMN_MEMORY &&
        (!field_is_missing(row, COLUMN_MEMORY) ||
         (column != COLUMN_MEMORY_MB && !field_is_missing(row, COLUMN_MEMORY_MB))))
        return true;
    if (column == COLUMN_MEMORY_WITH_UNIT && field_is_bare_amount(row, column)) {
        const struct string_view name = dialect_get_column_name(row->dialect, column);
        record_field_error(row, column, error,
                           "has no unit. Give --columns memory_gb=%.*s if the column is in GB, "
                           "memory_mb=%.*s if in MB, or memory_gb=%.*s/1073741824 if in bytes",
                           STRING_VIEW_ARGS(name), STRING_VIEW_ARGS(name), STRING_VIEW_ARGS(name));
        error->kind = ERROR_FATAL;
        return false;
    }
    const bool ok = parse_memory_field(
        row, column, column == COLUMN_MEMORY_MB ? MEMORY_MIB : MEMORY_GIB, &memory_mib, error);
    task->memory_mib = (uint32_t)memory_mib;
    return ok;
}

static bool parse_cores(const struct row *row, struct task *task, struct error *error) {
    int64_t millicores = 0;
    const bool ok = parse_cores_field(row, COLUMN_CORES, &millicores, error);
    task->millicores = (uint32_t)millicores;
    return ok;
}

static bool parse_count(const struct row *row, uint32_t column, int64_t max, uint32_t *count,
                        struct error *error) {
    int64_t value = 0;
    const bool ok = parse_integer_field(row, column, 0, max, &value, error);
    *count = (uint32_t)value;
    return ok;
}

/* Without a number of cores, the task has one on each node. */
static bool parse_nodes(const struct row *row, struct task *task, struct error *error) {
    if (!parse_count(row, COLUMN_NODES, LIMIT_NODES, &task->node_count, error))
        return false;
    if (task->node_count && field_is_missing(row, COLUMN_CORES))
        task->millicores = (uint32_t)MIN(task->node_count * CORE_MILLI, LIMIT_MILLICORES);
    return true;
}

static bool parse_gpus(const struct row *row, struct task *task, struct error *error) {
    int64_t milligpus;
    if (!parse_scaled_field(row, COLUMN_GPUS, GPU_MILLI, 0, LIMIT_MILLICORES, &milligpus, error))
        return false;
    task->milligpus = (uint32_t)milligpus;
    return milligpus % GPU_MILLI == 0 || milligpus < MAX(task->node_count, 1) * GPU_MILLI ||
           fail_field(row, COLUMN_GPUS, error, "is neither whole GPUs nor a fraction of one");
}

static bool parse_priority(const struct row *row, struct task *task, struct error *error) {
    int64_t priority = 0;
    const bool ok =
        parse_integer_field(row, COLUMN_PRIORITY, -INT32_MAX, INT32_MAX, &priority, error);
    task->priority = (int32_t)priority;
    return ok;
}

static bool parse_time_limit(const struct row *row, struct task *task, struct error *error) {
    const struct string_view text = string_view_trim(row->cells[COLUMN_TIME_LIMIT]);
    if (!is_digit(text.data[0]) &&
        string_view_find_choice(text, "UNLIMITED|INFINITE|inf|Partition_Limit|-1|-1.0") >= 0)
        return true;
    if (!parse_duration_field(row, COLUMN_TIME_LIMIT, &task->time_limit_ms, error))
        return false;
    if (!task->time_limit_ms)
        task->time_limit_ms = NO_TIME;
    return true;
}

static bool parse_deadline(const struct row *row, struct task_row *parsed, struct error *error) {
    struct task *task = &parsed->task;
    bool is_backlog;
    return parse_optional_timestamp(row, COLUMN_DEADLINE, parsed->clock, &task->deadline_ms,
                                    error) &&
           (task->deadline_ms == NO_TIME || task->deadline_ms >= task->arrival_ms ||
            (parse_flag_field(row, COLUMN_BACKLOG, &is_backlog, error) && is_backlog) ||
            fail_field(row, COLUMN_DEADLINE, error,
                       "is before the arrival; a deadline is a time on the arrival's clock"));
}

static bool parse_metadata(const struct row *row, enum task_column column, struct task_row *parsed,
                           struct error *error) {
    struct trace_metadata *metadata = &parsed->metadata;
    enum clock_kind ignored;
    if (!parsed->has_metadata)
        *metadata = (struct trace_metadata){NO_TIME, NO_TIME, NO_TIME, NO_INDEX, NO_INDEX};
    parsed->has_metadata = true;
    switch (column) {
    case COLUMN_TRACE_START:
        return parse_optional_timestamp(row, column, parsed->clock, &metadata->start_ms, error);
    case COLUMN_TRACE_END:
        return parse_optional_timestamp(row, column, parsed->clock, &metadata->end_ms, error);
    case COLUMN_TRACE_EPOCH:
        return parse_timestamp_field(row, column, &metadata->epoch_ms, &ignored, error);
    case COLUMN_TRACE_BATCH_LOG:
        return parse_flag_field(row, column, &metadata->is_batch_log, error);
    case COLUMN_TRACE_DEFAULTS:
        return parse_name_field(row, column, &metadata->defaults, error);
    default:
        return parse_name_field(row, column, &metadata->machine, error);
    }
}

/* Whether a cell of an unmodelled request holds anything but 0, "[]", or a negative number. */
static bool is_requested(struct string_view cell) {
    struct decimal number;
    if ((cell.data[0] >= '1' && cell.data[0] <= '9') || cell.data[0] == '-')
        return cell.data[0] != '-';
    return decimal_parse(string_view_trim(cell), &number)
               ? number.digits && !number.negative
               : !string_view_equals(cell, make_string_view("[]"));
}

/* Parses a non-empty cell of a column whose values are names. */
static bool parse_text_cell(const struct row *row, enum task_column column, struct task *task,
                            struct error *error) {
    switch (column) {
    case COLUMN_ID:
        return parse_label(row, column, &task->id, error);
    case COLUMN_JOB:
        return parse_label(row, column, &task->job, error);
    case COLUMN_USER:
        return parse_name_field(row, column, &task->user, error);
    case COLUMN_PARENTS:
        return parse_name_field(row, column, &task->parents, error);
    case COLUMN_NODE_DURATIONS:
        return parse_name_field(row, column, &task->node_durations, error);
    case COLUMN_PARTITION:
        return parse_name_field(row, column, &task->partition, error);
    case COLUMN_ACCOUNT:
        return parse_name_field(row, column, &task->account, error);
    case COLUMN_QOS:
        return parse_name_field(row, column, &task->qos, error);
    default:
        return parse_name_field(row, column, &task->cluster, error);
    }
}

constexpr uint64_t NAME_COLUMNS =
    COLUMN_BIT(COLUMN_ID) | COLUMN_BIT(COLUMN_JOB) | COLUMN_BIT(COLUMN_USER) |
    COLUMN_BIT(COLUMN_PARENTS) | COLUMN_BIT(COLUMN_NODE_DURATIONS) | COLUMN_BIT(COLUMN_PARTITION) |
    COLUMN_BIT(COLUMN_ACCOUNT) | COLUMN_BIT(COLUMN_QOS) | COLUMN_BIT(COLUMN_CLUSTER);

/* Parses a cell of any other column, which is not a missing value. */
static bool parse_value_cell(const struct row *row, enum task_column column,
                             struct task_row *parsed, struct error *error) {
    struct task *task = &parsed->task;
    switch (column) {
    case COLUMN_CORES:
        return parse_cores(row, task, error);
    case COLUMN_MEMORY:
    case COLUMN_MEMORY_MB:
    case COLUMN_MEMORY_WITH_UNIT:
        return parse_memory(row, column, task, error);
    case COLUMN_NODES:
        return parse_nodes(row, task, error);
    case COLUMN_GPUS:
        return parse_gpus(row, task, error);
    case COLUMN_GPU_MODEL:
        return parse_name_field(row, column, &task->gpu_model, error);
    case COLUMN_TIME_LIMIT:
        return parse_time_limit(row, task, error);
    case COLUMN_DEADLINE:
        return parse_deadline(row, parsed, error);
    case COLUMN_ORIGIN:
        return parse_count(row, column, LIMIT_NODES, &task->origin, error);
    case COLUMN_TASK_COUNT:
        return parse_count(row, column, LIMIT_ROW_TASKS, &parsed->count, error);
    case COLUMN_CLASS:
        return parse_class(row, task, error);
    case COLUMN_PRIORITY:
        return parse_priority(row, task, error);
    case COLUMN_PROFIT:
        return parse_scaled_field(row, column, PPM_SCALE, -INT64_MAX, INT64_MAX, &task->profit_ppm,
                                  error);
    case COLUMN_BACKLOG:
        return parse_task_flag(row, column, TASK_BACKLOG, task, error);
    case COLUMN_CENSORED:
        return parse_task_flag(row, column, TASK_CENSORED, task, error);
    case COLUMN_ENDING:
        return parse_ending(row, task, error);
    case COLUMN_STATUS:
        parse_status(row, task);
        return true;
    case COLUMN_DISK:
        parsed->uses_disk = is_requested(row->cells[column]);
        return true;
    case COLUMN_RDMA:
        parsed->uses_rdma = is_requested(row->cells[column]);
        return true;
    case COLUMN_CONSTRAINT:
        parsed->is_constrained = is_requested(row->cells[column]);
        return true;
    default:
        return parse_metadata(row, column, parsed, error);
    }
}

/* A column that was recognised by a synonym or a common word may mean something else. */
static bool fail_with_column_hint(const struct row *row, enum task_column column,
                                  struct error *error) {
    const struct string_view name = schema_get_column_name(&task_table_schema, column);
    const size_t size = strlen(error->message);
    if (error->kind != ERROR_FATAL && (row->dialect->name_indices[column] ||
                                       column == COLUMN_NODES || column == COLUMN_TASK_COUNT))
        snprintf(error->message + size, sizeof error->message - size,
                 "; if the column means something else, give --columns %.*s=none",
                 STRING_VIEW_ARGS(name));
    return false;
}

bool parse_task_row(const struct row *row, struct task_row *parsed, struct error *error) {
    const struct table_dialect *dialect = row->dialect;
    parsed->task = make_empty_task();
    parsed->task.millicores = CORE_MILLI;
    parsed->count = 1;
    parsed->kind = ROW_RAN;
    parsed->duration_match = DURATION_UNTESTED;
    parsed->is_unfinished = parsed->has_metadata = false;
    parsed->uses_disk = parsed->uses_rdma = parsed->is_constrained = false;
    if (!parse_times(row, parsed, error))
        return false;
    /* A JSON line may have keys that the first lines lack. */
    uint64_t columns = (dialect->split == SPLIT_JSON ? ~dialect->schema->ignored_columns
                                                     : dialect->present_columns) &
                       (COLUMN_BIT(TASK_COLUMN_COUNT) - 1) & ~TIME_COLUMNS;
    /* Of a row that never ran, only the count matters, and a label that shows a row of totals. */
    if (parsed->kind == ROW_NEVER_RAN)
        columns &= COLUMN_BIT(COLUMN_TASK_COUNT) | COLUMN_BIT(COLUMN_ID) | COLUMN_BIT(COLUMN_JOB);
    /* Normalization may flag a row of a table that has no such column. */
    else if (dialect->schema->normalize_row)
        columns |= COLUMN_BIT(COLUMN_BACKLOG);
    while (columns) {
        const enum task_column column = (enum task_column)pop_column(&columns);
        const bool ok =
            NAME_COLUMNS & COLUMN_BIT(column)
                ? !row->cells[column].size || parse_text_cell(row, column, &parsed->task, error)
                : field_is_missing(row, column) || parse_value_cell(row, column, parsed, error);
        if (!ok)
            return fail_with_column_hint(row, column, error);
    }
    return !parsed->is_unfinished || parsed->task.ending == ENDING_UNKNOWN ||
           parsed->task.ending == ENDING_RUNNING ||
           fail(error,
                "%.*s is empty, but the task's status is '%s'; without an end it would run to the "
                "end of the trace. Fill it in, or give --skip-bad-rows to leave such rows out",
                STRING_VIEW_ARGS(dialect_get_column_name(dialect, COLUMN_END)),
                ending_names[parsed->task.ending]);
}
