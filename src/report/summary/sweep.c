/* The table is a matrix if exactly two settings vary, and otherwise has a row per configuration. */
#include "report/summary/sweep.h"

#include "experiment/search/constraints.h"
#include "experiment/sizing/diagnosis.h"
#include "report/summary/calibration.h"
#include "report/summary/comparison.h"
#include "report/summary/terms.h"
#include "util/array.h"

constexpr uint32_t MAX_MATRIX_COLUMNS = 12;

/* Without --verbose, a longer list shows only the best configurations, in order. */
constexpr uint32_t MAX_LIST_ROWS = 10;

static struct estimate get_estimate(const struct replication_set *set, enum metric_id metric) {
    const struct running_stats stats = get_replication_stats(set, metric, 0, set->requested_count);
    return make_estimate(&stats);
}

/* The mean of the summary's metric, negated if lower is better. */
static double get_score(const struct sweep_summary *summary, uint32_t index) {
    const double mean = get_estimate(&summary->executor->sets[index], summary->metric).mean;
    return metric_table[summary->metric].better == BETTER_LOWER ? -mean : mean;
}

static void write_extreme(struct document *document, const struct sweep_summary *summary,
                          const struct varied_settings *varied, uint32_t index) {
    const struct replication_set *set = &summary->executor->sets[index];
    document_append(document, "%s",
                    format_metric(summary->metric, get_estimate(set, summary->metric).mean).text);
    write_config_name(document, varied, &set->config->settings);
}

/* The axis whose values change the metric most, on average over the other axes. */
static void write_main_effect(struct document *document, const struct sweep_summary *summary) {
    const struct grid *grid = summary->grid;
    enum setting_id main_setting = SETTING_COUNT;
    double max_range = 0;
    uint32_t varied_count = 0;
    uint32_t stride = grid->config_count;
    for (const struct grid_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
        const uint32_t value_count = axis->values.count;
        struct running_stats ranges = {};
        stride /= value_count;
        varied_count += value_count > 1;
        for (uint32_t first = 0; value_count > 1 && first < grid->config_count; first++) {
            if (first / stride % value_count)
                continue;
            struct axis range = {};
            for (uint32_t i = 0; i < value_count; i++)
                axis_include(&range, get_score(summary, first + i * stride));
            running_stats_add(&ranges, range.high - range.low);
        }
        if (running_stats_get_mean(&ranges) > max_range) {
            max_range = running_stats_get_mean(&ranges);
            main_setting = axis->id;
        }
    }
    if (varied_count > 1 && main_setting < SETTING_COUNT)
        document_append(document, " The %s has the largest effect, %s on average.",
                        get_setting_title(main_setting).text,
                        format_metric_difference(summary->metric, max_range).text);
}

static void write_verdict(struct document *document, const struct sweep_summary *summary,
                          const struct varied_settings *varied) {
    uint32_t best = NO_INDEX;
    uint32_t worst = NO_INDEX;
    struct axis range = {};
    for (uint32_t i = 0; i < summary->executor->set_count; i++) {
        const double score = get_score(summary, i);
        if (isnan(score))
            continue;
        best = !range.has_range || score > range.high ? i : best;
        worst = !range.has_range || score < range.low ? i : worst;
        axis_include(&range, score);
    }
    const bool is_lower_better = metric_table[summary->metric].better == BETTER_LOWER;
    document_add_verdict(document, "The %s ", get_metric_title(summary->metric).text);
    if (best == NO_INDEX) {
        document_append(document, "does not apply to these runs.");
    } else if (range.low == range.high) {
        document_append(
            document, "is %s%s.",
            format_metric(summary->metric, is_lower_better ? -range.low : range.low).text,
            summary->executor->set_count > 1 ? " in every configuration" : "");
    } else {
        document_append(document, "is %s at ", is_lower_better ? "lowest" : "highest");
        write_extreme(document, summary, varied, best);
        document_append(document, ", and %s at ", is_lower_better ? "highest" : "lowest");
        write_extreme(document, summary, varied, worst);
        document_append(document, ".");
        write_main_effect(document, summary);
    }
}

