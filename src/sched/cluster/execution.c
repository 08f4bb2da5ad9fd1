#include "sched/cluster/execution.h"

#include "sched/cluster/autoscaler.h"
#include "sched/cluster/backfill/rules.h"
#include "sched/cluster/jobs.h"
#include "sched/cluster/request.h"
#include "sim/detail_rows.h"
#include "sim/lifecycle.h"
#include "sim/nodes.h"
#include "util/array.h"

static void record_usage(struct cluster *cluster, const struct job *job, int64_t from_ms,
                         int64_t to_ms) {
    struct simulation *simulation = cluster->simulation;
    const struct allocation *allocations = job_get_allocations(job);
    const struct request request = cluster->hosts.limits_requests
                                       ? make_request(simulation->workload, job->task, true)
                                       : job->request;
    for (uint32_t i = 0; i < job->running.allocation_count; i++) {
        const struct resources used = get_piece_resources(&request, allocations[i].piece_count);
        const double held_ms = node_record_usage(
            simulation,
            simulation_get_node(simulation, cluster->hosts.all[allocations[i].host].node),
            (struct resource_request){(uint32_t)used.millicores, (uint32_t)used.memory_mib},
            from_ms, to_ms);
        cluster->milligpu_ms += held_ms * (double)used.milligpus;
    }
}

/* `direction` is 1 as `job` starts, and -1 as it stops. */
static void update_user(struct cluster *cluster, const struct job *job, int64_t direction) {
    change_user_usage(cluster, job, direction);
    if (cluster->order == QUEUE_FAIRSHARE)
        fair_share_change_usage(&cluster->fair_share, get_task_user(cluster->tasks, job->task),
                                direction * job->request.millicores * job->request.piece_count,
                                cluster->simulation->now_ms);
}

void stop_job(struct cluster *cluster, uint32_t index) {
    struct job *job = &cluster->jobs[index];
    const struct allocation *allocations = job_get_allocations(job);
    if (job->event != NO_INDEX)
        event_queue_cancel(&cluster->simulation->events, job->event);
    if (!cluster->completes_in_advance)
        record_usage(cluster, job, cluster->details[index].placement.start_ms,
                     cluster->simulation->now_ms);
    for (uint32_t i = 0; i < job->running.allocation_count; i++) {
        const uint32_t host = allocations[i].host;
        host_deallocate(
            &cluster->hosts, host,
            host_get_held(&cluster->hosts, host, &job->request, allocations[i].piece_count),
            allocations[i].device);
        if (cluster->tracks_releases)
            host_remove_release(&cluster->hosts, host, index);
        cluster_note_freed_host(cluster, host);
        if (cluster->preemption)
            victim_index_update(&cluster->victim_index, host);
        if (cluster->autoscaler)
            autoscaler_update_host(cluster, host);
    }
    update_user(cluster, job, -1);
    if (job->running.allocation_count > 1)
        free(job->spanning.allocations);
    job->is_running = false;
}

static void end_job(struct cluster *cluster, uint32_t job, bool is_lost) {
    stop_job(cluster, job);
    job_destroy(cluster, job);
    if (cluster->completes_in_advance)
        return;
    const struct job_details ended = cluster->details[job];
    simulation_end_attempt(cluster->simulation, &ended.attempt, &ended.placement,
                           is_lost ? ATTEMPT_LOST
                                   : simulation_get_finish_status(
                                         cluster->simulation, &ended.attempt, &ended.placement));
}

static void on_finish(void *context, uint32_t job) {
    struct cluster *cluster = context;
    const struct event *next = event_queue_peek(&cluster->simulation->events);
    if (next && next->handler == on_finish)
        __builtin_prefetch(&cluster->jobs[next->argument]);
    cluster->jobs[job].event = NO_INDEX;
    end_job(cluster, job, false);
}

/* The job starts once its data are on all its hosts, and runs as long as on the slowest. Stores
 * when the scheduler expects it to end in `expected_ms`. */
static struct placement make_placement(const struct cluster *cluster, const struct job *job,
                                       const struct task_attempt *attempt, int64_t *expected_ms) {
    const struct host *first = &cluster->hosts.all[cluster->allocations[0].host];
    const int64_t start_ms = get_data_ready_ms(cluster, attempt, &job->request, first);
    int64_t runtime_ms = get_host_runtime_ms(cluster, attempt, first);
    uint32_t mhz = first->mhz;
    for (uint32_t i = 1; i < cluster->allocation_count; i++) {
        const struct host *host = &cluster->hosts.all[cluster->allocations[i].host];
        const int64_t host_runtime_ms = get_host_runtime_ms(cluster, attempt, host);
        runtime_ms = MAX(runtime_ms, host_runtime_ms);
        mhz = MIN(mhz, host->mhz);
    }
    *expected_ms = cluster->tracks_releases ? start_ms + get_estimate_ms(cluster, attempt, mhz) : 0;
    return (struct placement){first->node, 0, start_ms, start_ms, start_ms + runtime_ms};
}

