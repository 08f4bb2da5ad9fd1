#include "experiment/optimizer/optimizer.h"

#include "experiment/optimizer/catalog_warnings.h"
#include "experiment/optimizer/commitment.h"
#include "experiment/optimizer/fleet_text.h"
#include "experiment/optimizer/goal_search.h"
#include "experiment/optimizer/solver/glpk_environment.h"
#include "experiment/optimizer/task_classes.h"
#include "sched/cluster/policy.h"

/* A tighter or looser goal divides or multiplies a limit, or a miss rate, by this. */
constexpr double TRADEOFF_FACTOR = 4;

/* Writes the flags under which `plan replay` resolves the fleet file to the settings of `config`.
 */
static void write_replay_flags(struct buffer *out, const struct run_config *config,
                               const struct run_config *plain) {
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SETTING_fleet && id != SETTING_nodes && id != SETTING_fleet_columns &&
            (config->settings.source[id] == FROM_FLAG ||
             !settings_equal(&config->settings, &plain->settings, id)))
            settings_write_flag(out, &config->settings, id);
}

/* Resolves the settings on a fleet of every type, so that all candidates share the same defaults.
 */
static bool resolve_base_config(struct optimizer *optimizer, struct experiment_context *context,
                                struct grid *grid, struct error *error) {
    struct settings *flags = &context->flags;
    struct run_config plain;
    struct buffer text = {};
    write_catalog_fleet(&text, &optimizer->catalog);
    flags->nodes = SETTING_NONE;
    flags->fleet_columns = make_string_view("");
    const bool ok =
        buffer_check(&text, error) &&
        settings_apply(flags, "fleet=" OPTIMIZED_FLEET_NAME, FROM_FLAG, error) &&
        context_add_fleet(context, OPTIMIZED_FLEET_NAME, buffer_string(&text), error) &&
        resolve_run_config(context, flags, &plain, error) &&
        settings_apply(flags, optimizer->catalog.existing_defaults, FROM_FLEET, error) &&
        grid_parse(grid, (const char *[SETTING_COUNT]){}, error) &&
        grid_resolve(grid, context, error);
    buffer_destroy(&text);
    if (ok)
        write_replay_flags(&optimizer->replay_flags, grid->configs, &plain);
    return ok && buffer_check(&optimizer->replay_flags, error);
}

bool optimizer_prepare(struct optimizer *optimizer, struct experiment_context *context,
                       const struct catalog_request *request, struct grid *grid,
                       struct error *error) {
    if (!catalog_load(&optimizer->catalog, context, request, error) ||
        !resolve_base_config(optimizer, context, grid, error))
        return false;
    struct run_config *config = grid->configs;
    if (!is_cluster_policy(config->policy) || config->settings.pool)
        return fail_usage(error, "'plan optimize' needs the cluster scheduler on separate nodes: "
                                 "--policy " CLUSTER_POLICIES
                                 ", and --pool off; 'plan size' takes the others");
    config->classification = &optimizer->problem.classification;
    if (!runner_prepare(&optimizer->runner, config, (struct rng_seed){context->seed}, error))
        return false;
    if (!optimizer->runner.workload->tasks.count)
        return fail(error, "the workload has no task; raise --length or --load");
    if (!packing_problem_build(&optimizer->problem, &optimizer->catalog, &config->settings,
                               optimizer->runner.workload, error))
        return false;
    warn_about_unused_partitions(&context->warnings, &optimizer->problem);
    return build_task_classes(&optimizer->problem, error);
}

/* Short replays allow more. */
uint32_t optimizer_get_mix_count(const struct optimizer *optimizer) {
    constexpr double TASKS_PER_SEARCH = 1e6;
    const double task_count =
        (double)optimizer->problem.workload->tasks.count * optimizer->pool.replication_count;
    return optimizer->max_mix_count
               ? optimizer->max_mix_count
               : (uint32_t)fmax(160, fmin(2000, TASKS_PER_SEARCH / task_count));
}

