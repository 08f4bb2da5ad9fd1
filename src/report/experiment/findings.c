#include "report/experiment/findings.h"

constexpr uint32_t MAX_ALTERNATIVES = 6;

/* A curve has reached a plateau once it stays within this fraction of its total change. */
constexpr double PLATEAU_TOLERANCE = 0.02;

/* The mean of `config`, negated if lower is better. */
static double get_score(const struct metric_series *series, uint32_t config) {
    const double mean = metric_series_get(series, config).mean;
    return metric_table[series->id].better == BETTER_LOWER ? -mean : mean;
}

uint32_t find_extreme_config(const struct result_grid *grid, const struct metric_series *series,
                             bool best) {
    uint32_t found[2] = {NO_INDEX, NO_INDEX}; /* among the unfinished, and the finished */
    for (uint32_t config = 0; config < grid->count; config++) {
        if (isnan(get_score(series, config)))
            continue;
        uint32_t *extreme = &found[result_grid_is_finished(grid, config)];
        const double difference = get_score(series, config) - get_score(series, *extreme);
        if (*extreme == NO_INDEX || (best ? difference > 0 : difference < 0))
            *extreme = config;
    }
    return found[found[1] != NO_INDEX];
}

/* A wait counts only the tasks that ran, so it is written with their fraction. */
static void write_config_value(struct document *document, const struct result_grid *grid,
                               const struct metric_series *series, uint32_t config) {
    const double hit_rate = table_get_number(&grid->rows, config, "hit_rate");
    const enum metric_id id = series->id;
    write_estimate(document_get_text(document), id, metric_series_get(series, config), false);
    if (hit_rate < 1 && metric_counts_only_hits(id))
        document_append(document, " (over the %s of tasks that %s)", format_percent(hit_rate).text,
                        get_hit_predicate(table_get_number(&grid->rows, config, "miss_late")));
    if (!result_grid_is_finished(grid, config))
        document_append(document, " (unfinished)");
}

static void write_ties(struct document *document, const struct result_grid *grid,
                       const struct metric_series *series, uint32_t best) {
    uint32_t ties = 0;
    for (uint32_t config = 0; config < grid->count; config++) {
        const struct estimate change = metric_series_get_difference(series, best, config);
        ties += config != best && !isnan(change.margin) && !estimate_is_significant(change);
    }
    if (ties)
        document_append(document,
                        " %s other configuration%s not differ significantly from the best.",
                        format_count(ties).text, ties == 1 ? " does" : "s do");
}

void write_metric_range(struct document *document, const struct result_grid *grid,
                        const struct metric_series *series) {
    const uint32_t best = find_extreme_config(grid, series, true);
    const uint32_t worst = find_extreme_config(grid, series, false);
    const bool is_lower_better = metric_table[series->id].better == BETTER_LOWER;
    document_append(document, "%s: ", capitalize(get_metric_title(series->id)).text);
    if (best == NO_INDEX) {
        document_append(document, "no run has a value for this.");
        return;
    }
    if (get_score(series, best) == get_score(series, worst)) {
        write_config_value(document, grid, series, best);
        document_append(document, grid->count > 1 ? " in every finished configuration." : ".");
        return;
    }
    for (int end = 0; end < 2; end++) {
        document_append(document, "%s%s at ", end ? "; " : "",
                        is_lower_better == !end ? "lowest" : "highest");
        write_config_value(document, grid, series, end ? worst : best);
        document_append(document, ", with ");
        result_grid_write_name(document_get_text(document), grid, end ? worst : best, nullptr,
                               nullptr);
    }
    document_append(document, ".");
    write_ties(document, grid, series, best);
}

