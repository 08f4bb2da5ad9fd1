#include "formats/fleet/fleet_table.h"

#include "io/table/resource_field.h"
#include "model/security.h"
#include "model/tasks.h"

#include <stdio.h>
#include <strings.h>

#define COLUMN_ID(name, ...) COLUMN_##name,
#define COLUMN_NAME(name, ...) #name,

enum column {
    CORES,
    MEMORY,
    GHZ,
    NAME,
    DEDICATED,
    GPU_MODEL,
    PARTITION,
    NOMINAL_SIZE,
    NODE_TYPE_OPTIONS(COLUMN_ID) COLUMN_COUNT
};

/* The memory column's names count in GB up to FIRST_MIB_NAME, and state no unit from
 * FIRST_UNITLESS_NAME on. */
#define MEMORY_NAMES                                                                               \
    "memory_gb|memory_gib|mem_gb|ram_gb|memory_mb|memory_mib|mem_mb|ram_mb|memory|mem|ram"
enum { FIRST_MIB_NAME = 4, FIRST_UNITLESS_NAME = 8 };

static const char *const column_names[COLUMN_COUNT] = {"cores|cpus|ncpus|vcpus|vcpu",
                                                       MEMORY_NAMES,
                                                       "ghz",
                                                       "name",
                                                       "dedicated",
                                                       "gpu_model|gpu_type",
                                                       "partition|partitions",
                                                       "nominal_size",
                                                       NODE_TYPE_OPTIONS(COLUMN_NAME)};

const struct schema fleet_table_schema = {
    column_names, COLUMN_COUNT, COLUMN_BIT(CORES) | COLUMN_BIT(MEMORY),
    .text_columns = COLUMN_BIT(NAME) | COLUMN_BIT(GPU_MODEL) | COLUMN_BIT(PARTITION)};

enum cell { CELL_INTEGER, CELL_FRACTION, CELL_AMOUNT, CELL_TIME, CELL_LEVELS, CELL_CHOICE };

bool fleet_table_names_memory_unit(const struct table_dialect *dialect) {
    return dialect->name_indices[MEMORY] < FIRST_UNITLESS_NAME;
}

static bool mentions_gpu(struct string_view name) {
    for (size_t i = 0; i + 3 <= name.size; i++)
        if (strncasecmp(name.data + i, "gpu", 3) == 0)
            return true;
    return string_view_find_choice(name, "gres|accelerators") >= 0;
}

static bool is_filter_column(struct string_view name, struct string_view filter) {
    while (filter.size) {
        struct string_view term = string_view_next_token(&filter, ',');
        const struct string_view column = string_view_trim(string_view_next_token(&term, '='));
        char column_name[64];
        snprintf(column_name, sizeof column_name, "%.*s", STRING_VIEW_ARGS(column));
        if (term.data && string_view_matches_name(name, column_name))
            return true;
    }
    return false;
}

static bool warn_about_unknown_columns(struct fleet_spec *spec, const struct table_dialect *dialect,
                                       struct string_view filter, struct error *error) {
    struct string_table columns = {};
    bool ok = true;
    for (uint32_t i = 0; ok && i < dialect->unknown_columns.count; i++) {
        const struct string_view name = string_table_get(&dialect->unknown_columns, i);
        ok = is_filter_column(name, filter) || string_table_add(&columns, name) != NO_INDEX;
    }
    import_warn_ignored_columns(&spec->imported, &columns);
    string_table_destroy(&columns);
    return ok || fail_memory(error);
}

