#include "report/experiment/sizing_results.h"

#include "report/experiment/timeline.h"
#include "util/array.h"

constexpr uint32_t MAX_ITEMS = 6;

/* With more results than this, only the table has the feasible ones. */
constexpr uint32_t MAX_DETAILED_RESULTS = 3;

static double get_number(const struct stored_goal *goal, uint32_t row, const char *column) {
    return result_grid_get_number(&goal->grid, row, column);
}

static bool is_feasible(const struct stored_goal *goal, uint32_t row) {
    return !isnan(get_number(goal, row, "nodes"));
}

uint32_t find_extreme_row(const struct stored_goal *goal, const char *column, bool is_max) {
    uint32_t extreme_row = NO_INDEX;
    double extreme = NAN;
    for (uint32_t row = 0; row < goal->grid.count; row++) {
        const double value = (is_max ? 1 : -1) * get_number(goal, row, column);
        if (!isnan(value) && !(value <= extreme)) {
            extreme_row = row;
            extreme = value;
        }
    }
    return extreme_row;
}

static struct short_string format_count_at(const struct stored_goal *goal, uint32_t row,
                                           const char *column) {
    return format_count(get_number(goal, row, column));
}

static struct estimate get_reached_value(const struct stored_goal *goal, uint32_t row) {
    const double mean = get_number(goal, row, "reached");
    return (struct estimate){mean, get_number(goal, row, "reached_high") - mean};
}

static void write_target(struct document *document, const struct stored_goal *goal) {
    const double max_error_rate = get_number(goal, 0, "max_error_rate");
    document_append(document, "For ");
    write_constraint(document_get_text(document), goal->metric, get_number(goal, 0, "at_most") > 0,
                     get_number(goal, 0, "target"));
    if (get_group_dimension(goal).size)
        document_append(document, " in every %.*s", STRING_VIEW_ARGS(get_group_dimension(goal)));
    if (isnan(max_error_rate))
        return;
    document_append(document, " and ");
    write_constraint(document_get_text(document), METRIC_error_rate, true, max_error_rate);
}

static void write_row_name(struct document *document, const struct stored_goal *goal,
                           uint32_t row) {
    document_append(document, "%s", goal->grid.factor_count ? " with " : "");
    result_grid_write_name(document_get_text(document), &goal->grid, row, nullptr, nullptr);
}

static void write_infeasible_result(struct document *document, const struct stored_goal *goal,
                                    uint32_t row) {
    const struct string_view cause = get_text_value(&goal->grid.rows, row, "cause");
    const struct string_view remedy = get_text_value(&goal->grid.rows, row, "cure");
    const double best_attainable = get_number(goal, row, "ceiling");
    /* A search that stopped at its limit shows nothing about larger counts. */
    static const char limit_option[] = "--max-nodes";
    const bool stopped = memmem(remedy.data, remedy.size, limit_option, strlen(limit_option));
    if (stopped)
        document_append(document, "no count tried is enough, up to %s nodes.",
                        format_count_at(goal, row, "largest_failed").text);
    else
        document_append(document, "no number of nodes is enough.");
    if (!isnan(best_attainable))
        document_append(document, " The best %s is about %s.", stopped ? "of them" : "attainable",
                        format_metric(goal->metric, best_attainable).text);
    document_append(document, " Cause: %.*s.", FULL_TEXT_ARGS(cause));
    if (remedy.size)
        document_append(document, " Recommendation: %.*s.", FULL_TEXT_ARGS(remedy));
}

static void write_costs(struct document *document, const struct stored_goal *goal, uint32_t row) {
    const double running_cost = get_number(goal, row, "cost");
    const double purchase_cost = get_number(goal, row, "purchase_cost");
    if (!isnan(running_cost))
        document_append(document, " Running them costs %s.", format_amount(running_cost).text);
    if (!isnan(purchase_cost))
        document_append(document, " Buying them costs %s.", format_amount(purchase_cost).text);
}

