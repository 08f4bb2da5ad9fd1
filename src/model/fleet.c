#include "model/fleet.h"

#include "util/array.h"
#include "util/sort.h"

static uint32_t add_counted_nodes(uint32_t *type_indices, const struct fleet_spec *spec) {
    uint32_t node = 0;
    for (uint32_t type = 0; type < spec->type_count; type++)
        for (int64_t i = 0; i < spec->types[type].count; i++)
            type_indices[node++] = type;
    return node;
}

/* Assigns each node from `first` on to the type that is furthest below its share, or the first
 * such type. */
static bool apportion_nodes(struct fleet *fleet, uint32_t first) {
    const struct fleet_spec *spec = fleet->spec;
    struct quota {
        int64_t share;
        __extension__ __int128 deficit;
        uint32_t type;
    } *quotas;
    if (!ARRAY_NEW(quotas, spec->type_count))
        return false;
    uint32_t count = 0;
    uint128_t total = 0;
    for (uint32_t type = 0; type < spec->type_count; type++) {
        quotas[count] = (struct quota){spec->types[type].share_ppm, 0, type};
        total += (uint64_t)quotas[count].share;
        count += quotas[count].share > 0;
    }
    for (uint32_t node = first; node < fleet->count; node++) {
        struct quota *best = quotas;
        for (uint32_t i = 0; i < count; i++) {
            quotas[i].deficit += quotas[i].share;
            if (quotas[i].deficit > best->deficit)
                best = &quotas[i];
        }
        best->deficit -= __extension__(__int128) total;
        fleet->type_index[node] = best->type;
    }
    free(quotas);
    return true;
}

uint32_t intern_node_kind(struct string_table *kinds, const struct node_type *type) {
    const int64_t key[] = {type->millicores.high, type->memory_mib.high, type->mhz.high, type->gpus,
                           type->gpu_model,       type->partition};
    return string_table_add(kinds, (struct string_view){(const char *)key, sizeof key});
}

/* Spreads the `count` nodes of `group` evenly over one cycle, and returns the position of the one
 * at `index`. The groups' phases are spaced by the golden ratio. */
static uint64_t get_cycle_position(uint32_t group, uint64_t index, uint64_t count) {
    return (index << 32 | (group * RANDOM_STEP + (UINT64_C(1) << 63)) >> 32) / count;
}

/* Scales a fleet that is given by counts, so that every prefix is a representative sample: of the
 * kinds of node, and within each kind of its rows. */
static bool resample_counted_nodes(struct fleet *fleet) {
    const struct fleet_spec *spec = fleet->spec;
    struct string_table kinds = {};
    struct sort_entry *cycle = nullptr;
    uint32_t *kind_by_type = nullptr;
    struct {
        uint32_t total, positioned;
    } *counts = nullptr; /* by kind */
    bool ok = ARRAY_NEW(cycle, spec->fixed_nodes) && ARRAY_NEW(kind_by_type, spec->type_count) &&
              ARRAY_NEW(counts, spec->type_count);
    uint32_t listed_count = 0;
    for (uint32_t type = 0; ok && type < spec->type_count; type++) {
        const uint32_t count = (uint32_t)spec->types[type].count;
        kind_by_type[type] = intern_node_kind(&kinds, &spec->types[type]);
        ok = kind_by_type[type] != NO_INDEX;
        for (uint32_t i = 0; ok && i < count; i++) {
            cycle[listed_count++] = (struct sort_entry){get_cycle_position(type, i, count), type};
            counts[kind_by_type[type]].total++;
        }
    }
    ok = ok && sort_entries(cycle, listed_count);
    for (uint32_t i = 0; ok && i < listed_count; i++) {
        const uint32_t kind = kind_by_type[cycle[i].index];
        cycle[i].key = get_cycle_position(kind, counts[kind].positioned++, counts[kind].total);
    }
    ok = ok && sort_entries(cycle, listed_count);
    for (uint32_t node = 0; ok && listed_count && node < fleet->count; node++)
        fleet->type_index[node] = cycle[node % listed_count].index;
    string_table_destroy(&kinds);
    free(cycle);
    free(kind_by_type);
    free(counts);
    return ok;
}