/* False if memory ran out. */
static bool allocate_host(struct cluster *cluster, uint32_t index, struct allocation *allocation,
                          int64_t start_ms, int64_t expected_ms) {
    const struct job *job = &cluster->jobs[index];
    const uint32_t host = allocation->host;
    const struct resources held =
        host_get_held(&cluster->hosts, host, &job->request, allocation->piece_count);
    allocation->device = NO_INDEX;
    if (held.milligpus % GPU_MILLI) {
        allocation->device = selector_choose_device(&cluster->selector, host, &job->request);
        if (allocation->device == NO_INDEX)
            allocation->device = host_open_device(&cluster->hosts, host);
        if (allocation->device == NO_INDEX)
            return false;
    }
    host_allocate(&cluster->hosts, host, held, allocation->device);
    selector_update(&cluster->selector, host);
    if (has_reservations(cluster))
        backfill_add_running_job(cluster, host, held, expected_ms);
    if (cluster->preemption)
        victim_index_update(&cluster->victim_index, host);
    if (cluster->autoscaler)
        autoscaler_update_host(cluster, host);
    return !cluster->tracks_releases ||
           host_add_release(&cluster->hosts, host,
                            (struct release){expected_ms, start_ms, held, index, allocation->device,
                                             get_task_priority(cluster->tasks, job->task)});
}

/* Copies cluster->allocations into `job`. False if memory ran out. */
static bool store_allocations(const struct cluster *cluster, struct job *job) {
    const uint32_t count = cluster->allocation_count;
    if (count == 1) {
        job->running.only_allocation = cluster->allocations[0];
    } else {
        job->spanning.allocations = nullptr;
        if (!ARRAY_RESIZE(job->spanning.allocations, count))
            return false;
        memcpy(job->spanning.allocations, cluster->allocations,
               count * sizeof *cluster->allocations);
    }
    job->running.allocation_count = count;
    job->is_running = true;
    return true;
}

OUT_OF_LINE static void record_nodes(const struct cluster *cluster, uint32_t task) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < cluster->allocation_count; i++)
        ok = node_lists_add(&cluster->simulation->details->node_lists, task, i == 0,
                            cluster->hosts.all[cluster->allocations[i].host].node);
    simulation_check_allocation(cluster->simulation, ok);
}

static void schedule_finish(struct cluster *cluster, uint32_t job, int64_t finish_ms) {
    cluster->jobs[job].event =
        simulation_schedule_event(cluster->simulation, finish_ms, EVENT_FINISH,
                                  (struct event_callback){on_finish, cluster, job});
}

static void on_arrivals_ended(void *context, uint32_t) {
    struct cluster *cluster = context;
    for (uint32_t i = 0; cluster->queue.job_count && i < cluster->late_finish_count; i++)
        schedule_finish(cluster, cluster->late_finishes[i].index,
                        (int64_t)cluster->late_finishes[i].key);
}

/* Adds `job` to cluster->late_finishes, and returns true, if it belongs there. */
static bool defer_finish(struct cluster *cluster, uint32_t job, int64_t finish_ms) {
    struct simulation *simulation = cluster->simulation;
    const int64_t last_arrival_ms = cluster->tasks->arrival_ms[cluster->tasks->count - 1];
    if (!cluster->completes_in_advance || finish_ms <= last_arrival_ms ||
        simulation->now_ms > last_arrival_ms)
        return false;
    if (!cluster->late_finish_count)
        simulation_schedule_event(simulation, last_arrival_ms + 1, EVENT_FINISH,
                                  (struct event_callback){on_arrivals_ended, cluster});
    if (simulation_check_allocation(
            simulation, ARRAY_RESERVE(cluster->late_finishes, cluster->late_finish_capacity,
                                      cluster->late_finish_count + (size_t)1)))
        cluster->late_finishes[cluster->late_finish_count++] =
            (struct sort_entry){(uint64_t)finish_ms, job};
    return true;
}

void start_job(struct cluster *cluster, uint32_t index) {
    struct simulation *simulation = cluster->simulation;
    struct job *job = &cluster->jobs[index];
    struct task_attempt attempt;
    int64_t expected_ms;
    job_get_attempt(cluster, index, &attempt);
    const struct placement placement = make_placement(cluster, job, &attempt, &expected_ms);
    if (!simulation_check_finish_time(simulation, job->task, placement.finish_ms))
        return;
    bool ok = true;
    for (uint32_t i = 0; ok && i < cluster->allocation_count; i++)
        ok = allocate_host(cluster, index, &cluster->allocations[i], placement.start_ms,
                           expected_ms);
    if (!simulation_check_allocation(simulation, ok && store_allocations(cluster, job)))
        return;
    update_user(cluster, job, 1);
    if (!defer_finish(cluster, index, placement.finish_ms))
        schedule_finish(cluster, index, placement.finish_ms);
    if (simulation->details && simulation->details->node_lists.starts)
        record_nodes(cluster, job->task);
    if (cluster->completes_in_advance) {
        record_usage(cluster, job, placement.start_ms, placement.finish_ms);
        simulation_complete_in_advance(simulation, &attempt, &placement);
    } else {
        cluster->details[index].placement = placement;
        simulation_notify_placed(simulation, &attempt, &placement);
    }
}

static void lose_jobs(struct cluster *cluster, uint32_t host) {
    const struct host_details *details = &cluster->hosts.details[host];
    while (details->release_count)
        end_job(cluster, details->releases[0].job, true);
}

void cluster_on_node_state_changed(void *state, uint32_t node) {
    struct cluster *cluster = state;
    const uint32_t *first_extra_vm = cluster->hosts.first_extra_vm;
    const bool is_online = simulation_get_node(cluster->simulation, node)->is_online;
    if (!is_online && first_extra_vm) {
        for (uint32_t host = first_extra_vm[node]; host < first_extra_vm[node + 1]; host++)
            lose_jobs(cluster, host);
        autoscaler_stop_node(cluster, node);
    }
    lose_jobs(cluster, node);
    host_set_online(&cluster->hosts, node, is_online);
    cluster_note_freed_host(cluster, node);
}
