#include "experiment/optimizer/catalog.h"

#include "experiment/defaults.h"
#include "experiment/optimizer/catalog_filter.h"
#include "util/array.h"

static bool has_range(const struct node_type *row) {
    return row->millicores.low != row->millicores.high ||
           row->memory_mib.low != row->memory_mib.high || row->mhz.low != row->mhz.high;
}

/* Appends `row` of `source` with `count` nodes. `default_mhz` replaces a clock that it does not
 * give. */
static bool add_row(struct catalog *catalog, const struct fleet_spec *source, struct node_type row,
                    int64_t count, uint32_t default_mhz, struct error *error) {
    struct fleet_spec *spec = &catalog->spec;
    row.count = count;
    row.share_ppm = 0;
    row.dedicated = true;
    if (!source->has_clock_column)
        row.mhz = (struct range){default_mhz, default_mhz, 1};
    spec->has_clock_column |= source->has_clock_column;
    return translate_name(&spec->names, &source->names, &row.name, error) &&
           translate_name(&spec->names, &source->names, &row.gpu_model, error) &&
           translate_name(&spec->names, &source->names, &row.partition, error) &&
           fleet_spec_add_type(spec, &row, error);
}

#define OPTION_KEY(name, unit, ...) row.name##unit,

/* Adds the nodes of `fleet`. Unnamed types that are equal, as in machine_events, share a row. */
static bool add_existing_rows(struct catalog *catalog, const struct fleet *fleet,
                              uint32_t default_mhz, struct error *error) {
    const struct fleet_spec *source = fleet->spec;
    struct string_table keys = {};
    bool ok = true;
    for (uint32_t node = 0; ok && node < fleet->count; node++) {
        struct node_type row = *fleet_get_node_type(fleet, node);
        row.count = row.share_ppm = 0;
        row.max_count = row.committed_price_per_hour_ppm = UNSET;
        const int64_t key[] = {NODE_TYPE_OPTIONS(OPTION_KEY) row.millicores.low,
                               row.memory_mib.low,
                               row.mhz.low,
                               row.name,
                               row.gpu_model,
                               row.partition};
        const uint32_t index =
            string_table_add(&keys, (struct string_view){(const char *)key, sizeof key});
        ok = (index != NO_INDEX || fail_memory(error)) &&
             (!has_range(&row) ||
              fail_usage(
                  error,
                  "--fleet has a range of hardware; the optimizer needs one value per column")) &&
             (index < catalog->spec.type_count ||
              add_row(catalog, source, row, 0, default_mhz, error));
        if (ok)
            catalog->spec.types[index].count++;
    }
    catalog->existing_row_count = catalog->spec.type_count;
    catalog->existing_node_count = fleet->count;
    catalog->existing_defaults = source->defaults;
    string_table_destroy(&keys);
    return ok;
}

static bool load_existing_fleet(struct catalog *catalog, const struct fleet_spec *spec,
                                const struct experiment_context *context, uint32_t default_mhz,
                                uint32_t offered_count, struct error *error) {
    const char *volunteer_reason =
        get_volunteer_fleet_reason(spec, context->inputs.count ? &context->trace : nullptr);
    struct settings settings = context->flags;
    if (volunteer_reason)
        return fail_usage(error,
                          "the optimizer adds to a cluster, and --fleet is a volunteer fleet: %s",
                          volunteer_reason);
    if (spec->types[0].has_nominal_size)
        return fail_usage(
            error,
            "the log does not give the size of its nodes; describe them in a file for --fleet");
    if (settings.machine_events == MACHINE_EVENTS_REPLAY)
        return fail_usage(
            error, "the optimizer writes a fleet file, which cannot hold --machine-events replay");
    if (settings.nodes == SETTING_NONE && spec->has_shares)
        return fail_usage(error, "--fleet has shares, so give its size with --nodes");
    if (settings.nodes == SETTING_NONE)
        settings.nodes = spec->fixed_nodes;
    if (settings.nodes + get_fixed_node_count(spec) + offered_count > LIMIT_NODES)
        return fail(
            error, "--fleet and one node of each catalog row exceed the limit of 16 million nodes");
    struct fleet fleet = {};
    const bool ok =
        fleet_instantiate(&fleet, spec, &settings, (struct rng_seed){context->seed}, error) &&
        add_existing_rows(catalog, &fleet, default_mhz, error);
    fleet_destroy(&fleet);
    return ok;
}

