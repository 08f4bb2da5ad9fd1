#include "experiment/runner.h"

#include "experiment/group_metrics.h"

#include "workload/generate/scale.h"

static bool is_workload_cached(const struct runner *runner, const struct run_config *config,
                               struct rng_seed rng_seed) {
    bool same = runner->workload == &runner->owned_workload &&
                runner->owned_workload_config.trace == config->trace &&
                runner->owned_workload_seed.seed == rng_seed.seed &&
                runner->owned_workload_seed.replication_index == rng_seed.replication_index;
    for (enum setting_id id = 0; same && id < SETTING_COUNT; id++)
        same = setting_table[id].group > GROUP_WORKLOAD ||
               settings_equal(&runner->owned_workload_config.settings, &config->settings, id);
    return same;
}

bool runner_prepare(struct runner *runner, const struct run_config *config,
                    struct rng_seed rng_seed, struct error *error) {
    const bool uses_trace = config->trace && config->settings.load_ppm == PPM_SCALE;
    if (uses_trace ? runner->workload == config->trace
                   : is_workload_cached(runner, config, rng_seed))
        return true;
    workload_destroy(&runner->owned_workload);
    runner->workload = config->trace;
    if (uses_trace)
        return true;
    if (config->trace ? !workload_scale(&runner->owned_workload, config->trace,
                                        config->settings.load_ppm, rng_seed, error)
                      : !workload_generate(&runner->owned_workload, config->generator,
                                           &config->settings, rng_seed, error))
        return false;
    runner->workload = &runner->owned_workload;
    runner->owned_workload_config = *config;
    runner->owned_workload_seed = rng_seed;
    return true;
}

static bool run_with_stop_rule(struct runner *runner, const struct run_config *config,
                               struct rng_seed rng_seed, const struct stop_rule *rule,
                               struct detailed_results *details, struct result *result,
                               struct error *error) {
    fleet_destroy(&runner->fleet);
    if (!runner_prepare(runner, config, rng_seed, error) ||
        !fleet_instantiate(&runner->fleet, config->fleet_spec, &config->settings, rng_seed, error))
        return false;
    const struct stop_condition stop_condition =
        rule->is_enabled ? make_stop_condition(rule, &runner->workload->tasks)
                         : (struct stop_condition){};
    const struct simulation_setup setup = {.workload = runner->workload,
                                           .fleet = &runner->fleet,
                                           .settings = &config->settings,
                                           .policy = config->policy,
                                           .trust_file = config->trust_file,
                                           .rng_seed = rng_seed,
                                           .simd_level = get_simd_level(),
                                           .details = details,
                                           .stop_condition =
                                               rule->is_enabled ? &stop_condition : nullptr};
    if (!replay_run(&setup, result, error))
        return false;
    result->metrics.load_reached = runner->workload == &runner->owned_workload && config->trace
                                       ? runner->owned_workload.load_reached
                                       : (double)config->settings.load_ppm / PPM_SCALE;
    return true;
}

bool runner_run(struct runner *runner, const struct run_config *config, struct rng_seed rng_seed,
                struct detailed_results *details, struct result *result, struct error *error) {
    return run_with_stop_rule(runner, config, rng_seed, &(struct stop_rule){}, details, result,
                              error);
}

static double sum_autoscaled_cost(const struct fleet_spec *spec, const struct result *result) {
    double cost = 0;
    for (uint32_t i = 0; i < spec->type_count && spec->type_count <= result->group_count; i++)
        if (spec->types[i].vms > 1 && spec->types[i].committed_price_per_hour_ppm != UNSET)
            cost += result->groups[i].cost;
    return cost;
}

void execute_request(struct run_response *response, struct runner *runner, uint64_t seed) {
    const struct run_config *config = response->request.config;
    const struct rng_seed rng_seed = {seed, response->request.replication_index};
    const struct probe_options options =
        rng_seed.replication_index ? (struct probe_options){} : config->probe_options;
    struct detailed_results details = {.records_tasks = true};
    bool ok = run_with_stop_rule(runner, config, rng_seed, &options.stop_rule,
                                 options.records_overdue || config->has_group_dimension ? &details
                                                                                        : nullptr,
                                 &response->result, &response->error);
    response->probe.stopped_early = ok && response->result.stopped_early;
    if (ok && options.records_overdue)
        response->probe.autoscaled_cost =
            sum_autoscaled_cost(config->fleet_spec, &response->result);
    if (ok && options.records_overdue && !response->probe.stopped_early)
        ok = measure_overdue_peaks(&response->probe, &runner->workload->tasks, details.tasks,
                                   config->classification, options.overdue_after_ms,
                                   &response->error);
    if (ok && config->has_group_dimension && !response->probe.stopped_early)
        ok = compute_group_results(&response->groups, runner->workload, details.tasks,
                                   1U << config->group_dimension, 1, &response->error);
    response->failed = !ok;
    detailed_results_destroy(&details);
}

void runner_destroy(struct runner *runner) {
    workload_destroy(&runner->owned_workload);
    fleet_destroy(&runner->fleet);
    *runner = (struct runner){0};
}
