#include "experiment/optimizer/goal_search.h"

#include "experiment/optimizer/exchange.h"
#include "experiment/optimizer/neighborhood.h"
#include "experiment/optimizer/repair.h"
#include "experiment/optimizer/single_type.h"
#include "util/array.h"

/* Replays the neighbors with what the exchanges leave of the remaining mixes. */
static bool improve_best_mix(struct mix_search *search, struct error *error) {
    return !search->best || ((search->budget > 0 || improve_by_exchanges(search, error)) &&
                             improve_by_neighbors(search, error));
}

/* Finds a mix that meets the goal: from `seed` if there is one, and else from the relaxation. */
static bool find_feasible_mix(struct mix_search *search, const struct mix *seed,
                              const struct mix **largest, struct error *error) {
    const struct packing_problem *problem = search->pool->problem;
    const uint32_t *start_counts = search->relaxation->start_counts;
    uint32_t *counts;
    if (!repair_mix(search, seed ? seed->counts : start_counts, largest, error))
        return false;
    if (!seed || !search->best || search->best->cost != seed->cost)
        return true;
    if (!ARRAY_NEW(counts, problem->type_count))
        return fail_memory(error);
    /* The seed is larger than necessary, so this shrinks it towards the start. */
    for (uint32_t t = 0; t < problem->type_count; t++)
        counts[t] = MIN(search->best->counts[t], start_counts[t]);
    const struct mix *smaller;
    const bool ok = search_line(search, counts, search->best, &smaller, error);
    free(counts);
    return ok;
}

/* The best of many noisy evaluations is biased, so this judges it again with fresh replications,
 * and repairs it if it then fails. */
static bool confirm_best_mix(const struct mix_search *search, int64_t max_mix_count,
                             struct goal_outcome *outcome, struct error *error) {
    struct mix_search confirmed = {search->pool, search->goal,       search->budget,
                                   true,         search->relaxation, max_mix_count};
    const struct mix *mix;
    bool ok = mix_search_evaluate(&confirmed, search->best->counts, PROBE_COMPLETE, &mix, error);
    if (ok && !mix->meets_goal) {
        confirmed.budget = 0;
        ok = repair_mix(&confirmed, mix->counts, &outcome->nearest, error) &&
             improve_best_mix(&confirmed, error);
    }
    if (ok && outcome->single_type && search->budget == 0 &&
        is_mix_better(&confirmed, outcome->single_type, confirmed.best))
        ok = repair_single_type(&confirmed, outcome->single_type, &outcome->single_type, error);
    outcome->best = confirmed.best;
    if (confirmed.best && search->budget > 0 && confirmed.best->cost > search->budget) {
        outcome->nearest = confirmed.best;
        outcome->best = nullptr;
    }
    mix_search_destroy(&confirmed);
    return ok;
}

static bool run_steps(struct mix_search *search, const struct goal_request *request,
                      struct goal_outcome *outcome, struct error *error) {
    const int64_t mix_count = request->max_mix_count;
    const bool has_budget = request->budget > 0;
    search->remaining_count = has_budget ? mix_count / 4 : mix_count;
    if (!find_feasible_mix(search, has_budget ? nullptr : request->seed, &outcome->nearest, error))
        return false;
    if (has_budget && search->best && search->best->cost > request->budget &&
        !improve_best_mix(search, error))
        return false;
    if (!search->best)
        return true;
    outcome->nearest = search->best;
    if (has_budget && search->best->cost > request->budget)
        return true;
    search->budget = request->budget;
    bool ok = !has_budget || spend_budget(search, error);
    const int64_t remaining_count = has_budget ? mix_count : search->remaining_count;
    search->remaining_count = mix_count / 4;
    ok = ok && (!request->finds_single_type ||
                find_best_single_type(search, &outcome->single_type, &outcome->untried_type_count,
                                      error));
    search->remaining_count = remaining_count;
    ok = ok && improve_best_mix(search, error);
    outcome->best = search->best;
    return ok && (!request->confirms || search->pool->config->is_deterministic ||
                  confirm_best_mix(search, mix_count / 8, outcome, error));
}

bool search_goal(struct mix_pool *pool, const struct goal_request *request,
                 struct goal_outcome *outcome, struct error *error) {
    struct relaxation relaxation = {};
    struct mix_search search = {pool, request->goal, .relaxation = &relaxation};
    *outcome = (struct goal_outcome){};
    const bool ok = compute_relaxation(&relaxation, pool->problem, &request->goal, error) &&
                    run_steps(&search, request, outcome, error);
    outcome->lower_bound = relaxation.lower_bound;
    mix_search_destroy(&search);
    relaxation_destroy(&relaxation);
    return ok;
}

struct constraint_set fit_goal_to_mix(const struct mix_pool *pool,
                                      const struct constraint_set *goal, const struct mix *mix,
                                      bool is_tight) {
    const struct replication_set *set = get_mix_runs(pool, mix);
    struct constraint_set fitted = *goal;
    for (uint32_t i = 0; i < goal->count; i++) {
        struct metric_constraint *constraint = &fitted.constraints[i];
        const struct running_stats stats =
            get_goal_stats(set, constraint->metric, 0, set->requested_count);
        const double margin = stats.count > 1 ? get_confidence_half_width(&stats, 0.95) : 0;
        const double first_value = get_goal_stats(set, constraint->metric, 0, 1).mean;
        const double value = constraint->at_most ? fmax(first_value, stats.mean + margin)
                                                 : fmin(first_value, stats.mean - margin);
        if (stats.count && ((is_tight && i == 0) || get_violation(constraint, value) > 0))
            constraint->bound = value;
    }
    return fitted;
}
