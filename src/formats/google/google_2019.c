/* Google's 2019 instance_events table, as JSON lines or CSV. */
#include "formats/google/run_assembler.h"
#include "util/array.h"
#include "util/random.h"

enum column {
    TIME,
    TYPE,
    COLLECTION,
    INDEX,
    CPUS,
    MEMORY,
    REQUEST, /* both, as pandas saves a nested object */
    MACHINE,
    ALLOC,
    PRIORITY,
    USER,
    CONSTRAINT,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {"time",
                                                       "type",
                                                       "collection_id",
                                                       "instance_index",
                                                       "resource_request.cpus|cpus",
                                                       "resource_request.memory|memory",
                                                       "resource_request",
                                                       "machine_id",
                                                       "alloc_collection_id",
                                                       "priority",
                                                       "user",
                                                       "constraint"};

static const struct schema schema = {column_names, COLUMN_COUNT,
                                     1 << TIME | 1 << TYPE | 1 << COLLECTION | 1 << INDEX,
                                     .json_required = 1 << TYPE | 1 << COLLECTION};

/* By Google's code. */
static const struct google_event_code codes[] = {{GOOGLE_SUBMIT},
                                                 {GOOGLE_QUEUE},
                                                 {GOOGLE_ENABLE},
                                                 {GOOGLE_SCHEDULE},
                                                 {GOOGLE_END, ENDING_EVICT},
                                                 {GOOGLE_END, ENDING_FAIL},
                                                 {GOOGLE_END, ENDING_FINISH},
                                                 {GOOGLE_END, ENDING_KILL},
                                                 {GOOGLE_END, ENDING_LOST},
                                                 {GOOGLE_UPDATE_PENDING},
                                                 {GOOGLE_UPDATE_RUNNING}};

#define CODE_NAMES                                                                                 \
    "SUBMIT|QUEUE|ENABLE|SCHEDULE|EVICT|FAIL|FINISH|KILL|LOST|UPDATE_PENDING|UPDATE_RUNNING"

struct state {
    struct run_assembler assembler;
    /* For the events of one microsecond. */
    struct google_event *ordered;
    size_t ordered_capacity;
    uint32_t *hash_slots; /* open addressing: an index among them, plus 1 */
    size_t hash_slot_capacity;
};

/* collection_events has the same keys, but no instances. */
static bool match_prefix(const struct file_prefix *prefix, struct table_dialect *dialect) {
    return dialect_detect(dialect, prefix, &schema) &&
           dialect->present_columns & (1 << INDEX | 1 << REQUEST);
}

static bool check_header(const struct file_prefix *prefix, struct table_dialect *dialect,
                         struct error *error) {
    (void)prefix;
    return dialect->split == SPLIT_JSON || dialect_has_column(dialect, REQUEST) ||
           (dialect_has_column(dialect, CPUS) && dialect_has_column(dialect, MEMORY)) ||
           fail(error, "the header lacks a column named 'resource_request.%s'",
                dialect_has_column(dialect, CPUS) ? "memory" : "cpus");
}

static bool start_trace(struct reader_context *reader, struct error *error) {
    struct state *state = reader->state;
    return google_check_parts(reader->inputs, &state->assembler.first_part, error);
}

/* The value of `key` in {'cpus': 0.5, 'memory': None}. */
static struct string_view get_dictionary_value(struct string_view text, const char *key) {
    const char *found = memmem(text.data, text.size, key, strlen(key));
    struct string_view rest =
        string_view_skip(text, found ? (size_t)(found - text.data) : text.size);
    string_view_next_token(&rest, ':');
    if (!rest.data)
        return make_string_view("");
    rest = string_view_next_token(&rest, ',');
    return string_view_next_token(&rest, '}');
}

static bool parse_request(const struct settings *settings, const struct row *row,
                          struct google_event *event, struct error *error) {
    struct row expanded;
    if (!field_is_missing(row, REQUEST)) {
        const struct string_view text = string_view_trim(row->cells[REQUEST]);
        if (text.data[0] != '{')
            return fail_field(row, REQUEST, error, "is not an object with cpus and memory");
        if (row->dialect->split != SPLIT_JSON && !dialect_has_column(row->dialect, CPUS)) {
            expanded = *row;
            expanded.cells[CPUS] = get_dictionary_value(text, "cpus");
            expanded.cells[MEMORY] = get_dictionary_value(text, "memory");
            row = &expanded;
        }
    }
    return parse_google_request(settings, row, CPUS, MEMORY, event, error);
}

/* Only a SCHEDULE's are kept. */
static bool parse_details(const struct row *row, struct google_event *event, struct error *error) {
    struct decimal machine = {0};
    struct decimal alloc = {0};
    const bool ok =
        (field_is_missing(row, MACHINE) || is_digit(row->cells[MACHINE].data[0]) ||
         parse_decimal_field(row, MACHINE, &machine, error)) &&
        (field_is_missing(row, ALLOC) || parse_decimal_field(row, ALLOC, &alloc, error)) &&
        parse_user_and_priority(row, USER, PRIORITY, event, error);
    const bool constrained = row->cells[CONSTRAINT].size > 2 && !field_is_missing(row, CONSTRAINT);
    event->run_flags =
        (uint8_t)((machine.negative ? RUN_DEDICATED : 0) | (alloc.digits ? RUN_IN_ALLOC : 0) |
                  (constrained ? RUN_CONSTRAINED : 0));
    return ok;
}

/* JSON leaves out a key whose value is 0. */
static bool is_omitted_zero(const struct row *row, enum column column) {
    return !row->cells[column].size && row->dialect->split == SPLIT_JSON;
}

static bool parse_row(const struct reader_context *reader, const struct row *row, void *record,
                      struct error *error) {
    struct google_event *event = record;
    int64_t index = 0;
    int64_t code = 0;
    *event = (struct google_event){0};
    if (!(is_omitted_zero(row, TIME) || parse_google_time(row, TIME, &event->time_us, error)) ||
        !parse_identifier_field(row, COLLECTION, INT64_MAX, &event->job, error) ||
        !(is_omitted_zero(row, INDEX) ||
          parse_identifier_field(row, INDEX, UINT32_MAX, &index, error)) ||
        !(is_omitted_zero(row, TYPE) ||
          parse_integer_field(row, TYPE, 0, COUNT_OF(codes) - 1, &code, error) ||
          (code = string_view_find_choice(string_view_trim(row->cells[TYPE]), CODE_NAMES)) >= 0) ||
        !parse_request(reader->settings, row, event, error))
        return false;
    event->index = (uint32_t)index;
    event->type = codes[code].type;
    event->ending = codes[code].ending;
    return event->type != GOOGLE_SCHEDULE || parse_details(row, event, error);
}

/* A repeat adds nothing, unless it gives another request before the run. */
static bool is_duplicate_event(const struct google_event *a, const struct google_event *b) {
    return a->job == b->job && a->index == b->index && a->type == b->type &&
           a->ending == b->ending &&
           (a->type >= GOOGLE_SCHEDULE ||
            (a->millicores == b->millicores && a->memory_mib == b->memory_mib));
}

/* Of events with one time, leaves the first `*count` distinct. */
static bool drop_duplicates(struct state *state, struct google_event *events, size_t *count) {
    const size_t slots = (size_t)4 << (63 - __builtin_clzll(*count));
    if (!ARRAY_RESERVE(state->hash_slots, state->hash_slot_capacity, slots))
        return false;
    memset(state->hash_slots, 0, slots * sizeof *state->hash_slots);
    uint32_t output = 0;
    for (size_t i = 0; i < *count; i++) {
        const struct google_event *event = &events[i];
        const uint64_t request =
            event->type < GOOGLE_SCHEDULE ? event->millicores * RANDOM_STEP + event->memory_mib : 0;
        size_t at = random_mix(((uint64_t)event->job * RANDOM_STEP + event->index) * RANDOM_STEP +
                               request + event->type);
        while (state->hash_slots[at &= slots - 1] &&
               !is_duplicate_event(&events[state->hash_slots[at] - 1], event))
            at++;
        if (state->hash_slots[at]) {
            struct google_event *first = &events[state->hash_slots[at] - 1];
            first->millicores =
                first->millicores == NO_REQUEST ? event->millicores : first->millicores;
            first->memory_mib =
                first->memory_mib == NO_REQUEST ? event->memory_mib : first->memory_mib;
        } else {
            events[output] = *event;
            state->hash_slots[at] = ++output;
        }
    }
    *count = output;
    return true;
}

/* The ends of open runs go first, and the rest follow in the order of their steps. */
static bool add_simultaneous_events(struct state *state, struct workload *workload,
                                    struct google_event *events, size_t total,
                                    struct error *error) {
    size_t count = total;
    if (!drop_duplicates(state, events, &count) ||
        !ARRAY_RESERVE(state->ordered, state->ordered_capacity, count))
        return fail_memory(error);
    workload->imported.duplicates += total - count;
    size_t starts[GOOGLE_EVENT_TYPE_COUNT + 1] = {0};
    size_t remaining_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (events[i].type != GOOGLE_END ||
            !assembler_end_run(&state->assembler, workload, &events[i])) {
            starts[events[i].type + 1]++;
            events[remaining_count++] = events[i];
        }
    }
    for (int type = 1; type < GOOGLE_EVENT_TYPE_COUNT; type++)
        starts[type] += starts[type - 1];
    for (size_t i = 0; i < remaining_count; i++)
        state->ordered[starts[events[i].type]++] = events[i];
    return assembler_add_events(&state->assembler, workload, state->ordered, remaining_count,
                                error);
}

