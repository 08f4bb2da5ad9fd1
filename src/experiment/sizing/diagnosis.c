#include "experiment/sizing/diagnosis.h"

#include "formats/fleet/fleet_loader.h"
#include "sched/constraints.h"

/* The fraction that may exceed a recommended fleet's nodes, such that 99% can still be reached. */
constexpr double MAX_OVERSIZED_FRACTION = 0.002;

bool metric_is_hit_rate(enum metric_id metric) {
    return metric == METRIC_hit_rate || metric == METRIC_hit_running_rate ||
           metric == METRIC_work_hit_rate || metric == METRIC_small_hit_rate ||
           metric == METRIC_large_hit_rate;
}

static void extend_shape(struct node_shape *shape, struct node_shape other) {
    shape->millicores = MAX(shape->millicores, other.millicores);
    shape->memory_mib = MAX(shape->memory_mib, other.memory_mib);
    shape->gpus = MAX(shape->gpus, other.gpus);
    shape->mhz = MAX(shape->mhz, other.mhz);
}

static bool shape_holds(struct node_shape node, struct node_shape task) {
    return task.millicores <= node.millicores && task.memory_mib <= node.memory_mib &&
           task.gpus <= node.gpus;
}

static struct node_shape get_largest_scalable_node(const struct fleet_spec *spec) {
    struct node_shape largest = {};
    for (const struct node_type *type = spec->types; type < spec->types + spec->type_count; type++)
        if (spec->has_shares ? type->share_ppm > 0 : node_type_has_nodes(type))
            extend_shape(&largest,
                         (struct node_shape){type->millicores.high, type->memory_mib.high,
                                             (uint32_t)MAX(0, type->gpus), type->mhz.high});
    return largest;
}

static double get_task_weight(const struct tasks *tasks, uint32_t index, bool is_large,
                              enum metric_id metric) {
    if (metric == METRIC_work_hit_rate)
        return (double)tasks->duration_ms[index] * tasks->millicores[index];
    return metric != (is_large ? METRIC_small_hit_rate : METRIC_large_hit_rate);
}

/* Adds `gpu_time` to a model of `cover` that is in the list `allowed`, or else to its first one. */
static void add_gpu_demand(struct gpu_model_cover *cover, struct string_view allowed,
                           double gpu_time) {
    size_t index = 0;
    while (index < cover->count &&
           !name_lists_intersect(allowed, '|', make_string_view(cover->names[index].text), '|'))
        index++;
    if (index == cover->count) {
        struct string_view name = {};
        while (allowed.data && !name.size)
            name = string_view_trim(string_view_next_token(&allowed, '|'));
        if (!name.size || name.size >= sizeof cover->names->text || index == MAX_GPU_MODELS) {
            cover->is_incomplete = true;
            return;
        }
        memcpy(cover->names[cover->count++].text, name.data, name.size);
    }
    cover->gpu_times[index] += gpu_time;
}

/* Tasks that allow one model come first, so that the others can share those models. */
static void find_gpu_models(struct gpu_model_cover *cover, const struct tasks *tasks) {
    for (int has_choice = 0; tasks->gpu_model && tasks->milligpus && has_choice < 2; has_choice++) {
        for (uint32_t i = 0; i < tasks->count; i++) {
            if (!tasks->milligpus[i] || tasks->gpu_model[i] == NO_INDEX)
                continue;
            const struct string_view allowed = string_table_get(&tasks->names, tasks->gpu_model[i]);
            if ((memchr(allowed.data, '|', allowed.size) != nullptr) == has_choice)
                add_gpu_demand(cover, allowed,
                               tasks->milligpus[i] * fmax(1, (double)tasks->duration_ms[i]));
        }
    }
}

/* Sets largest_task, gpu_models and fits_desktop_fleet, which matter only if some task is
 * infeasible. */
