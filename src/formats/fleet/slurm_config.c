#include "formats/fleet/slurm_config.h"

#include "formats/fleet/host_list.h"
#include "formats/fleet/slurm_source.h"
#include "io/number.h"
#include "util/array.h"

#include <inttypes.h>

/* clang-format off */
#define CONFIG_KEYS(X) \
    X(NODE_NAME, "NodeName") X(PARTITION_NAME, "PartitionName") X(NODE_SET, "NodeSet") \
    X(CPUS, "CPUs|Procs|CPUTot") X(EFFECTIVE_CPUS, "CPUEfctv") X(BOARDS, "Boards") \
    X(SOCKETS, "Sockets") X(SOCKETS_PER_BOARD, "SocketsPerBoard") X(CORES, "CoresPerSocket") \
    X(THREADS, "ThreadsPerCore") X(RESERVED_CORES, "CoreSpecCount") X(MEMORY, "RealMemory") \
    X(RESERVED_MEMORY, "MemSpecLimit") X(GRES, "Gres") X(FEATURES, "Feature|Features") \
    X(STATE, "State") X(PARTITIONS, "Partitions") X(NODES, "Nodes") \
    X(RESERVED_CPUS, "CpuSpecList") \
    X(FAIRSHARE_WEIGHT, "PriorityWeightFairshare") X(AGE_WEIGHT, "PriorityWeightAge") \
    X(SIZE_WEIGHT, "PriorityWeightJobSize") X(QOS_WEIGHT, "PriorityWeightQOS") \
    X(HALF_LIFE, "PriorityDecayHalfLife") X(MAX_AGE, "PriorityMaxAge")
/* clang-format on */

#define KEY_ID(id, names) KEY_##id,
#define KEY_NAMES(id, names) names,
enum config_key { CONFIG_KEYS(KEY_ID) KEY_COUNT };
static const char *const key_names[KEY_COUNT] = {CONFIG_KEYS(KEY_NAMES)};

/* One logical line of slurm.conf, or one node of scontrol's output. */
struct config_record {
    struct string_view values[KEY_COUNT]; /* data is NULL for an absent key */
    uint32_t line;
    struct string_view stray_word; /* the first that is no Key=value pair */
};

struct config_parser {
    struct node_inventory *inventory;
    const struct input *input;
    struct slurm_source source; /* empty if is_scontrol */
    bool is_scontrol;
    struct config_record *records; /* with the DEFAULT values filled in */
    size_t record_count;
    size_t record_capacity;
    const struct config_record *record; /* the one being applied */
    struct node_hardware hardware;      /* of `record` */
    struct string_table set_names;
    size_t *set_records; /* by index in set_names */
    size_t set_capacity;
    size_t *node_records; /* by node */
    size_t node_capacity;
    bool is_expanding_set;
};

static bool is_blank(char byte) {
    return (unsigned char)byte <= ' ';
}

static bool starts_with_key(struct string_view line, const char *names) {
    const struct string_view key = string_view_trim(string_view_next_token(&line, '='));
    return line.data && string_view_find_choice(key, names) >= 0;
}

bool is_slurm_config(const struct file_prefix *prefix) {
    for (struct string_view rest = prefix->text; rest.data;) {
        const struct string_view line = string_view_next_token(&rest, prefix->newline);
        if (is_slurm_include_line(line) ||
            starts_with_key(line,
                            "NodeName|PartitionName|ClusterName|SlurmctldHost|ControlMachine"))
            return true;
    }
    return false;
}

static size_t skip_spaces(struct string_view text, size_t offset) {
    while (offset < text.size && (text.data[offset] == ' ' || text.data[offset] == '\t'))
        offset++;
    return offset;
}

/* Stores the pairs of `line` in `record`. slurm.conf allows blanks around '=' and quoted values,
 * and its last value for a key counts. In scontrol's output the first does, since free text such
 * as Reason comes last. */
