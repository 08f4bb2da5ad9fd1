#include "report/summary/replay/replay.h"

#include "experiment/defaults.h"
#include "report/summary/inputs.h"
#include "report/summary/replay/batch.h"
#include "report/summary/replay/messages.h"
#include "report/summary/replay/verdict.h"
#include "report/summary/replay/volunteers.h"
#include "report/summary/replay/workflows.h"
#include "util/array.h"
#include "workload/generate/scale.h"

/* Appends `format`, whose one %s is `fraction` in percent, unless that is NaN. */
#define APPEND_FRACTION(document, format, fraction)                                                \
    (isnan(fraction) ? (void)0 : document_append(document, format, format_percent(fraction).text))

/* The name that all fixed node types of `fleet` share, or "fixed". */
static struct string_view get_fixed_node_name(const struct fleet *fleet) {
    const uint32_t name = fleet_get_node_type(fleet, 0)->name;
    for (uint32_t node = 0; node < fleet->fixed_count; node++)
        if (name == NO_INDEX || fleet_get_node_type(fleet, node)->name != name)
            return make_string_view("fixed");
    return string_table_get(&fleet->spec->names, name);
}

/* The metrics' help covers every scheduler; this is what `outcome` means under `settings`. */
static const char *describe_outcome(enum outcome outcome, const struct settings *settings) {
    if (outcome == OUTCOME_INSUFFICIENT_MEMORY)
        return "fits no node type";
    if (outcome != OUTCOME_NO_CAPACITY)
        return metric_table[get_outcome_metric(outcome)].help;
    if (settings->deadlines)
        return "rejected: no capacity before the deadline";
    return uses_cluster_scheduler(settings) && settings->queue_limit == SETTING_NONE
               ? "rejected: this fleet has too few of the nodes that it needs"
               : "rejected: no node accepted it";
}

static void write_misses(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    const struct fleet *fleet = summary->fleet;
    document_add_label(document, "Misses");
    document_set_block_omission(document, OMIT_LAST, "misses");
    for (enum outcome outcome = OUTCOME_COMPLETED + 1; outcome < OUTCOME_COUNT; outcome++) {
        const enum metric_id id = get_outcome_metric(outcome);
        if (metrics->values[id] == 0)
            continue;
        document_add_sentence(document, "%s %s: ", format_count(metrics->values[id]).text,
                              get_outcome_name(outcome));
        if (outcome != OUTCOME_EXCEEDS_SCALABLE_NODE || !fleet->fixed_count)
            document_append(document, "%s", describe_outcome(outcome, &summary->config->settings));
        else
            document_append(document, "fits only the %s %.*s node%s busy",
                            format_count(fleet->fixed_count).text,
                            STRING_VIEW_ARGS(get_fixed_node_name(fleet)),
                            fleet->fixed_count == 1 ? ", which was" : "s, which were");
    }
    if (!document->verbose || isnan(metrics->small_hit_rate + metrics->large_hit_rate))
        return;
    document_add_label(document, "Hit rate");
    APPEND_FRACTION(document, "small tasks %s", metrics->small_hit_rate);
    APPEND_FRACTION(document, "; large tasks %s", metrics->large_hit_rate);
}

static void write_waits(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    if (metrics->hits == 0)
        return;
    document_add_label(document, "Waits");
    document_set_block_omission(document, OMIT_LAST, "waits");
    document_append(document, "mean %s, median %s, 95th percentile %s",
                    format_seconds(metrics->wait_mean).text, format_seconds(metrics->wait_p50).text,
                    format_seconds(metrics->wait_p95).text);
    if (metrics->wait_max > 0 && (document->verbose || metrics->hits == metrics->tasks))
        document_append(document, ", longest %s", format_seconds(metrics->wait_max).text);
    if (metrics->hits < metrics->tasks)
        document_append(document, ", over the %s of tasks that %s",
                        format_percent(metrics->hit_rate).text,
                        get_hit_predicate(metrics->miss_late));
}

static void write_utilization(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    document_add_label(document, "In use");
    document_set_block_omission(document, OMIT_FIRST, "utilisation");
    APPEND_FRACTION(document, "%s of the cores", metrics->cpu_utilization);
    if (summary->demand->gb_hours > 0)
        APPEND_FRACTION(document, ", %s of the memory", metrics->memory_utilization);
    APPEND_FRACTION(document, ", %s of the GPUs", metrics->gpu_utilization);
    APPEND_FRACTION(document, "; nodes were busy %s of the time", metrics->node_utilization);
    if (document->verbose && !isnan(metrics->clock_speedup) &&
        (metrics->clock_speedup != 1 || metrics->stretched_work > 0))
        document_add_sentence(document,
                              "node clocks sped the completed work up by a factor of %s; %s of it "
                              "ran longer on a node with too few cores",
                              format_amount(metrics->clock_speedup).text,
                              format_percent(metrics->stretched_work).text);
}

