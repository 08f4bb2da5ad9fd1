#include "report/summary/replay/verdict.h"

#include "experiment/resource_load.h"

/* A higher error_rate gets a recommendation. */
constexpr double MAX_ERROR_RATE = 0.01;

/* Demand exceeds capacity from this ratio on, which is the first that does not print as 1. */
constexpr double MIN_OVERLOAD_RATIO = 1.005;

static const struct {
    const char *name; /* follows "the fleet's" */
    const char *unit;
} resource_terms[RESOURCE_COUNT] = {[RESOURCE_CPU] = {"cores", "cores"},
                                    [RESOURCE_MEMORY] = {"memory", "GB"},
                                    [RESOURCE_GPU] = {"GPUs", "GPUs"},
                                    [RESOURCE_NODES] = {"nodes", "concurrent tasks"}};

static struct resource_loads get_loads(const struct replay_summary *summary) {
    return compute_fleet_resource_loads(summary->demand, &summary->config->settings, summary->fleet,
                                        summary->metrics->online_share);
}

static double get_bottleneck_ratio(const struct resource_loads *loads) {
    return get_load_ratio(loads->by_resource[loads->bottleneck_resource]);
}

/* Without deadlines, every task must run. */
static double get_required_hit_rate(const union metrics *metrics) {
    return metrics->tasks_with_deadline > 0 ? SUFFICIENT_HIT_RATE : 1;
}

static bool is_sufficient(const union metrics *metrics) {
    return !(metrics->hit_rate < get_required_hit_rate(metrics));
}

/* The fraction of the tasks that no number of these nodes can run. A pool grows with its nodes. */
static double get_unfit_fraction(const struct replay_summary *summary) {
    return summary->config->settings.pool ? 0 : get_infeasible_fraction(summary->diagnosis);
}

static void write_deadline_outcome(struct document *document, const union metrics *metrics) {
    const bool misses_work = metrics->work_hit_rate < 0.9;
    document_add_verdict(document, "%s: %s of the tasks",
                         !is_sufficient(metrics) ? "This fleet is not sufficient"
                         : misses_work           ? "This fleet is sufficient by task count only"
                                                 : "This fleet is sufficient",
                         format_percent(metrics->hit_rate).text);
    if (!isnan(metrics->work_hit_rate))
        document_append(document, " and %s of the work",
                        format_percent(metrics->work_hit_rate).text);
    document_append(document, " meet their deadline");
}

static void write_wait_outcome(struct document *document, const union metrics *metrics) {
    if (metrics->hits == 0) {
        document_add_verdict(document, "This fleet is not sufficient: no task runs");
        return;
    }
    if (metrics->hits == metrics->tasks)
        document_add_verdict(document, "Every task runs");
    else
        document_add_verdict(document, "This fleet is not sufficient: %s of the tasks run",
                             format_percent(metrics->hit_rate).text);
    if (metrics->job_makespan_mean > 0)
        document_append(document, ", with a %sworkflow makespan of %s",
                        metrics->workflows > 1 ? "mean " : "",
                        format_seconds(metrics->job_makespan_mean).text);
    else if (metrics->wait_mean == 0)
        document_append(document, " without waiting");
    else
        document_append(document, ", with a mean wait of %s and a 95th-percentile wait of %s",
                        format_seconds(metrics->wait_mean).text,
                        format_seconds(metrics->wait_p95).text);
}

/* Appends the overload of the bottleneck, and returns whether there is any. */
static bool write_overload(struct document *document, const struct replay_summary *summary) {
    const struct resource_loads loads = get_loads(summary);
    const double load_ratio = get_bottleneck_ratio(&loads);
    if (load_ratio < MIN_OVERLOAD_RATIO || isinf(load_ratio))
        return false;
    document_append(document, " Peak demand is %s times the fleet's %s",
                    format_amount(load_ratio).text, resource_terms[loads.bottleneck_resource].name);
    return true;
}

