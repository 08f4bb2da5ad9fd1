/* The evidence is in sentences for one configuration, and in a table for several. */
#include "report/summary/sizing.h"

#include "report/summary/calibration.h"
#include "report/summary/comparison.h"
#include "report/summary/terms.h"

constexpr uint32_t MAX_INFEASIBLE_EXPLAINED = 3;

static const struct metric_constraint *get_primary_constraint(const struct sizing_result *result) {
    return &result->search.goal.constraints[0];
}

static enum metric_id get_primary_metric(const struct sizing_result *result) {
    return get_primary_constraint(result)->metric;
}

static bool is_feasible(const struct sizing_result *result) {
    return !isnan(result->nodes);
}

static void write_goal(struct document *document, const struct sizing_result *result) {
    const struct metric_constraint *primary = get_primary_constraint(result);
    write_constraint(document_get_text(document), primary->metric, primary->at_most,
                     primary->bound);
    if (get_group_dimension_name(result->config))
        document_append(document, " in every %s", get_group_dimension_name(result->config));
}

static void write_node_count(struct document *document, const struct sizing_result *result) {
    const double fixed_count = get_fixed_node_count(result->config->fleet_spec);
    document_append(document, "%s node%s", format_count(result->nodes).text,
                    get_plural_suffix(result->nodes));
    if (fixed_count > 0)
        document_append(document, ", beside the %s that --nodes does not scale,",
                        format_count(fixed_count).text);
}

static bool has_node_range(const struct sizing_result *result) {
    return fabs(result->uncalibrated_nodes - result->nodes) > 0;
}

/* Writes the answer, as "226 to 290" if it is a range. */
static void write_node_range(struct buffer *out, const struct sizing_result *result) {
    if (has_node_range(result))
        buffer_printf(out, "%s to ",
                      format_count(fmin(result->nodes, result->uncalibrated_nodes)).text);
    buffer_add_string(out, format_count(fmax(result->nodes, result->uncalibrated_nodes)).text);
}

static void write_best_attainable(struct document *document, const struct sizing_result *result) {
    if (!isnan(result->best_attainable))
        document_append(document, " (the best attainable is about %s)",
                        format_metric(get_primary_metric(result), result->best_attainable).text);
}

static bool allows_unlimited_waits(const struct sizing_result *result) {
    return metric_is_hit_rate(get_primary_metric(result)) && !result->config->settings.deadlines;
}

/* Appends a sentence if a secondary constraint decides the answer. */
static void write_deciding_constraint(struct document *document,
                                      const struct node_count_search *search) {
    const uint32_t index = search_find_deciding_constraint(search);
    if (!index)
        return;
    const struct metric_constraint *constraint = &search->goal.constraints[index];
    const double failed_count = (double)search->largest_failed;
    document_append(document, " The further target of ");
    write_constraint(document_get_text(document), constraint->metric, constraint->at_most,
                     constraint->bound);
    document_append(document, " decides this count: with %s node%s it is %s.",
                    format_count(failed_count).text, get_plural_suffix(failed_count),
                    format_metric(constraint->metric, search->bracket.failed.values[index]).text);
}

static void write_single_verdict(struct document *document, const struct sizing_result *result,
                                 bool is_only_goal) {
    if (!is_feasible(result)) {
        document_append_clause(document, " ", "The target of ");
        write_goal(document, result);
        document_append(document, " is infeasible");
        write_best_attainable(document, result);
        if (is_only_goal)
            document_append(document, ": %s", buffer_string(&result->cause));
        document_append(document, ".");
        return;
    }
    document_append_clause(document, " ", "%s", "");
    if (has_node_range(result)) {
        document_append(document, "From ");
        write_node_range(document_get_text(document), result);
        document_append(document, " nodes are needed for ");
    } else if (calibration_is_poor(result->config->calibration)) {
        document_append(document, is_replay_optimistic(result->config->calibration) ? "At least "
                                                                                    : "At most ");
        write_node_count(document, result);
        document_append(document, " %s needed for ", result->nodes == 1 ? "is" : "are");
    } else {
        write_node_count(document, result);
        document_append(document, " %s enough for ", result->nodes == 1 ? "is" : "are");
    }
    write_goal(document, result);
    if (has_node_range(result))
        document_append(document, ": %s with calibration, and %s without",
                        format_count(result->nodes).text,
                        format_count(result->uncalibrated_nodes).text);
    if (allows_unlimited_waits(result) && result->means.wait_p95 > 0)
        document_append(document, ", but the 95th-percentile wait is %s",
                        format_seconds(result->means.wait_p95).text);
    document_append(document, ".");
    if (is_only_goal && result->means.work_hit_rate < fmin(0.9, result->means.hit_rate))
        document_append(document, " However, %s of the work still misses.",
                        format_percent(1 - result->means.work_hit_rate).text);
    else if (is_only_goal)
        write_deciding_constraint(document, &result->search);
}