static void parse_pairs(struct config_record *record, struct string_view line, bool is_scontrol) {
    for (size_t offset = 0; offset < line.size;) {
        const size_t key_start = offset;
        while (offset < line.size && !is_blank(line.data[offset]) && line.data[offset] != '=')
            offset++;
        const struct string_view key = {line.data + key_start, offset - key_start};
        const size_t equals = is_scontrol ? offset : skip_spaces(line, offset);
        if (equals == line.size || line.data[equals] != '=') {
            if (!is_scontrol && !record->stray_word.size)
                record->stray_word = key;
            offset++;
            continue;
        }
        offset = is_scontrol ? equals + 1 : skip_spaces(line, equals + 1);
        const bool is_quoted = !is_scontrol && offset < line.size && line.data[offset] == '"';
        const size_t value_start = offset += is_quoted;
        while (offset < line.size &&
               (is_quoted ? line.data[offset] != '"' : !is_blank(line.data[offset])))
            offset++;
        for (size_t id = 0; id < KEY_COUNT; id++)
            if (!(is_scontrol && record->values[id].data) &&
                string_view_find_choice(key, key_names[id]) >= 0)
                record->values[id] =
                    (struct string_view){line.data + value_start, offset - value_start};
        offset++;
    }
}

static void inherit_values(struct config_record *record, const struct config_record *defaults) {
    for (size_t id = 0; id < KEY_COUNT; id++)
        if (!record->values[id].data)
            record->values[id] = defaults->values[id];
}

/* Fills parser->records with the nodes, node sets and partitions of `text`, and `globals` with the
 * other keys. Returns false if an allocation fails. */
static bool split_records(struct config_parser *parser, struct string_view text,
                          struct config_record *globals) {
    struct config_record defaults[KEY_NODE_SET + 1] = {};
    for (uint32_t line_number = 1; text.data; line_number++) {
        const struct string_view line = string_view_trim(string_view_next_token(&text, '\n'));
        enum config_key type = KEY_NODE_NAME;
        while (type <= KEY_NODE_SET && !starts_with_key(line, key_names[type]))
            type++;
        if (type > KEY_NODE_SET) {
            const bool continues_node = parser->is_scontrol && parser->record_count;
            parse_pairs(continues_node ? &parser->records[parser->record_count - 1] : globals, line,
                        parser->is_scontrol);
            continue;
        }
        struct config_record record = {.line = line_number};
        parse_pairs(&record, line, parser->is_scontrol);
        inherit_values(&record, &defaults[type]);
        if (string_view_matches_name(record.values[type], "DEFAULT") && !record.stray_word.size &&
            (type == KEY_NODE_NAME || !parser->is_scontrol)) {
            defaults[type] = record;
            continue;
        }
        if (!ARRAY_RESERVE(parser->records, parser->record_capacity, parser->record_count + 1))
            return false;
        parser->records[parser->record_count++] = record;
    }
    return true;
}

static bool fail_value(const struct config_record *record, enum config_key key,
                       const char *expected, struct error *error) {
    struct string_view names = make_string_view(key_names[key]);
    const struct string_view name = string_view_next_token(&names, '|');
    return fail(error, "%.*s '%.*s' is not %s", STRING_VIEW_ARGS(name),
                STRING_VIEW_ARGS(record->values[key]), expected);
}

/* Leaves `*value` unchanged if `record` lacks `key`. */
static bool parse_count(const struct config_record *record, enum config_key key, int64_t *value,
                        struct error *error) {
    return !record->values[key].data ||
           (digits_parse(record->values[key], value) && *value <= UINT32_MAX) ||
           fail_value(record, key, "an integer from 0 to 4,294,967,295", error);
}

/* Sets `*core_count` to the number of cores that have a CPU in CpuSpecList, if `record` has that
 * key. scontrol prints the same cores as CoreSpecCount too. */
