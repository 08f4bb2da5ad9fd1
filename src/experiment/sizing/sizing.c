#include "experiment/sizing/sizing.h"

#include "experiment/calibration/parameters.h"
#include "experiment/search/candidate.h"
#include "sched/cluster/policy.h"
#include "util/array.h"

/* A node count that was tried. The goals of one configuration share these. */
struct sizing_candidate {
    struct candidate candidate;
    uint32_t set_index;
    struct sizing_candidate *next;
};

/* Enough random nodes to come near the top of every range in a fleet file. */
constexpr int64_t SAMPLED_NODE_COUNT = 4096;

static int64_t get_min_nodes(const struct run_config *config, const struct tasks *tasks) {
    int64_t required_count = 1;
    for (uint32_t i = 0; tasks->origin && !config->settings.pool && i < tasks->count; i++)
        if (tasks->origin[i] != NO_INDEX)
            required_count = MAX(required_count, tasks->origin[i] + INT64_C(1));
    return MAX(0, required_count - get_fixed_node_count(config->fleet_spec));
}

/* A pool is one node, so the limits on a node's size apply to it. */
static int64_t get_max_nodes(const struct run_config *config, int64_t max_nodes) {
    const struct fleet_spec *fleet_spec = config->fleet_spec;
    const int64_t fixed = get_fixed_node_count(fleet_spec);
    for (uint32_t i = 0; config->settings.pool && i < fleet_spec->type_count; i++) {
        max_nodes = MIN(max_nodes, LIMIT_MILLICORES / fleet_spec->types[i].millicores.high - fixed);
        max_nodes =
            MIN(max_nodes, LIMIT_MEMORY_MIB / MAX(1, fleet_spec->types[i].memory_mib.high) - fixed);
    }
    return max_nodes;
}

/* Churn and faults may come from the fleet file, so only a replay shows whether a task can miss. */
static bool check_can_miss(struct sizing *sizing, const struct run_config *base, int64_t nodes,
                           uint64_t seed, struct error *error) {
    struct run_config config = *base;
    struct result result;
    if (config.settings.deadlines || config.settings.queue_limit != SETTING_NONE ||
        !metric_is_hit_rate(sizing->goals[0].constraints[0].metric))
        return true;
    config.settings.nodes = nodes;
    if (!runner_run(&sizing->runner, &config, (struct rng_seed){seed, 0}, nullptr, &result, error))
        return false;
    const union metrics *metrics = &result.metrics;
    /* The cluster scheduler queues every task that the empty fleet can hold. */
    const double unplaceable_count =
        metrics->miss_too_big +
        (is_cluster_policy(config.policy)
             ? metrics->miss_outgrown + metrics->miss_no_taker + metrics->miss_blocked
             : 0);
    return metrics->hits + unplaceable_count < metrics->tasks || metrics->losses > 0 ||
           fail_usage(error, "without deadlines a task can wait forever, so a hit rate would call "
                             "any fleet enough; size for a wait instead, such as --metric "
                             "wait_p95 --at-most 4h, or give --deadlines on");
}

static bool prepare_config(struct sizing *sizing, const struct run_config *config, uint32_t group,
                           uint64_t seed, struct error *error) {
    const struct rng_seed rng_seed = {seed, 0};
    struct sizing_result result = {config,
                                   {.replication_count = sizing->reps,
                                    .is_deterministic = config->is_deterministic,
                                    .relative_resolution = sizing->relative_resolution}};
    struct node_count_search *search = &result.search;
    if (!runner_prepare(&sizing->runner, config, rng_seed, error) ||
        !demand_measure(&result.demand, sizing->runner.workload, error) ||
        !estimate_min_nodes(&result.demand, sizing->runner.workload->span_ms, config, rng_seed,
                            &search->peak_estimate, error))
        return false;
    const struct tasks *tasks = &sizing->runner.workload->tasks;
    search->min_nodes = get_min_nodes(config, tasks);
    search->max_nodes = get_max_nodes(config, sizing->max_nodes);
    if (search->max_nodes < search->min_nodes)
        return fail_usage(error, "--max-nodes is below the %s nodes that the trace's origins need",
                          format_count((double)search->min_nodes).text);
    const int64_t sampled_count = config->settings.pool ? 1 : SAMPLED_NODE_COUNT;
    search->saturation_nodes =
        MAX(search->peak_estimate, MAX(sampled_count, config->fleet_spec->fixed_nodes));
    const bool has_initial_guess = config->settings.source[SETTING_nodes] == FROM_FLAG;
    search_start(search, has_initial_guess ? config->settings.nodes : search->peak_estimate);
    for (uint32_t i = 0; i < sizing->goal_count; i++) {
        search->goal = sizing->goals[i];
        if (sizing->requires_completion)
            search->goal.constraints[search->goal.count++] =
                (struct metric_constraint){METRIC_hit_rate, false, DEFAULT_MIN_HIT_RATE};
        result.group = group * sizing->goal_count + i;
        result.original_index = sizing->result_count;
        sizing->results[sizing->result_count++] = result;
    }
    return check_can_miss(sizing, config, search->candidate, seed, error);
}

