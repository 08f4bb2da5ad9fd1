#include "report/summary/analysis.h"

#include "io/escape.h"
#include "report/render/table.h"
#include "report/summary/inputs.h"
#include "report/summary/terms.h"
#include "util/array.h"
#include "workload/analyze/fit.h"

#include <stdio.h>

constexpr size_t MAX_TERMINAL_GROUPS = 5;

/* The column `name` of the totals, formatted by format_count, format_amount and so on. */
#define FORMAT_TOTAL(format, name) format_##format(analysis_get_total(analysis, name)).text

static bool has_total(const struct analysis *analysis, const char *name) {
    return !isnan(analysis_get_total(analysis, name));
}

static const char *get_start_condition(const struct analysis *analysis) {
    return has_total(analysis, "workflows") ? "as soon as its parents allow" : "on arrival";
}

void write_analysis_verdict(struct document *document, const struct analysis *analysis) {
    const bool has_memory = analysis_get_total(analysis, "gb_hours") > 0;
    const double task_count = analysis_get_total(analysis, "tasks");
    document_add_verdict(document, "Starting %s %s takes %s core%s",
                         task_count == 1 ? "the task" : "every task", get_start_condition(analysis),
                         FORMAT_TOTAL(amount, "peak_cores"),
                         get_plural_suffix(analysis_get_total(analysis, "peak_cores")));
    if (has_memory)
        document_append(document, " and %s GB", FORMAT_TOTAL(amount, "peak_memory_gb"));
    if (analysis_get_total(analysis, "peak_gpus") > 0)
        document_append(document, ", with %s GPU%s,", FORMAT_TOTAL(amount, "peak_gpus"),
                        get_plural_suffix(analysis_get_total(analysis, "peak_gpus")));
    document_append(document, " at the peak.");
    if (analysis_get_total(analysis, "mean_cores") > 0)
        document_append(document, " Mean demand is %s of the peak cores.",
                        format_percent(analysis_get_total(analysis, "mean_cores") /
                                       analysis_get_total(analysis, "peak_cores"))
                            .text);
}

static void write_daily_cycle(struct document *document, const struct analysis *analysis) {
    const struct table *hours = &analysis->parts[ANALYSIS_HOURS];
    if (!has_total(analysis, "busiest_hour")) {
        if (document->verbose)
            document_add_sentence(document, "no daily cycle: arrivals cover less than two days");
        return;
    }
    const size_t busiest = (size_t)analysis_get_total(analysis, "busiest_hour");
    const size_t quietest = (size_t)analysis_get_total(analysis, "quietest_hour");
    document_add_sentence(
        document,
        "busiest in hour %zu (%s arrivals an hour) and quietest in hour %zu (%s), from trace start",
        busiest, format_amount(table_get_number(hours, busiest, "arrivals_per_hour")).text,
        quietest, format_amount(table_get_number(hours, quietest, "arrivals_per_hour")).text);
}

static void write_burstiness(struct document *document, const struct analysis *analysis) {
    document_add_sentence(document, "%s of the inter-arrival times are 0",
                          FORMAT_TOTAL(percent, "zero_gap_share"));
    if (analysis_get_total(analysis, "backlog") > 0)
        document_append(document, " (%s after trace start)",
                        FORMAT_TOTAL(percent, "zero_gap_share_after_backlog"));
    document_append(document, "; up to %s arrive at once", FORMAT_TOTAL(count, "largest_burst"));
    document_add_sentence(document,
                          "burstiness %.2f, inter-arrival CV %s, index of dispersion %s (Poisson: "
                          "0, 1 and 1)",
                          analysis_get_total(analysis, "burstiness"),
                          FORMAT_TOTAL(amount, "gap_cv"), FORMAT_TOTAL(amount, "dispersion"));
}

static void write_arrivals(struct document *document, const struct analysis *analysis) {
    const bool has_initial_tasks = analysis_get_total(analysis, "backlog") > 0;
    document_add_label(document, "Arrivals");
    if (!has_total(analysis, "arrivals_per_hour")) {
        document_append(document, "%s",
                        analysis_get_total(analysis, "largest_burst") == 0
                            ? "none after trace start"
                        : has_initial_tasks ? "all at one time, except those running at trace start"
                                            : "all at one time");
        return;
    }
    document_append(document, "%s an hour%s; the busiest %s has %s times the mean",
                    FORMAT_TOTAL(amount, "arrivals_per_hour"),
                    has_initial_tasks ? " after trace start" : "",
                    FORMAT_TOTAL(seconds, "arrival_window"), FORMAT_TOTAL(amount, "peak_to_mean"));
    if (document->verbose)
        write_burstiness(document, analysis);
    write_daily_cycle(document, analysis);
}

