#include "experiment/search/constraints.h"

struct evaluation evaluate_goal(const struct constraint_set *goal,
                                const struct replication_set *set, uint32_t first, uint32_t end,
                                double confidence) {
    if (set->exceeded_time_limit || set->probe.stopped_early)
        return (struct evaluation){VERDICT_FAIL};
    struct evaluation evaluation = {VERDICT_PASS, .means_pass = true};
    bool is_unmeasured = false;
    for (uint32_t i = 0; i < goal->count; i++) {
        const struct metric_constraint *constraint = &goal->constraints[i];
        const struct running_stats stats = get_goal_stats(set, constraint->metric, first, end);
        const double violation = get_violation(constraint, stats.mean);
        const double margin = stats.count > 1 ? get_confidence_half_width(&stats, confidence) : 0;
        const enum verdict verdict = !stats.count              ? (i ? VERDICT_PASS : VERDICT_FAIL)
                                     : violation + margin <= 0 ? VERDICT_PASS
                                     : violation - margin > 0  ? VERDICT_FAIL
                                                               : VERDICT_INCONCLUSIVE;
        evaluation.means_pass &= stats.count ? violation <= 0 : i > 0;
        /* If no task ran, no wait was measured, and the hit rate is the constraint to report. */
        if (verdict > evaluation.verdict || (is_unmeasured && verdict == VERDICT_FAIL)) {
            is_unmeasured = !stats.count;
            evaluation.verdict = verdict;
            evaluation.violated_index = i;
        }
    }
    return evaluation;
}

double get_wait_percentile(enum metric_id metric) {
    switch (metric) {
    case METRIC_wait_p50:
        return 0.5;
    case METRIC_wait_p95:
        return 0.95;
    case METRIC_wait_p99:
        return 0.99;
    case METRIC_wait_max:
        return 1;
    default:
        return NAN;
    }
}

int64_t get_max_wait_ms(const struct metric_constraint *constraint) {
    /* The factor compensates for the rounding of `bound`, which is in seconds. */
    return (int64_t)fmin((double)TIME_INFINITY_MS,
                         floor(constraint->bound * SECOND_MS * (1 + 1e-12)));
}

struct constraint_set widen_goal(const struct constraint_set *goal) {
    struct constraint_set widened = *goal;
    for (uint32_t i = 0; i < goal->count; i++) {
        struct metric_constraint *constraint = &widened.constraints[i];
        if (metric_table[constraint->metric].unit == UNIT_FRACTION && !constraint->at_most)
            constraint->bound -= 0.02 + (1 - constraint->bound);
        else if (!isnan(get_wait_percentile(constraint->metric)))
            constraint->bound *= 16;
        else
            constraint->bound = constraint->at_most ? INFINITY : -INFINITY;
    }
    return widened;
}

struct stop_rule make_stop_rule(const struct constraint_set *goal) {
    struct stop_rule rule = {.max_miss_fraction = 1,
                             .max_missed_work_fraction = 1,
                             .max_long_wait_fraction = 1,
                             .wait_limit_ms = TIME_INFINITY_MS};
    for (uint32_t i = 0; i < goal->count; i++) {
        const struct metric_constraint *constraint = &goal->constraints[i];
        const double percentile = get_wait_percentile(constraint->metric);
        if (constraint->metric == METRIC_hit_rate) {
            rule.max_miss_fraction = 1 - constraint->bound;
        } else if (constraint->metric == METRIC_work_hit_rate) {
            rule.max_missed_work_fraction = 1 - constraint->bound;
        } else if (!isnan(percentile)) {
            rule.max_long_wait_fraction = 1 - percentile;
            rule.wait_limit_ms = get_max_wait_ms(constraint);
        }
    }
    rule.is_enabled = rule.max_miss_fraction < 1 || rule.max_missed_work_fraction < 1 ||
                      rule.max_long_wait_fraction < 1;
    return rule;
}