bool sizing_prepare(struct sizing *sizing, const struct grid *grid, uint64_t seed,
                    struct error *error) {
    if (!ARRAY_NEW(sizing->results, (size_t)grid->config_count * sizing->goal_count) ||
        !(sizing->candidates = array_new(grid->config_count, sizeof(struct sizing_candidate *))))
        return fail_memory(error);
    sizing->config_count = grid->config_count;
    bool ok = true;
    for (uint32_t i = 0; ok && i < grid->config_count; i++)
        ok = prepare_config(sizing, &grid->configs[i],
                            grid_get_first_on_axis(grid, i, SETTING_fleet), seed, error);
    return ok;
}

/* Returns an entry of `list` with `nodes` that can serve a request with `rule`, or null. */
static struct sizing_candidate *find_candidate(struct sizing_candidate *list, int64_t nodes,
                                               const struct stop_rule *rule,
                                               const struct run_executor *executor) {
    for (; list; list = list->next) {
        struct run_config *config = &list->candidate.config;
        const struct replication_set *set = &executor->sets[list->set_index];
        if (config->settings.nodes != nodes)
            continue;
        if (stop_rules_are_equal(&config->probe_options.stop_rule, rule))
            return list;
        /* A run that two goals request in one round must not stop for either. */
        if (!set->submitted_count)
            config->probe_options.stop_rule = (struct stop_rule){};
        if (!set->probe.stopped_early)
            return list;
    }
    return nullptr;
}

/* Points result->set_index at the replication set of the search's candidate, and requests the
 * replications that the search needs. */
static bool request_candidate(struct sizing *sizing, struct sizing_result *result,
                              struct run_executor *executor, struct error *error) {
    const struct node_count_search *search = &result->search;
    const struct probe_options options = {.stop_rule = search_get_stop_rule(search)};
    const uint32_t replication_count = search_get_replication_count(search);
    struct sizing_candidate **list =
        &sizing->candidates[result->original_index / sizing->goal_count];
    struct sizing_candidate *entry =
        find_candidate(*list, search->candidate, &options.stop_rule, executor);
    if (entry) {
        result->set_index = entry->set_index;
        return executor_extend_replications(executor, entry->set_index, replication_count, error);
    }
    if (!ARRAY_NEW(entry, 1))
        return fail_memory(error);
    entry->set_index = result->set_index = executor->set_count;
    entry->next = *list;
    *list = entry;
    return candidate_init(&entry->candidate, result->config, search->candidate,
                          (struct string_view){}, &options, error) &&
           executor_add_config(executor, &entry->candidate.config, replication_count, error);
}

/* Returns whether the tasks that no scalable node can run already violate the constraint. */
static bool is_goal_unattainable(const struct sizing_result *result,
                                 const struct replication_set *set) {
    const struct metric_constraint *violated =
        &result->search.goal.constraints[result->search.violated_index];
    const struct running_stats sample =
        get_goal_stats(set, violated->metric, 0, MIN(2, set->requested_count));
    const double noise = sample.count > 1 ? 2 * sqrt(sample.squared_deviation_sum) : 0;
    const double best = 1 - get_infeasible_fraction(&result->diagnosis) +
                        result->diagnosis.fixed_node_only_fraction / 10 + noise;
    return !sample.count || best < violated->bound;
}

