#include "report/summary/optimization.h"

#include "io/escape.h"
#include "report/render/table.h"
#include "report/summary/terms.h"

#include <stdio.h>

bool load_optimization_rows(struct optimization_rows *rows, struct database *database,
                            int64_t experiment, struct error *error) {
    return database_select(database,
                           "SELECT * FROM optimizations WHERE experiment = ? "
                           "ORDER BY role != 'answer', role != 'single_type', role DESC",
                           VALUES(value_integer(experiment)), &rows->results, error) &&
           database_select(
               database,
               "SELECT role, name, count, autoscaled, cores, memory_gb, gpus, price FROM "
               "optimization_mixes "
               "WHERE experiment = ? ORDER BY (count + autoscaled) * price DESC, position",
               VALUES(value_integer(experiment)), &rows->mixes, error);
}

void optimization_rows_destroy(struct optimization_rows *rows) {
    table_destroy(&rows->results);
    table_destroy(&rows->mixes);
}

static struct string_view get_text(const struct table *table, size_t row, const char *column) {
    const struct value value = table_find(table, row, column);
    return value.type == VALUE_TEXT ? value.text : make_string_view("");
}

static bool has_role(const struct table *table, size_t row, const char *role) {
    return string_view_equals(get_text(table, row, "role"), make_string_view(role));
}

static bool is_hourly(const struct table *results) {
    return !isnan(table_get_number(results, 0, "cost_per_hour"));
}

double get_optimization_cost(const struct table *results, size_t row) {
    return table_get_number(results, row, is_hourly(results) ? "cost_per_hour" : "purchase_cost");
}

static enum metric_id get_metric(const struct table *results) {
    const enum metric_id metric = metric_find(get_text(results, 0, "metric"));
    return metric < METRIC_COUNT ? metric : METRIC_hit_rate;
}

static void write_cost(struct document *document, const struct table *results, double cost) {
    document_append(document, "%s%s", format_amount(cost).text,
                    is_hourly(results) ? " per hour" : "");
}

static void write_goal(struct buffer *out, const struct table *results, size_t row) {
    write_constraint(out, get_metric(results), table_get_number(results, row, "at_most") == 1,
                     table_get_number(results, row, "target"));
    if (get_text(results, row, "per").size)
        buffer_printf(out, " in every %.*s", STRING_VIEW_ARGS(get_text(results, row, "per")));
}

static void write_reached(struct document *document, const struct table *results, size_t row) {
    const double mean = table_get_number(results, row, "reached");
    const struct estimate estimate = {mean, table_get_number(results, row, "reached_high") - mean};
    document_append(document, "%s ", get_metric_title(get_metric(results)).text);
    write_estimate(document_get_text(document), get_metric(results), estimate, false);
    if (get_text(results, row, "per").size)
        document_append(document, " in the worst %.*s",
                        STRING_VIEW_ARGS(get_text(results, row, "per")));
}

