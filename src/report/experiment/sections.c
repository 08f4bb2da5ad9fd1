#include "report/experiment/sections.h"

#include "report/chart/chart.h"
#include "report/summary/inputs.h"
#include "sim/result.h"
#include "util/array.h"

constexpr enum outcome FIRST_MISS = OUTCOME_COMPLETED + 1;
constexpr uint32_t MAX_LISTED_LEVELS = 12;

static double get_miss_fraction(const struct result_grid *grid, uint32_t config,
                                enum outcome outcome) {
    return ratio(
        result_grid_get_number(grid, config, metric_table[get_outcome_metric(outcome)].name),
        result_grid_get_number(grid, config, "tasks"));
}

void write_miss_causes(struct document *document, const struct result_grid *grid, uint32_t config) {
    bool is_written[OUTCOME_COUNT] = {};
    for (bool is_first = true;; is_first = false) {
        enum outcome largest = OUTCOME_COMPLETED;
        double max_fraction = 0;
        for (enum outcome outcome = FIRST_MISS; outcome < OUTCOME_COUNT; outcome++) {
            if (!is_written[outcome] && get_miss_fraction(grid, config, outcome) > max_fraction) {
                largest = outcome;
                max_fraction = get_miss_fraction(grid, config, outcome);
            }
        }
        if (largest == OUTCOME_COMPLETED) {
            document_append(document, is_first ? "no task missed." : ".");
            return;
        }
        is_written[largest] = true;
        document_append(document, "%s%s%s as %s (%s)", is_first ? "" : "; ",
                        format_in_unit(AXIS_FRACTION, max_fraction).text,
                        is_first ? " of the tasks missed" : "", get_outcome_name(largest),
                        metric_table[get_outcome_metric(largest)].help);
    }
}

static const char *get_outcome_title(enum outcome outcome) {
    static const char *const titles[OUTCOME_COUNT] = {
        [OUTCOME_INSUFFICIENT_MEMORY] = "fits no node",
        [OUTCOME_DEADLINE_INFEASIBLE] = "no node is fast enough",
        [OUTCOME_EXCEEDS_SCALABLE_NODE] = "fits only unscaled nodes",
        [OUTCOME_NO_CAPACITY] = "no capacity in time",
        [OUTCOME_LOST] = "node went offline",
        [OUTCOME_FAILED] = "node failed it",
        [OUTCOME_UNDECIDED] = "vote undecided",
        [OUTCOME_BLOCKED] = "parent task missed",
        [OUTCOME_LATE] = "finished late"};
    return titles[outcome];
}

/* Every cause has a series, named only if it occurs, so that it always has the same color. */
static void draw_miss_bars(struct document *document, const struct result_grid *grid,
                           const uint32_t *configs, struct axis rows, double *fractions) {
    const size_t count = rows.name_count;
    struct series series[OUTCOME_COUNT - FIRST_MISS];
    bool has_misses = false;
    for (uint32_t i = 0; i < COUNT_OF(series); i++, fractions += count) {
        series[i] = (struct series){nullptr, count, .y = fractions};
        for (size_t row = 0; row < count; row++) {
            fractions[row] = get_miss_fraction(grid, configs[row], FIRST_MISS + i);
            if (fractions[row] > 0)
                series[i].name = get_outcome_title(FIRST_MISS + i);
        }
        has_misses |= series[i].name != nullptr;
    }
    const struct chart chart = {
        "Missed tasks by cause", rows, {"share of all tasks", AXIS_FRACTION}, "cause", series,
        COUNT_OF(series)};
    if (has_misses)
        draw_stacked_bar_chart(document_add_figure(document, "misses", chart.title), &chart);
}

bool draw_misses(const struct report_context *report, const struct result_grid *grid,
                 const uint32_t *configs, size_t count, struct error *error) {
    double *fractions = nullptr;
    const char **names = nullptr;
    struct buffer text = {}; /* the axis label and then each row's name, each with its NUL */
    for (uint32_t i = 0; i < grid->factor_count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", get_factor_name(&grid->factors[i]).text);
    buffer_add_byte(&text, '\0');
    for (size_t row = 0; row < count; row++) {
        for (uint32_t i = 0; i < grid->factor_count; i++)
            buffer_printf(&text, "%s%s", i ? ", " : "",
                          grid->factors[i].labels[grid->factors[i].levels[configs[row]]]);
        buffer_add_string(&text, grid->factor_count ? "" : "misses");
        buffer_add_byte(&text, '\0');
    }
    const bool ok =
        (!text.failed && ARRAY_NEW(fractions, count * OUTCOME_COUNT) && ARRAY_NEW(names, count)) ||
        fail_memory(error);
    for (size_t row = 0; ok && row < count; row++)
        names[row] = strchr(row ? names[row - 1] : text.data, '\0') + 1;
    if (ok)
        draw_miss_bars(report->document, grid, configs,
                       (struct axis){text.data, .names = names, .name_count = count}, fractions);
    free(fractions);
    free(names);
    buffer_destroy(&text);
    return ok;
}

static void write_factors(struct document *document, const struct result_grid *grid) {
    document_add_label(document, "Varied");
    for (const struct factor *factor = grid->factors; factor < grid->factors + grid->factor_count;
         factor++) {
        document_add_sentence(document, "%s: %s", get_factor_name(factor).text, factor->labels[0]);
        if (factor->count > MAX_LISTED_LEVELS)
            document_append(document, " to %s (%u values)", factor->labels[factor->count - 1],
                            factor->count);
        for (uint32_t level = 1; factor->count <= MAX_LISTED_LEVELS && level < factor->count;
             level++)
            document_append(document, "; %s", factor->labels[level]);
    }
    document_begin_sentence(document);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (grid->is_dependent[id])
            document_append(document, "%s%s",
                            document_get_text(document)->size ? ", "
                                                              : "changing along with these: ",
                            setting_get_flag(id).text);
}

void write_assumption_section(const struct report_context *report, const struct result_grid *grid,
                              uint32_t config) {
    const struct settings *settings = &grid->settings[config];
    struct document *document = report->document;
    add_section_heading(report, "Assumptions");
    write_factors(document, grid);
    document_add_label(document, "Model");
    if (grid->factor_count) {
        document_append(document, "shown for ");
        result_grid_write_name(document_get_text(document), grid, config, nullptr, nullptr);
    }
    document_begin_sentence(document);
    if (settings->workload.size)
        document_append(document, "built-in workload %.*s; ", FULL_TEXT_ARGS(settings->workload));
    document_append(document, "fleet %.*s", FULL_TEXT_ARGS(settings->fleet));
    if (settings->nodes != SETTING_NONE)
        document_append(document, "; nodes %s", format_count((double)settings->nodes).text);
    write_scale_caveat(document, settings);
    write_assumptions(document, settings);
}

void write_uncertainty(struct document *document, const struct result_grid *results) {
    document_add_label(document, "Uncertainty");
    if (!result_grid_has_intervals(results) && has_other_value(&results->rows, "deterministic", 1))
        document_append(document, "one replication, so the results vary with --seed");
    if (result_grid_has_intervals(results))
        document_append(document,
                        "95%% confidence intervals, by Student's t over replications, cover "
                        "the model's random draws, and not the choice of trace");
}