static bool parse_reserved_cpus(const struct config_record *record, int64_t cpus_per_core,
                                int64_t *core_count, struct error *error) {
    enum { MAX_CPU_COUNT = 1 << 16 };
    if (!record->values[KEY_RESERVED_CPUS].size)
        return true;
    uint64_t reserved_cores[MAX_CPU_COUNT / 64] = {};
    *core_count = 0;
    for (struct string_view rest = record->values[KEY_RESERVED_CPUS]; rest.data;) {
        struct string_view range = string_view_next_token(&rest, ',');
        const struct string_view first_text = string_view_next_token(&range, '-');
        int64_t first;
        int64_t last;
        if (!digits_parse(first_text, &first) ||
            !digits_parse(range.data ? range : first_text, &last) || last < first ||
            last >= MAX_CPU_COUNT)
            return fail_value(record, KEY_RESERVED_CPUS, "a list of CPU IDs such as 0-3,8", error);
        for (int64_t core = first / cpus_per_core; core <= last / cpus_per_core; core++) {
            *core_count += !(reserved_cores[core / 64] >> core % 64 & 1);
            reserved_cores[core / 64] |= UINT64_C(1) << core % 64;
        }
    }
    return true;
}

/* The CPUs that jobs can use: CPUs, else the product of the topology, less the reserved cores. */
static bool parse_cpus(const struct config_record *record, int64_t *cpus, struct error *error) {
    int64_t boards = 1;
    int64_t sockets = 1;
    int64_t cores = 1;
    int64_t threads = 1;
    int64_t reserved_cores = 0;
    const bool is_per_board = record->values[KEY_SOCKETS_PER_BOARD].data != nullptr;
    if (!parse_count(record, KEY_BOARDS, &boards, error) ||
        !parse_count(record, is_per_board ? KEY_SOCKETS_PER_BOARD : KEY_SOCKETS, &sockets, error) ||
        !parse_count(record, KEY_CORES, &cores, error) ||
        !parse_count(record, KEY_THREADS, &threads, error) ||
        !parse_count(record, KEY_RESERVED_CORES, &reserved_cores, error))
        return false;
    const bool has_total_sockets = record->values[KEY_SOCKETS].data && !is_per_board;
    const int64_t core_count =
        multiply_divide(multiply_divide(has_total_sockets ? 1 : boards, sockets, 1), cores, 1);
    *cpus = multiply_divide(core_count, threads, 1);
    if (!parse_count(record, KEY_CPUS, cpus, error))
        return false;
    const int64_t cpus_per_core = *cpus == core_count ? 1 : MAX(threads, 1);
    if (!parse_reserved_cpus(record, cpus_per_core, &reserved_cores, error))
        return false;
    *cpus -= multiply_divide(reserved_cores, cpus_per_core, 1);
    return parse_count(record, KEY_EFFECTIVE_CPUS, cpus, error) &&
           ((*cpus > 0 && *cpus <= LIMIT_MILLICORES / CORE_MILLI) ||
            fail(error, "the node has %" PRId64 " usable CPUs, but needs 1 to 2 million", *cpus));
}

static bool parse_hardware(struct config_parser *parser, struct error *error) {
    const struct config_record *record = parser->record;
    int64_t cpus;
    int64_t memory_mib = 0;
    int64_t reserved_mib = 0;
    struct slurm_gpus gpus;
    if (!parse_cpus(record, &cpus, error) || !parse_count(record, KEY_MEMORY, &memory_mib, error) ||
        !parse_count(record, KEY_RESERVED_MEMORY, &reserved_mib, error))
        return false;
    if (memory_mib > LIMIT_MEMORY_MIB || (reserved_mib && reserved_mib >= memory_mib))
        return fail_value(record, KEY_MEMORY, "above MemSpecLimit and at most 2 PB", error);
    if (!parse_slurm_gres(record->values[KEY_GRES], parser->is_scontrol, &gpus))
        return fail_value(record, KEY_GRES, "a list such as gpu:a100:4", error);
    parser->hardware.millicores = (uint32_t)(cpus * CORE_MILLI);
    /* Slurm's default RealMemory is 1, on clusters that do not schedule memory. */
    parser->hardware.memory_mib = memory_mib > 1 ? (uint32_t)(memory_mib - reserved_mib) : 0;
    return node_hardware_set_gpus(&parser->hardware, &gpus, &parser->inventory->strings, error);
}