static void add_metric_cell(struct table *table, enum metric_id metric, double value) {
    table_add(table, value_string(format_metric_cell(metric, value).text));
}

/* Without deadlines, a hit rate says something only if some task does not run. */
static bool metric_applies(const struct run_executor *executor, enum metric_id metric) {
    for (uint32_t i = 0; i < executor->set_count; i++) {
        const struct estimate estimate = get_estimate(&executor->sets[i], metric);
        if (estimate.count && (!metric_is_hit_rate(metric) || estimate.mean < 1 ||
                               executor->sets[i].config->settings.deadlines))
            return true;
    }
    return false;
}

static bool has_intervals(const struct sweep_summary *summary) {
    for (uint32_t i = 0; i < summary->executor->set_count; i++)
        if (get_estimate(&summary->executor->sets[i], summary->metric).margin > 0)
            return true;
    return false;
}

/* Fills `order` with the configurations to list, and returns their number. */
static uint32_t choose_best_rows(const struct sweep_summary *summary,
                                 uint32_t order[static MAX_LIST_ROWS]) {
    double scores[MAX_LIST_ROWS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < summary->executor->set_count; i++) {
        const double score = fmax(-INFINITY, get_score(summary, i));
        if (count == MAX_LIST_ROWS && score <= scores[count - 1])
            continue;
        count += count < MAX_LIST_ROWS;
        uint32_t position = count - 1;
        for (; position && scores[position - 1] < score; position--) {
            scores[position] = scores[position - 1];
            order[position] = order[position - 1];
        }
        scores[position] = score;
        order[position] = i;
    }
    return count;
}

static void write_list(struct document *document, const struct sweep_summary *summary,
                       const struct varied_settings *varied) {
    static const enum metric_id candidates[] = {METRIC_hit_rate, METRIC_work_hit_rate,
                                                METRIC_wait_p95, METRIC_cpu_utilization};
    const struct run_executor *executor = summary->executor;
    const enum metric_id metric = summary->metric;
    const bool shows_margin = has_intervals(summary);
    const bool is_truncated = !document->verbose && executor->set_count > MAX_LIST_ROWS;
    uint32_t order[MAX_LIST_ROWS];
    const uint32_t row_count =
        is_truncated ? choose_best_rows(summary, order) : executor->set_count;
    enum metric_id others[COUNT_OF(candidates)];
    size_t other_count = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] != metric && metric_applies(executor, candidates[i]))
            others[other_count++] = candidates[i];
    if (is_truncated)
        document_add_paragraph(document, "The best of %s configurations; --verbose lists all:",
                               format_count(executor->set_count).text);

    struct table *table = document_add_table(document);
    document_set_block_omission(document, is_truncated ? OMIT_LAST_ROWS : OMIT_MIDDLE_ROWS,
                                "the other rows");
    add_setting_columns(table, varied);
    table_add_column(table, "reps");
    table_add_column(table, metric_table[metric].name);
    if (shows_margin)
        table_add_column(table, "+/-");
    for (size_t i = 0; i < other_count; i++)
        table_add_column(table, metric_table[others[i]].name);
    for (uint32_t row = 0; row < row_count; row++) {
        const struct replication_set *set = &executor->sets[is_truncated ? order[row] : row];
        const struct estimate estimate = get_estimate(set, metric);
        add_setting_values(table, varied, &set->config->settings);
        table_add(table, value_integer(set->requested_count));
        add_metric_cell(table, metric, estimate.mean);
        if (shows_margin)
            add_metric_cell(table, metric, estimate.margin);
        for (size_t i = 0; i < other_count; i++)
            add_metric_cell(table, others[i], get_estimate(set, others[i]).mean);
    }
}

struct matrix_axis {
    enum setting_id id;
    uint32_t count;
    uint32_t stride; /* between the configurations of consecutive values */
};