/* The results of the first goal: how many are feasible, and those at the extremes. */
struct result_range {
    uint32_t count;
    uint32_t feasible_count;
    const struct sizing_result *smallest, *largest, *cheapest;
};

static struct result_range find_result_range(const struct sizing *sizing) {
    struct result_range range = {};
    uint32_t ranking_count = 0;
    for (const struct sizing_result *result = sizing->results;
         result < sizing->results + sizing->result_count; result++) {
        if (get_primary_metric(result) != sizing->goals[0].constraints[0].metric)
            continue;
        range.count++;
        if (!is_feasible(result))
            continue;
        range.feasible_count++;
        if (!range.smallest || result->nodes < range.smallest->nodes)
            range.smallest = result;
        if (!range.largest || result->nodes > range.largest->nodes)
            range.largest = result;
        if (result->cost_rank == 1 && (!range.cheapest || range.cheapest->group != result->group)) {
            range.cheapest = result;
            ranking_count++;
        }
    }
    /* Fleets are ranked only among configurations that are otherwise equal. */
    if (ranking_count > 1)
        range.cheapest = nullptr;
    return range;
}

static void write_range_verdict(struct document *document, const struct sizing *sizing,
                                const struct varied_settings *varied) {
    const struct result_range range = find_result_range(sizing);
    document_append(document, "For ");
    write_goal(document, sizing->results);
    if (!range.feasible_count) {
        document_append(document, ", all %u configurations are infeasible.", range.count);
        return;
    }
    const struct sizing_result *first = range.cheapest ? range.cheapest : range.smallest;
    document_append(document, ", the %s is ",
                    range.cheapest                        ? "cheapest answer"
                    : first->nodes < range.largest->nodes ? "smallest answer"
                                                          : "answer");
    write_node_range(document_get_text(document), first);
    document_append(document, " node%s", get_plural_suffix(first->nodes));
    if (range.cheapest || range.feasible_count == 1 || first->nodes < range.largest->nodes)
        write_config_name(document, varied, &first->config->settings);
    if (range.cheapest) {
        document_append(document, ", at a cost of %s", format_amount(first->price).text);
    } else if (first->nodes < range.largest->nodes) {
        document_append(document, ", and the largest is ");
        write_node_range(document_get_text(document), range.largest);
        write_config_name(document, varied, &range.largest->config->settings);
    }
    const uint32_t infeasible_count = range.count - range.feasible_count;
    document_append(document, ".");
    if (infeasible_count)
        document_append(document, " %u of the %u configurations %s infeasible.", infeasible_count,
                        range.count, infeasible_count == 1 ? "is" : "are");
}

static void write_hit_rates(struct document *document, const struct sizing_result *result) {
    document_append(document, "hit rate %s by count",
                    format_metric(METRIC_hit_rate, result->means.hit_rate).text);
    if (!isnan(result->means.work_hit_rate))
        document_append(document, " and %s by work",
                        format_metric(METRIC_hit_rate, result->means.work_hit_rate).text);
}