static bool add_host(void *context, struct string_view host, struct error *error) {
    struct config_parser *parser = context;
    const struct config_record *record = parser->record;
    uint32_t node;
    if (is_future_state(record->values[KEY_STATE]))
        return string_table_add(&parser->inventory->future_hosts, host) != NO_INDEX ||
               fail_memory(error);
    if (!node_inventory_add(parser->inventory, host, parser->hardware, &node, error))
        return false;
    if (!ARRAY_RESERVE(parser->node_records, parser->node_capacity, node + (size_t)1))
        return fail_memory(error);
    parser->node_records[node] = (size_t)(record - parser->records);
    for (struct string_view rest = record->values[KEY_PARTITIONS]; rest.size;)
        if (!node_inventory_add_partition(parser->inventory, node,
                                          string_view_next_token(&rest, ','), error))
            return false;
    return true;
}

static bool add_node_set(struct config_parser *parser, struct error *error) {
    const uint32_t set = string_table_add(&parser->set_names, parser->record->values[KEY_NODE_SET]);
    if (set == NO_INDEX ||
        !ARRAY_RESERVE(parser->set_records, parser->set_capacity, set + (size_t)1))
        return fail_memory(error);
    parser->set_records[set] = (size_t)(parser->record - parser->records);
    return true;
}

static bool has_feature(const struct config_record *record, struct string_view feature) {
    for (struct string_view rest = record->values[KEY_FEATURES]; rest.size;)
        if (string_view_equals(string_view_next_token(&rest, ','), feature))
            return true;
    return false;
}

/* Adds to the current partition the nodes that have `feature`, or all if its data is NULL. */
static bool assign_matching_nodes(struct config_parser *parser, struct string_view feature,
                                  struct error *error) {
    for (uint32_t node = 0; node < parser->inventory->hosts.count; node++)
        if ((!feature.data || has_feature(&parser->records[parser->node_records[node]], feature)) &&
            !node_inventory_add_partition(parser->inventory, node,
                                          parser->record->values[KEY_PARTITION_NAME], error))
            return false;
    return true;
}

/* Adds `name`, which is a host, a node set or ALL, to the current partition. */
static bool assign_partition(void *context, struct string_view name, struct error *error) {
    struct config_parser *parser = context;
    const uint32_t node = string_table_find(&parser->inventory->hosts, name);
    if (node != NO_INDEX)
        return node_inventory_add_partition(parser->inventory, node,
                                            parser->record->values[KEY_PARTITION_NAME], error);
    if (string_view_matches_name(name, "ALL"))
        return assign_matching_nodes(parser, (struct string_view){}, error);
    const uint32_t set = string_table_find(&parser->set_names, name);
    if (set == NO_INDEX || parser->is_expanding_set)
        return string_table_find(&parser->inventory->future_hosts, name) != NO_INDEX ||
               fail(error, "the partition has the node '%.*s', which no NodeName line defines",
                    STRING_VIEW_ARGS(name));
    const struct string_view *values = parser->records[parser->set_records[set]].values;
    parser->is_expanding_set = true;
    const bool ok =
        (!values[KEY_NODES].size ||
         host_list_expand(values[KEY_NODES], assign_partition, parser, error)) &&
        (!values[KEY_FEATURES].size || assign_matching_nodes(parser, values[KEY_FEATURES], error));
    parser->is_expanding_set = false;
    return ok;
}

/* Partitions may precede their nodes, so they are applied in a second pass. */
static bool apply_record(struct config_parser *parser, bool is_partition_pass,
                         struct error *error) {
    const struct string_view *values = parser->record->values;
    if (parser->record->stray_word.size)
        return fail(error,
                    "'%.*s' is not Key=value; a list has no blanks, and other values with blanks "
                    "need quotes",
                    STRING_VIEW_ARGS(parser->record->stray_word));
    if (values[KEY_PARTITION_NAME].data)
        return !is_partition_pass || !values[KEY_NODES].size ||
               host_list_expand(values[KEY_NODES], assign_partition, parser, error);
    if (is_partition_pass)
        return true;
    if (values[KEY_NODE_SET].data)
        return add_node_set(parser, error);
    if (parser->is_scontrol && !values[KEY_CPUS].data)
        return fail(error, "the node has no CPUTot; is the file truncated?");
    return (values[KEY_NODE_NAME].size || fail(error, "NodeName is empty")) &&
           parse_hardware(parser, error) &&
           host_list_expand(values[KEY_NODE_NAME], add_host, parser, error);
}

