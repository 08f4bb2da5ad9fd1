/* The results of a stored sizing, in sentences and as a table. */
#ifndef PLAN_REPORT_EXPERIMENT_SIZING_RESULTS_H
#define PLAN_REPORT_EXPERIMENT_SIZING_RESULTS_H

#include "report/experiment/result_grid.h"

/* The rows of `sizings` that share a metric. Zero-initialize. */
struct stored_goal {
    enum metric_id metric;
    struct result_grid grid;
};

/* The value of --per, or an empty string. */
static inline struct string_view get_group_dimension(const struct stored_goal *goal) {
    return get_text_value(&goal->grid.rows, 0, "per");
}

/* The row of `goal` with the maximum of `column`, or with `is_max` false the minimum; NO_INDEX if
 * the column has no value. */
uint32_t find_extreme_row(const struct stored_goal *goal, const char *column, bool is_max);

bool write_goal_findings(const struct report_context *report, const struct stored_goal *goal,
                         struct error *error);

void write_goal_table(const struct report_context *report, const struct stored_goal *goal);

#endif
