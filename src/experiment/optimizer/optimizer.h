/* Finds the cheapest mix of node types that meets a goal, or the best one within a budget.
 *
 * A linear program gives a lower bound and a starting point (lower_bound.h). Replays then repair
 * that point (repair.h) and improve it (exchange.h, neighborhood.h). Only a replay accepts a mix.
 */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_OPTIMIZER_H
#define PLAN_EXPERIMENT_OPTIMIZER_OPTIMIZER_H

#include "experiment/grid.h"
#include "experiment/optimizer/infeasibility.h"
#include "experiment/optimizer/mix_search.h"

enum optimization_role {
    ROLE_ANSWER, /* if the request is infeasible, the nearest feasible answer */
    ROLE_SINGLE_TYPE,
    ROLE_TIGHTER, /* a tighter goal, or a larger budget */
    ROLE_LOOSER,
    ROLE_WITHIN_BUDGET, /* the best mix for a budget that cannot meet the goal */
    ROLE_COUNT
};

struct optimization_result {
    const struct mix *mix; /* null if there is none for this role */
    struct constraint_set goal;
    double budget;      /* 0 for none */
    double lower_bound; /* on the cost of any fleet that meets `goal`; NaN if not computed */
};

/* Zero-initialize, and set the first group of members. */
struct optimizer {
    struct constraint_set goal; /* with a budget, its primary bound may be infinite */
    double budget;              /* 0 for none */
    uint32_t replication_count;
    uint32_t max_mix_count; /* 0 for a default that depends on the number of tasks */
    double deadline_seconds;

    struct catalog catalog;
    struct runner runner; /* holds the workload of replication 0 */
    struct packing_problem problem;
    struct mix_pool pool;
    struct optimization_result results[ROLE_COUNT];
    struct infeasibility infeasibility;
    struct buffer recommendation; /* the advice of `infeasibility`, as text */
    uint32_t
        untried_type_count;     /* that the search for the best single type had no mixes left for */
    struct buffer replay_flags; /* that reproduce the settings on the written fleet */
};

/* Loads the catalog of `request`, and fills the empty `grid` with the one configuration from which
 * the candidates are derived. */
bool optimizer_prepare(struct optimizer *optimizer, struct experiment_context *context,
                       const struct catalog_request *request, struct grid *grid,
                       struct error *error);

/* Returns the number of mixes that the main search may replay. */
uint32_t optimizer_get_mix_count(const struct optimizer *optimizer);

/* Fills optimizer->results by replays of `config`, that of the grid, on `executor`. */
bool optimizer_run(struct optimizer *optimizer, const struct run_config *config,
                   struct run_executor *executor, struct error *error);

void optimizer_destroy(struct optimizer *optimizer);

#endif