static bool write_feasible_result(const struct report_context *report,
                                  const struct stored_goal *goal, uint32_t row,
                                  struct error *error) {
    struct document *document = report->document;
    const struct string_view bottleneck =
        get_text_value(&goal->grid.rows, row, "limiting_resource");
    const bool is_one = get_number(goal, row, "nodes") == 1;
    document_append(document, "%s %s enough", format_count_at(goal, row, "nodes").text,
                    is_one ? "node is" : "nodes are");
    if (get_number(goal, row, "fixed_nodes") > 0)
        document_append(document, " beside the %s that --nodes does not scale",
                        format_count_at(goal, row, "fixed_nodes").text);
    document_append(document, ", and reach%s ", is_one ? "es" : "");
    write_estimate(document_get_text(document), goal->metric, get_reached_value(goal, row), false);
    if (!isnan(get_number(goal, row, "largest_failed")))
        document_append(document, "; the largest count that failed is %s",
                        format_count_at(goal, row, "largest_failed").text);
    document_append(document, ".");
    if (get_number(goal, row, "hit_rate") < 1)
        document_append(
            document, " The hit rate is %s by count and %s by work.",
            format_metric(METRIC_hit_rate, get_number(goal, row, "hit_rate")).text,
            format_metric(METRIC_hit_rate, get_number(goal, row, "work_hit_rate")).text);
    write_costs(document, goal, row);
    document_add_item(document,
                      "There, the bottleneck is %.*s, and aggregate peak demand equals the "
                      "capacity of %s nodes.",
                      STRING_VIEW_ARGS(bottleneck),
                      format_count_at(goal, row, "peak_estimate").text);
    return write_peak_load(report, result_grid_get_id(&goal->grid, row), error);
}

static void write_result_range(struct document *document, const struct stored_goal *goal) {
    const uint32_t smallest = find_extreme_row(goal, "nodes", false);
    const uint32_t largest = find_extreme_row(goal, "nodes", true);
    uint32_t feasible_count = 0;
    for (uint32_t row = 0; row < goal->grid.count; row++)
        feasible_count += is_feasible(goal, row);
    document_add_item(document, "%s", "");
    write_target(document, goal);
    document_append(document, ", %u of %u configurations have an answer", feasible_count,
                    goal->grid.count);
    if (smallest != largest) {
        document_append(document, ", from %s nodes", format_count_at(goal, smallest, "nodes").text);
        write_row_name(document, goal, smallest);
        document_append(document, " to %s", format_count_at(goal, largest, "nodes").text);
        write_row_name(document, goal, largest);
    } else if (feasible_count) {
        document_append(document, ": %s", format_count_at(goal, largest, "nodes").text);
    }
    document_append(document, ".");
}

/* Fleets are ranked only among configurations that are otherwise equal. */
static void write_cheapest_fleets(struct document *document, const struct stored_goal *goal) {
    const struct result_grid *grid = &goal->grid;
    const struct factor *fleets = nullptr;
    uint32_t item_count = 0;
    for (uint32_t i = 0; i < grid->factor_count; i++)
        if (grid->factors[i].id == SETTING_fleet)
            fleets = &grid->factors[i];
    for (uint32_t row = 0; row < grid->count && item_count < MAX_ITEMS; row++) {
        if (get_number(goal, row, "cost_rank") != 1)
            continue;
        item_count++;
        document_add_item(document, "The cheapest fleet%s", grid->factor_count > 1 ? " for " : "");
        result_grid_write_name(document_get_text(document), grid, row, fleets, nullptr);
        document_append(document, " is %.*s, at %s node%s.",
                        FULL_TEXT_ARGS(grid->settings[row].fleet),
                        format_count_at(goal, row, "nodes").text,
                        get_plural_suffix(get_number(goal, row, "nodes")));
        write_costs(document, goal, row);
    }
}