bool fleet_table_open(struct fleet_spec *spec, const struct table_dialect *dialect,
                      struct string_view filter, struct error *error) {
    const uint64_t decided_columns = dialect->present_columns | dialect->schema->ignored_columns;
    const uint64_t size_columns = COLUMN_BIT(COLUMN_count) | COLUMN_BIT(COLUMN_share);
    const bool needs_gpu_count = !(decided_columns & COLUMN_BIT(COLUMN_gpus));
    for (uint32_t i = 0; i < dialect->unknown_columns.count; i++) {
        const struct string_view name = string_table_get(&dialect->unknown_columns, i);
        if (!(decided_columns & size_columns) &&
            string_view_find_choice(
                name, "nodes|machines|servers|number|quantity|qty|counts|node_count") >= 0)
            return fail(error,
                        "rename the column '%.*s' to 'count', or give --fleet-columns count=%.*s",
                        STRING_VIEW_ARGS(name), STRING_VIEW_ARGS(name));
        if (needs_gpu_count && mentions_gpu(name))
            return fail(error,
                        "the column '%.*s' seems to describe GPUs. If it is their number per node, "
                        "give --fleet-columns gpus=%.*s; to ignore GPUs, give gpus=none",
                        STRING_VIEW_ARGS(name), STRING_VIEW_ARGS(name));
    }
    if (needs_gpu_count && dialect_has_column(dialect, GPU_MODEL))
        return fail(error, "the header has gpu_model but no gpus; add the number of GPUs per node");
    spec->has_dedicated_column |= dialect_has_column(dialect, DEDICATED);
    spec->has_volunteer_columns |= dialect_has_column(dialect, COLUMN_tolerance) ||
                                   dialect_has_column(dialect, COLUMN_uptime) ||
                                   dialect_has_column(dialect, COLUMN_downtime);
    spec->has_memory_column = true;
    spec->has_size_column |= (dialect->present_columns & size_columns) != 0;
    return warn_about_unknown_columns(spec, dialect, filter, error);
}

/* A copy of `row` in which `column` holds only `part` of its cell. */
static struct row make_partial_row(const struct row *row, enum column column,
                                   struct string_view part) {
    struct row partial = *row;
    partial.cells[column] = part;
    return partial;
}

static bool parse_memory(const struct row *row, int64_t *memory_mib, struct error *error) {
    const uint8_t name_index = row->dialect->name_indices[MEMORY];
    const struct string_view name = dialect_get_column_name(row->dialect, MEMORY);
    if (name_index >= FIRST_UNITLESS_NAME && field_is_bare_amount(row, MEMORY))
        return fail_field(row, MEMORY, error,
                          "has no unit; give --fleet-columns memory_gb=%.*s for GB, or "
                          "memory_gb=%.*s/1024 for MB",
                          STRING_VIEW_ARGS(name), STRING_VIEW_ARGS(name));
    return parse_memory_field(row, MEMORY, name_index < FIRST_MIB_NAME ? MEMORY_GIB : MEMORY_MIB,
                              memory_mib, error);
}

static bool parse_clock(const struct row *row, int64_t *mhz, struct error *error) {
    const struct string_view text = string_view_trim(row->cells[GHZ]);
    if (!text.size || (text.data[text.size - 1] | 0x20) != 'z' || field_has_factor(row, GHZ))
        return parse_scaled_field(row, GHZ, GHZ_MHZ, 1, LIMIT_MHZ, mhz, error);
    return (quantity_parse(QUANTITY_CLOCK, text, mhz, error) && *mhz >= 1 && *mhz <= LIMIT_MHZ) ||
           fail_field(row, GHZ, error, "is not a clock rate from 1MHz to 100GHz");
}

/* Parses `text`, one end of the range in `column`, into millicores, MiB or MHz. */
static bool parse_bound(const struct row *row, enum column column, struct string_view text,
                        int64_t *value, struct error *error) {
    const struct row partial = make_partial_row(row, column, text);
    if (column != CORES)
        return column == MEMORY ? parse_memory(&partial, value, error)
                                : parse_clock(&partial, value, error);
    return parse_cores_field(&partial, CORES, value, error) &&
           (*value > 0 || fail_field(&partial, CORES, error, "is below the limit of 0.001"));
}

static bool is_dashed_range(struct string_view text) {
    struct decimal decimal;
    const struct string_view low = string_view_trim(string_view_next_token(&text, '-'));
    return text.data && decimal_parse(low, &decimal) &&
           decimal_parse(string_view_trim(text), &decimal);
}