static void write_demand(struct document *document, const struct analysis *analysis) {
    document_add_label(document, "Demand");
    document_append(document, "%s core-hours and %s GB-hours", FORMAT_TOTAL(amount, "core_hours"),
                    FORMAT_TOTAL(amount, "gb_hours"));
    document_add_sentence(document, "cores: mean %s, 95th percentile %s, peak %s",
                          FORMAT_TOTAL(amount, "mean_cores"), FORMAT_TOTAL(amount, "p95_cores"),
                          FORMAT_TOTAL(amount, "peak_cores"));
    if (analysis_get_total(analysis, "gb_hours") > 0)
        document_add_sentence(document, "memory: mean %s GB, 95th percentile %s GB, peak %s GB",
                              FORMAT_TOTAL(amount, "mean_memory_gb"),
                              FORMAT_TOTAL(amount, "p95_memory_gb"),
                              FORMAT_TOTAL(amount, "peak_memory_gb"));
    if (analysis_get_total(analysis, "gpu_hours") > 0)
        document_add_sentence(document, "GPUs: %s GPU-hours, mean %s, peak %s",
                              FORMAT_TOTAL(amount, "gpu_hours"), FORMAT_TOTAL(amount, "mean_gpus"),
                              FORMAT_TOTAL(amount, "peak_gpus"));
    if (document->verbose)
        document_add_sentence(document, "concurrent tasks: mean %s, peak %s",
                              FORMAT_TOTAL(amount, "mean_running"),
                              FORMAT_TOTAL(count, "peak_running"));
}

static void write_jobs(struct document *document, const struct analysis *analysis) {
    const double job_count = analysis_get_total(analysis, "jobs");
    document_add_label(document, "Jobs");
    document_set_block_omission(document, OMIT_LAST, "jobs");
    document_append(document, "%s", FORMAT_TOTAL(count, "jobs"));
    if (job_count == analysis_get_total(analysis, "tasks"))
        document_append(document, " of one task%s", job_count > 1 ? " each" : "");
    if (has_total(analysis, "users"))
        document_append(document, ", from %s user%s", FORMAT_TOTAL(count, "users"),
                        get_plural_suffix(analysis_get_total(analysis, "users")));
    if (job_count <= 1 || !has_total(analysis, "top_jobs_work_share"))
        return;
    if (analysis_get_total(analysis, "top_jobs") > 1)
        document_append(document, "; the top 1%% (%s jobs) hold", FORMAT_TOTAL(count, "top_jobs"));
    else
        document_append(document, "; the largest holds");
    document_append(document, " %s of the work", FORMAT_TOTAL(percent, "top_jobs_work_share"));
}

static void write_time_limits(struct document *document, const struct analysis *analysis) {
    const struct table *quantiles = &analysis->parts[ANALYSIS_QUANTILES];
    const size_t row = analysis_find_row(quantiles, 0, "measure", "time_limit_use");
    if (row == table_get_row_count(quantiles))
        return;
    document_add_label(document, "Limits");
    document_set_block_omission(document, OMIT_LAST, "time limits");
    document_append(document, "the median task runs for %s of its time limit, and %s reach it",
                    format_percent(table_get_number(quantiles, row, "p50")).text,
                    FORMAT_TOTAL(percent, "time_limit_reached_share"));
}

static void write_workflows(struct document *document, const struct analysis *analysis) {
    if (!has_total(analysis, "workflows"))
        return;
    const bool has_several = analysis_get_total(analysis, "workflows") > 1;
    document_add_label(document, "Workflows");
    document_append(
        document, "%s, with %s edge%s; %swidth %s and depth %s", FORMAT_TOTAL(count, "workflows"),
        FORMAT_TOTAL(count, "edges"), get_plural_suffix(analysis_get_total(analysis, "edges")),
        has_several ? "maximum " : "", FORMAT_TOTAL(count, "width"), FORMAT_TOTAL(count, "depth"));
    document_add_sentence(document, "%scritical path %s, or %s without transfers",
                          has_several ? "longest " : "", FORMAT_TOTAL(seconds, "critical_path"),
                          FORMAT_TOTAL(seconds, "critical_path_without_transfers"));
    if (has_several)
        document_append(document, "; mean %s", FORMAT_TOTAL(seconds, "critical_path_mean"));
}