/* Lowers the hit rates of optimizer->goal to what the tasks that fit some type can reach. */
static struct constraint_set exclude_unrunnable_tasks(struct optimizer *optimizer) {
    struct constraint_set goal = optimizer->goal;
    for (uint32_t i = 0; i < goal.count; i++) {
        struct metric_constraint *constraint = &goal.constraints[i];
        const bool is_by_work = constraint->metric == METRIC_work_hit_rate;
        if (!is_by_work && constraint->metric != METRIC_hit_rate)
            continue;
        const double max_rate = get_runnable_fraction(&optimizer->problem, is_by_work);
        if (constraint->bound > max_rate) {
            constraint->bound = max_rate - (is_by_work ? 1e-9 : 0);
            explain_unrunnable_tasks(&optimizer->problem, &optimizer->infeasibility);
        }
    }
    return goal;
}

/* Runs `request`. If no mix meets its goal, records why, and searches for the nearest goal that one
 * does meet, which replaces request->goal. */
static bool search_nearest_goal(struct optimizer *optimizer, struct goal_request *request,
                                struct goal_outcome *outcome, struct error *error) {
    if (!search_goal(&optimizer->pool, request, outcome, error))
        return false;
    const struct mix *largest = outcome->nearest;
    if (outcome->best || largest->meets_goal)
        return true;
    if (!optimizer->infeasibility.cause.size)
        explain_saturation(&(struct mix_search){&optimizer->pool, request->goal}, largest,
                           &optimizer->infeasibility);
    request->goal = fit_goal_to_mix(&optimizer->pool, &request->goal, largest, false);
    if (!search_goal(&optimizer->pool, request, outcome, error))
        return false;
    if (!outcome->best && !outcome->nearest->meets_goal)
        *outcome = (struct goal_outcome){.best = largest, .lower_bound = NAN};
    return true;
}

static void set_answer(struct optimizer *optimizer, const struct goal_request *request,
                       const struct goal_outcome *outcome) {
    optimizer->results[ROLE_ANSWER] =
        (struct optimization_result){outcome->best ? outcome->best : outcome->nearest,
                                     request->goal, request->budget, outcome->lower_bound};
    optimizer->results[ROLE_SINGLE_TYPE] =
        (struct optimization_result){outcome->single_type, request->goal, request->budget, NAN};
    optimizer->untried_type_count = outcome->untried_type_count;
}

static void explain_budget(struct optimizer *optimizer, const char *purpose) {
    const struct optimization_result *answer = &optimizer->results[ROLE_ANSWER];
    if (optimizer->infeasibility.cause.size)
        return;
    buffer_printf(&optimizer->infeasibility.cause,
                  "the cheapest mix found that %s costs %s, and the budget is %s; ", purpose,
                  format_amount(answer->mix->cost).text, format_amount(optimizer->budget).text);
    explain_main_cost(&optimizer->problem, answer->mix, &optimizer->infeasibility.cause);
}

/* Sets the goal of `result` to the value that its mix reaches, and bounds the cost of that. A mix
 * that reaches the same value for less replaces it. */
static bool finish_budget_result(struct optimizer *optimizer, struct optimization_result *result,
                                 uint32_t mix_count, struct error *error) {
    const struct replication_set *set = get_mix_runs(&optimizer->pool, result->mix);
    const struct constraint_set goal =
        fit_goal_to_mix(&optimizer->pool, &result->goal, result->mix, true);
    const bool is_noisy = get_goal_stats(set, goal.constraints[0].metric, 0, set->requested_count)
                              .squared_deviation_sum > 0;
    result->goal = goal;
    if (is_noisy) {
        struct relaxation relaxation = {};
        const bool ok = compute_relaxation(&relaxation, &optimizer->problem, &goal, error);
        result->lower_bound = relaxation.lower_bound;
        relaxation_destroy(&relaxation);
        return ok;
    }
    struct goal_outcome outcome = {};
    const struct goal_request request = {goal, .seed = result->mix, .max_mix_count = mix_count,
                                         .confirms = set->requested_count >
                                                     optimizer->pool.replication_count};
    if (!search_goal(&optimizer->pool, &request, &outcome, error))
        return false;
    if (outcome.best && outcome.best->cost < result->mix->cost)
        result->mix = outcome.best;
    result->lower_bound = outcome.lower_bound;
    return true;
}