static bool measure_task_sizes(struct diagnosis *diagnosis, const struct run_config *config,
                               const struct workload *workload, struct error *error) {
    if (get_infeasible_fraction(diagnosis) == 0)
        return true;
    const struct settings *settings = &config->settings;
    const struct tasks *tasks = &workload->tasks;
    const bool is_accp =
        config->fleet_spec->built_in && string_view_matches_name(settings->fleet, "accp");
    struct fleet_spec desktop = {};
    const bool ok = !is_accp || fleet_spec_load(&desktop, "desktop", settings, "", error);
    const struct node_shape desktop_node = get_largest_scalable_node(&desktop);
    fleet_spec_destroy(&desktop);
    double total_weight = 0;
    double oversized_weight = 0;
    for (uint32_t i = 0; i < tasks->count; i++) {
        const struct node_shape task = get_task_shape(workload, i);
        const double weight = get_task_weight(
            tasks, i, task_is_large(tasks, i, settings->large_from_ms), diagnosis->metric);
        extend_shape(&diagnosis->largest_task, task);
        total_weight += weight;
        oversized_weight += shape_holds(desktop_node, task) ? 0 : weight;
    }
    find_gpu_models(&diagnosis->gpu_models, tasks);
    diagnosis->fits_desktop_fleet = is_accp && desktop_node.mhz >= settings->trace_ghz_mhz &&
                                    oversized_weight <= MAX_OVERSIZED_FRACTION * total_weight;
    return ok;
}

static void sum_miss_fractions(struct diagnosis *diagnosis, const struct tasks *tasks,
                               const struct fleet *fleet, const struct task_result *results) {
    uint32_t node_memory_mib = 0;
    for (uint32_t node = fleet->fixed_count; node < fleet->count; node++)
        node_memory_mib = MAX(node_memory_mib, fleet->memory_mib[node]);
    double total_weight = 0;
    for (uint32_t i = 0; i < tasks->count; i++) {
        const double weight = get_task_weight(tasks, i, results[i].large, diagnosis->metric);
        const enum outcome outcome = results[i].outcome;
        total_weight += weight;
        if (outcome == OUTCOME_COMPLETED)
            continue;
        const bool fits_fixed_node = outcome == OUTCOME_EXCEEDS_SCALABLE_NODE;
        const bool is_too_big = outcome == OUTCOME_INSUFFICIENT_MEMORY ||
                                (fits_fixed_node && tasks->memory_mib[i] > node_memory_mib);
        const enum miss_cause cause = outcome >= OUTCOME_NO_CAPACITY
                                          ? CAUSE_NO_CAPACITY + outcome - OUTCOME_NO_CAPACITY
                                      : is_too_big ? CAUSE_SIZE
                                                   : CAUSE_SPEED;
        diagnosis->miss_fractions[cause] += weight;
        diagnosis->fixed_node_only_fraction += fits_fixed_node ? weight : 0;
    }
    for (enum miss_cause cause = 0; cause < CAUSE_COUNT; cause++)
        diagnosis->miss_fractions[cause] /= fmax(1, total_weight);
    diagnosis->fixed_node_only_fraction /= fmax(1, total_weight);
}

bool diagnose_misses(struct diagnosis *diagnosis, struct runner *runner,
                     const struct run_config *config, uint64_t seed, enum metric_id metric,
                     struct error *error) {
    struct detailed_results details = {.records_tasks = true};
    struct result result;
    *diagnosis =
        (struct diagnosis){metric, .largest_node = get_largest_scalable_node(config->fleet_spec)};
    const bool ok =
        runner_run(runner, config, (struct rng_seed){seed, 0}, &details, &result, error);
    if (ok)
        sum_miss_fractions(diagnosis, &runner->workload->tasks, &runner->fleet, details.tasks);
    diagnosis->is_user_limited = ok && is_mostly_user_limited(&result.metrics);
    detailed_results_destroy(&details);
    return ok && measure_task_sizes(diagnosis, config, runner->workload, error);
}