static void write_feasible_evidence(struct document *document, const struct sizing_result *result) {
    const enum metric_id metric = get_primary_metric(result);
    const double largest_failed = get_largest_failed_count(result);
    const double load_ratio =
        get_load_ratio(result->loads.by_resource[result->loads.bottleneck_resource]);
    document_append(document, "%s node%s; ", format_count(result->nodes).text,
                    get_plural_suffix(result->nodes));
    if (isnan(largest_failed))
        document_append(document, "there can be no fewer");
    else
        document_append(document, "the largest count that failed is %s",
                        format_count(largest_failed).text);
    document_add_sentence(document, "%s ", get_metric_title(metric).text);
    write_estimate(document_get_text(document), metric, make_estimate(&result->metric_stats),
                   false);
    if (metric == METRIC_hit_rate && !isnan(result->means.work_hit_rate)) {
        document_append(document, "; %s by work", format_percent(result->means.work_hit_rate).text);
    } else if (metric == METRIC_work_hit_rate) {
        document_append(document, "; %s by count", format_percent(result->means.hit_rate).text);
    } else if (metric != METRIC_hit_rate && result->means.hit_rate < 1) {
        document_append(document, "; ");
        write_hit_rates(document, result);
    }
    document_add_sentence(document, "bottleneck: %s, ", get_bottleneck_name(result));
    if (load_ratio > 1 && isfinite(load_ratio))
        document_append(document, "with peak demand at %s of capacity",
                        format_percent(load_ratio).text);
    else
        document_append(document, "with %s headroom at peak demand",
                        format_percent(get_headroom_fraction(result)).text);
    document_begin_sentence(document);
    if (!isnan(result->means.cost))
        document_append(document, "running cost %s", format_amount(result->means.cost).text);
    if (!isnan(result->means.purchase_cost))
        document_append_clause(document, "; ", "purchase price %s",
                               format_amount(result->means.purchase_cost).text);
}

static void write_sentence_evidence(struct document *document, const struct sizing *sizing) {
    const bool is_only_goal = sizing->goal_count == 1;
    for (uint32_t i = 0; i < sizing->result_count; i++) {
        const struct sizing_result *result = &sizing->results[i];
        document_add_label(document, is_only_goal ? "Evidence" : i ? "By work" : "By count");
        if (is_feasible(result)) {
            write_feasible_evidence(document, result);
            continue;
        }
        if (!is_only_goal)
            document_append(document, "infeasible: %s", buffer_string(&result->cause));
        if (isnan(result->means.hit_rate))
            continue;
        document_add_sentence(document, "at %s nodes, the most tried: ",
                              format_count(get_largest_failed_count(result)).text);
        write_hit_rates(document, result);
    }
    document_add_label(document, "Estimate");
    document_set_block_omission(document, OMIT_FIRST, "the peak estimate");
    document_append(document, "aggregate peak demand equals the capacity of %s node%s",
                    format_count((double)sizing->results[0].search.peak_estimate).text,
                    get_plural_suffix((double)sizing->results[0].search.peak_estimate));
}

/* The columns that only some sizings have. */
struct optional_columns {
    bool metric;
    bool hit_rates;
    bool fixed;
    bool bottleneck; /* and headroom */
    bool cost;
    bool purchase_cost;
    bool rank;
    bool best_attainable;
};

static struct optional_columns choose_columns(const struct sizing *sizing) {
    const enum metric_id metric = get_primary_metric(sizing->results);
    const bool is_hit_rate = metric == METRIC_hit_rate || metric == METRIC_work_hit_rate;
    struct optional_columns columns = {.metric = !is_hit_rate, .hit_rates = is_hit_rate};
    for (const struct sizing_result *result = sizing->results;
         result < sizing->results + sizing->result_count; result++) {
        columns.hit_rates |= result->means.hit_rate < 1;
        columns.fixed |= get_fixed_node_count(result->config->fleet_spec) > 0;
        columns.bottleneck |= is_feasible(result);
        columns.cost |= !isnan(result->means.cost);
        columns.purchase_cost |= !isnan(result->means.purchase_cost);
        columns.rank |= !isnan(result->cost_rank);
        columns.best_attainable |= !isnan(result->best_attainable);
    }
    return columns;
}

/* The same calls write the header, with `is_header`, and then each row. */
static void add_field(struct table *table, bool is_header, const char *name, struct value value) {
    if (is_header)
        table_add_column(table, name);
    else
        table_add(table, value);
}

static void add_mean_field(struct table *table, bool is_header, const struct sizing_result *result,
                           enum metric_id metric) {
    add_field(table, is_header, metric_table[metric].name,
              value_string(format_metric_cell(metric, result->means.values[metric]).text));
}

