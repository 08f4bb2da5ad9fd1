/* The cluster scheduler's callback table: its set-up, its metrics and its teardown. */
#include "sched/cluster/autoscaler.h"
#include "sched/cluster/backfill/guarantees.h"
#include "sched/cluster/execution.h"
#include "sched/cluster/jobs.h"
#include "sched/cluster/pass.h"
#include "sched/cluster/placement/usable_capacity.h"
#include "sched/cluster/preemption.h"
#include "sched/cluster/queueing.h"
#include "sched/cluster/request.h"
#include "sched/queue_keys.h"
#include "sim/lifecycle.h"
#include "sim/nodes.h"
#include "util/array.h"

/* The queue order of the first node type that has nodes; check_settings makes them agree. */
static enum queue_order get_queue_order(const struct settings *settings,
                                        const struct fleet_spec *spec) {
    for (uint32_t i = 0; i < spec->type_count; i++)
        if (node_type_has_nodes(&spec->types[i]))
            return (enum queue_order)get_override_or_default(spec->types[i].queue_order,
                                                             settings->queue_order);
    return settings->queue_order;
}

static bool has_several_pieces(const struct cluster *cluster) {
    const struct workload *workload = cluster->simulation->workload;
    if (!workload->is_batch_log && !workload->tasks.node_count)
        return false;
    for (uint32_t task = 0; task < workload->tasks.count; task++)
        if (make_request(workload, task, cluster->settings->pool).piece_count > 1)
            return true;
    return false;
}

/* No job that starts now can delay a start that lies further ahead than this. */
static int64_t find_longest_estimate_ms(const struct cluster *cluster) {
    int64_t longest_ms = 1;
    for (uint32_t task = 0; task < cluster->tasks->count; task++) {
        const struct task_attempt attempt = {.task = task,
                                             .duration_ms = cluster->tasks->duration_ms[task],
                                             .has_fixed_duration = true,
                                             .node_durations_ms = graph_get_node_durations(
                                                 &cluster->simulation->workload->graph, task)};
        const int64_t estimate_ms =
            get_estimate_ms(cluster, &attempt,
                            cluster->classes.all[get_task_class(&cluster->classes, task)].min_mhz);
        longest_ms = MAX(longest_ms, estimate_ms);
    }
    return longest_ms;
}

static void choose_modes(struct cluster *cluster) {
    struct simulation *simulation = cluster->simulation;
    const struct settings *settings = cluster->settings;
    const struct hosts *hosts = &cluster->hosts;
    for (uint32_t host = 1; host < hosts->count; host++)
        cluster->has_several_clocks |= hosts->all[host].mhz != hosts->all[0].mhz;
    cluster->uses_plan =
        settings->backfill == BACKFILL_CONSERVATIVE || settings->backfill == BACKFILL_SLURM;
    cluster->uses_estimates = cluster->uses_plan || settings->backfill == BACKFILL_EASY;
    cluster->tracks_releases =
        cluster->uses_estimates || cluster->preemption || simulation->module_count;
    cluster->completes_in_advance =
        !simulation->module_count && !cluster->preemption && !cluster->autoscaler;
    cluster->stores_details = !cluster->completes_in_advance || cluster->has_several_clocks;
    cluster->needs_freed_host =
        settings->backfill == BACKFILL_GREEDY && !cluster->users && !has_several_pieces(cluster);
    if (cluster->uses_plan)
        cluster->backfill_window_ms = find_longest_estimate_ms(cluster);
    /* Besides evicted jobs, one that spans nodes is lost with any of them. */
    simulation->tasks_may_migrate |= cluster->preemption || has_several_pieces(cluster);
    if (!cluster->autoscaler)
        simulation->scheduler.close_node = nullptr;
}

static bool allocate_state(struct cluster *cluster) {
    struct simulation *simulation = cluster->simulation;
    const struct settings *settings = cluster->settings;
    struct hosts *hosts = &cluster->hosts;
    const bool has_user_limits = settings->max_jobs_per_user != SETTING_NONE ||
                                 settings->max_cores_per_user_milli != SETTING_NONE;
    /* In any other order a new job may go first, and so must be able to displace reservations. */
    const bool keeps_reservations = settings->backfill == BACKFILL_CONSERVATIVE &&
                                    cluster->order == QUEUE_FCFS && !settings->preemption;
    for (uint32_t host = 0; host < hosts->count; host++)
        cluster->fleet_millicores += hosts->all[host].millicores;
    return host_classes_init(&cluster->classes, hosts, simulation) &&
           selector_init(&cluster->selector, hosts, &cluster->classes, simulation) &&
           ARRAY_NEW(cluster->heads, cluster->classes.partition_count) &&
           ARRAY_NEW(cluster->blocked_partitions, cluster->classes.partition_count) &&
           ARRAY_NEW(cluster->freed_hosts, hosts->count) &&
           ARRAY_NEW(cluster->is_freed, hosts->count) &&
           ARRAY_NEW(cluster->open_hosts, hosts->count) &&
           ARRAY_RESIZE(cluster->candidates, hosts->count) &&
           ARRAY_RESIZE(cluster->allocations, hosts->count) &&
           (!has_user_limits ||
            ARRAY_NEW(cluster->users, cluster->tasks->names.count + (size_t)1)) &&
           (cluster->order != QUEUE_FAIRSHARE ||
            fair_share_init(&cluster->fair_share, settings, cluster->tasks,
                            cluster->fleet_millicores)) &&
           (!settings->preemption || preemption_create(cluster)) &&
           (!keeps_reservations || guarantees_create(cluster)) &&
           (!hosts->first_extra_vm || autoscaler_create(cluster));
}

