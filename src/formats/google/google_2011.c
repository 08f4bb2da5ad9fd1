/* Google's 2011 task_events table. */
#include "formats/google/google.h"
#include "formats/google/run_assembler.h"
#include "io/escape.h"
#include "util/array.h"
#include "util/random.h"

enum column {
    TIME,
    MISSING,
    JOB,
    INDEX,
    MACHINE,
    EVENT,
    USER,
    CLASS,
    PRIORITY,
    CPU,
    MEMORY,
    DISK,
    CONSTRAINT,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {
    "time|timestamp",
    "missing info|missing",
    "job ID|job|jobid",
    "task index|task_idx|taskindex",
    "machine ID|machine|machineid",
    "event type|event|eventtype",
    "user|user_name|username",
    "scheduling class",
    "priority",
    "CPU request|cpu|cpu_requested|resource request for CPU cores",
    "memory request|memory|mem_requested|resource request for RAM",
    "disk request|disk|disk space request|resource request for local disk space",
    "constraint|different_machine|restriction|different machines restriction",
};

/* By Google's code. */
static const struct google_event_code codes[] = {
    {GOOGLE_SUBMIT},           {GOOGLE_SCHEDULE},           {GOOGLE_END, ENDING_EVICT},
    {GOOGLE_END, ENDING_FAIL}, {GOOGLE_END, ENDING_FINISH}, {GOOGLE_END, ENDING_KILL},
    {GOOGLE_END, ENDING_LOST}, {GOOGLE_UPDATE_PENDING},     {GOOGLE_UPDATE_RUNNING}};

static bool is_integer_up_to(const struct row *row, enum column column, int64_t max) {
    struct error ignored;
    int64_t value;
    return parse_integer_field(row, column, 0, max, &value, &ignored);
}

static bool is_number(const struct row *row, enum column column) {
    struct decimal decimal;
    return decimal_parse(string_view_trim(row->cells[column]), &decimal);
}

/* Without a header, one cell may be wrong, so that it is reported with its line. Under a header of
 * other names, the row must be exactly as Google writes it. */
static bool matches_row(const struct row *row) {
    const int violation_count =
        !is_number(row, TIME) + !is_number(row, JOB) + !is_integer_up_to(row, INDEX, UINT32_MAX) +
        !is_integer_up_to(row, EVENT, COUNT_OF(codes) - 1) +
        !(field_is_missing(row, MISSING) || is_integer_up_to(row, MISSING, 2)) +
        !(field_is_missing(row, CLASS) || is_integer_up_to(row, CLASS, 3)) +
        !(field_is_missing(row, CPU) || is_number(row, CPU)) +
        !(field_is_missing(row, MEMORY) || is_number(row, MEMORY)) +
        (is_number(row, CONSTRAINT) && !is_integer_up_to(row, CONSTRAINT, 1));
    return violation_count <= (row->dialect->header.size ? 0 : 1);
}

static const struct schema schema = {column_names, COLUMN_COUNT,
                                     1 << TIME | 1 << JOB | 1 << INDEX | 1 << EVENT | 1 << CPU |
                                         1 << MEMORY,
                                     .matches_row = matches_row};

static bool start_trace(struct reader_context *reader, struct error *error) {
    struct run_assembler *assembler = reader->state;
    return google_check_parts(reader->inputs, &assembler->first_part, error);
}

/* A line's fields before USER are within this many bytes, or else it takes the general path. */
constexpr size_t PREFIX_BYTES = NON_DIGIT_SCAN_BYTES;

/* The suffix_parser. The tasks of one job mostly have the same text from the user on. */
static size_t parse_suffixes(struct suffix_cache *cache, const struct table_dialect *dialect,
                             struct string_view *text, void *records, size_t count,
                             size_t max_count) {
    struct google_event *events = records;
    const char separator = dialect->separator;
    const char *line = text->data;
    const char *const text_end = line + text->size;
    size_t added_count = 0;
    for (; added_count < max_count && (size_t)(text_end - line) > PREFIX_BYTES + sizeof(uint64_t);
         added_count++) {
        size_t ends[USER];
        uint64_t non_digits = find_non_digits(line);
        bool is_plain = true;
#pragma GCC unroll 6
        for (size_t i = 0; i < USER; i++, non_digits &= non_digits - 1) {
            ends[i] = (size_t)__builtin_ctzll(non_digits | UINT64_C(1) << PREFIX_BYTES);
            is_plain &= line[ends[i]] == separator;
        }
        const size_t job_size = ends[JOB] - ends[MISSING] - 1;
        const size_t index_size = ends[INDEX] - ends[JOB] - 1;
        const size_t code = (size_t)(line[ends[MACHINE] + 1] - '0');
        if (!(is_plain & (ends[EVENT] < PREFIX_BYTES) & (ends[EVENT] == ends[MACHINE] + 2) &
              (code < COUNT_OF(codes)) & (ends[TIME] - 1 < 16) & (job_size - 1 < 16) &
              (index_size - 1 < 8)))
            break;
        const uint64_t time_us = convert_padded_digits(line, ends[TIME]);
        const uint64_t job = convert_padded_digits(line + ends[MISSING] + 1, job_size);
        const char *suffix = line + ends[EVENT];
        struct cached_suffix *cached =
            &cache->entries[job * RANDOM_STEP >> (64 - SUFFIX_CACHE_BITS)];
        if (cached->size - (size_t)1 >= (size_t)(text_end - suffix) ||
            time_us > LIMIT_CLOCK_MS * 1000 || memcmp(suffix, cached->text, cached->size) != 0 ||
            ((codes[code].type == GOOGLE_SCHEDULE) & !events[cached->record].has_details)) {
            cache->missed_entry = cached;
            cache->missed_suffix = suffix;
            break;
        }
        struct google_event *event = &events[count + added_count];
        *event = events[cached->record];
        event->time_us = (int64_t)time_us;
        event->job = (int64_t)job;
        event->index = (uint32_t)convert_padded_digits(line + ends[JOB] + 1, index_size);
        event->type = codes[code].type;
        event->ending = codes[code].ending;
        line = suffix + cached->size;
    }
    *text = string_view_skip(*text, (size_t)(line - text->data));
    return added_count;
}

/* Enables parse_suffixes if the fields before the user are in Google's order. */
static bool check_header(const struct file_prefix *, struct table_dialect *dialect,
                         struct error *) {
    bool is_standard = dialect->split == SPLIT_FIELDS && dialect->field_count > USER;
    for (uint32_t field = 0; is_standard && field < USER; field++)
        is_standard = dialect->field_columns[field] == field;
    dialect->parse_suffixes = is_standard ? parse_suffixes : nullptr;
    return true;
}

/* Only a SCHEDULE's are kept. */
static bool parse_details(const struct row *row, struct google_event *event, struct error *error) {
    int64_t disk = 0;
    bool constrained = false;
    event->has_details = true;
    const bool ok = parse_user_and_priority(row, USER, PRIORITY, event, error) &&
                    (field_is_missing(row, DISK) ||
                     parse_scaled_field(row, DISK, 1000000000, 0, INT64_MAX, &disk, error)) &&
                    parse_flag_field(row, CONSTRAINT, &constrained, error);
    event->run_flags = (uint8_t)((constrained ? RUN_CONSTRAINED : 0) | (disk ? RUN_WITH_DISK : 0));
    return ok;
}

static bool parse_row(const struct reader_context *reader, const struct row *row, void *record,
                      struct error *error) {
    struct google_event *event = record;
    int64_t index;
    int64_t code;
    *event = (struct google_event){};
    if (!parse_google_time(row, TIME, &event->time_us, error) ||
        !parse_identifier_field(row, JOB, INT64_MAX, &event->job, error) ||
        !parse_identifier_field(row, INDEX, UINT32_MAX, &index, error) ||
        !parse_integer_field(row, EVENT, 0, COUNT_OF(codes) - 1, &code, error) ||
        !parse_google_request(reader->settings, row, CPU, MEMORY, event, error))
        return false;
    event->index = (uint32_t)index;
    event->type = codes[code].type;
    event->ending = codes[code].ending;
    return event->type != GOOGLE_SCHEDULE || parse_details(row, event, error);
}

static bool consume_events(struct reader_context *reader, struct google_event *events, size_t count,
                           struct error *error) {
    return assembler_add_events(reader->state, reader->workload, events, count, error);
}

static bool merge_batch(struct reader_context *reader, const struct batch *batch,
                        struct error *error) {
    struct run_assembler *assembler = reader->state;
    return event_sorter_add_batch(&assembler->sorter, reader, batch, consume_events, error);
}

static bool finish_trace(struct reader_context *reader, struct error *error) {
    struct run_assembler *assembler = reader->state;
    return event_sorter_finish(&assembler->sorter, reader, consume_events, error) &&
           assembler_finish(assembler, reader, error);
}

static void destroy_state(struct reader_context *reader) {
    assembler_destroy(reader->state);
}

/* Writes the shortest decimal fraction of `scale` that reads back as `amount`. */
static void add_machine_fraction(struct buffer *out, uint32_t amount, int64_t scale) {
    for (int decimals = 0;; decimals++) {
        const uint128_t power = powers_of_ten[decimals];
        const uint128_t digits = (amount * power + (uint64_t)scale / 2) / (uint64_t)scale;
        if ((digits * (uint64_t)scale + power / 2) / power == amount) {
            buffer_add_decimal(out, (int64_t)digits, decimals);
            return;
        }
    }
}

enum run_phase { PHASE_SUBMIT, PHASE_SCHEDULE, PHASE_END };

static int64_t get_phase_time_us(const struct task *task, enum run_phase type) {
    const int64_t wait_ms = type == PHASE_SUBMIT || task->wait_ms == NO_TIME ? 0 : task->wait_ms;
    const int64_t time_ms =
        task->arrival_ms + wait_ms + (type == PHASE_END ? task->duration_ms : 0);
    return time_ms == 0 && task->flags & TASK_BACKLOG ? 0
                                                      : (GOOGLE_CLOCK_OFFSET_MS + time_ms) * 1000;
}

static void add_event(struct buffer *out, const struct tasks *tasks, uint32_t index,
                      enum run_phase type, const struct settings *settings) {
    const struct task task = tasks_get(tasks, index);
    int64_t code = type == PHASE_END ? 4 : type;
    for (size_t i = 0; type == PHASE_END && i < COUNT_OF(codes); i++)
        if (codes[i].type == GOOGLE_END && codes[i].ending == task.ending)
            code = (int64_t)i;
    buffer_add_fixed(out, get_phase_time_us(&task, type), 0);
    buffer_add_string(out, ",,");
    /* The task's index in the store is its task index, because runs that share a key could not
     * overlap. A name becomes a number that no job of Google's has. */
    buffer_add_fixed(out,
                     task.job >= 0          ? task.job
                     : task.job == NO_LABEL ? (int64_t)index + 1
                                            : INT64_C(100000000000000) - task.job,
                     0);
    buffer_add_byte(out, ',');
    buffer_add_fixed(out, task.job == NO_LABEL ? 0 : index, 0);
    buffer_add_string(out, ",,");
    buffer_add_fixed(out, code, 0);
    buffer_add_byte(out, ',');
    escape_csv(out, task.user == NO_INDEX ? make_string_view("")
                                          : string_table_get(&tasks->names, task.user));
    buffer_add_string(out, ",,");
    if (task.priority != NO_PRIORITY)
        buffer_add_fixed(out, task.priority, 0);
    buffer_add_byte(out, ',');
    add_machine_fraction(out, task.millicores, settings->machine_cores_milli);
    buffer_add_byte(out, ',');
    add_machine_fraction(out, task.memory_mib, settings->machine_memory_mib);
    buffer_add_string(out, ",0,0\n");
}

static bool write_events(const struct workload *workload, const struct settings *settings,
                         struct output *output, struct error *error) {
    const struct tasks *tasks = &workload->tasks;
    struct sort_entry *events = nullptr;
    if (!ARRAY_RESIZE(events, 3 * (size_t)tasks->count + 1))
        return fail_memory(error);
    size_t count = 0;
    uint64_t last_key = 0;
    uint32_t last_censored = NO_INDEX;
    for (uint32_t i = 0; i < tasks->count; i++) {
        const struct task task = tasks_get(tasks, i);
        for (enum run_phase type = PHASE_SUBMIT; type <= PHASE_END; type++) {
            const uint64_t key = (uint64_t)get_phase_time_us(&task, type) << 2 | type;
            if (type == PHASE_END && task.flags & TASK_CENSORED) {
                last_censored = i;
                continue;
            }
            events[count++] = (struct sort_entry){key, i};
            last_key = MAX(last_key, key);
        }
    }
    bool ok = sort_entries(events, count) || fail_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        add_event(&output->pending, tasks, events[i].index, events[i].key & 3, settings);
        ok = output_flush_if_full(output, error);
    }
    /* Right-censored runs end at the last row, so one must mark the end of the span. This
     * update of a task that does not exist changes nothing else. */
    const int64_t end_us = (GOOGLE_CLOCK_OFFSET_MS + workload->span_ms) * 1000;
    if (last_censored != NO_INDEX && (int64_t)(last_key >> 2) < end_us)
        buffer_printf(&output->pending, "%lld,,0,%u,,8,,,,,,,\n", (long long)end_us, UINT32_MAX);
    free(events);
    return ok;
}