static uint32_t sample_range(const gsl_rng *rng, struct range range) {
    const int64_t steps = (range.high - range.low) / range.step;
    return range.low + range.step * (uint32_t)random_int_between(rng, 0, steps);
}

static bool sample_hardware(struct fleet *fleet, uint32_t sites, struct rng_seed rng_seed) {
    const uint64_t key = random_make_key(rng_seed, "hardware");
    uint32_t *next_site;
    if (!ARRAY_NEW(next_site, fleet->spec->type_count))
        return false;
    for (uint32_t node = 0; node < fleet->count; node++) {
        const struct node_type *type = fleet_get_node_type(fleet, node);
        uint32_t *site = &next_site[fleet->type_index[node]];
        struct random random;
        const gsl_rng *rng = random_start(&random, key, node);
        fleet->millicores[node] = sample_range(rng, type->millicores);
        fleet->memory_mib[node] = sample_range(rng, type->memory_mib);
        fleet->mhz[node] = sample_range(rng, type->mhz);
        fleet->site[node] = (uint16_t)get_override_or_default(type->site, *site);
        fleet->site_count = MAX(fleet->site_count, fleet->site[node] + 1U);
        *site = *site + 1 == sites ? 0 : *site + 1;
    }
    free(next_site);
    return true;
}

/* With `machine-events replay`, machines that are added after time 0 follow the others. Their
 * number scales with --nodes. */
static uint32_t count_late_nodes(const struct fleet_spec *spec, const struct settings *settings) {
    const int64_t listed_count = spec->fixed_nodes;
    if (settings->machine_events != MACHINE_EVENTS_REPLAY || !listed_count)
        return 0;
    return (uint32_t)MIN((settings->nodes * (spec->type_count - listed_count) + listed_count / 2) /
                             listed_count,
                         LIMIT_NODES - settings->nodes);
}

static void add_late_nodes(struct fleet *fleet, uint32_t count) {
    const struct fleet_spec *spec = fleet->spec;
    const uint64_t listed_count = spec->type_count - spec->fixed_nodes;
    for (uint32_t i = 0; i < count; i++)
        fleet->type_index[fleet->count++] =
            spec->fixed_nodes + (uint32_t)(i * listed_count / count);
}

bool fleet_instantiate(struct fleet *fleet, const struct fleet_spec *spec,
                       const struct settings *settings, struct rng_seed rng_seed,
                       struct error *error) {
    const uint32_t fixed_count = get_fixed_node_count(spec);
    const uint32_t count = fixed_count + (uint32_t)settings->nodes;
    *fleet = (struct fleet){.spec = spec, .count = count, .fixed_count = fixed_count};
    if (count == 0)
        return fail_usage(error, "--nodes 0 leaves this fleet without any node");
    const uint32_t late_count = count_late_nodes(spec, settings);
    const uint32_t total_count = count + late_count;
    bool ok = ARRAY_NEW(fleet->type_index, total_count) &&
              ARRAY_NEW(fleet->millicores, total_count) &&
              ARRAY_NEW(fleet->memory_mib, total_count) && ARRAY_NEW(fleet->mhz, total_count) &&
              ARRAY_NEW(fleet->site, total_count);
    if (ok && spec->has_shares)
        ok = apportion_nodes(fleet, add_counted_nodes(fleet->type_index, spec));
    else if (ok && count == spec->fixed_nodes)
        add_counted_nodes(fleet->type_index, spec);
    else
        ok = ok && resample_counted_nodes(fleet);
    if (ok)
        add_late_nodes(fleet, late_count);
    return (ok && sample_hardware(fleet, (uint32_t)settings->sites, rng_seed)) ||
           fail_memory(error);
}

int64_t fleet_sum_millicores(const struct fleet *fleet) {
    int64_t millicores = 0;
    for (uint32_t node = 0; node < fleet->count; node++)
        millicores += fleet->millicores[node];
    return millicores;
}

void fleet_destroy(struct fleet *fleet) {
    free(fleet->type_index);
    free(fleet->millicores);
    free(fleet->memory_mib);
    free(fleet->mhz);
    free(fleet->site);
    *fleet = (struct fleet){0};
}