bool diagnose_metrics(struct diagnosis *diagnosis, const struct run_config *config,
                      const struct workload *workload, const union metrics *metrics,
                      struct error *error) {
    *diagnosis = (struct diagnosis){METRIC_hit_rate,
                                    .largest_node = get_largest_scalable_node(config->fleet_spec)};
    const double task_count = fmax(1, metrics->tasks);
    double *fractions = diagnosis->miss_fractions;
    fractions[CAUSE_SIZE] = (metrics->miss_too_big + metrics->outgrown_memory) / task_count;
    fractions[CAUSE_SPEED] =
        (metrics->miss_too_slow + metrics->miss_outgrown - metrics->outgrown_memory) / task_count;
    for (enum outcome outcome = OUTCOME_NO_CAPACITY; outcome < OUTCOME_COUNT; outcome++)
        fractions[CAUSE_NO_CAPACITY + outcome - OUTCOME_NO_CAPACITY] =
            metrics->values[get_outcome_metric(outcome)] / task_count;
    diagnosis->is_user_limited = is_mostly_user_limited(metrics);
    diagnosis->fixed_node_only_fraction = metrics->miss_outgrown / task_count;
    return measure_task_sizes(diagnosis, config, workload, error);
}

size_t rank_miss_causes(const struct diagnosis *diagnosis, double min_fraction,
                        enum miss_cause causes[static CAUSE_COUNT]) {
    const double *fractions = diagnosis->miss_fractions;
    size_t count = 0;
    for (enum miss_cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!(fractions[cause] > min_fraction))
            continue;
        size_t index = count++;
        for (; index && fractions[causes[index - 1]] < fractions[cause]; index--)
            causes[index] = causes[index - 1];
        causes[index] = cause;
    }
    return count;
}

static void write_size_cause(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct node_shape node = diagnosis->largest_node;
    const struct node_shape task = diagnosis->largest_task;
    const char *nodes = diagnosis->fixed_node_only_fraction > 0 ? "scalable nodes" : "nodes";
    const struct short_string memory_gb = format_amount((double)node.memory_mib / GB_MIB);
    if (task.gpus > node.gpus)
        buffer_printf(out, "need more GPUs%s than the %s have (%u GPUs and %s GB at most)",
                      task.memory_mib > node.memory_mib ? " or memory" : "", nodes, node.gpus,
                      memory_gb.text);
    else if (task.memory_mib > node.memory_mib)
        buffer_printf(out, "need more memory than the %s have (%s GB at most)", nodes,
                      memory_gb.text);
    else if (task.millicores > node.millicores)
        buffer_printf(out, "need more cores than the %s have (%s at most)", nodes,
                      format_amount((double)node.millicores / CORE_MILLI).text);
    else
        buffer_printf(out, "fit none of the %s that they may use", nodes);
}

void write_miss_cause(struct buffer *out, const struct diagnosis *diagnosis,
                      enum miss_cause cause) {
    static const char *const predicates[CAUSE_COUNT] = {
        [CAUSE_SPEED] = "need a faster clock or more cores to meet the deadline",
        [CAUSE_NO_CAPACITY] = "found no free capacity in time",
        [CAUSE_LOST] = "were lost with a node that went offline",
        [CAUSE_FAILED] = "failed on a faulty node",
        [CAUSE_UNDECIDED] = "had a vote that reached no decision",
        [CAUSE_BLOCKED] = "depend on a task that missed",
        [CAUSE_LATE] = "finished after their deadline"};
    const enum metric_id metric = diagnosis->metric;
    buffer_printf(out, "%s of the %s ", format_percent(diagnosis->miss_fractions[cause]).text,
                  metric == METRIC_work_hit_rate    ? "work is in tasks that"
                  : metric == METRIC_small_hit_rate ? "small tasks"
                  : metric == METRIC_large_hit_rate ? "large tasks"
                                                    : "tasks");
    if (cause == CAUSE_SIZE)
        write_size_cause(out, diagnosis);
    else if (cause == CAUSE_NO_CAPACITY && diagnosis->is_user_limited)
        buffer_add_string(out, "could not start in time, mostly because of a per-user limit");
    else
        buffer_add_string(out, predicates[cause]);
}