static bool optimize_within_budget(struct optimizer *optimizer, const struct constraint_set *goal,
                                   struct error *error) {
    const uint32_t mix_count = optimizer_get_mix_count(optimizer);
    struct optimization_result *answer = &optimizer->results[ROLE_ANSWER];
    struct goal_request request = {*goal, optimizer->budget, .max_mix_count = mix_count,
                                   .finds_single_type = true, .confirms = true};
    struct metric_constraint *primary = &request.goal.constraints[0];
    struct goal_outcome outcome = {};
    primary->bound = primary->at_most ? INFINITY : -INFINITY;
    if (!search_nearest_goal(optimizer, &request, &outcome, error))
        return false;
    set_answer(optimizer, &request, &outcome);
    if (!outcome.best)
        explain_budget(optimizer, "runs the required tasks");
    else if (!finish_budget_result(optimizer, answer, mix_count / 4, error))
        return false;
    if (isinf(goal->constraints[0].bound) ||
        (outcome.best && get_violation(goal->constraints, answer->goal.constraints[0].bound) <= 0))
        return true;
    if (outcome.best)
        optimizer->results[ROLE_WITHIN_BUDGET] = *answer;
    request = (struct goal_request){*goal, .max_mix_count = mix_count, .finds_single_type = true,
                                    .confirms = true};
    if (!outcome.best) {
        optimizer->infeasibility.cause.size = 0;
        optimizer->infeasibility = (struct infeasibility){optimizer->infeasibility.cause};
        request.goal = exclude_unrunnable_tasks(optimizer);
    }
    if (!search_nearest_goal(optimizer, &request, &outcome, error))
        return false;
    set_answer(optimizer, &request, &outcome);
    if (answer->mix->cost > optimizer->budget)
        explain_budget(optimizer, "meets the goal");
    else
        optimizer->results[ROLE_WITHIN_BUDGET].mix = nullptr;
    return true;
}

/* Returns the tighter or looser version of the answer's request, whose max_mix_count is 0 if there
 * is none. */
static struct goal_request make_tradeoff_request(const struct optimizer *optimizer,
                                                 bool is_tighter) {
    const struct optimization_result *answer = &optimizer->results[ROLE_ANSWER];
    struct goal_request request = {answer->goal, answer->budget, answer->mix,
                                   MAX(1, optimizer_get_mix_count(optimizer) / 10)};
    struct metric_constraint *primary = &request.goal.constraints[0];
    const double deficit = primary->at_most ? primary->bound : 1 - primary->bound;
    double changed = is_tighter ? deficit / TRADEOFF_FACTOR : deficit * TRADEOFF_FACTOR;
    if (deficit == 0 && !is_tighter)
        changed = metric_table[primary->metric].unit == UNIT_TIME ? 60 : 0.01;
    primary->bound = primary->at_most ? changed : 1 - changed;
    if (request.budget > 0) {
        request.budget = is_tighter ? 2 * answer->budget : answer->mix->cost / 2;
        primary->bound = primary->at_most ? INFINITY : -INFINITY;
    }
    if ((is_tighter && deficit == 0) || (!is_tighter && answer->mix->cost == 0) ||
        (answer->budget == 0 && !primary->at_most && changed >= 1))
        request.max_mix_count = 0;
    return request;
}