static void write_difference(struct document *document, const struct metric_series *series,
                             uint32_t from, uint32_t to) {
    const struct estimate change = metric_series_get_difference(series, from, to);
    const enum metric_id id = series->id;
    document_append(document, "%s%s", change.mean > 0 ? "+" : "",
                    format_metric_difference(id, change.mean).text);
    if (change.margin > 0)
        document_append(document, " (95%% confidence interval %s to %s%s)",
                        format_metric_difference(id, change.mean - change.margin).text,
                        format_metric_difference(id, change.mean + change.margin).text,
                        estimate_is_significant(change) ? "" : ", so not significant");
}

static void write_curve_shape(struct document *document, const struct result_grid *grid,
                              const struct metric_series *series, const struct factor *factor,
                              uint32_t anchor) {
    const uint32_t first = result_grid_move(grid, anchor, factor, 0);
    const uint32_t last = result_grid_move(grid, anchor, factor, factor->count - 1);
    const double end = metric_series_get(series, last).mean;
    const double tolerance = PLATEAU_TOLERANCE * fabs(end - metric_series_get(series, first).mean);
    double max_distance = 0;
    uint32_t level = factor->count - 1;
    for (; level > 1; level--) {
        const uint32_t config = result_grid_move(grid, anchor, factor, level - 1);
        const double distance = fabs(metric_series_get(series, config).mean - end);
        if (!(distance <= tolerance))
            break;
        max_distance = fmax(max_distance, distance);
    }
    const struct estimate over_first = metric_series_get_difference(series, first, anchor);
    const struct estimate over_last = metric_series_get_difference(series, last, anchor);
    const struct estimate total_change = metric_series_get_difference(series, first, last);
    if (level + 1 < factor->count && tolerance > 0 &&
        (total_change.count == 1 || estimate_is_significant(total_change))) {
        document_append(document, " It levels off at %s, and from there stays ",
                        factor->labels[level]);
        if (max_distance > 0)
            document_append(document, "within %s of its last value.",
                            format_metric_difference(series->id, max_distance).text);
        else
            document_append(document, "the same.");
    } else if (estimate_is_significant(over_first) && estimate_is_significant(over_last) &&
               over_first.mean * over_last.mean > 0) {
        document_append(document, " It is %s in between, at %s.",
                        over_first.mean > 0 ? "highest" : "lowest",
                        factor->labels[factor->levels[anchor]]);
    }
}

/* Counts in which direction the step of `factor` from level `from` to `to` goes, over
 * comparison_count combinations of the other factors. */
static void write_effect_consistency(struct document *document, const struct result_grid *grid,
                                     const struct metric_series *series,
                                     const struct factor *factor, uint32_t from, uint32_t to) {
    uint32_t counts[2] = {0}; /* significant decreases, and significant increases */
    uint32_t examples[2] = {0};
    uint32_t comparison_count = 0;
    for (uint32_t config = 0; config < grid->count; config++) {
        if (factor->levels[config] != from)
            continue;
        const struct estimate change = metric_series_get_difference(
            series, config, result_grid_move(grid, config, factor, to));
        comparison_count += isnan(change.margin) ? 0 : 1;
        if (estimate_is_significant(change) && counts[change.mean > 0]++ == 0)
            examples[change.mean > 0] = config;
    }
    if (comparison_count < 2)
        return;
    document_append(
        document,
        " Of %s choices of the other settings, going from %s to %s significantly raises it in "
        "%s and lowers it in %s",
        format_count(comparison_count).text, factor->labels[from], factor->labels[to],
        format_count(counts[1]).text, format_count(counts[0]).text);
    if (counts[0] && counts[1]) {
        const bool rarer = counts[1] < counts[0];
        document_append(document, "; it %s with ", rarer ? "rises" : "falls");
        result_grid_write_name(document_get_text(document), grid, examples[rarer], factor, nullptr);
        document_append(document, "%s", counts[rarer] > 1 ? ", for example" : "");
    }
    document_append(document, ".");
}

