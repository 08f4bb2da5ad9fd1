#include "experiment/sizing/infeasibility.h"

/* A cause is mentioned if it has this fraction of the largest cause's misses. */
constexpr double MIN_RELATIVE_FRACTION = 0.1;

static void explain_misses(const struct failed_search *search, struct buffer *cause,
                           struct recommendation_list *list) {
    const struct diagnosis *diagnosis = search->diagnosis;
    enum miss_cause causes[CAUSE_COUNT];
    if (!diagnosis || !rank_miss_causes(diagnosis, 0, causes))
        return;
    const size_t count = rank_miss_causes(
        diagnosis, MIN_RELATIVE_FRACTION * diagnosis->miss_fractions[causes[0]], causes);
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(cause, cause->size ? "; " : "");
        write_miss_cause(cause, diagnosis, causes[i]);
        recommend_for_cause(list, causes[i], diagnosis, search->config, search->means);
    }
    if (!list->count && causes[0] != CAUSE_SIZE && !recommend_no_hops(list, search->config))
        recommend_later_deadlines(list, &search->config->settings);
}

/* Recommends a bound that the mean `value` meets with a margin. */
static void recommend_looser_bound(const struct failed_search *search, double value,
                                   struct recommendation_list *list) {
    const struct metric_constraint *violated = search->violated;
    const bool is_fraction = metric_table[violated->metric].unit == UNIT_FRACTION;
    const double bound = !violated->at_most ? floor(99 * value) / 100
                         : is_fraction      ? fmin(1, ceil(110 * value) / 100)
                                            : ceil(11 * value / 10);
    if (!(bound > 0))
        return;
    const struct short_string text = format_option_value(bound);
    if (!violated->at_most)
        add_recommendation(
            list, search->is_primary ? RECOMMEND_LOWER_TARGET : RECOMMEND_RUNNABLE_TASKS_ONLY,
            text.text);
    else if (search->is_primary)
        add_recommendation(list, RECOMMEND_HIGHER_LIMIT, text.text);
    else if (violated->metric == METRIC_error_rate)
        add_recommendation(list, RECOMMEND_HIGHER_ERROR_LIMIT, text.text);
}

static void explain_plateau(const struct failed_search *search, struct buffer *cause,
                            struct recommendation_list *list) {
    const enum metric_id metric = search->violated->metric;
    const enum metric_unit unit = metric_table[metric].unit;
    const double value = search->means->values[metric];
    if (metric_is_hit_rate(metric) || (metric >= METRIC_miss_too_big && metric <= METRIC_miss_late))
        explain_misses(search, cause, list);
    if (!cause->size) {
        buffer_printf(cause, "%s is %s and has stopped improving with more nodes",
                      metric_table[metric].name,
                      (unit == UNIT_TIME       ? format_seconds(value)
                       : unit == UNIT_FRACTION ? format_percent(value)
                                               : format_amount(value))
                          .text);
        if (unit == UNIT_TIME && is_mostly_user_limited(search->means))
            buffer_printf(
                cause, ", because a per-user limit holds %s of the tasks",
                format_percent(search->means->user_limited_tasks / search->means->tasks).text);
        if (metric == METRIC_error_rate)
            recommend_verification(list, &search->config->settings, value);
        else if (unit == UNIT_TIME && !recommend_no_hops(list, search->config))
            recommend_fewer_restrictions(list, &search->config->settings);
    }
    /* A lower hit rate is the last resort, except where it only accompanies a limit on waits. */
    if (!list->count || !metric_is_hit_rate(metric) || !search->is_primary)
        recommend_looser_bound(search, value, list);
}

static void explain_search_limit(const struct failed_search *search, struct buffer *cause,
                                 struct recommendation_list *list) {
    const int64_t max_nodes = MIN(LIMIT_NODES, 10 * MAX(search->max_nodes, search->peak_estimate));
    buffer_printf(cause, "the search ended at its limit of %s nodes",
                  format_count((double)search->max_nodes).text);
    if (search->diagnosis && metric_is_hit_rate(search->violated->metric) &&
        1 - get_infeasible_fraction(search->diagnosis) < search->violated->bound)
        explain_misses(search, cause, list);
    if (max_nodes > search->max_nodes)
        add_recommendation(list, RECOMMEND_HIGHER_MAX_NODES,
                           format_option_value((double)max_nodes).text);
}

void explain_failed_search(const struct failed_search *search, struct buffer *cause,
                           struct recommendation_list *list, struct buffer *remedy) {
    const struct metric_constraint *violated = search->violated;
    const char *name = metric_table[violated->metric].name;
    const double mean = search->means->values[violated->metric];
    if (!search->exceeded_time_limit && isnan(mean)) {
        buffer_printf(cause, "%s does not apply to these runs", name);
        if (search->means->hits == 0)
            explain_misses(search, cause, list);
    } else if (violated->at_most ? mean <= violated->bound : mean >= violated->bound) {
        buffer_printf(cause, "the mean of %s meets the target, but its interval does not", name);
        add_recommendation(list, RECOMMEND_MORE_REPLICATIONS,
                           format_option_value(4.0 * search->replication_count).text);
    } else if (search->exceeded_time_limit || search->reached_max_nodes) {
        explain_search_limit(search, cause, list);
    } else {
        explain_plateau(search, cause, list);
    }
    write_recommendations(remedy, list);
}