bool write_goal_findings(const struct report_context *report, const struct stored_goal *goal,
                         struct error *error) {
    struct document *document = report->document;
    const uint32_t count = goal->grid.count;
    uint32_t item_count = 0;
    if (count > 1) {
        write_result_range(document, goal);
        write_cheapest_fleets(document, goal);
    }
    for (uint32_t row = 0; row < count && item_count < MAX_ITEMS; row++) {
        if (is_feasible(goal, row) && count > MAX_DETAILED_RESULTS)
            continue;
        item_count++;
        document_add_item(document, "%s", "");
        write_target(document, goal);
        write_row_name(document, goal, row);
        document_append(document, ": ");
        if (!is_feasible(goal, row))
            write_infeasible_result(document, goal, row);
        else if (!write_feasible_result(report, goal, row, error))
            return false;
    }
    return true;
}

static const struct sizing_column {
    const char *name, *title;
    enum axis_unit unit;
    double trivial_value; /* the column is omitted if it has no other value */
} columns[] = {{"fixed_nodes", "unscaled nodes", AXIS_NUMBER, 0},
               {"largest_failed", "largest failed", AXIS_NUMBER, NAN},
               {"peak_estimate", "peak estimate", AXIS_NUMBER, NAN},
               {"hit_rate", "hit rate", AXIS_FRACTION, 1},
               {"work_hit_rate", "by work", AXIS_FRACTION, 1},
               {"stranded", "headroom", AXIS_FRACTION, 0},
               {"cost", "running cost", AXIS_NUMBER, NAN},
               {"purchase_cost", "purchase price", AXIS_NUMBER, NAN},
               {"cost_rank", "rank by cost", AXIS_NUMBER, NAN}};

static bool has_common_fixed_count(const struct stored_goal *goal) {
    return !has_other_value(&goal->grid.rows, "fixed_nodes", get_number(goal, 0, "fixed_nodes"));
}

static bool is_informative(const struct stored_goal *goal, const struct sizing_column *column) {
    return !(strcmp(column->name, "fixed_nodes") == 0 && has_common_fixed_count(goal)) &&
           strcmp(column->name, metric_table[goal->metric].name) != 0 &&
           has_other_value(&goal->grid.rows, column->name, column->trivial_value);
}

static void add_result_row(struct table *table, const struct stored_goal *goal, uint32_t row,
                           const bool *is_shown) {
    struct buffer text = {};
    add_factor_levels(table, &goal->grid, row);
    table_add(table, value_string(is_feasible(goal, row) ? format_count_at(goal, row, "nodes").text
                                                         : "infeasible"));
    if (is_feasible(goal, row))
        write_estimate_cell(&text, goal->metric, get_reached_value(goal, row), false);
    else if (!isnan(get_number(goal, row, "ceiling")))
        buffer_printf(&text, "at best %s",
                      format_metric(goal->metric, get_number(goal, row, "ceiling")).text);
    table_add(table, value_text(buffer_text(&text)));
    table_add(table, table_find(&goal->grid.rows, row, "limiting_resource"));
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (is_shown[i])
            add_value_in_unit(table, columns[i].unit, get_number(goal, row, columns[i].name));
    table->failed |= text.failed;
    buffer_destroy(&text);
}

void write_goal_table(const struct report_context *report, const struct stored_goal *goal) {
    bool is_shown[COUNT_OF(columns)];
    document_add_paragraph(report->document, "%s", "");
    write_target(report->document, goal);
    if (has_common_fixed_count(goal) && get_number(goal, 0, "fixed_nodes") > 0)
        document_append(report->document, ", beside the %s that --nodes does not scale",
                        format_count_at(goal, 0, "fixed_nodes").text);
    document_append(report->document, ":");
    struct table *table = document_add_table(report->document);
    add_factor_columns(table, &goal->grid);
    table_add_column(table, "nodes");
    table_add_column(table, get_metric_title(goal->metric).text);
    table_add_column(table, "bottleneck");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        is_shown[i] = is_informative(goal, &columns[i]);
        if (is_shown[i])
            table_add_column(table, columns[i].title);
    }
    for (uint32_t row = 0; row < MIN(goal->grid.count, MAX_TABLE_ROWS); row++)
        add_result_row(table, goal, row, is_shown);
    write_truncation_note(report, table, goal->grid.count, "sizings");
}