static void write_cost(struct document *document, const struct replay_summary *summary) {
    const union metrics *metrics = summary->metrics;
    document_add_label(document, "Cost");
    document_set_block_omission(document, OMIT_LAST, "cost");
    if (!isnan(metrics->cost))
        document_append(document, "%s to run", format_amount(metrics->cost).text);
    if (!isnan(metrics->purchase_cost))
        document_append_clause(document, "; ", "%s to buy",
                               format_amount(metrics->purchase_cost).text);
    if (!isnan(metrics->energy_kwh))
        document_append_clause(document, "; ", "%s kWh", format_amount(metrics->energy_kwh).text);
}

static void write_workload(struct document *document, const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    write_workload_summary(document, summary->workload, settings);
    if (settings->load_ppm == PPM_SCALE || !settings->format.size)
        return;
    document_add_sentence(document, "scaled to %.4g times the trace's work",
                          summary->metrics->load_reached);
    if (load_is_missed(settings->load_ppm, summary->metrics->load_reached))
        document_append(document, ", and not %g, since jobs are kept whole",
                        (double)settings->load_ppm / PPM_SCALE);
}

static double count_gpus(const struct fleet *fleet) {
    double count = 0;
    for (uint32_t node = 0; node < fleet->count; node++)
        count += (double)get_override_or_default(fleet_get_node_type(fleet, node)->gpus, 0);
    return count;
}

static void write_largest_node(struct document *document, const struct replay_summary *summary) {
    const struct fleet *fleet = summary->fleet;
    const struct node_shape largest = summary->diagnosis->largest_node;
    const double cores = (double)largest.millicores / CORE_MILLI;
    const bool is_pc =
        fleet->spec->built_in && !fleet_get_node_type(fleet, fleet->count - 1)->dedicated;
    document_add_sentence(document, "each");
    if (fleet->fixed_count)
        document_append(document, " but the %s %.*s node%s", format_count(fleet->fixed_count).text,
                        STRING_VIEW_ARGS(get_fixed_node_name(fleet)),
                        get_plural_suffix(fleet->fixed_count));
    document_append(document, " %s at most %s core%s", is_pc ? "is a volunteer's PC with" : "has",
                    format_amount(cores).text, get_plural_suffix(cores));
    if (fleet->spec->has_memory_column)
        document_append(document, " and %s GB",
                        format_amount((double)largest.memory_mib / GB_MIB).text);
}

static void write_fleet(struct document *document, const struct replay_summary *summary) {
    const struct settings *settings = &summary->config->settings;
    const union metrics *metrics = summary->metrics;
    const struct fleet *fleet = summary->fleet;
    const char *volunteer_reason = get_volunteer_fleet_reason(fleet->spec, summary->config->trace);
    const double gpu_count = count_gpus(fleet);
    document_add_label(document, "Fleet");
    document_set_block_omission(document, OMIT_LAST, "the fleet");
    document_append(document, "%.*s: a %s of %s node%s", FULL_TEXT_ARGS(settings->fleet),
                    volunteer_reason ? "volunteer fleet" : "cluster",
                    format_count(metrics->fleet_nodes).text,
                    get_plural_suffix(metrics->fleet_nodes));
    if (settings->pool)
        document_append(document, " in one pool");
    else if (fleet->site_count > 1 && !uses_cluster_scheduler(settings))
        document_append(document, " in %u sites", fleet->site_count);
    document_append(document, ", with %s cores", format_amount(metrics->fleet_cores).text);
    if (gpu_count > 0)
        document_append(document, ", %s GPU%s", format_count(gpu_count).text,
                        get_plural_suffix(gpu_count));
    if (fleet->spec->has_memory_column)
        document_append(document, " and %s GB", format_amount(metrics->fleet_memory_gb).text);
    const bool decides_misses = get_infeasible_fraction(summary->diagnosis) > 0 || volunteer_reason;
    if (!settings->pool && fleet->count > MAX(1, fleet->fixed_count) &&
        (decides_misses || document->verbose))
        write_largest_node(document, summary);
    if (volunteer_reason && (!fleet->spec->built_in || document->verbose))
        document_add_sentence(document, "it takes the defaults for volunteers, since %s",
                              volunteer_reason);
    else if (!volunteer_reason && document->verbose)
        document_add_sentence(document, "it takes the defaults for clusters, since %s",
                              summary->workload->is_batch_log ? "the trace is a batch log"
                                                              : "no row is marked as a volunteer");
}

static void write_assumption_section(struct document *document,
                                     const struct replay_summary *summary) {
    document_add_label(document, LABEL_ASSUMED);
    write_assumptions(document, &summary->config->settings);
}

static void write_caveats(struct document *document, const struct replay_summary *summary) {
    document_add_label(document, LABEL_CAVEATS);
    write_scale_caveat(document, &summary->config->settings);
    write_censoring_caveat(document, summary->demand);
    write_workload_caveats(document, summary->workload);
    write_recorded_wait_caveat(document, summary);
}

void write_replay_summary(struct document *document, const struct replay_summary *summary) {
    static replay_section *const sections[] = {
        write_replay_verdict,
        write_replay_calibration,

        write_misses,
        write_workflow_section,
        write_churn_section,
        write_voting_section,
        write_waits,
        write_recorded_waits,
        write_queue_section,
        write_message_section,
        write_demand_section,
        write_utilization,
        write_cost,
        write_partition_table,

        write_workload,
        write_fleet,
        write_assumption_section,
        write_caveats,
        write_next_steps,
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i](document, summary);
}
