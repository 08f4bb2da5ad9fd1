/* The best fleet that adds nodes of only one type, for comparison with the mix. */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_SINGLE_TYPE_H
#define PLAN_EXPERIMENT_OPTIMIZER_SINGLE_TYPE_H

#include "experiment/optimizer/mix_search.h"

/* Points `*best` at the best such mix that meets the goal, or at null. Types are tried in order of
 * their estimated cost, until the search must stop. `*untried_count` receives the number of
 * remaining types that might have been better. */
bool find_best_single_type(struct mix_search *search, const struct mix **best,
                           uint32_t *untried_count, struct error *error);

/* Adds nodes to the single type of `mix` until the goal holds. Points `*repaired` at the result, or
 * at null . */
bool repair_single_type(struct mix_search *search, const struct mix *mix,
                        const struct mix **repaired, struct error *error);

#endif