static void add_fields(struct table *table, bool is_header, const struct sizing_result *result,
                       const struct sizing *sizing, struct optional_columns columns) {
    const enum metric_id metric = get_primary_metric(result);
    const double headroom = get_headroom_fraction(result);
    if (sizing->goal_count > 1)
        add_field(table, is_header, "target",
                  value_string(metric == METRIC_hit_rate ? "by count" : "by work"));
    add_field(table, is_header, "nodes",
              is_feasible(result) ? value_real(result->nodes) : value_string("infeasible"));
    if (sizing->uncalibrated)
        add_field(table, is_header, "uncalibrated", value_real(result->uncalibrated_nodes));
    if (columns.fixed)
        add_field(table, is_header, "fixed",
                  value_integer(get_fixed_node_count(result->config->fleet_spec)));
    if (columns.metric)
        add_mean_field(table, is_header, result, metric);
    if (columns.hit_rates) {
        add_mean_field(table, is_header, result, METRIC_hit_rate);
        add_mean_field(table, is_header, result, METRIC_work_hit_rate);
    }
    if (columns.bottleneck) {
        add_field(table, is_header, "bottleneck", value_string(get_bottleneck_name(result)));
        add_field(table, is_header, "headroom",
                  value_string(isnan(headroom) ? "" : format_percent(headroom).text));
    }
    if (columns.cost)
        add_mean_field(table, is_header, result, METRIC_cost);
    if (columns.purchase_cost)
        add_mean_field(table, is_header, result, METRIC_purchase_cost);
    if (columns.rank)
        add_field(table, is_header, "rank", value_real(result->cost_rank));
    if (columns.best_attainable)
        add_field(table, is_header, "attainable",
                  value_string(format_metric_cell(metric, result->best_attainable).text));
}

static void write_infeasible_causes(struct document *document, const struct sizing *sizing,
                                    const struct varied_settings *varied) {
    uint32_t count = 0;
    document_add_label(document, "Causes");
    for (const struct sizing_result *result = sizing->results;
         result < sizing->results + sizing->result_count; result++) {
        if (is_feasible(result) || (++count > MAX_INFEASIBLE_EXPLAINED && !document->verbose))
            continue;
        document_add_sentence(document, "infeasible");
        document_set_sentence_omission(document, count > 1 ? OMIT_FIRST : OMIT_LAST, "causes");
        write_config_name(document, varied, &result->config->settings);
        document_append(document, ": %s%s%s", buffer_string(&result->cause),
                        result->recommendation.size ? "; " : "",
                        buffer_string(&result->recommendation));
    }
    if (count <= MAX_INFEASIBLE_EXPLAINED || document->verbose)
        return;
    document_add_sentence(document, "--verbose explains the others");
    document_set_sentence_omission(document, OMIT_FIRST, "causes");
}

static void write_table_evidence(struct document *document, const struct sizing *sizing,
                                 const struct varied_settings *varied) {
    const struct optional_columns columns = choose_columns(sizing);
    struct table *table = document_add_table(document);
    document_set_block_omission(document, OMIT_MIDDLE_ROWS, "the other rows");
    add_setting_columns(table, varied);
    add_fields(table, true, sizing->results, sizing, columns);
    for (uint32_t i = 0; i < sizing->result_count; i++) {
        add_setting_values(table, varied, &sizing->results[i].config->settings);
        add_fields(table, false, &sizing->results[i], sizing, columns);
    }
    document_add_label(document, "Columns");
    document_set_block_omission(document, OMIT_FIRST, "a key to the columns");
    if (columns.fixed)
        document_append(document, "fixed: the nodes that --nodes does not scale");
    if (columns.bottleneck)
        document_append_clause(document, "; ", "headroom: capacity above peak demand");
    write_infeasible_causes(document, sizing, varied);
}

static void write_target(struct document *document, const struct sizing *sizing) {
    const struct constraint_set *goal = &sizing->results[0].search.goal;
    document_add_label(document, "Target");
    for (uint32_t i = 1; i < goal->count; i++) {
        const struct metric_constraint *constraint = &goal->constraints[i];
        document_append(document, i > 1 ? ", " : "also ");
        write_constraint(document_get_text(document), constraint->metric, constraint->at_most,
                         constraint->bound);
    }
    if (document->verbose && !sizing->results[0].config->is_deterministic)
        document_add_sentence(document,
                              "an answer meets it with its whole 95%% confidence interval, on "
                              "replications that took no part in the search");
}

