#include "report/experiment/metric_series.h"

#include "util/array.h"
#include "util/running_stats.h"

#include <stdio.h>

enum { COLUMN_CELL, COLUMN_REP, COLUMN_VALUE };

static int64_t get_replication_index(const struct metric_series *series, size_t run) {
    return table_get(&series->runs, run, COLUMN_REP).integer;
}

static double get_run_value(const struct metric_series *series, size_t run) {
    return table_get(&series->runs, run, COLUMN_VALUE).real;
}

bool metric_series_load(struct metric_series *series, const struct report_context *report,
                        const struct result_grid *grid, enum metric_id id,
                        struct string_view dimension, struct error *error) {
    char sql[400];
    if (dimension.size)
        snprintf(
            sql, sizeof sql,
            "SELECT cell, rep, CAST(%s(g.%s) AS REAL) AS value FROM runs r JOIN group_results g "
            "USING (experiment, run) WHERE experiment = ?1 AND g.dimension = ?2 "
            "GROUP BY cell, rep HAVING value IS NOT NULL ORDER BY cell, rep",
            metric_table[id].better == BETTER_LOWER ? "max" : "min", metric_table[id].name);
    else
        snprintf(sql, sizeof sql,
                 "SELECT cell, rep, CAST(%s AS REAL) AS value FROM runs "
                 "WHERE experiment = ?1 AND ?2 = '' AND value IS NOT NULL ORDER BY cell, rep",
                 metric_table[id].name);
    series->id = id;
    series->grid = grid;
    if (!database_select(report->database, sql,
                         VALUES(value_integer(report->id), value_text(dimension)), &series->runs,
                         error))
        return false;
    if (!ARRAY_NEW(series->starts, grid->count + 1) || !ARRAY_NEW(series->means, grid->count))
        return fail_memory(error);
    size_t run = 0;
    for (uint32_t config = 0; config < grid->count; config++) {
        const int64_t number = table_find(&grid->rows, config, "cell").integer;
        struct running_stats stats = {0};
        for (; run < table_get_row_count(&series->runs) &&
               table_get(&series->runs, run, COLUMN_CELL).integer == number;
             run++)
            running_stats_add(&stats, get_run_value(series, run));
        series->starts[config + 1] = run;
        series->means[config] = make_estimate(&stats);
    }
    return true;
}

void metric_series_destroy(struct metric_series *series) {
    table_destroy(&series->runs);
    free(series->starts);
    free(series->means);
    *series = (struct metric_series){0};
}

struct estimate metric_series_get(const struct metric_series *series, uint32_t config) {
    return config == NO_INDEX ? (struct estimate){NAN, NAN} : series->means[config];
}

/* Whether the one run of `config` stands for every replication. */
static bool is_deterministic(const struct metric_series *series, uint32_t config) {
    return table_get_number(&series->grid->rows, config, "deterministic") == 1;
}

struct estimate metric_series_get_difference(const struct metric_series *series, uint32_t from,
                                             uint32_t to) {
    struct running_stats stats = {0};
    if (from == NO_INDEX || to == NO_INDEX)
        return make_estimate(&stats);
    const bool is_from_exact = is_deterministic(series, from);
    const bool is_to_exact = is_deterministic(series, to);
    for (size_t a = series->starts[from], b = series->starts[to];
         a < series->starts[from + 1] && b < series->starts[to + 1];) {
        const int64_t difference =
            is_from_exact || is_to_exact
                ? 0
                : get_replication_index(series, a) - get_replication_index(series, b);
        if (difference == 0)
            running_stats_add(&stats, get_run_value(series, b) - get_run_value(series, a));
        a += difference <= 0 && (!is_from_exact || is_to_exact);
        b += difference >= 0 && !is_to_exact;
    }
    struct estimate estimate = make_estimate(&stats);
    estimate.margin = is_from_exact && is_to_exact ? 0 : estimate.margin;
    return estimate;
}

struct axis make_metric_axis(enum metric_id id, struct short_string *label) {
    *label = get_metric_title(id);
    return (struct axis){label->text, get_metric_axis_unit(id)};
}
