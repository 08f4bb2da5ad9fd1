#include "sched/aggregate_node.h"

#include "sched/constraints.h"
#include "sim/metrics_report.h"
#include "sim/simulation.h"

static bool sum_fleet(const struct fleet *fleet, struct fleet_spec *pooled, struct error *error) {
    const int64_t millicores = fleet_sum_millicores(fleet);
    int64_t memory_mib = 0;
    int64_t gpu_count = 0;
    for (uint32_t node = 0; node < fleet->count; node++) {
        memory_mib += fleet->memory_mib[node];
        gpu_count += get_override_or_default(fleet_get_node_type(fleet, node)->gpus, 0);
    }
    if (millicores > LIMIT_MILLICORES)
        return fail(error, "the pool would have %s cores, and the limit for a node is 2 million",
                    format_count((double)millicores / CORE_MILLI).text);
    if (gpu_count > LIMIT_MILLICORES / GPU_MILLI)
        return fail(error, "the pool would have %s GPUs, and the limit for a node is 2 million",
                    format_count((double)gpu_count).text);
    if (memory_mib > LIMIT_MEMORY_MIB)
        return fail(error, "the pool would have %s GB, and the limit for a node is 2 PB",
                    format_count((double)memory_mib / GB_MIB).text);
    struct node_type type =
        make_node_type((uint32_t)millicores, (uint32_t)memory_mib, fleet->spec->slowest_mhz);
    type.count = 1;
    type.gpus = gpu_count;
    type.share_ppm = 0;
    type.dedicated = true;
    type.queue_order = fleet_get_node_type(fleet, 0)->queue_order;
    return fleet_spec_add_type(pooled, &type, error) && fleet_spec_assign_groups(pooled, error);
}

/* Integer parts that add up to `total`: each is a step in the rounded running sum. */
static double get_integer_part(double total, double before, double after) {
    return round(total * after) - round(total * before);
}

/* Every node is as busy as the pool, and takes tasks in proportion to its cores. */
static void divide_result(const struct fleet *fleet, struct result *result) {
    const struct node_group pool = result->groups[0];
    union metrics *metrics = &result->metrics;
    result->group_count = fleet->spec->group_count;
    for (uint32_t i = 0; i < result->group_count; i++)
        result->groups[i] = (struct node_group){.cost = NAN, .energy_kwh = NAN};
    for (uint32_t node = 0; node < fleet->count; node++)
        result_add_node(result, fleet, node, result->billed_ms, result->busy_ms);
    double cores = 0;
    for (uint32_t i = 0; i < result->group_count; i++) {
        struct node_group *group = &result->groups[i];
        const double before = cores / pool.cores;
        cores += group->cores;
        group->originated = get_integer_part(pool.originated, before, cores / pool.cores);
        group->missed = get_integer_part(pool.missed, before, cores / pool.cores);
        group->executed = get_integer_part(pool.executed, before, cores / pool.cores);
        group->cpu_utilization = group->nodes > 0 ? pool.cpu_utilization : NAN;
        group->memory_utilization = group->nodes > 0 ? pool.memory_utilization : NAN;
    }
    result_sum_groups(result);
    metrics->fairness = NAN;
    for (uint32_t i = 0; i < result->bucket_count; i++)
        result->timeline[i].nodes_online *= fleet->count;
}

static bool has_one_node_size(const struct fleet *fleet) {
    for (uint32_t node = 1; node < fleet->count; node++)
        if (fleet->millicores[node] != fleet->millicores[0] ||
            fleet->memory_mib[node] != fleet->memory_mib[0] || fleet->mhz[node] != fleet->mhz[0])
            return false;
    return true;
}

static bool has_uniform_nodes(const struct fleet *fleet) {
    const uint64_t count = fleet->count;
    return fleet->spec->group_count == 1 && !fleet->spec->elastic && has_one_node_size(fleet) &&
           fleet->millicores[0] % CORE_MILLI == 0 &&
           count * fleet->millicores[0] <= LIMIT_MILLICORES &&
           count * fleet->memory_mib[0] <= LIMIT_MEMORY_MIB;
}

/* Whether every task is a number of whole cores from any nodes, with no more memory for each than
 * the first node of `fleet` has. */
static bool needs_only_cores(const struct workload *workload, const struct fleet *fleet) {
    const struct tasks *tasks = &workload->tasks;
    const uint64_t core_mib = fleet->memory_mib[0] / (fleet->millicores[0] / CORE_MILLI);
    bool ok = workload->is_batch_log && !tasks->node_count && !tasks->milligpus &&
              !make_constraint_matcher(tasks, fleet->spec).uses_partitions;
    for (uint32_t task = 0; ok && task < tasks->count; task++) {
        const uint32_t core_count = tasks->millicores[task] / (uint32_t)CORE_MILLI;
        ok = (core_count * CORE_MILLI == tasks->millicores[task]) &
             (tasks->memory_mib[task] <= core_count * core_mib);
    }
    return ok;
}

bool are_nodes_interchangeable(const struct simulation_setup *setup,
                               const struct simulation_module *const *modules) {
    const struct settings *settings = setup->settings;
    const struct simulation probe = {
        .setup = setup, .workload = setup->workload, .fleet = setup->fleet, .settings = settings};
    for (; *modules; modules++)
        if ((*modules)->is_enabled(&probe))
            return false;
    return settings->execution == EXECUTION_SHARED && settings->cpu_overcommit_ppm == PPM_SCALE &&
           settings->queue_limit == SETTING_NONE && !settings->preemption &&
           has_uniform_nodes(setup->fleet) && needs_only_cores(setup->workload, setup->fleet);
}

bool run_on_aggregate_node(const struct simulation_setup *setup,
                           const struct simulation_module *const *modules, struct result *result,
                           struct error *error) {
    struct fleet_spec spec = {0};
    struct fleet fleet = {0};
    struct settings settings = *setup->settings;
    struct simulation_setup pooled = *setup;
    settings.nodes = 1;
    settings.pool = true;
    pooled.pooled_node_millicores =
        has_one_node_size(setup->fleet) ? setup->fleet->millicores[0] : 0;
    pooled.settings = &settings;
    pooled.fleet = &fleet;
    const bool ok = sum_fleet(setup->fleet, &spec, error) &&
                    fleet_instantiate(&fleet, &spec, &settings, setup->rng_seed, error) &&
                    simulation_run(&pooled, modules, result, error);
    if (ok && !result->stopped_early)
        divide_result(setup->fleet, result);
    fleet_destroy(&fleet);
    fleet_spec_destroy(&spec);
    return ok;
}