/* Names the best-ranked family that fits `measure`, or else the closest one. */
static void write_best_fit(struct document *document, const struct table *fits,
                           const char *measure) {
    size_t closest = analysis_find_row(fits, 0, "measure", measure);
    if (closest == table_get_row_count(fits)) {
        document_append(document,
                        "no fit, which needs %d positive, uncensored values that are not all equal",
                        MIN_FIT_SAMPLE_SIZE);
        return;
    }
    for (size_t row = closest; row < table_get_row_count(fits);
         row = analysis_find_row(fits, row + 1, "measure", measure)) {
        const double distance = table_get_number(fits, row, "ks_distance");
        if (table_get_number(fits, row, "fits") > 0) {
            document_append(document, "%.*s fits (Kolmogorov-Smirnov distance %.3f)",
                            STRING_VIEW_ARGS(table_find(fits, row, "family").text), distance);
            return;
        }
        closest = distance < table_get_number(fits, closest, "ks_distance") ? row : closest;
    }
    document_append(document,
                    "nothing fits; the closest is %.*s, at Kolmogorov-Smirnov distance %.3f",
                    STRING_VIEW_ARGS(table_find(fits, closest, "family").text),
                    table_get_number(fits, closest, "ks_distance"));
}

static void write_fit(struct document *document, const struct analysis *analysis,
                      const char *measure, const char *title) {
    const struct table *quantiles = &analysis->parts[ANALYSIS_QUANTILES];
    const size_t row = analysis_find_row(quantiles, 0, "measure", measure);
    if (row == table_get_row_count(quantiles))
        return;
    const double count = table_get_number(quantiles, row, "count");
    const double zero_count = table_get_number(quantiles, row, "zeros");
    const double censored_count = table_get_number(quantiles, row, "censored");
    document_add_sentence(document, "%s", title);
    if (zero_count > 0)
        document_append(document, ", without the %s that are 0",
                        format_percent(zero_count / count).text);
    if (censored_count > 0)
        document_append(document, ", %s censored",
                        format_percent(censored_count / (count - zero_count)).text);
    document_append(document, ": ");
    write_best_fit(document, &analysis->parts[ANALYSIS_FITS], measure);
}

void write_analysis_findings(struct document *document, const struct analysis *analysis) {
    write_demand(document, analysis);
    write_arrivals(document, analysis);
    write_jobs(document, analysis);
    write_time_limits(document, analysis);
    write_workflows(document, analysis);
    if (!document->verbose)
        return;
    document_add_label(document, "Fits");
    write_fit(document, analysis, "duration", "durations");
    write_fit(document, analysis, "gap", "inter-arrival times");
}

void write_analysis_caveats(struct document *document, const struct analysis *analysis) {
    if (has_total(analysis, "machine_cores"))
        write_google_scale(document, analysis_get_total(analysis, "machine_cores"),
                           analysis_get_total(analysis, "machine_memory_gb"));
    if (analysis_get_total(analysis, "backlog") > 0)
        document_add_sentence(document, "%s tasks (%s of the work) were running at trace start",
                              FORMAT_TOTAL(count, "backlog"),
                              FORMAT_TOTAL(percent, "backlog_work_share"));
    if (analysis_get_total(analysis, "cut_short") > 0)
        document_add_sentence(
            document, "%s tasks (%s of the work) were still running at trace end (right-censored)",
            FORMAT_TOTAL(count, "cut_short"), FORMAT_TOTAL(percent, "cut_short_work_share"));
}

/* The name of a `measure` column's value in a table for people. */
static struct value get_measure_title(struct value measure) {
    return string_view_matches_name(measure.text, "gap") ? value_string("inter-arrival") : measure;
}

static void add_columns(struct table *table, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_add_column(table, names[i]);
}

static void add_formatted(struct table *table, struct short_string (*format)(double),
                          double number) {
    table_add(table, isnan(number) ? value_null() : value_string(format(number).text));
}

void write_quantile_table(struct document *document, const struct analysis *analysis) {
    struct table *table = document_add_table(document);
    static const char *const columns[] = {"measure", "mean", "min", "p25", "p50",
                                          "p75",     "p95",  "p99", "max"};
    const struct table *quantiles = &analysis->parts[ANALYSIS_QUANTILES];
    add_columns(table, columns, COUNT_OF(columns));
    for (size_t row = 0; row < table_get_row_count(quantiles); row++) {
        const struct value measure = table_find(quantiles, row, "measure");
        const bool is_time =
            string_view_find_choice(measure.text, "duration|gap|wait|time_limit") >= 0;
        const bool is_fraction = string_view_matches_name(measure.text, "time_limit_use");
        table_add(table, get_measure_title(measure));
        for (size_t column = 1; column < COUNT_OF(columns); column++)
            add_formatted(table,
                          is_time       ? format_seconds
                          : is_fraction ? format_percent
                                        : format_amount,
                          table_get_number(quantiles, row, columns[column]));
    }
}

