#include "sched/replay.h"

#include "sched/aggregate_node.h"
#include "sched/cluster/policy.h"
#include "sched/node_assignment.h"
#include "sim/modules/modules.h"
#include "sim/run.h"
#include "util/clock.h"
#include "util/wait_accumulator.h"

bool replay_check(const struct policy *policy, const struct settings *settings,
                  const struct fleet_spec *spec, struct error *error) {
    if (policy->check && !policy->check(settings, error))
        return false;
    for (const struct simulation_module *const *module = simulation_modules; *module; module++)
        if ((*module)->check && !(*module)->check(settings, spec, error))
            return false;
    return !policy->scheduler->check || policy->scheduler->check(settings, spec, error);
}

static bool check_origins(const struct tasks *tasks, const struct fleet *fleet,
                          struct error *error) {
    for (uint32_t i = 0; tasks->origin && i < tasks->count; i++)
        if (tasks->origin[i] != NO_INDEX && tasks->origin[i] >= fleet->count)
            return fail(error,
                        "task %u, which arrives at %.3f s, has the origin %u, but the fleet's "
                        "nodes are 0 to %u",
                        i, ms_to_seconds(tasks->arrival_ms[i]), tasks->origin[i], fleet->count - 1);
    return true;
}

static bool measure_recorded_waits(const struct tasks *tasks, union metrics *metrics) {
    struct wait_accumulator waits = {};
    if (!wait_accumulator_reserve(&waits, tasks->count))
        return false;
    for (uint32_t i = 0; tasks->wait_ms && i < tasks->count; i++)
        if (tasks->wait_ms[i] != NO_TIME)
            wait_accumulator_add(&waits, tasks->wait_ms[i]);
    const struct wait_summary summary = wait_accumulator_flush(&waits);
    metrics->recorded_wait_mean = summary.mean;
    metrics->recorded_wait_p50 = summary.p50;
    metrics->recorded_wait_p95 = summary.p95;
    wait_accumulator_destroy(&waits);
    return true;
}

/* Schedules on the aggregate node, and then assigns nodes only if the details show them. */
static bool run_on_interchangeable_nodes(const struct simulation_setup *setup,
                                         struct result *result, struct error *error) {
    struct detailed_results *details = setup->details;
    const bool shows_nodes = details && (details->records_nodes || details->records_node_lists);
    if (shows_nodes)
        details->records_tasks = true;
    return run_on_aggregate_node(setup, simulation_modules, result, error) &&
           (!shows_nodes || result->stopped_early ||
            assign_nodes(details, setup->workload, setup->fleet) || fail_memory(error));
}

static bool simulate(const struct simulation_setup *setup, struct result *result,
                     struct error *error) {
    if (setup->settings->pool)
        return run_on_aggregate_node(setup, simulation_modules, result, error);
    if (!is_cluster_policy(setup->policy))
        return check_origins(&setup->workload->tasks, setup->fleet, error) &&
               simulation_run(setup, simulation_modules, result, error);
    return are_nodes_interchangeable(setup, simulation_modules)
               ? run_on_interchangeable_nodes(setup, result, error)
               : simulation_run(setup, simulation_modules, result, error);
}

bool replay_run(const struct simulation_setup *setup, struct result *result, struct error *error) {
    const struct workload *workload = setup->workload;
    const double start_seconds = get_monotonic_seconds();
    const bool has_recorded_waits = workload->is_batch_log || setup->settings->pool ||
                                    (workload->tasks.wait_ms && is_cluster_policy(setup->policy));
    const bool ok =
        simulate(setup, result, error) &&
        (!has_recorded_waits || result->stopped_early ||
         measure_recorded_waits(&workload->tasks, &result->metrics) || fail_memory(error));
    result->metrics.read_seconds = setup->workload->read_seconds;
    result->metrics.replay_seconds = get_monotonic_seconds() - start_seconds;
    return ok;
}