static void write_numeric_effect(struct document *document, const struct result_grid *grid,
                                 const struct metric_series *series, const struct factor *factor,
                                 uint32_t anchor) {
    const uint32_t top = factor->count - 1;
    const uint32_t first = result_grid_move(grid, anchor, factor, 0);
    const uint32_t last = result_grid_move(grid, anchor, factor, top);
    if (!metric_series_get_difference(series, first, last).count) {
        document_append(document, "%s and %s have no replication in common to compare.",
                        factor->labels[0], factor->labels[top]);
        return;
    }
    document_append(document, "from %s to %s, %s goes from %s to %s, a paired change of ",
                    factor->labels[0], factor->labels[top], get_metric_title(series->id).text,
                    format_metric(series->id, metric_series_get(series, first).mean).text,
                    format_metric(series->id, metric_series_get(series, last).mean).text);
    write_difference(document, series, first, last);
    document_append(document, ".");
    write_curve_shape(document, grid, series, factor, anchor);
    write_effect_consistency(document, grid, series, factor, 0, top);
}

static void write_categorical_effect(struct document *document, const struct result_grid *grid,
                                     const struct metric_series *series,
                                     const struct factor *factor, uint32_t anchor) {
    const uint32_t anchor_level = factor->levels[anchor];
    uint32_t written_count = 0;
    uint32_t closest = NO_INDEX;
    document_append(document, "%s gives %s %s", factor->labels[anchor_level],
                    get_metric_title(series->id).text,
                    format_metric(series->id, metric_series_get(series, anchor).mean).text);
    for (uint32_t level = 0; level < factor->count; level++) {
        const uint32_t alternative = result_grid_move(grid, anchor, factor, level);
        if (level == anchor_level ||
            !metric_series_get_difference(series, anchor, alternative).count)
            continue;
        if (closest == NO_INDEX || get_score(series, alternative) > get_score(series, closest))
            closest = alternative;
        if (written_count++ >= MAX_ALTERNATIVES)
            continue;
        document_append(document, "%s%s ", written_count == 1 ? ". Paired with that, " : "; ",
                        factor->labels[level]);
        document_append(document, written_count == 1 ? "differs by " : "by ");
        write_difference(document, series, anchor, alternative);
    }
    document_append(document, written_count > MAX_ALTERNATIVES ? "; the tables have more." : ".");
    if (closest != NO_INDEX)
        write_effect_consistency(document, grid, series, factor, factor->levels[closest],
                                 anchor_level);
}

/* The best configuration of the line along `factor` on which finished configurations differ most.
 * The overall best is often unloaded, and there no factor has an effect. */
static uint32_t find_largest_effect(const struct result_grid *grid,
                                    const struct metric_series *series,
                                    const struct factor *factor) {
    uint32_t found = find_extreme_config(grid, series, true);
    double widest = 0;
    for (uint32_t start = 0; start < grid->count; start++) {
        struct axis range = {0};
        uint32_t best = NO_INDEX;
        for (uint32_t level = 0; factor->levels[start] == 0 && level < factor->count; level++) {
            const uint32_t config = result_grid_move(grid, start, factor, level);
            if (config == NO_INDEX || !result_grid_is_finished(grid, config) ||
                isnan(get_score(series, config)))
                continue;
            if (best == NO_INDEX || get_score(series, config) > get_score(series, best))
                best = config;
            axis_include(&range, get_score(series, config));
        }
        if (range.high - range.low > widest) {
            widest = range.high - range.low;
            found = best;
        }
    }
    return found;
}

void write_factor_effect(struct document *document, const struct result_grid *grid,
                         const struct metric_series *series, const struct factor *factor) {
    const uint32_t anchor = find_largest_effect(grid, series, factor);
    document_add_item(document, "Effect of the %s", get_setting_title(factor->id).text);
    if (grid->factor_count > 1) {
        document_append(document, ", which is largest with ");
        result_grid_write_name(document_get_text(document), grid, anchor, factor, nullptr);
    }
    document_append(document, ": ");
    (setting_table[factor->id].kind == KIND_NUMBER
         ? write_numeric_effect
         : write_categorical_effect)(document, grid, series, factor, anchor);
}