static bool parse_range(const struct row *row, enum column column, struct range *range,
                        struct error *error) {
    static_assert(CORE_MILLI == GHZ_MHZ);
    const struct string_view text = row->cells[column];
    const char *dots = memmem(text.data, text.size, "..", 2);
    const struct string_view low_text = {text.data, dots ? (size_t)(dots - text.data) : text.size};
    const struct string_view high_text = dots ? string_view_skip(text, low_text.size + 2) : text;
    int64_t low;
    int64_t high;
    if (dots ? !string_view_trim(low_text).size || !string_view_trim(high_text).size
             : is_dashed_range(text))
        return fail_field(row, column, error, "is not a number; write a range as 4..8");
    if (!parse_bound(row, column, low_text, &low, error) ||
        !parse_bound(row, column, high_text, &high, error))
        return false;
    const bool has_integer_ends =
        column != MEMORY && low % CORE_MILLI == 0 && high % CORE_MILLI == 0;
    *range = (struct range){(uint32_t)low, (uint32_t)high, has_integer_ends ? CORE_MILLI : 1};
    return low <= high || fail_field(row, column, error, "runs backwards; put the lower end first");
}

static bool parse_fraction(const struct row *row, enum column column, struct string_view text,
                           int64_t max, int64_t *value, struct error *error) {
    const bool is_percent = text.data[text.size - 1] == '%';
    const struct row partial =
        make_partial_row(row, column, (struct string_view){text.data, text.size - is_percent});
    return parse_scaled_field(&partial, column, is_percent ? PPM_SCALE / 100 : PPM_SCALE, 0, max,
                              value, error);
}

static bool parse_levels(const struct row *row, enum column column, struct string_view rest,
                         int64_t *security_ppm, struct error *error) {
    int64_t levels_ppm[SECURITY_LEVELS + 1];
    size_t count = 0;
    while (rest.data && count <= SECURITY_LEVELS) {
        const struct string_view level = string_view_next_token(&rest, ' ');
        if (level.size &&
            !parse_fraction(row, column, level, PPM_SCALE, &levels_ppm[count++], error))
            return false;
    }
    if (count != 1 && count != SECURITY_LEVELS)
        return fail_field(row, column, error, "must be one level, or seven with blanks between");
    *security_ppm = security_of_levels(levels_ppm, count);
    return true;
}

/* Where the field separator is not a comma, a spreadsheet saves two thousand as 2,000 or 2.000.
 * These columns often have thousands, and seldom three decimals. */
static bool may_have_thousands_separator(const struct row *row, enum column column,
                                         struct string_view text) {
    const bool is_often_large = column == COLUMN_count || column == COLUMN_vms ||
                                column == COLUMN_purchase_price || column == COLUMN_idle_watts ||
                                column == COLUMN_busy_watts;
    return is_often_large && row->dialect->separator != ',' && decimal_may_be_thousands(text);
}

static bool parse_option(const struct row *row, enum column column, enum cell cell, int64_t max,
                         int64_t *value, struct error *error) {
    const struct string_view text = string_view_trim(row->cells[column]);
    if (field_is_missing(row, column))
        return true;
    if (may_have_thousands_separator(row, column, text))
        return fail_field(
            row, column, error,
            "is ambiguous: its separator may mark decimals or thousands; write it with no mark");
    switch (cell) {
    case CELL_INTEGER:
        return parse_integer_field(row, column, column == COLUMN_vms, max, value, error);
    case CELL_FRACTION:
        return parse_fraction(row, column, text, max, value, error);
    case CELL_LEVELS:
        return parse_levels(row, column, text, value, error);
    case CELL_TIME:
        return parse_duration_field(row, column, value, error) &&
               (*value > 0 || column != COLUMN_uptime ||
                fail_field(row, column, error,
                           "must be above 0; leave it empty for a stable node"));
    case CELL_CHOICE: {
        int choice = 0;
        const bool ok = parse_choice_field(row, column, setting_table[max].choices, &choice, error);
        *value = choice;
        return ok;
    }
    case CELL_AMOUNT:
        break;
    }
    return parse_scaled_field(row, column, PPM_SCALE, 0, max, value, error);
}