/* Whether tasks can be rejected only because the fleet lacks the nodes to ever hold them. */
static bool is_too_wide(const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    return uses_cluster_scheduler(settings) && summary->metrics->tasks_with_deadline == 0 &&
           settings->queue_limit == SETTING_NONE;
}

static void write_miss_reason(struct document *document, const struct replay_summary *summary) {
    const struct diagnosis *diagnosis = summary->diagnosis;
    const double *fractions = diagnosis->miss_fractions;
    enum miss_cause causes[CAUSE_COUNT];
    if (!rank_miss_causes(diagnosis, 0, causes))
        return;
    const bool has_unfit_tasks =
        get_unfit_fraction(summary) > 1 - get_required_hit_rate(summary->metrics);
    const bool is_shortage = causes[0] == CAUSE_NO_CAPACITY ||
                             (summary->config->settings.pool && causes[0] < CAUSE_NO_CAPACITY);
    if (is_shortage && !has_unfit_tasks && is_too_wide(summary)) {
        document_append(document, " The others need more nodes, or other nodes, than it has.");
        return;
    }
    const bool is_capacity_shortage = is_shortage && !diagnosis->is_user_limited;
    const bool is_overloaded = is_capacity_shortage && write_overload(document, summary);
    if (has_unfit_tasks) {
        document_append(document, is_overloaded ? ", and " : " ");
        write_miss_cause(document_get_text(document), diagnosis,
                         fractions[CAUSE_SIZE] >= fractions[CAUSE_SPEED] ? CAUSE_SIZE
                                                                         : CAUSE_SPEED);
        if (get_unfit_fraction(summary) < 1)
            document_append(document,
                            ", so more such nodes cannot lift the hit rate above about %s",
                            format_percent(1 - get_unfit_fraction(summary)).text);
    } else if (!is_overloaded) {
        document_append(document, " ");
        write_miss_cause(document_get_text(document), diagnosis, causes[0]);
        if (is_capacity_shortage)
            document_append(document,
                            2 * summary->metrics->fragmented_tasks > summary->metrics->queued_tasks
                                ? ", mostly because it was fragmented across nodes"
                                : ", although total capacity covers the peak demand");
    }
    document_append(document, ".");
}

void write_replay_verdict(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    const bool has_deadlines = metrics->tasks_with_deadline > 0;
    (has_deadlines ? write_deadline_outcome : write_wait_outcome)(document, metrics);
    if (metrics->error_rate > 0)
        document_append(document, ", but %s of the accepted results are wrong",
                        format_percent(metrics->error_rate).text);
    document_append(document, ".");
    if (!is_sufficient(metrics))
        write_miss_reason(document, summary);
    else if (!has_deadlines && is_mostly_user_limited(metrics))
        document_append(document,
                        " Most waits begin at a per-user limit, which more nodes do not lift.");
    else if (!has_deadlines && metrics->wait_mean > 0 &&
             !calibration_exists(summary->config->calibration) && write_overload(document, summary))
        document_append(document, ".");
}

static void write_demand_basis(struct document *document, const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    const union metrics *metrics = summary->metrics;
    document_begin_sentence(document);
    if (settings->verify != VERIFY_NONE && settings->replicas > 1)
        document_append(document, "demand counts %s replicas of each task",
                        format_count((double)settings->replicas).text);
    if (metrics->online_share > 0 && metrics->online_share < 1)
        document_append_clause(document, "; ",
                               "capacity counts the %s of the fleet that is online on average",
                               format_percent(metrics->online_share).text);
    if (!summary->fleet->spec->elastic)
        return;
    if (settings->pool)
        document_add_sentence(document, "capacity counts one VM of each elastic node, since a "
                                        "pool starts no others");
    else if (metrics->tasks_with_deadline == 0 && !uses_cluster_scheduler(settings))
        document_add_sentence(document, "elastic nodes kept to one VM each, since only a deadline "
                                        "starts another");
    else
        document_add_sentence(document,
                              "capacity counts every VM that the elastic nodes can start");
}