static bool search_tradeoff(struct optimizer *optimizer, enum optimization_role role,
                            struct error *error) {
    const struct goal_request request = make_tradeoff_request(optimizer, role == ROLE_TIGHTER);
    struct optimization_result *answer = &optimizer->results[ROLE_ANSWER];
    struct goal_outcome outcome = {};
    if (!request.max_mix_count ||
        !mix_search_can_continue(&(struct mix_search){&optimizer->pool, .remaining_count = 1}))
        return true;
    if (!search_goal(&optimizer->pool, &request, &outcome, error))
        return false;
    optimizer->results[role] = (struct optimization_result){
        outcome.best, request.goal, request.budget, request.budget > 0 ? NAN : outcome.lower_bound};
    /* The search for another goal can come upon a cheaper mix that meets the main one. */
    if (request.budget == 0 && optimizer->pool.config->is_deterministic && outcome.best &&
        outcome.best->cost < answer->mix->cost &&
        evaluate_goal(&answer->goal, get_mix_runs(&optimizer->pool, outcome.best), 0, 1, 0.95)
                .verdict == VERDICT_PASS)
        answer->mix = outcome.best;
    return true;
}

static bool split_answer(struct optimizer *optimizer, struct error *error) {
    struct optimization_result *answer = &optimizer->results[ROLE_ANSWER];
    if (!has_committed_type(&optimizer->problem, answer->mix->counts))
        return true;
    struct mix_search search = {&optimizer->pool, answer->goal, .confirms = true,
                                .remaining_count = optimizer_get_mix_count(optimizer)};
    const bool ok =
        split_commitment(&search, answer->mix->counts, error) &&
        compute_autoscaling_bound(&optimizer->problem, &answer->goal, &answer->lower_bound, error);
    if (search.best)
        answer->mix = search.best;
    mix_search_destroy(&search);
    return ok;
}

static bool search_all_roles(void *context, struct error *error) {
    struct optimizer *optimizer = context;
    struct goal_request request = {exclude_unrunnable_tasks(optimizer),
                                   .max_mix_count = optimizer_get_mix_count(optimizer),
                                   .finds_single_type = true, .confirms = true};
    struct goal_outcome outcome = {};
    bool ok = optimizer->budget > 0 ? optimize_within_budget(optimizer, &request.goal, error)
                                    : search_nearest_goal(optimizer, &request, &outcome, error);
    if (ok && optimizer->budget == 0)
        set_answer(optimizer, &request, &outcome);
    ok =
        ok &&
        (optimizer->infeasibility.cause.size || (search_tradeoff(optimizer, ROLE_TIGHTER, error) &&
                                                 search_tradeoff(optimizer, ROLE_LOOSER, error))) &&
        split_answer(optimizer, error);
    const struct optimization_result *answer = &optimizer->results[ROLE_ANSWER];
    if (ok && optimizer->infeasibility.cause.size)
        recommend_nearest_request(&optimizer->infeasibility, &optimizer->goal, &answer->goal,
                                  optimizer->budget, answer->mix->cost);
    if (optimizer->infeasibility.catalog_advice)
        buffer_add_string(&optimizer->recommendation, optimizer->infeasibility.catalog_advice);
    write_recommendations(&optimizer->recommendation, &optimizer->infeasibility.recommendations);
    return ok && buffer_check(&optimizer->infeasibility.cause, error) &&
           buffer_check(&optimizer->recommendation, error);
}

bool optimizer_run(struct optimizer *optimizer, const struct run_config *config,
                   struct run_executor *executor, struct error *error) {
    optimizer->pool = (struct mix_pool){&optimizer->problem, config, executor,
                                        config->is_deterministic ? 1 : optimizer->replication_count,
                                        optimizer->deadline_seconds};
    executor->allows_time_limit_errors = true;
    return run_with_glpk(search_all_roles, optimizer, error);
}

void optimizer_destroy(struct optimizer *optimizer) {
    mix_pool_destroy(&optimizer->pool);
    packing_problem_destroy(&optimizer->problem);
    runner_destroy(&optimizer->runner);
    catalog_destroy(&optimizer->catalog);
    buffer_destroy(&optimizer->infeasibility.cause);
    buffer_destroy(&optimizer->recommendation);
    buffer_destroy(&optimizer->replay_flags);
}