/* Partitions are separated by blanks. Slurm separates them by commas, which are accepted too. */
static bool parse_partitions(const struct row *row, uint32_t *name, struct error *error) {
    struct buffer list = {};
    for (struct string_view rest = get_field_text(row, PARTITION); rest.size;) {
        buffer_add_string(&list, list.size ? " " : "");
        buffer_add(&list, string_view_trim(string_view_next_token(&rest, ',')));
    }
    const bool ok =
        !list.failed &&
        (!list.size || (*name = string_table_add(row->names, buffer_text(&list))) != NO_INDEX);
    buffer_destroy(&list);
    return ok || fail_memory(error);
}

bool fleet_table_parse(const struct row *row, struct node_type *type, struct error *error) {
    *type = make_node_type(0, 0, 0);
    if (!reject_total_row(row, NAME, error))
        return false;
    bool ok = parse_range(row, CORES, &type->millicores, error) &&
              parse_range(row, MEMORY, &type->memory_mib, error) &&
              (field_is_missing(row, GHZ) || parse_range(row, GHZ, &type->mhz, error)) &&
              parse_name_field(row, NAME, &type->name, error) &&
              parse_name_field(row, GPU_MODEL, &type->gpu_model, error) &&
              parse_partitions(row, &type->partition, error) &&
              parse_flag_field(row, NOMINAL_SIZE, &type->has_nominal_size, error) &&
              parse_flag_field(row, DEDICATED, &type->dedicated, error);
#define PARSE(name, unit, cell, max)                                                               \
    ok = ok && parse_option(row, COLUMN_##name, CELL_##cell, max, &type->name##unit, error);
    NODE_TYPE_OPTIONS(PARSE)
    if (!ok)
        return false;
    if (type->count > 0 && type->share_ppm > 0)
        return fail(error, "the row has both a count and a share; keep one");
    if ((type->idle_watts_ppm == UNSET) != (type->busy_watts_ppm == UNSET))
        return fail(error, "the row needs both idle_watts and busy_watts, or neither");
    if (type->idle_watts_ppm > type->busy_watts_ppm)
        return fail(error, "idle_watts is above busy_watts");
    if (type->count == UNSET)
        type->count = type->share_ppm == UNSET;
    type->share_ppm = MAX(type->share_ppm, 0);
    return true;
}

static bool check_all_or_none(struct fleet_table_reader *reader, const struct node_type *type,
                              const struct batch *batch, size_t index, struct error *error) {
    static const char *const names[ALL_OR_NONE_COLUMN_COUNT] = {"ghz", "price_per_hour",
                                                                "purchase_price"};
    const bool has_value[ALL_OR_NONE_COLUMN_COUNT] = {
        type->mhz.low > 0, type->price_per_hour_ppm != UNSET, type->purchase_price_ppm != UNSET};
    for (size_t i = 0; i < ALL_OR_NONE_COLUMN_COUNT; i++) {
        if (!has_value[i] && !reader->has_blank[i]) {
            (void)fail(&reader->blank_errors[i],
                       "%s is empty here, but other rows have one; give every row a value%s",
                       names[i], i ? ", which may be 0" : "");
            (void)batch_fail_at(batch, index, &reader->blank_errors[i]);
        }
        *(has_value[i] ? &reader->has_value[i] : &reader->has_blank[i]) = true;
        if (reader->has_value[i] && reader->has_blank[i]) {
            *error = reader->blank_errors[i];
            return false;
        }
    }
    return true;
}

bool fleet_table_add(struct fleet_table_reader *reader, struct fleet_spec *spec,
                     struct node_type type, const struct batch *batch, size_t index,
                     struct error *error) {
    if (!check_all_or_none(reader, &type, batch, index, error))
        return false;
    if (type.has_nominal_size)
        spec->defaults = "pool=on";
    spec->has_clock_column |= type.mhz.low > 0;
    if (!type.mhz.low)
        type.mhz = (struct range){GHZ_MHZ, GHZ_MHZ, 1};
    return (translate_name(&spec->names, &batch->names, &type.name, error) &&
            translate_name(&spec->names, &batch->names, &type.gpu_model, error) &&
            translate_name(&spec->names, &batch->names, &type.partition, error) &&
            fleet_spec_add_type(spec, &type, error)) ||
           batch_fail_at(batch, index, error);
}
