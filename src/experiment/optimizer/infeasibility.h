/* Explains why no mix of a catalog meets a goal. */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_INFEASIBILITY_H
#define PLAN_EXPERIMENT_OPTIMIZER_INFEASIBILITY_H

#include "experiment/optimizer/mix_search.h"
#include "experiment/sizing/recommendation.h"

/* Zero-initialize. */
struct infeasibility {
    struct buffer cause;        /* empty if the request is feasible */
    const char *catalog_advice; /* a change to the catalog that removes the cause, or null */
    struct recommendation_list recommendations;
};

/* Returns the fraction of the tasks, or with `is_weighted_by_work` of the work, that some type can
 * run. */
double get_runnable_fraction(const struct packing_problem *problem, bool is_weighted_by_work);

/* Names the tasks that no type can run, which must exist, and the resource that they lack. */
void explain_unrunnable_tasks(const struct packing_problem *problem, struct infeasibility *result);

/* Explains why `largest`, to which no node could usefully be added, violates the goal of `search`.
 */
void explain_saturation(const struct mix_search *search, const struct mix *largest,
                        struct infeasibility *result);

/* Names the type that accounts for most of the cost of `mix`, and the tasks that it is there for.
 */
void explain_main_cost(const struct packing_problem *problem, const struct mix *mix,
                       struct buffer *cause);

/* Recommends the options under which a request for `requested`, within `budget` unless that is 0,
 * accepts a mix that meets `attained` and costs `cost`. */
void recommend_nearest_request(struct infeasibility *result, const struct constraint_set *requested,
                               const struct constraint_set *attained, double budget, double cost);

#endif