/* Writes "3 x m5.large and 1 x r5.large", or the totals of a longer list. */
static void write_additions(struct document *document, const struct optimization_rows *rows,
                            size_t result_row) {
    constexpr size_t MAX_LISTED_TYPES = 3;
    const struct string_view role = get_text(&rows->results, result_row, "role");
    size_t listed[MAX_LISTED_TYPES];
    size_t count = 0;
    for (size_t row = 0; row < table_get_row_count(&rows->mixes); row++)
        if (string_view_equals(get_text(&rows->mixes, row, "role"), role) &&
            count++ < MAX_LISTED_TYPES)
            listed[count - 1] = row;
    if (!count || count > MAX_LISTED_TYPES) {
        document_append(
            document, "%s nodes",
            count ? format_count(table_get_number(&rows->results, result_row, "nodes_added")).text
                  : "no");
        if (count)
            document_append(document, " of %zu types", count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const double node_count = table_get_number(&rows->mixes, listed[i], "count") +
                                  table_get_number(&rows->mixes, listed[i], "autoscaled");
        document_append(document, "%s%s x %.*s",
                        !i              ? ""
                        : i + 1 < count ? ", "
                                        : " and ",
                        format_count(node_count).text,
                        STRING_VIEW_ARGS(get_text(&rows->mixes, listed[i], "name")));
    }
}

void write_optimization_verdict(struct document *document, const struct optimization_rows *rows) {
    const struct table *results = &rows->results;
    const double existing_count = table_get_number(results, 0, "existing_nodes");
    const double budget = table_get_number(results, 0, "budget");
    const bool is_feasible = table_get_number(results, 0, "feasible") == 1;
    if (is_feasible)
        document_add_verdict(document, existing_count > 0 ? "Add " : "Use ");
    else
        document_add_verdict(
            document, "The request is infeasible: %.*s. The nearest feasible answer is to %s ",
            FULL_TEXT_ARGS(get_text(results, 0, "cause")), existing_count > 0 ? "add" : "use");
    write_additions(document, rows, 0);
    if (existing_count > 0)
        document_append(document, " to the %s existing", format_count(existing_count).text);
    document_append(document, ", for ");
    write_cost(document, results, get_optimization_cost(results, 0));
    if (!is_feasible || !isnan(budget)) {
        document_append(document,
                        is_feasible ? ": the best found for a budget of %s, with " : ", with ",
                        format_amount(budget).text);
        write_reached(document, results, 0);
    } else {
        document_append(document, ": the cheapest found with ");
        write_goal(document_get_text(document), results, 0);
    }
    document_append(document, ".");
}

static void write_mix_table(struct document *document, const struct optimization_rows *rows) {
    static const char *const columns[] = {"name",      "count", "autoscaled", "cores",
                                          "memory_gb", "gpus",  "price"};
    const struct table *mixes = &rows->mixes;
    bool is_shown[] = {true, true, false, true, true, false, true};
    for (size_t row = 0; row < table_get_row_count(mixes); row++)
        for (size_t i = 0; has_role(mixes, row, "answer") && i < sizeof is_shown; i++)
            is_shown[i] |= table_get_number(mixes, row, columns[i]) > 0;
    struct table *table = document_add_table(document);
    document_set_block_omission(document, OMIT_LAST_ROWS, "the other node types");
    for (size_t i = 0; i < sizeof is_shown; i++)
        if (is_shown[i])
            table_add_column(table, i == 1 && is_shown[2] ? "committed" : columns[i]);
    table_add_column(table, "cost");
    for (size_t row = 0; row < table_get_row_count(mixes); row++) {
        if (!has_role(mixes, row, "answer"))
            continue;
        for (size_t i = 0; i < sizeof is_shown; i++)
            if (is_shown[i])
                table_add(table, table_find(mixes, row, columns[i]));
        table_add(table, value_real(round(100 * table_get_number(mixes, row, "count") *
                                          table_get_number(mixes, row, "price")) /
                                    100));
    }
}

static void write_lower_bound(struct document *document, const struct table *results) {
    const double bound = table_get_number(results, 0, "lower_bound");
    const double cost = get_optimization_cost(results, 0);
    if (isnan(bound) || cost == 0)
        return;
    document_add_label(document, "Bound");
    if (bound == 0) {
        document_append(document, "the lower bound on the cost is 0, because a perfect scheduler "
                                  "might need no more nodes for this goal");
        return;
    }
    if (bound >= cost) {
        document_append(document,
                        "no mix of this catalog does as well for less, under any scheduler");
        return;
    }
    document_append(document, "no mix of this catalog does as well for less than ");
    write_cost(document, results, bound);
    document_append(document, ", under any scheduler, so at most %s of the cost could be saved",
                    format_percent(1 - bound / cost).text);
}

static void write_single_type(struct document *document, const struct optimization_rows *rows) {
    const struct table *results = &rows->results;
    if (get_optimization_cost(results, 0) == 0 || table_get_number(results, 0, "feasible") != 1)
        return;
    document_add_label(document, "One type");
    document_set_block_omission(document, OMIT_LAST, "the best single type");
    if (!has_role(results, 1, "single_type")) {
        document_append(document, "no single type was found that suffices");
        return;
    }
    document_append(document, "the best found is ");
    write_additions(document, rows, 1);
    document_append(document, ", for ");
    write_cost(document, results, get_optimization_cost(results, 1));
    document_append(document, ", with ");
    write_reached(document, results, 1);
}

void write_optimization_evidence(struct document *document, const struct optimization_rows *rows) {
    const struct table *results = &rows->results;
    double committed_cost = 0;
    double autoscaled_count = 0;
    for (size_t row = 0; row < table_get_row_count(&rows->mixes); row++) {
        if (has_role(&rows->mixes, row, "answer")) {
            committed_cost += table_get_number(&rows->mixes, row, "count") *
                              table_get_number(&rows->mixes, row, "price");
            autoscaled_count += table_get_number(&rows->mixes, row, "autoscaled");
        }
    }
    write_mix_table(document, rows);
    document_add_label(document, "Replay");
    write_reached(document, results, 0);
    if (get_metric(results) != METRIC_hit_rate)
        document_append(document, "; hit rate %s",
                        format_percent(table_get_number(results, 0, "hit_rate")).text);
    if (autoscaled_count > 0)
        document_add_sentence(
            document, "the committed nodes cost %s per hour, and the autoscaled ones %s on average",
            format_amount(committed_cost).text,
            format_amount(get_optimization_cost(results, 0) - committed_cost).text);
    write_lower_bound(document, results);
    write_single_type(document, rows);
}

static void add_amount(struct table *table, double amount) {
    table_add(table, value_string(isnan(amount) ? "" : format_amount(amount).text));
}

void write_tradeoff_table(struct document *document, const struct optimization_rows *rows) {
    static const char *const roles[] = {"tighter", "answer", "looser", "within_budget"};
    const struct table *results = &rows->results;
    const enum metric_id metric = get_metric(results);
    const size_t row_count = table_get_row_count(results);
    if (row_count - has_role(results, 1, "single_type") < 2)
        return;
    struct table *table = document_add_table(document);
    document_set_block_omission(document, OMIT_FIRST, "other goals");
    table_add_column(table, "goal");
    table_add_column(table, metric_table[metric].name);
    table_add_column(table, "nodes");
    table_add_column(table, is_hourly(results) ? "cost_per_hour" : "purchase_cost");
    table_add_column(table, "lower_bound");
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        for (size_t row = 0; row < row_count; row++) {
            if (!has_role(results, row, roles[i]))
                continue;
            const double budget = table_get_number(results, row, "budget");
            char goal[80];
            snprintf(goal, sizeof goal, "%s %s%s",
                     !isnan(budget)                                   ? "budget"
                     : table_get_number(results, row, "at_most") == 1 ? "at most"
                                                                      : "at least",
                     isnan(budget)
                         ? format_metric(metric, table_get_number(results, row, "target")).text
                         : format_amount(budget).text,
                     row ? "" : " (answer)");
            table_add(table, value_string(goal));
            table_add(table,
                      value_string(
                          format_metric(metric, table_get_number(results, row, "reached")).text));
            table_add(table, table_find(results, row, "nodes_added"));
            add_amount(table, get_optimization_cost(results, row));
            add_amount(table, table_get_number(results, row, "lower_bound"));
        }
    }
}