static bool start_scheduler(void *state, struct simulation *simulation, struct error *error) {
    struct cluster *cluster = state;
    cluster->simulation = simulation;
    cluster->settings = simulation->settings;
    cluster->tasks = &simulation->workload->tasks;
    cluster->order = get_queue_order(simulation->settings, simulation->fleet->spec);
    cluster->order_key = make_random_order_seed(simulation->setup->rng_seed);
    cluster->first_free_job = NO_INDEX;
    if (!hosts_init(&cluster->hosts, simulation, error))
        return false;
    if (!withhold_capacity(&cluster->hosts, simulation) || !allocate_state(cluster))
        return fail_memory(error);
    choose_modes(cluster);
    return !cluster->uses_estimates || plan_init(&cluster->plan, simulation, &cluster->hosts) ||
           fail_memory(error);
}

[[gnu::flatten]] static void on_task_eligible(void *state, struct task_attempt *attempt) {
    struct cluster *cluster = state;
    const uint32_t job = job_create(cluster, attempt);
    if (job != NO_INDEX)
        add_arrival(cluster, job);
}

static uint32_t count_node_attempts(const void *state, uint32_t node) {
    const struct cluster *cluster = state;
    const struct hosts *hosts = &cluster->hosts;
    uint32_t count = hosts->all[node].job_count;
    if (hosts->first_extra_vm)
        for (uint32_t i = hosts->first_extra_vm[node]; i < hosts->first_extra_vm[node + 1]; i++)
            count += hosts->all[i].job_count;
    return count;
}

static void report_metrics(void *state, struct result *result) {
    const struct cluster *cluster = state;
    const struct simulation *simulation = cluster->simulation;
    union metrics *metrics = &result->metrics;
    double available_milligpu_ms = 0;
    for (uint32_t node = 0; node < simulation->fleet->count; node++)
        available_milligpu_ms +=
            cluster->hosts.all[node].milligpus * node_get_vm_ms(simulation, node);
    metrics->gpu_utilization = ratio(cluster->milligpu_ms, available_milligpu_ms);
    metrics->preemptions = (double)cluster->preemption_count;
    metrics->queued_tasks = cluster->queued_count;
    metrics->fragmented_tasks = cluster->fragmented_count;
    metrics->user_limited_tasks = cluster->user_limited_count;
    /* Origins play no part, and a job that is wider than a node runs on several. */
    metrics->migrated = metrics->cross_site_work = NAN;
    metrics->stretched_work = 0;
}

static void destroy_scheduler(void *state) {
    struct cluster *cluster = state;
    for (uint32_t i = 0; i < cluster->job_pool_count; i++)
        if (cluster->jobs[i].is_running && cluster->jobs[i].running.allocation_count > 1)
            free(cluster->jobs[i].spanning.allocations);
    for (uint32_t i = 0; cluster->heads && i < cluster->classes.partition_count; i++)
        free(cluster->heads[i].free_at_shadow);
    autoscaler_destroy(cluster->autoscaler);
    guarantees_destroy(cluster->guarantees);
    preemption_destroy(cluster->preemption);
    pending_queue_destroy(&cluster->queue);
    fair_share_destroy(&cluster->fair_share);
    plan_destroy(&cluster->plan);
    victim_index_destroy(&cluster->victim_index);
    selector_destroy(&cluster->selector);
    host_classes_destroy(&cluster->classes);
    hosts_destroy(&cluster->hosts);
    free(cluster->jobs);
    free(cluster->details);
    free(cluster->users);
    free(cluster->arrivals);
    free(cluster->blocked_jobs);
    free(cluster->late_finishes);
    free(cluster->heads);
    free(cluster->blocked_partitions);
    free(cluster->freed_hosts);
    free(cluster->is_freed);
    free(cluster->open_hosts);
    free(cluster->candidates);
    free(cluster->allocations);
}

static bool check_settings(const struct settings *settings, const struct fleet_spec *spec,
                           struct error *error) {
    const enum queue_order order = get_queue_order(settings, spec);
    for (uint32_t i = 0; i < spec->type_count; i++) {
        const struct node_type *type = &spec->types[i];
        if (!node_type_has_nodes(type))
            continue;
        if (get_override_or_default(type->queue_order, settings->queue_order) != order)
            return fail_usage(error,
                              "the fleet's rows differ in queue_order, but --policy %.*s has one "
                              "queue; make them agree, or give --policy cooperative",
                              STRING_VIEW_ARGS(settings->policy));
        if (settings->pool && type->mhz.high != spec->slowest_mhz)
            return fail_usage(error, "--pool on needs one clock, but the fleet's nodes differ in "
                                     "ghz; give --pool off");
    }
    return true;
}

const struct scheduler_ops cluster_scheduler_ops = {
    .state_size = sizeof(struct cluster),
    .node_size = sizeof(struct node),
    .has_exact_wait_percentiles = true,
    .start = start_scheduler,
    .on_task_eligible = on_task_eligible,
    .on_node_state_changed = cluster_on_node_state_changed,
    .count_node_attempts = count_node_attempts,
    .classify_rejection = cluster_classify_rejection,
    .finish = report_metrics,
    .destroy = destroy_scheduler,
    .check = check_settings,
    .run_scheduling_pass = cluster_run_scheduling_pass,
    .on_events_exhausted = cluster_on_events_exhausted,
    .close_node = autoscaler_close_node,
};
