/* One metric of a stored experiment: its mean in each configuration, and paired differences. */
#ifndef PLAN_REPORT_EXPERIMENT_METRIC_SERIES_H
#define PLAN_REPORT_EXPERIMENT_METRIC_SERIES_H

#include "report/experiment/result_grid.h"

/* Zero-initialize. */
struct metric_series {
    const struct result_grid *grid;
    enum metric_id id;
    struct table runs;      /* the columns cell, rep and value */
    size_t *starts;         /* each configuration's first row of `runs`, and then the row count */
    struct estimate *means; /* by configuration */
};

/* `grid` must hold rows of `results`, in ascending order of `cell`. Unless `dimension` is empty, a
 * run's value is that of its worst group of that dimension. */
bool metric_series_load(struct metric_series *series, const struct report_context *report,
                        const struct result_grid *grid, enum metric_id id,
                        struct string_view dimension, struct error *error);

void metric_series_destroy(struct metric_series *series);

/* NaN if `config` is NO_INDEX. */
struct estimate metric_series_get(const struct metric_series *series, uint32_t config);

/* The value in configuration `to` minus that in `from`, over the replications that both have. */
struct estimate metric_series_get_difference(const struct metric_series *series, uint32_t from,
                                             uint32_t to);

/* An axis for the metric `id`. `label` receives its label, and must outlive it. */
struct axis make_metric_axis(enum metric_id id, struct short_string *label);

#endif