/* Writes the members of `row` from `first_column` on. */
static void write_json_members(struct buffer *out, const struct table *table, size_t row,
                               size_t first_column) {
    for (size_t column = first_column; column < table->column_count; column++) {
        buffer_add_string(out, column > first_column ? ", " : "");
        escape_json(out, table_column_name(table, column));
        buffer_add_string(out, ": ");
        render_value(out, table_get(table, row, column), STYLE_JSON);
    }
}

/* Writes an object for `result_row` without its closing brace. */
static void open_json_result(struct buffer *out, const struct optimization_rows *rows,
                             size_t result_row) {
    const char *separator = "";
    buffer_add_byte(out, '{');
    write_json_members(out, &rows->results, result_row, 0);
    buffer_add_string(out, ", \"mix\": [");
    for (size_t row = 0; row < table_get_row_count(&rows->mixes); row++) {
        if (!string_view_equals(get_text(&rows->mixes, row, "role"),
                                get_text(&rows->results, result_row, "role")))
            continue;
        buffer_printf(out, "%s{", separator);
        write_json_members(out, &rows->mixes, row, 1);
        buffer_add_byte(out, '}');
        separator = ", ";
    }
    buffer_add_byte(out, ']');
}

void write_optimization_json(struct buffer *out, const struct optimization_rows *rows) {
    const bool has_single_type = has_role(&rows->results, 1, "single_type");
    const size_t first_tradeoff = has_single_type ? 2 : 1;
    open_json_result(out, rows, 0);
    buffer_add_string(out, ",\n \"best_single_type\": ");
    if (has_single_type)
        open_json_result(out, rows, 1);
    buffer_printf(out, "%s,\n \"tradeoffs\": [", has_single_type ? "}" : "null");
    for (size_t row = first_tradeoff; row < table_get_row_count(&rows->results); row++) {
        buffer_add_string(out, row > first_tradeoff ? ",\n  " : "");
        open_json_result(out, rows, row);
        buffer_add_byte(out, '}');
    }
    buffer_add_string(out, "]}\n");
}