static void write_caveats(struct document *document, const struct sizing_summary *summary) {
    const double recorded_p95 = summary->sizing->results[0].means.recorded_wait_p95;
    if (summary->grid->window_count)
        document_add_sentence(document, "each window is replayed on its own, and windows without "
                                        "a task are omitted");
    if (allows_unlimited_waits(summary->sizing->results))
        document_add_sentence(document, "without deadlines, a hit rate does not limit waits");
    if (isnan(recorded_p95) || calibration_exists(summary->grid->configs->calibration) ||
        !metric_counts_only_hits(get_primary_metric(summary->sizing->results)))
        return;
    document_add_sentence(document, "the log's limits and outages are not modelled, so take a "
                                    "target from the replay of today's fleet, not from the log");
    if (summary->grid->config_count == 1)
        document_append(document, " (recorded 95th-percentile wait: %s)",
                        format_seconds(recorded_p95).text);
}

/* Recommends a hit rate below the default of a goal on waits, if that default decides `answer`. */
static void write_lower_target_command(struct document *document,
                                       const struct sizing_summary *summary,
                                       const struct sizing_result *answer) {
    const struct node_count_search *search = &answer->search;
    const uint32_t index = search_find_deciding_constraint(search);
    if (!index || !summary->sizing->requires_completion ||
        search->goal.constraints[index].metric != METRIC_hit_rate)
        return;
    const double target = floor(1000 * search->bracket.failed.values[index]) / 1000;
    struct recommendation_list list = {};
    write_suggested_command(document, (struct suggested_command){
                                          "size", summary->invocation, &answer->config->settings,
                                          add_recommendation(&list, RECOMMEND_RUNNABLE_TASKS_ONLY,
                                                             format_option_value(target).text),
                                          .omits_nodes = true, .repeats_options = true});
}

/* Recommends changes if no configuration meets some goal, and otherwise replays the answer. */
static void write_next_steps(struct document *document, const struct sizing_summary *summary) {
    const struct sizing *sizing = summary->sizing;
    const struct result_range range = find_result_range(sizing);
    const struct sizing_result *infeasible = range.feasible_count ? nullptr : sizing->results;
    if (!infeasible && summary->grid->config_count == 1 &&
        !is_feasible(&sizing->results[sizing->result_count - 1]))
        infeasible = &sizing->results[sizing->result_count - 1];
    document_add_label(document, LABEL_NEXT);
    for (size_t i = 0; infeasible && i < infeasible->recommendations.count; i++)
        write_suggested_command(
            document,
            (struct suggested_command){"size", summary->invocation, &infeasible->config->settings,
                                       &infeasible->recommendations.items[i], .omits_nodes = true,
                                       .repeats_options = true});
    if (infeasible || (range.count > 1 && !range.cheapest))
        return;
    const struct sizing_result *answer = range.cheapest ? range.cheapest : range.smallest;
    document_add_sentence(document, "replay the answer:");
    write_suggested_command(document, (struct suggested_command){"replay", summary->invocation,
                                                                 &answer->config->settings,
                                                                 .omits_nodes = true});
    document_append(document, " --nodes %.0f", answer->nodes);
    if (summary->grid->config_count == 1)
        write_lower_target_command(document, summary, answer);
}

void write_sizing_summary(struct document *document, const struct sizing_summary *summary) {
    const struct sizing *sizing = summary->sizing;
    const struct varied_settings varied = find_varied_settings(summary->grid, SETTING_nodes);
    document_add_verdict(document, "%s", "");
    if (summary->grid->config_count == 1) {
        for (uint32_t i = 0; i < sizing->result_count; i++)
            write_single_verdict(document, &sizing->results[i], sizing->goal_count == 1);
        write_sentence_evidence(document, sizing);
    } else {
        write_range_verdict(document, sizing, &varied);
        write_table_evidence(document, sizing, &varied);
    }
    append_held_out_error(document, summary->grid->configs->calibration, sizing->uncalibrated);
    write_target(document, sizing);
    write_grid_inputs(document, &varied, summary->trace, summary->demand);
    write_caveats(document, summary);
    write_next_steps(document, summary);
}