static bool consume_events(struct reader_context *reader, struct google_event *events, size_t count,
                           struct error *error) {
    struct state *state = reader->state;
    size_t consumed_count = 0;
    for (size_t from = 0, end; from < count; from = end) {
        for (end = from + 1; end < count && events[end].time_us == events[from].time_us;)
            end++;
        if (end - from == 1)
            continue;
        if (!assembler_add_events(&state->assembler, reader->workload, events + consumed_count,
                                  from - consumed_count, error) ||
            !add_simultaneous_events(state, reader->workload, events + from, end - from, error))
            return false;
        consumed_count = end;
    }
    return assembler_add_events(&state->assembler, reader->workload, events + consumed_count,
                                count - consumed_count, error);
}

static bool merge_batch(struct reader_context *reader, const struct batch *batch,
                        struct error *error) {
    struct state *state = reader->state;
    return event_sorter_add_batch(&state->assembler.sorter, reader, batch, consume_events, error);
}

static bool finish_trace(struct reader_context *reader, struct error *error) {
    struct state *state = reader->state;
    struct workload *workload = reader->workload;
    if (!event_sorter_finish(&state->assembler.sorter, reader, consume_events, error) ||
        !assembler_finish(&state->assembler, reader, error))
        return false;
    if (workload->imported.orphans + state->assembler.unsubmitted_count >
        10 + workload->tasks.count / 5)
        import_warn(&workload->imported,
                    "Many runs lack their first events, so these rows look like a sample, and "
                    "runs that lack their end are far too long. A task's rows may be in any of a "
                    "cell's files: read them all, and cut with --from and --until.");
    return true;
}

static void destroy_state(struct reader_context *reader) {
    struct state *state = reader->state;
    assembler_destroy(&state->assembler);
    free(state->ordered);
    free(state->hash_slots);
}

const struct format format_google_2019 = {
    .name = "google-2019",
    .summary = "the instance_events table of Google's 2019 trace, as JSON lines or CSV",
    .record_size = sizeof(struct google_event),
    .state_size = sizeof(struct state),
    .is_always_unsorted = true,
    .schema = &schema,
    .match = match_prefix,
    .check = check_header,
    .start = start_trace,
    .parse = parse_row,
    .merge = merge_batch,
    .finish = finish_trace,
    .destroy = destroy_state,
};