/* Returns false if the grid does not suit a matrix. */
static bool choose_matrix_axes(const struct varied_settings *varied, struct matrix_axis *rows,
                               struct matrix_axis *columns) {
    const struct grid *grid = varied->grid;
    struct matrix_axis axes[2];
    uint32_t count = 0;
    for (uint32_t i = 0; varied->count == 2 && i < grid->axis_count; i++)
        if (grid->axes[i].values.count > 1)
            axes[count++] = (struct matrix_axis){grid->axes[i].id, grid->axes[i].values.count, 1};
    if (count != 2)
        return false;
    axes[0].stride = axes[1].count;
    const bool is_transposed = axes[1].count > MAX_MATRIX_COLUMNS;
    *rows = axes[is_transposed];
    *columns = axes[!is_transposed];
    return columns->count <= MAX_MATRIX_COLUMNS;
}

static void write_matrix(struct document *document, const struct sweep_summary *summary,
                         struct matrix_axis rows, struct matrix_axis columns) {
    const struct replication_set *sets = summary->executor->sets;
    const enum metric_id metric = summary->metric;
    struct varied_settings row_setting = {};
    row_setting.is_varied[rows.id] = true;
    document_add_paragraph(document, "%s, by %s (down) and %s (across):", metric_table[metric].name,
                           setting_table[rows.id].name, setting_table[columns.id].name);
    struct table *table = document_add_table(document);
    document_set_block_omission(document, OMIT_MIDDLE_ROWS, "the other rows");
    add_setting_columns(table, &row_setting);
    for (size_t column = 0; column < columns.count; column++) {
        struct buffer name = {};
        settings_write(&name, &sets[column * columns.stride].config->settings, columns.id);
        table_add_column(table, buffer_string(&name));
        table->failed |= name.failed;
        buffer_destroy(&name);
    }
    for (size_t row = 0; row < rows.count; row++) {
        const struct replication_set *first = &sets[row * rows.stride];
        add_setting_values(table, &row_setting, &first->config->settings);
        for (size_t column = 0; column < columns.count; column++)
            add_metric_cell(table, metric,
                            get_estimate(&first[column * columns.stride], metric).mean);
    }
}

static void write_precision(struct document *document, const struct sweep_summary *summary) {
    const struct run_executor *executor = summary->executor;
    uint32_t min_count = UINT32_MAX;
    uint32_t max_count = 0;
    double max_margin = NAN;
    for (const struct replication_set *set = executor->sets;
         set < executor->sets + executor->set_count; set++) {
        min_count = MIN(min_count, set->requested_count);
        max_count = MAX(max_count, set->requested_count);
        max_margin = fmax(max_margin, get_estimate(set, summary->metric).margin);
    }
    if (!(max_margin > 0))
        return;
    document_add_label(document, "Precision");
    document_append(document, "means of %u", min_count);
    if (max_count > min_count)
        document_append(document, " to %u", max_count);
    document_append(document, " replications; the widest 95%% confidence interval is +/- %s",
                    format_metric_cell(summary->metric, max_margin).text);
}

/* A wait counts only the tasks that ran, so rejecting tasks can make it look good. */
static void write_selection_caveat(struct document *document, const struct sweep_summary *summary) {
    double min_hit_rate = 1;
    double max_late_count = 0;
    for (uint32_t i = 0; i < summary->executor->set_count; i++) {
        const struct replication_set *set = &summary->executor->sets[i];
        min_hit_rate = fmin(min_hit_rate, get_estimate(set, METRIC_hit_rate).mean);
        max_late_count = fmax(max_late_count, get_estimate(set, METRIC_miss_late).mean);
    }
    if (metric_counts_only_hits(summary->metric) && min_hit_rate < SUFFICIENT_HIT_RATE)
        document_add_sentence(
            document, "%s counts only the tasks that %s, in one configuration just %s of them",
            metric_table[summary->metric].name, get_hit_predicate(max_late_count),
            format_percent(min_hit_rate).text);
}