void write_fit_table(struct document *document, const struct analysis *analysis) {
    struct table *table = document_add_table(document);
    static const char *const columns[] = {"fit to", "rank",        "family", "scale",
                                          "shape",  "KS distance", "fits"};
    const struct table *fits = &analysis->parts[ANALYSIS_FITS];
    add_columns(table, columns, COUNT_OF(columns));
    for (size_t row = 0; row < table_get_row_count(fits); row++) {
        table_add(table, get_measure_title(table_find(fits, row, "measure")));
        table_add(table, table_find(fits, row, "rank"));
        table_add(table, table_find(fits, row, "family"));
        add_formatted(table, format_seconds, table_get_number(fits, row, "scale"));
        add_formatted(table, format_amount, table_get_number(fits, row, "shape"));
        add_formatted(table, format_amount, table_get_number(fits, row, "ks_distance"));
        table_add(table, value_string(table_get_number(fits, row, "fits") > 0 ? "yes" : "no"));
    }
}

/* Adds one row that sums the rows of `groups` in [from, to). */
static void add_group_row(struct table *table, const struct table *groups, size_t from, size_t to) {
    static const struct {
        const char *column;
        struct short_string (*format)(double);
    } sums[] = {{"tasks", format_count},
                {"task_share", format_percent},
                {"core_hours", format_amount},
                {"work_share", format_percent}};
    const struct value name = table_find(groups, from, "name");
    table_add(table, table_find(groups, from, "dimension"));
    table_add(table, to > from + 1             ? value_string("(others)")
                     : name.type == VALUE_NULL ? value_string("(not given)")
                                               : name);
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        double sum = 0;
        for (size_t row = from; row < to; row++)
            sum += table_get_number(groups, row, sums[i].column);
        add_formatted(table, sums[i].format, sum);
    }
}

void write_group_table(struct document *document, const struct analysis *analysis,
                       size_t max_groups) {
    struct table *table = document_add_table(document);
    static const char *const columns[] = {"by",       "group",      "tasks",
                                          "of tasks", "core-hours", "of work"};
    const struct table *groups = &analysis->parts[ANALYSIS_GROUPS];
    add_columns(table, columns, COUNT_OF(columns));
    for (size_t from = 0, end = 0; from < table_get_row_count(groups); from = end) {
        const struct string_view dimension = table_find(groups, from, "dimension").text;
        for (; end < table_get_row_count(groups) &&
               string_view_equals(table_find(groups, end, "dimension").text, dimension);
             end++)
            if (end < from + max_groups)
                add_group_row(table, groups, end, end + 1);
        if (end > from + max_groups)
            add_group_row(table, groups, from + max_groups, end);
    }
}

static const struct usage_column {
    const char *title;
    const char *name;
    struct short_string (*format)(double);
} usage_columns[] = {
    {"tasks", "tasks", format_count},          {"core-hours", "core_hours", format_amount},
    {"GPU-hours", "gpu_hours", format_amount}, {"mean wait", "wait_mean", format_seconds},
    {"p95 wait", "wait_p95", format_seconds},  {"limit used", "time_limit_use", format_percent}};

static bool has_positive_value(const struct table *table, const char *column) {
    for (size_t row = 0; row < table_get_row_count(table); row++)
        if (table_get_number(table, row, column) > 0)
            return true;
    return false;
}

/* Adds `row` of `usage` to `table`, with the usage_columns for which `is_shown` is set. */
static void add_usage_row(struct table *table, const struct table *usage, size_t row,
                          const bool *is_shown) {
    const struct value name = table_find(usage, row, "name");
    table_add(table, table_find(usage, row, "dimension"));
    table_add(table, name.type == VALUE_NULL ? value_string("(not given)") : name);
    for (size_t i = 0; i < COUNT_OF(usage_columns); i++)
        if (is_shown[i])
            add_formatted(table, usage_columns[i].format,
                          table_get_number(usage, row, usage_columns[i].name));
}

