/* The names and formats of metrics and settings in sentences, tables and figures. */
#ifndef PLAN_REPORT_SUMMARY_TERMS_H
#define PLAN_REPORT_SUMMARY_TERMS_H

#include "config/settings.h"
#include "report/chart/axis.h"
#include "sim/metrics.h"
#include "util/running_stats.h"

/* The labels of the groups that reports repeat from a command's summary. */
#define LABEL_ASSUMED "Assumed"
#define LABEL_CAVEATS "Caveats"
#define LABEL_NEXT "Next"

/* The summaries call a fleet sufficient if this fraction of the tasks meets its deadline. */
constexpr double SUFFICIENT_HIT_RATE = 0.99;

/* The limit on the 95th-percentile wait that the summaries suggest where there are no deadlines. */
constexpr int SUGGESTED_WAIT_HOURS = 1;

/* A mean, and the half-width of its 95% confidence interval. Either is NaN with too few values. */
struct estimate {
    double mean;
    double margin;
    uint32_t count;
};

static inline struct estimate make_estimate(const struct running_stats *stats) {
    return (struct estimate){running_stats_get_mean(stats), get_confidence_half_width(stats, 0.95),
                             stats->count};
}

/* Whether the confidence interval of `estimate` excludes 0. */
static inline bool estimate_is_significant(struct estimate estimate) {
    return fabs(estimate.mean) > estimate.margin;
}

/* The suffix of a regular noun that follows `count`. */
static inline const char *get_plural_suffix(double count) {
    return count == 1 ? "" : "s";
}

/* Completes "the tasks that", for a metric that counts only hits. A late task ran, but is no hit.
 */
static inline const char *get_hit_predicate(double late_count) {
    return late_count > 0 ? "were on time" : "ran";
}

/* "hit rate by work", "miss-rate tolerance": names in words, in lower case. */
struct short_string get_metric_title(enum metric_id id);
struct short_string get_setting_title(enum setting_id id);

struct short_string capitalize(struct short_string text);

enum axis_unit get_metric_axis_unit(enum metric_id id);

/* Whether `settings` select the central scheduler, under which tasks have no origin. */
bool uses_cluster_scheduler(const struct settings *settings);

/* Whether the metric `id` tells anything about a run with `settings`. */
bool metric_is_relevant(enum metric_id id, const struct settings *settings);

/* "83.0%", "14.4 s", or "none" for NaN. */
struct short_string format_metric(enum metric_id id, double value);

/* Like format_metric, but a difference of fractions is in percentage points. */
struct short_string format_metric_difference(enum metric_id id, double difference);

/* Writes "83.0% ± 0.12 points", or "+1.2 ± 0.3 points" if `is_difference`. */
void write_estimate(struct buffer *out, enum metric_id id, struct estimate estimate,
                    bool is_difference);

/* The same for a table cell, into an empty `out`: without the word "points", and empty for NaN. */
void write_estimate_cell(struct buffer *out, enum metric_id id, struct estimate estimate,
                         bool is_difference);

/* Writes "hit rate at least 99%" or "95th-percentile wait at most 4 h". */
void write_constraint(struct buffer *out, enum metric_id id, bool at_most, double bound);

/* Writes a setting's value for a sentence: as typed, but integers with thousands separators. */
void write_setting_value(struct buffer *out, const struct settings *settings, enum setting_id id);

#endif