/* Appends the multifactor priority settings of `globals` to spec->defaults. A weight that is not
 * given is 0, as in Slurm. */
static bool add_priority_defaults(struct fleet_spec *spec, const struct config_record *globals,
                                  struct error *error) {
    static const char *const setting_names[KEY_COUNT] = {
        [KEY_FAIRSHARE_WEIGHT] = "fairshare-weight", [KEY_AGE_WEIGHT] = "age-weight",
        [KEY_SIZE_WEIGHT] = "size-weight",           [KEY_QOS_WEIGHT] = "qos-weight",
        [KEY_HALF_LIFE] = "fairshare-half-life",     [KEY_MAX_AGE] = "max-age"};
    bool has_weights = false;
    for (enum config_key key = KEY_FAIRSHARE_WEIGHT; key <= KEY_QOS_WEIGHT; key++)
        has_weights |= globals->values[key].data != nullptr;
    for (enum config_key key = KEY_FAIRSHARE_WEIGHT; has_weights && key <= KEY_QOS_WEIGHT; key++) {
        int64_t weight = 0;
        if (!parse_count(globals, key, &weight, error))
            return false;
        buffer_printf(&spec->defaults_text, " %s=%" PRId64, setting_names[key], weight);
    }
    for (enum config_key key = KEY_HALF_LIFE; key <= KEY_MAX_AGE; key++) {
        int64_t time_ms;
        if (!globals->values[key].data)
            continue;
        if (!parse_slurm_time(globals->values[key], &time_ms))
            return fail_value(globals, key, "a time such as 7-0 or 12:00:00", error);
        /* A half-life of 0 turns the decay off. */
        if (!time_ms && key == KEY_HALF_LIFE)
            time_ms = LIMIT_SPAN_MS;
        time_ms =
            MAX(time_ms, setting_table[setting_find(make_string_view(setting_names[key]))].low);
        buffer_printf(&spec->defaults_text, " %s=%" PRId64 "ms", setting_names[key],
                      MIN(time_ms, LIMIT_SPAN_MS));
    }
    spec->defaults = buffer_string(&spec->defaults_text);
    return buffer_check(&spec->defaults_text, error);
}

static bool apply_records(struct config_parser *parser, struct error *error) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < parser->record_count; i++) {
            parser->record = &parser->records[i];
            if (!apply_record(parser, pass == 1, error))
                return parser->is_scontrol
                           ? fail_at(error, "%s:%u: ", input_get_name(parser->input),
                                     parser->record->line)
                           : slurm_source_fail_at(&parser->source, parser->record->line, error);
        }
    }
    return true;
}

bool slurm_config_parse(struct node_inventory *inventory, struct fleet_spec *spec,
                        struct string_view text, const struct input *input, struct error *error) {
    struct config_parser parser = {.inventory = inventory, .input = input};
    struct config_record globals = {};
    parser.is_scontrol = memmem(text.data, text.size, " CPUTot=", strlen(" CPUTot=")) != nullptr;
    const bool ok =
        (parser.is_scontrol || slurm_source_expand(&parser.source, spec, text, input, error)) &&
        (split_records(&parser, parser.is_scontrol ? text : buffer_text(&parser.source.text),
                       &globals) ||
         fail_memory(error)) &&
        apply_records(&parser, error) &&
        (add_priority_defaults(spec, &globals, error) ||
         fail_at(error, "%s: ", input_get_name(input)));
    slurm_source_destroy(&parser.source);
    string_table_destroy(&parser.set_names);
    free(parser.records);
    free(parser.set_records);
    free(parser.node_records);
    return ok;
}