static void describe_unsupported_fields(struct buffer *out, const struct workload *workload) {
    const struct tasks *tasks = &workload->tasks;
    const struct {
        bool present;
        const char *name;
    } parts[] = {{tasks->deadline_ms, "deadlines"},
                 {tasks->parents, "parents"},
                 {tasks->origin, "origins"},
                 {tasks->profit_ppm, "profits"},
                 {tasks->milligpus, "GPUs"},
                 {tasks->node_count, "node counts"},
                 {tasks->time_limit_ms, "time limits"},
                 {tasks->partition, "partitions"},
                 {tasks->account, "accounts"},
                 {tasks->qos, "QOS names"},
                 {tasks->cluster, "clusters"},
                 {tasks->node_durations, "durations by node"},
                 {workload->defaults.size, "default settings"},
                 {workload->machine.size, "machine"}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].present)
            buffer_printf(out, "%s%s",
                          count++ ? ", " : "Google's 2011 format has no column for this trace's ",
                          parts[i].name);
    if (count)
        buffer_add_string(out, ", so the file replays differently; the task table keeps all.\n");
}

const struct format format_google_2011 = {
    .name = "google-2011",
    .summary = "the task_events table of Google's 2011 cluster trace",
    .record_size = sizeof(struct google_event),
    .state_size = sizeof(struct run_assembler),
    .schema = &schema,
    .check = check_header,
    .start = start_trace,
    .parse = parse_row,
    .merge = merge_batch,
    .finish = finish_trace,
    .destroy = destroy_state,
    .write = write_events,
    .describe_unsupported_fields = describe_unsupported_fields,
};
