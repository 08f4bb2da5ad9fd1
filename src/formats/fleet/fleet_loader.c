#include "formats/fleet/fleet_loader.h"

#include "formats/fleet/fleet_table.h"
#include "formats/fleet/node_list.h"
#include "formats/fleet/slurm_config.h"
#include "formats/fleet/slurm_source.h"
#include "formats/google/machines.h"
#include "io/table/column_map.h"
#include "io/table/rows.h"
#include "model/tasks.h"
#include "util/array.h"
#include "util/name_matcher.h"

#include <assert.h>
#include <unistd.h>

enum fleet_source {
    SOURCE_NONE,
    SOURCE_TABLE,
    SOURCE_NODE_LIST,
    SOURCE_SLURM_CONFIG,
    SOURCE_MACHINE_EVENTS
};

struct fleet_loader {
    struct fleet_spec *spec;
    const struct settings *settings;
    const struct fleet_preset *preset; /* or NULL */
    enum fleet_source source;          /* of every file */
    struct column_map map;
    struct fleet_table_reader table;
    struct node_inventory inventory;
    struct buffer config_text; /* of the current file */
    const struct input *config_input;
    struct machine_event *events;
    size_t event_count;
    size_t event_capacity;
};

static enum fleet_source detect_source(const struct fleet_loader *loader,
                                       const struct file_prefix *prefix,
                                       struct table_dialect *dialect) {
    const struct schema *schema = &loader->map.schema;
    if (dialect_detect(dialect, prefix, schema) &&
        (schema->mapped_columns || fleet_table_names_memory_unit(dialect)))
        return SOURCE_TABLE;
    if (schema->mapped_columns)
        return SOURCE_NONE;
    if (!dialect->header.failed && is_slurm_config(prefix)) {
        dialect_destroy(dialect);
        dialect->split = SPLIT_NONE;
        return SOURCE_SLURM_CONFIG;
    }
    if (machine_table_match(prefix, dialect, true))
        return SOURCE_MACHINE_EVENTS;
    if (node_list_match(prefix, dialect))
        return SOURCE_NODE_LIST;
    return dialect_detect(dialect, prefix, schema) ? SOURCE_TABLE : SOURCE_NONE;
}

static bool open_file(void *context, const struct file_prefix *prefix,
                      struct table_dialect *dialect, struct error *error) {
    static const size_t record_sizes[] = {[SOURCE_TABLE] = sizeof(struct node_type),
                                          [SOURCE_NODE_LIST] = sizeof(struct node_list_row),
                                          [SOURCE_SLURM_CONFIG] = 1,
                                          [SOURCE_MACHINE_EVENTS] = sizeof(struct machine_event)};
    struct fleet_loader *loader = context;
    const enum fleet_source source = detect_source(loader, prefix, dialect);
    if (source == SOURCE_NONE) {
        (void)dialect_explain_mismatch(prefix, &loader->map.schema, error);
        const struct error cause = *error;
        return cause.kind != ERROR_FATAL &&
               fail(error,
                    "not a fleet file, a description of Slurm's nodes or Google's machine_events: "
                    "%s. A table's own names are mapped as in --fleet-columns "
                    "cores=vcpu,memory_gb=ram_mb/1024",
                    cause.message);
    }
    if (loader->source && source != loader->source)
        return fail(
            error,
            "the files of a fleet must have one format, and this one differs from the first");
    loader->source = source;
    dialect->record_size = record_sizes[source];
    if (source == SOURCE_MACHINE_EVENTS && !machine_table_is_2019(dialect))
        loader->spec->defaults = GOOGLE_2011_FLEET_DEFAULTS;
    if (source == SOURCE_NODE_LIST)
        return node_list_check(dialect, &loader->spec->imported, error);
    return source != SOURCE_TABLE ||
           fleet_table_open(loader->spec, dialect, loader->settings->catalog_filter, error);
}

static bool parse_record(const void *context, const struct row *row, void *record,
                         struct error *error) {
    const struct fleet_loader *loader = context;
    return loader->source == SOURCE_TABLE ? fleet_table_parse(row, record, error)
           : loader->source == SOURCE_NODE_LIST
               ? node_list_parse(row, loader->settings, record, error)
               : parse_machine_event(row, loader->settings, record, error);
}

static struct range rescale(struct range range, int64_t scale, int64_t default_scale) {
    const uint32_t value =
        (uint32_t)MAX(1, (range.low * scale + default_scale / 2) / default_scale);
    return (struct range){value, value, 1};
}

static bool add_table_row(struct fleet_loader *loader, const struct batch *batch, size_t index,
                          struct error *error) {
    struct node_type type = ((const struct node_type *)batch->records)[index];
    if (loader->preset && loader->preset->uses_google_scale) {
        const struct settings *settings = loader->settings;
        struct settings defaults;
        settings_init(&defaults);
        type.millicores =
            rescale(type.millicores, settings->machine_cores_milli, defaults.machine_cores_milli);
        type.memory_mib =
            rescale(type.memory_mib, settings->machine_memory_mib, defaults.machine_memory_mib);
    }
    return fleet_table_add(&loader->table, loader->spec, type, batch, index, error);
}

static bool parse_config(struct fleet_loader *loader, struct error *error) {
    const struct string_view text = buffer_text(&loader->config_text);
    loader->config_text.size = 0;
    return !loader->config_input ||
           slurm_config_parse(&loader->inventory, loader->spec, text, loader->config_input, error);
}