double catalog_get_price(const struct catalog *catalog, const struct node_type *row) {
    int64_t price_ppm = catalog->is_hourly ? row->price_per_hour_ppm : row->purchase_price_ppm;
    if (catalog->is_hourly && row->committed_price_per_hour_ppm != UNSET)
        price_ppm = MIN(price_ppm, row->committed_price_per_hour_ppm);
    return (double)price_ppm / PPM_SCALE;
}

static bool check_row(const struct catalog *catalog, const struct fleet_spec *source,
                      uint32_t index, const char *path, struct error *error) {
    const struct node_type *row = &source->types[index];
    const char *problem =
        has_range(row) ? "has a range; give one value per column"
        : row->vms > 1 ? "has vms; give committed_price_per_hour to split it into committed and "
                         "autoscaled nodes"
        : !(catalog_get_price(catalog, row) > 0)
            ? "needs a price above 0; nodes that are already paid for belong in --fleet"
            : nullptr;
    const struct string_view name =
        row->name == NO_INDEX ? make_string_view("") : string_table_get(&source->names, row->name);
    return !problem || fail(error, "%s: node type %u%s%.*s %s", path, index + 1,
                            name.size ? ", " : "", STRING_VIEW_ARGS(name), problem);
}

static bool add_catalog_rows(struct catalog *catalog, const struct fleet_spec *source,
                             const struct catalog_request *request, uint32_t default_mhz,
                             struct error *error) {
    const bool has_hourly_price = source->types[0].price_per_hour_ppm != UNSET;
    catalog->is_hourly =
        request->cost_basis == COST_DEFAULT ? has_hourly_price : request->cost_basis == COST_HOURLY;
    if (catalog->is_hourly ? !has_hourly_price : source->types[0].purchase_price_ppm == UNSET)
        return fail(error, "%s: the catalog needs a column %s", request->path,
                    request->cost_basis == COST_DEFAULT ? "price_per_hour or purchase_price"
                    : catalog->is_hourly                ? "price_per_hour"
                                                        : "purchase_price");
    if (source->has_size_column)
        return fail(error,
                    "%s: a catalog has no count or share column; max_count limits a type, and "
                    "--fleet takes the existing nodes",
                    request->path);
    bool *is_selected;
    if (!ARRAY_NEW(is_selected, source->type_count))
        return fail_memory(error);
    bool ok = !request->filter || select_catalog_rows(request->path, request->filter, is_selected,
                                                      source->type_count, error);
    for (uint32_t i = 0; ok && i < source->type_count; i++)
        ok = (request->filter && !is_selected[i]) || source->types[i].max_count == 0 ||
             (check_row(catalog, source, i, request->path, error) &&
              add_row(catalog, source, source->types[i], 1, default_mhz, error));
    free(is_selected);
    return ok && (catalog->spec.type_count > catalog->existing_row_count ||
                  fail(error, "%s: every selected row has a max_count of 0", request->path));
}

bool catalog_load(struct catalog *catalog, struct experiment_context *context,
                  const struct catalog_request *request, struct error *error) {
    const struct settings *flags = &context->flags;
    const bool has_existing = flags->source[SETTING_fleet] == FROM_FLAG;
    if (!has_existing && flags->source[SETTING_nodes] == FROM_FLAG)
        return fail_usage(
            error,
            "'plan optimize' finds the node counts; --nodes only scales an existing --fleet");
    struct settings catalog_flags = *flags;
    catalog_flags.fleet = make_string_view(request->path);
    catalog_flags.catalog_filter = make_string_view(request->filter ? request->filter : "");
    const struct fleet_spec *offered = context_load_fleet(context, &catalog_flags, error);
    /* --fleet-columns describes the catalog. */
    struct settings fleet_flags = *flags;
    fleet_flags.fleet_columns = make_string_view("");
    const struct fleet_spec *existing =
        offered && has_existing ? context_load_fleet(context, &fleet_flags, error) : offered;
    if (!existing)
        return false;
    /* Nodes without a clock run tasks as they were recorded. */
    const bool has_trace_clock =
        flags->source[SETTING_trace_ghz] == FROM_FLAG && flags->trace_ghz_mhz != SETTING_NONE;
    const uint32_t default_mhz =
        !existing->has_clock_column && !offered->has_clock_column ? (uint32_t)GHZ_MHZ
        : has_trace_clock ? (uint32_t)flags->trace_ghz_mhz
                          : (existing->has_clock_column ? existing : offered)->slowest_mhz;
    return (!has_existing || load_existing_fleet(catalog, existing, context, default_mhz,
                                                 offered->type_count, error)) &&
           add_catalog_rows(catalog, offered, request, default_mhz, error);
}

void catalog_destroy(struct catalog *catalog) {
    fleet_spec_destroy(&catalog->spec);
}
