/* The sequence of steps that optimizes for one goal. */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_GOAL_SEARCH_H
#define PLAN_EXPERIMENT_OPTIMIZER_GOAL_SEARCH_H

#include "experiment/optimizer/mix_search.h"

struct goal_request {
    struct constraint_set goal;
    double budget;          /* 0 to minimize the cost */
    const struct mix *seed; /* a good mix for a similar goal, or null */
    uint32_t max_mix_count;
    bool finds_single_type;
    bool confirms; /* with random draws, on fresh replications */
};

struct goal_outcome {
    const struct mix *best;        /* null if no mix meets the goal within the budget */
    const struct mix *single_type; /* or null */
    /* Without `best`: the cheapest mix that meets the goal, or else the largest one tried. */
    const struct mix *nearest;
    double lower_bound;
    uint32_t untried_type_count; /* that might beat `single_type` */
};

bool search_goal(struct mix_pool *pool, const struct goal_request *request,
                 struct goal_outcome *outcome, struct error *error);

/* Returns `goal` with the bounds that `mix` violates loosened until it does not. If `is_tight`, the
 * primary bound becomes the value that `mix` attains in any case. */
struct constraint_set fit_goal_to_mix(const struct mix_pool *pool,
                                      const struct constraint_set *goal, const struct mix *mix,
                                      bool is_tight);

#endif