static bool append_config(struct fleet_loader *loader, const struct batch *batch,
                          struct error *error) {
    if (batch->is_first && !parse_config(loader, error))
        return false;
    loader->config_input = batch->input;
    return append_slurm_text(&loader->config_text, batch, error);
}

static bool append_events(struct fleet_loader *loader, const struct batch *batch,
                          struct error *error) {
    const size_t count = loader->event_count + batch->count;
    if (count >= NO_INDEX || !ARRAY_RESERVE(loader->events, loader->event_capacity, count + 1))
        return fail_memory(error);
    for (size_t i = 0; i < batch->count; i++)
        loader->events[loader->event_count++] = ((const struct machine_event *)batch->records)[i];
    return true;
}

static bool merge_batch(void *context, const struct batch *batch, struct error *error) {
    struct fleet_loader *loader = context;
    if (loader->source == SOURCE_SLURM_CONFIG)
        return append_config(loader, batch, error);
    if (loader->source == SOURCE_MACHINE_EVENTS)
        return append_events(loader, batch, error);
    for (size_t i = 0; i < batch->count; i++)
        if (loader->source == SOURCE_TABLE
                ? !add_table_row(loader, batch, i, error)
                : !node_list_add(&loader->inventory,
                                 ((const struct node_list_row *)batch->records)[i], &batch->names,
                                 error) &&
                      !batch_fail_at(batch, i, error))
            return false;
    return true;
}

static bool find_inputs(struct fleet_loader *loader, struct inputs *inputs, const char *name,
                        const char *recorded, struct error *error) {
    struct name_matcher matcher = {.input = make_string_view(name)};
    for (const struct fleet_preset *preset = presets; preset->name; preset++) {
        if (name_matcher_test(&matcher, preset->name)) {
            loader->preset = preset;
            loader->spec->defaults = preset->defaults;
            return inputs_add_builtin(inputs, name, preset->table, error);
        }
    }
    if (strcmp(name, "recorded") == 0)
        return *recorded ? inputs_add_builtin(inputs, name, recorded, error)
                         : fail_usage(error, "the trace does not describe its machine; give "
                                             "--fleet a file with a row per node type");
    if (!strpbrk(name, "./") && strcmp(name, "-") != 0 && access(name, F_OK) != 0)
        return name_matcher_fail(&matcher, "fleet or file", error);
    return inputs_add(inputs, name, error);
}

/* --fleet-columns applies only to files. */
static bool build_column_map(struct fleet_loader *loader, const struct inputs *inputs,
                             struct error *error) {
    assert(inputs->files);
    return column_map_build(&loader->map, &fleet_table_schema, nullptr,
                            inputs->files[0].content ? make_string_view("")
                                                     : loader->settings->fleet_columns,
                            "--fleet-columns", error);
}

static bool add_remaining_types(struct fleet_loader *loader, struct error *error) {
    struct fleet_spec *spec = loader->spec;
    if (loader->source == SOURCE_TABLE)
        return true;
    if (loader->source != SOURCE_MACHINE_EVENTS)
        return parse_config(loader, error) &&
               node_inventory_add_types(&loader->inventory, spec, error);
    spec->has_memory_column = spec->has_size_column = true;
    return !loader->event_count ||
           build_fleet_from_machine_events(spec, loader->events, loader->event_count,
                                           loader->settings, error);
}

static void warn_about_share_sum(struct fleet_spec *spec) {
    double sum = 0;
    for (uint32_t i = 0; i < spec->type_count; i++)
        sum += (double)spec->types[i].share_ppm / PPM_SCALE;
    if (spec->has_shares && fabs(sum - 1) > 0.011 && fabs(sum - 100) > 1.1)
        import_warn(&spec->imported,
                    "The fleet's shares add up to %s, so each is taken as its part of that sum.",
                    format_amount(sum).text);
}

bool fleet_spec_load(struct fleet_spec *spec, const char *name, const struct settings *settings,
                     const char *recorded, struct error *error) {
    const struct row_reader reader = {open_file, parse_record, merge_batch, .threads = 1};
    struct fleet_loader loader = {.spec = spec, .settings = settings};
    struct inputs inputs = {};
    struct row_counts counts;
    const bool ok = find_inputs(&loader, &inputs, name, recorded, error) &&
                    build_column_map(&loader, &inputs, error) &&
                    rows_read(&inputs, &reader, &loader, &counts, error) &&
                    add_remaining_types(&loader, error) &&
                    (spec->fixed_nodes || spec->has_shares ||
                     fail(error, "%s: the fleet has no nodes%s", name,
                          loader.event_count ? " at the start of the trace" : ""));
    if (ok) {
        /* spec->hash already covers the files that a slurm.conf includes. */
        for (size_t i = 0; i < inputs.count; i++)
            hash_combine(spec->hash, inputs.files[i].hash);
        spec->built_in = inputs.files[0].content != nullptr;
        warn_about_share_sum(spec);
        if (*counts.rowlike.message)
            import_warn(&spec->imported, "%s", counts.rowlike.message);
    }
    inputs_destroy(&inputs);
    column_map_destroy(&loader.map);
    node_inventory_destroy(&loader.inventory);
    buffer_destroy(&loader.config_text);
    free(loader.events);
    return ok && fleet_spec_assign_groups(spec, error) &&
           buffer_check(&spec->imported.warnings, error);
}
