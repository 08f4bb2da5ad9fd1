#include "sched/cluster/placement/usable_capacity.h"

#include "util/array.h"

/* `count` x `fraction_ppm`, rounded to the nearest integer. */
static int64_t scale_count(int64_t count, int64_t fraction_ppm) {
    return (count * fraction_ppm + PPM_SCALE / 2) / PPM_SCALE;
}

static void withhold_from_pool(struct hosts *hosts, int64_t usable_ppm) {
    struct host *pool = hosts->all;
    if (pool->whole_gpu_count)
        pool->whole_gpu_count = (uint32_t)MAX(scale_count(pool->whole_gpu_count, usable_ppm), 1);
    pool->fit_milligpus = pool->whole_gpu_count * (uint32_t)GPU_MILLI;
    pool->free = (struct resources){
        MAX(multiply_divide(pool->free.millicores, usable_ppm, PPM_SCALE), 1),
        multiply_divide(pool->free.memory_mib, usable_ppm, PPM_SCALE), pool->fit_milligpus};
    hosts->total_free = hosts->usable = pool->free;
    hosts->limits_requests = true;
}

/* The first n nodes of a kind always include
 * n x `usable_ppm` usable ones, so a larger fleet extends a smaller one. */
static bool withhold_nodes(struct hosts *hosts, const struct fleet *fleet, int64_t usable_ppm) {
    struct string_table kinds = {};
    uint32_t *node_counts = nullptr; /* by kind */
    bool ok = ARRAY_NEW(hosts->is_withheld, hosts->count) &&
              ARRAY_NEW(node_counts, fleet->spec->type_count);
    for (uint32_t node = 0; ok && node < fleet->count; node++) {
        const struct node_type *type = fleet_get_node_type(fleet, node);
        if (get_override_or_default(type->vms, 1) > 1)
            continue;
        const uint32_t kind = intern_node_kind(&kinds, type);
        ok = kind != NO_INDEX;
        if (ok) {
            const int64_t count = ++node_counts[kind];
            hosts->is_withheld[node] =
                scale_count(count, usable_ppm) == scale_count(count - 1, usable_ppm);
        }
    }
    free(node_counts);
    string_table_destroy(&kinds);
    return ok;
}

bool withhold_capacity(struct hosts *hosts, const struct simulation *simulation) {
    const int64_t usable_ppm = simulation->settings->usable_capacity_ppm;
    if (usable_ppm == PPM_SCALE)
        return true;
    if (!simulation->settings->pool)
        return withhold_nodes(hosts, simulation->fleet, usable_ppm);
    if (!hosts->is_exclusive)
        withhold_from_pool(hosts, usable_ppm);
    return true;
}

void limit_pooled_request(const struct hosts *hosts, struct request *request) {
    const struct resources required = get_piece_resources(request, 1);
    if (!resources_cover(host_get_physical(hosts->all), required))
        return;
    const struct resources limited = min_resources(required, hosts->usable);
    request->millicores = (uint32_t)limited.millicores;
    request->memory_mib = (uint32_t)limited.memory_mib;
    request->milligpus = (uint32_t)limited.milligpus;
}