void write_demand_section(struct document *document, const struct replay_summary *summary) {
    const struct resource_loads loads = get_loads(summary);
    document_add_label(document, "Demand");
    document_set_block_omission(document, OMIT_LAST, "demand");
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const struct resource_load load = loads.by_resource[resource];
        const bool is_bottleneck = resource == loads.bottleneck_resource;
        if (load.peak == 0 || !(is_bottleneck || document->verbose))
            continue;
        document_add_sentence(document, "%s %s at the peak and %s on average; capacity %s%s",
                              format_amount(load.peak).text, resource_terms[resource].unit,
                              format_amount(load.mean).text, format_amount(load.capacity).text,
                              is_bottleneck ? " (the bottleneck)" : "");
    }
    write_demand_basis(document, summary);
}

/* Adds the command that finds the fewest nodes, after `change` unless that is nullptr. */
static void write_size_command(struct document *document, const struct replay_summary *summary,
                               const struct recommendation *change) {
    const union metrics *metrics = summary->metrics;
    write_suggested_sizing(document, summary->invocation, summary->config, change);
    if (metrics->tasks_with_deadline > 0)
        document_append(document, " --metric hit_rate --target %g", SUFFICIENT_HIT_RATE);
    else if (metrics->job_makespan_mean > 0 && !change)
        document_append(document, " --metric job_makespan_mean --at-most %.0fs",
                        ceil(1.1 * metrics->job_makespan_mean));
    else
        document_append(document, " --metric wait_p95 --at-most %dh", SUGGESTED_WAIT_HOURS);
}

static void write_node_sweep_command(struct document *document,
                                     const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    const int64_t node_count = MAX(1, settings->nodes);
    document_add_sentence(document, "compare the makespan on more nodes:");
    write_suggested_command(document, (struct suggested_command){"sweep", summary->invocation,
                                                                 settings, .omits_nodes = true});
    document_append(document, " --nodes %.0f,%.0f,%.0f --metric job_makespan_mean",
                    (double)node_count, (double)MIN(LIMIT_NODES, 2 * node_count),
                    (double)MIN(LIMIT_NODES, 4 * node_count));
}

void write_next_steps(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    const struct settings *settings = &summary->config->settings;
    struct recommendation_list list = {};
    enum miss_cause causes[CAUSE_COUNT];
    const size_t cause_count =
        is_sufficient(metrics) ? 0
                               : rank_miss_causes(summary->diagnosis,
                                                  (1 - get_required_hit_rate(metrics)) / 2, causes);
    bool has_late_tasks = false;
    for (size_t i = 0; i < cause_count; i++) {
        has_late_tasks |= causes[i] == CAUSE_LATE;
        if (causes[i] != CAUSE_LATE)
            recommend_for_cause(&list, causes[i], summary->diagnosis, summary->config, metrics);
    }
    if (metrics->error_rate > MAX_ERROR_RATE)
        recommend_verification(&list, settings, metrics->error_rate);
    if (is_mostly_user_limited(metrics))
        recommend_fewer_restrictions(&list, settings);
    /* More nodes also help against the causes below. */
    const bool needs_change = list.count > 0;
    if (has_late_tasks)
        recommend_for_cause(&list, CAUSE_LATE, summary->diagnosis, summary->config, metrics);
    if (metrics->queued_tasks > 0 && metrics->wait_mean > 0)
        recommend_backfill(&list, settings);
    document_add_label(document, LABEL_NEXT);
    for (const struct recommendation *item = list.items; item < list.items + list.count; item++) {
        if (strcmp(item->changes[0].option, "fleet") == 0)
            write_size_command(document, summary, item);
        else
            write_suggested_command(document, (struct suggested_command){
                                                  "replay", summary->invocation, settings, item});
    }
    if (needs_change || metrics->tasks == 0)
        return;
    /* One replication's makespan is no basis for a limit that all others must meet. */
    if (metrics->tasks_with_deadline == 0 && metrics->job_makespan_mean > 0 &&
        !summary->config->is_deterministic) {
        write_node_sweep_command(document, summary);
        return;
    }
    document_add_sentence(document, "find the fewest nodes that are enough:");
    write_size_command(document, summary, nullptr);
}