/* The goal that `plan replay` suggests for `metric`; it has no constraint for other metrics. */
static struct constraint_set get_default_goal(enum metric_id metric,
                                              const struct replication_set *set) {
    const struct settings *settings = &set->config->settings;
    const bool has_workflows = get_estimate(set, METRIC_workflows).mean > 0;
    if (settings->deadlines && metric_is_hit_rate(metric))
        return (struct constraint_set){{{metric, false, SUFFICIENT_HIT_RATE}}, 1};
    if (!settings->deadlines && !has_workflows && metric == METRIC_wait_p95)
        return (struct constraint_set){{{metric, true, SUGGESTED_WAIT_HOURS * 3600},
                                        {METRIC_hit_rate, false, DEFAULT_MIN_HIT_RATE}},
                                       2};
    return (struct constraint_set){};
}

static bool meets_goal(const struct replication_set *set, const struct constraint_set *goal) {
    return evaluate_goal(goal, set, 0, set->requested_count, 0.95).verdict == VERDICT_PASS;
}

/* The configuration with the fewest nodes that meets `goal`, or else the best one; NO_INDEX if none
 * has a value. */
static uint32_t find_smallest_sufficient_config(const struct sweep_summary *summary,
                                                const struct constraint_set *goal) {
    uint32_t found = NO_INDEX;
    int64_t min_node_count = INT64_MAX;
    for (uint32_t i = 0; i < summary->executor->set_count; i++) {
        const struct replication_set *set = &summary->executor->sets[i];
        const int64_t node_count = meets_goal(set, goal) ? set->config->settings.nodes : INT64_MAX;
        if (isnan(get_score(summary, i)) || node_count > min_node_count)
            continue;
        if (found == NO_INDEX || node_count < min_node_count ||
            get_score(summary, i) > get_score(summary, found))
            found = i;
        min_node_count = node_count;
    }
    return found;
}

/* For a sweep of --nodes: says how few of them are sufficient, and suggests the exact search. */
static void write_next_steps(struct document *document, const struct sweep_summary *summary,
                             const struct varied_settings *varied) {
    const struct constraint_set goal = get_default_goal(summary->metric, summary->executor->sets);
    if (!varied->is_varied[SETTING_nodes] || varied->is_varied[SETTING_deadlines] || !goal.count)
        return;
    const uint32_t index = find_smallest_sufficient_config(summary, &goal);
    if (index == NO_INDEX)
        return;
    const struct replication_set *set = &summary->executor->sets[index];
    const struct metric_constraint *primary = goal.constraints;
    const bool is_sufficient = meets_goal(set, &goal);
    document_add_label(document, LABEL_NEXT);
    document_append(document, is_sufficient ? "the smallest fleet tried that reaches "
                                            : "no fleet tried reaches ");
    write_constraint(document_get_text(document), primary->metric, primary->at_most,
                     primary->bound);
    if (is_sufficient) {
        document_append(document, " is the one");
        write_config_name(document, varied, &set->config->settings);
        document_append(document, "; find the exact count:");
    } else {
        document_append(document, "%s; find the fewest nodes that do, or why none do:",
                        primary->at_most ? " and runs every task" : "");
    }
    write_suggested_sizing(document, summary->invocation, set->config, nullptr);
    document_append(document, " --metric %s", metric_table[primary->metric].name);
    if (primary->at_most)
        document_append(document, " --at-most %dh", SUGGESTED_WAIT_HOURS);
    else
        document_append(document, " --target %g", primary->bound);
}

void write_sweep_summary(struct document *document, const struct sweep_summary *summary) {
    const struct varied_settings varied = find_varied_settings(summary->grid, SETTING_COUNT);
    struct matrix_axis rows;
    struct matrix_axis columns;
    write_verdict(document, summary, &varied);
    if (choose_matrix_axes(&varied, &rows, &columns))
        write_matrix(document, summary, rows, columns);
    else
        write_list(document, summary, &varied);
    write_precision(document, summary);
    append_held_out_error(document, summary->grid->configs->calibration, false);
    write_grid_inputs(document, &varied, summary->trace, summary->demand);
    write_selection_caveat(document, summary);
    if (has_intervals(summary))
        document_add_sentence(document,
                              "intervals cover the model's random draws, not the choice of trace");
    write_next_steps(document, summary, &varied);
}