static bool advance_search(struct sizing *sizing, struct sizing_result *result,
                           struct run_executor *executor, struct error *error) {
    struct node_count_search *search = &result->search;
    const struct replication_set *set = &executor->sets[result->set_index];
    const bool has_saturated_failure = search_advance(search, set);
    const enum metric_id metric = search->goal.constraints[search->violated_index].metric;
    const bool may_be_unattainable = has_saturated_failure && metric_is_hit_rate(metric);
    result->has_diagnosis =
        !set->exceeded_time_limit && (may_be_unattainable || search->stage == STAGE_INFEASIBLE);
    if (result->has_diagnosis && !diagnose_misses(&result->diagnosis, &sizing->runner, set->config,
                                                  executor->context->seed, metric, error))
        return false;
    result->is_infeasible =
        result->has_diagnosis && may_be_unattainable && is_goal_unattainable(result, set);
    if (result->is_infeasible)
        search->stage = STAGE_INFEASIBLE;
    if (search->stage == STAGE_FOUND)
        result->set_index =
            find_candidate(sizing->candidates[result->original_index / sizing->goal_count],
                           search->candidate, &(struct stop_rule){}, executor)
                ->set_index;
    return true;
}

bool sizing_run(struct sizing *sizing, struct run_executor *executor, struct error *error) {
    struct sizing_result *const end = sizing->results + sizing->result_count;
    bool ok = true;
    executor->allows_time_limit_errors = true;
    for (bool is_searching = true; ok && is_searching;) {
        for (struct sizing_result *result = sizing->results; ok && result < end; result++)
            ok = search_is_over(&result->search) ||
                 request_candidate(sizing, result, executor, error);
        ok = ok && executor_run(executor, error);
        is_searching = false;
        for (struct sizing_result *result = sizing->results; ok && result < end; result++) {
            ok = search_is_over(&result->search) || advance_search(sizing, result, executor, error);
            is_searching |= !search_is_over(&result->search);
        }
    }
    return ok && sizing_finalize_results(sizing->results, sizing->result_count, executor, error);
}

/* Remote workers know only the grid's own configurations, so these searches run in this process. */
bool sizing_find_ranges(struct sizing *sizing, const struct grid *grid,
                        struct run_executor *executor, struct error *error) {
    if (!calibration_is_poor(grid->configs->calibration))
        return true;
    struct grid uncalibrated_grid = *grid;
    bool has_changed = false;
    if (!ARRAY_NEW(sizing->uncalibrated_configs, grid->config_count))
        return fail_memory(error);
    uncalibrated_grid.configs = sizing->uncalibrated_configs;
    for (uint32_t i = 0; i < grid->config_count; i++) {
        uncalibrated_grid.configs[i] = grid->configs[i];
        has_changed |= remove_calibration(&uncalibrated_grid.configs[i].settings);
    }
    if (!has_changed)
        return true;
    if (!ARRAY_NEW(sizing->uncalibrated, 1))
        return fail_memory(error);
    struct sizing *other = sizing->uncalibrated;
    struct distributed_backend *backend = executor->backend;
    *other = (struct sizing){{sizing->goals[0], sizing->goals[1]}, sizing->goal_count,
                             sizing->requires_completion,          sizing->reps,
                             sizing->relative_resolution,          sizing->max_nodes};
    executor->backend = nullptr;
    const bool ok = sizing_prepare(other, &uncalibrated_grid, executor->context->seed, error) &&
                    sizing_run(other, executor, error);
    executor->backend = backend;
    double *nodes = nullptr; /* by original_index */
    if (!ok || !(ARRAY_NEW(nodes, other->result_count) || fail_memory(error)))
        return false;
    for (uint32_t i = 0; i < other->result_count; i++)
        nodes[other->results[i].original_index] = other->results[i].nodes;
    for (uint32_t i = 0; i < sizing->result_count; i++)
        sizing->results[i].uncalibrated_nodes = nodes[sizing->results[i].original_index];
    free(nodes);
    return true;
}

static void destroy_searches(struct sizing *sizing) {
    for (uint32_t i = 0; i < sizing->result_count; i++) {
        buffer_destroy(&sizing->results[i].cause);
        buffer_destroy(&sizing->results[i].recommendation);
    }
    for (uint32_t i = 0; i < sizing->config_count; i++) {
        while (sizing->candidates[i]) {
            struct sizing_candidate *entry = sizing->candidates[i];
            sizing->candidates[i] = entry->next;
            candidate_destroy(&entry->candidate);
            free(entry);
        }
    }
    free(sizing->candidates);
    free(sizing->results);
    runner_destroy(&sizing->runner);
}

void sizing_destroy(struct sizing *sizing) {
    if (sizing->uncalibrated)
        destroy_searches(sizing->uncalibrated);
    free(sizing->uncalibrated);
    free(sizing->uncalibrated_configs);
    destroy_searches(sizing);
}
