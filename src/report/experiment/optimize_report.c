/* The report of `optimize`: the mix, its lower bound, and the cost of other goals. */
#include "report/chart/chart.h"
#include "report/experiment/writers.h"
#include "report/summary/optimization.h"

constexpr size_t MAX_RESULT_COUNT = 8;

static const char *get_role_title(struct string_view role, bool has_budget) {
    static const char *const titles[][2] = {{"The answer", "The answer"},
                                            {"Best single type", "Best single type"},
                                            {"Tighter goal", "Larger budget"},
                                            {"Looser goal", "Smaller budget"},
                                            {"Within the budget", "Within the budget"}};
    const int index =
        string_view_find_choice(role, "answer|single_type|tighter|looser|within_budget");
    return index < 0 ? "Other" : titles[index][has_budget];
}

static void draw_costs(struct document *document, const struct table *results) {
    const size_t count = MIN(MAX_RESULT_COUNT, table_get_row_count(results));
    const char *names[MAX_RESULT_COUNT];
    double costs[MAX_RESULT_COUNT];
    double bounds[MAX_RESULT_COUNT];
    for (size_t row = 0; row < count; row++) {
        names[row] = get_role_title(get_text_value(results, row, "role"),
                                    !isnan(table_get_number(results, row, "budget")));
        costs[row] = get_optimization_cost(results, row);
        bounds[row] = table_get_number(results, row, "lower_bound");
    }
    const struct series series[] = {{"Cost of the mix", count, .y = costs},
                                    {"Lower bound", count, .y = bounds}};
    const bool has_bounds = has_other_value(results, "lower_bound", 0);
    const struct chart chart = {
        has_bounds ? "Cost against its lower bound" : "Cost of each mix",
        {.names = names, .name_count = count},
        {isnan(table_get_number(results, 0, "cost_per_hour")) ? "Purchase cost" : "Cost per hour"},
        .series = series,
        .series_count = has_bounds ? 2 : 1};
    draw_bar_chart(document_add_figure(document, "costs", chart.title), &chart);
}

bool write_optimize_report(const struct report_context *report, struct error *error) {
    struct optimization_rows rows = {};
    const bool ok = load_optimization_rows(&rows, report->database, report->id, error);
    if (ok && !table_get_row_count(&rows.results)) {
        document_add_verdict(report->document,
                             "The search is unfinished; the same command resumes it.");
    } else if (ok) {
        write_stored_verdict(report);
        write_advice_sections(report);
        write_optimization_evidence(report->document, &rows);
        add_section_heading(report, "Tighter and looser goals");
        write_tradeoff_table(report->document, &rows);
        draw_costs(report->document, &rows.results);
        write_stored_assumptions(report);
    }
    optimization_rows_destroy(&rows);
    return ok;
}
