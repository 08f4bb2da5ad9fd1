/* The service-level goal of `size` and `optimize`, and its evaluation on replications. */
#ifndef PLAN_EXPERIMENT_SEARCH_CONSTRAINTS_H
#define PLAN_EXPERIMENT_SEARCH_CONSTRAINTS_H

#include "experiment/run_executor.h"

struct metric_constraint {
    enum metric_id metric;
    bool at_most;
    double bound;
};

constexpr uint32_t MAX_CONSTRAINTS = 4;

/* The first constraint is the primary one. The others hold where their metric does not apply. */
struct constraint_set {
    struct metric_constraint constraints[MAX_CONSTRAINTS];
    uint32_t count;
};

/* The hit rate that a goal on waits requires unless --target is given, because waits are measured
 * only on tasks that ran. */
constexpr double DEFAULT_MIN_HIT_RATE = 1;

/* In order of severity. */
enum verdict { VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_FAIL };

struct evaluation {
    enum verdict verdict;
    uint32_t violated_index; /* of the constraint that decided a verdict other than VERDICT_PASS */
    bool means_pass;         /* every constraint holds for the mean */
};

/* Returns by how much `value` violates `constraint`: 0 or less if it satisfies it. */
static inline double get_violation(const struct metric_constraint *constraint, double value) {
    return constraint->at_most ? value - constraint->bound : constraint->bound - value;
}

/* Evaluates `goal` on the replications [first, end) of `set`. A constraint passes or fails if its
 * entire interval at the level `confidence` does; one replication has an interval of width 0. */
struct evaluation evaluate_goal(const struct constraint_set *goal,
                                const struct replication_set *set, uint32_t first, uint32_t end,
                                double confidence);

/* Returns the fraction of waits at or below the value of `metric`, or NaN for another metric. */
double get_wait_percentile(enum metric_id metric);

/* For a `constraint` on a percentile: the longest wait that meets it. */
int64_t get_max_wait_ms(const struct metric_constraint *constraint);

/* Returns `goal` with every bound loosened far enough that a run which violates it says nothing
 * useful about the size that meets `goal`. */
struct constraint_set widen_goal(const struct constraint_set *goal);

/* Returns a rule that stops only runs that violate `goal`. */
struct stop_rule make_stop_rule(const struct constraint_set *goal);

#endif