static void add_omission_row(struct table *table, const struct table *usage, size_t row,
                             size_t count) {
    char text[48];
    snprintf(text, sizeof text, "(%zu more)", count);
    table_add(table, table_find(usage, row, "dimension"));
    table_add(table, value_string(text));
    for (size_t column = 2; column < table->column_count; column++)
        table_add(table, value_null());
}

void write_usage_table(struct document *document, const struct analysis *analysis,
                       size_t max_groups) {
    const struct table *usage = &analysis->parts[ANALYSIS_USAGE];
    const size_t row_count = table_get_row_count(usage);
    if (!row_count)
        return;
    struct table *table = document_add_table(document);
    document_set_block_omission(document, OMIT_FIRST, "usage by group");
    bool is_shown[COUNT_OF(usage_columns)];
    table_add_column(table, "by");
    table_add_column(table, "group");
    for (size_t i = 0; i < COUNT_OF(usage_columns); i++) {
        is_shown[i] = has_positive_value(usage, usage_columns[i].name);
        if (is_shown[i])
            table_add_column(table, usage_columns[i].title);
    }
    for (size_t from = 0, end = 0; from < row_count; from = end) {
        const struct string_view dimension = table_find(usage, from, "dimension").text;
        while (end < row_count &&
               string_view_equals(table_find(usage, end, "dimension").text, dimension))
            end++;
        /* Names are in descending order of work, and the latest months come last. */
        const bool is_month = string_view_matches_name(dimension, "month");
        const bool is_truncated =
            end - from - 1 > max_groups && !string_view_matches_name(dimension, "job_size");
        const size_t omitted_count = is_truncated ? end - from - max_groups : 0;
        if (omitted_count && is_month)
            add_omission_row(table, usage, from, omitted_count);
        for (size_t row = from; row < end - omitted_count; row++)
            add_usage_row(table, usage, is_month ? row + omitted_count : row, is_shown);
        if (omitted_count && !is_month)
            add_omission_row(table, usage, from, omitted_count);
    }
}

void write_analysis_summary(struct document *document, const struct analysis *analysis,
                            const struct workload *workload, const struct settings *settings) {
    write_analysis_verdict(document, analysis);
    write_workload_summary(document, workload, settings);
    write_analysis_findings(document, analysis);
    write_quantile_table(document, analysis);
    document_set_block_omission(document, OMIT_LAST_ROWS, "the other measures");
    write_usage_table(document, analysis, document->verbose ? SIZE_MAX : MAX_TERMINAL_GROUPS);
    if (document->verbose) {
        write_group_table(document, analysis, MAX_TERMINAL_GROUPS);
        write_fit_table(document, analysis);
    }
    document_add_label(document, LABEL_CAVEATS);
    write_analysis_caveats(document, analysis);
    write_workload_caveats(document, workload);
}

static void write_import_counts_json(struct buffer *out,
                                     const struct import_statistics *import_statistics,
                                     enum import_counter_kind kind, const char *key) {
    const char *separator = "";
    buffer_printf(out, ",\n\"%s\": {", key);
    for (const struct import_counter *counter = import_counter_table; counter->name; counter++) {
        if (counter->kind != kind)
            continue;
        buffer_printf(out, "%s\"%s\": ", separator, counter->name);
        buffer_add_fixed(out, (int64_t)import_get_count(import_statistics, counter), 0);
        separator = ", ";
    }
    buffer_add_byte(out, '}');
}

#define PART_KEY(name, key, ...) key,

void write_analysis_json(struct buffer *out, const struct analysis *analysis,
                         const struct import_statistics *import_statistics) {
    static const char *const keys[] = {ANALYSIS_PARTS(PART_KEY)};
    render_json_row(out, &analysis->parts[ANALYSIS_TOTALS], 0);
    /* Removes the closing brace, because more members follow. */
    out->size -= !out->failed;
    write_import_counts_json(out, import_statistics, IMPORT_SKIPPED, "left_out");
    write_import_counts_json(out, import_statistics, IMPORT_NOTED, "not_modelled");
    buffer_add_string(out, ",\n\"warnings\": [");
    for (struct string_view rest = buffer_text(&import_statistics->warnings); rest.size;) {
        escape_json(out, string_view_next_token(&rest, '\n'));
        buffer_add_string(out, rest.size ? ", " : "");
    }
    buffer_add_string(out, "]\n");
    for (size_t part = ANALYSIS_TOTALS + 1; part < ANALYSIS_PART_COUNT; part++) {
        buffer_printf(out, ", \"%s\": ", keys[part]);
        render_table(out, &analysis->parts[part], STYLE_JSON);
    }
    buffer_add_string(out, "}\n");
}
