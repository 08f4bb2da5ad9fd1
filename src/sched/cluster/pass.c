/* A pass behaves as if it tried every pending job in order. It skips those that cannot start or
 * reserve anything, and stops reserving once no later job could start. */
#include "sched/cluster/pass.h"

#include "sched/cluster/allocation.h"
#include "sched/cluster/autoscaler.h"
#include "sched/cluster/backfill/guarantees.h"
#include "sched/cluster/backfill/rules.h"
#include "sched/cluster/execution.h"
#include "sched/cluster/jobs.h"
#include "sched/cluster/preemption.h"
#include "sched/cluster/queueing.h"
#include "util/array.h"

#include <assert.h>

/* Searching the plan for a group of fewer jobs costs more than it saves. */
constexpr uint32_t MIN_JOBS_TO_PRUNE = 8;

struct pass {
    struct cluster *cluster;
    uint32_t next_arrival;
    uint32_t waiting_count; /* the leading arrivals, which were tried and did not start */
    /* A later job that could start when last tested, and so makes reservations necessary. */
    uint128_t witness;
    int64_t witness_planned_count; /* the cluster's planned_count at that test */
};

/* Whether a queued job of `subqueue`, no smaller than `shape`, might start now. */
static bool might_start(void *context, const struct subqueue *subqueue,
                        const struct job_shape *shape, uint32_t) {
    struct cluster *cluster = context;
    const struct request request = make_shape_request(subqueue, shape);
    const struct resources total = get_piece_resources(&request, request.piece_count);
    const bool preempts = cluster->preemption && cluster->settings->backfill == BACKFILL_GREEDY;
    if ((!resources_cover(cluster->hosts.total_free, total) && !preempts &&
         !cluster->hosts.is_exclusive) ||
        is_user_at_limit(cluster, subqueue->id.user, total.millicores))
        return false;
    if (!cluster->needs_freed_host && !might_fit_open_host(cluster, &request) && !preempts)
        return false;
    const uint32_t *hosts = cluster->needs_freed_host ? cluster->freed_hosts : cluster->open_hosts;
    const uint32_t host_count =
        cluster->needs_freed_host ? cluster->freed_count : cluster->open_count;
    const struct host_class *class = &cluster->classes.all[subqueue->id.host_class];
    const int64_t end_ms = cluster->simulation->now_ms + get_shape_estimate_ms(shape);
    int64_t missing_count = request.piece_count;
    for (uint32_t i = 0; i < host_count && missing_count > 0; i++) {
        const uint32_t host = hosts[i];
        const uint32_t count = count_fitting_pieces(
            preempts ? get_preemptible_fit(cluster, host, get_shape_priority(shape))
                     : host_get_fit(&cluster->hosts.all[host]),
            &request);
        if (count && class_has_host(class, host))
            missing_count -= has_reservations(cluster)
                                 ? backfill_limit_pieces(cluster, host, &request, count, end_ms)
                                 : count;
    }
    return missing_count <= 0;
}

/* Whether the pass has no more use for jobs of the blocked `partition`. */
static bool is_partition_closed(const struct cluster *cluster, uint32_t partition) {
    const struct settings *settings = cluster->settings;
    return is_partition_blocked(cluster, partition) &&
           (settings->backfill == BACKFILL_OFF ||
            (settings->backfill == BACKFILL_SLURM &&
             cluster->blocked_job_count >= settings->backfill_depth));
}

/* Whether a queued job of `subqueue`, no smaller than `shape`, might start, block or reserve. */
static bool might_matter(void *context, const struct subqueue *subqueue,
                         const struct job_shape *shape, uint32_t job_count) {
    struct cluster *cluster = context;
    const enum backfill rule = cluster->settings->backfill;
    const struct host_class *class = &cluster->classes.all[subqueue->id.host_class];
    const bool is_blocked = is_partition_blocked(cluster, class->partition);
    if (rule == BACKFILL_GREEDY || (rule == BACKFILL_EASY && is_blocked))
        return might_start(context, subqueue, shape, job_count);
    const struct request request = make_shape_request(subqueue, shape);
    if (is_partition_closed(cluster, class->partition) ||
        is_user_at_limit(cluster, subqueue->id.user,
                         (int64_t)request.millicores * request.piece_count))
        return false;
    return rule != BACKFILL_CONSERVATIVE || !is_blocked || cluster->gives_guarantees ||
           job_count < MIN_JOBS_TO_PRUNE ||
           backfill_can_reserve(cluster, &(struct plan_query){&request, class, nullptr,
                                                              get_shape_estimate_ms(shape)});
}

/* Whether any job after `key` could start, given the reservations so far. */
static bool has_startable_job(struct pass *pass, uint128_t key) {
    struct cluster *cluster = pass->cluster;
    /* A stale witness only prolongs the pass, so it is tested again only after a reservation. */
    const bool is_tested = pass->witness_planned_count == cluster->planned_count;
    pass->witness_planned_count = cluster->planned_count;
    if (pass->witness > key && pass->witness != MAX_PENDING_KEY &&
        (is_tested || find_allocations(cluster, (uint32_t)pass->witness)))
        return true;
    for (uint32_t i = pass->next_arrival; i < cluster->arrival_count; i++) {
        pass->witness = get_arrival_key(cluster, cluster->arrivals[i]);
        if (find_allocations(cluster, (uint32_t)pass->witness))
            return true;
    }
    pass->witness = pending_queue_find_any(&cluster->queue, key, might_start, cluster);
    return pass->witness != MAX_PENDING_KEY;
}

static void enqueue_waiting_arrivals(struct pass *pass) {
    struct cluster *cluster = pass->cluster;
    for (uint32_t i = 0; i < pass->waiting_count && !cluster->simulation->is_aborted; i++) {
        const uint32_t index = cluster->arrivals[i].index;
        struct job *job = &cluster->jobs[index];
        if (!job->was_queued) {
            job->was_queued = true;
            cluster->queued_count++;
            if (is_job_held(cluster, job))
                cluster->user_limited_count++;
            else
                cluster->fragmented_count += is_job_fragmented(cluster, index);
        }
        enqueue_job(cluster, index);
    }
    pass->waiting_count = 0;
}

static void forget_open_hosts(struct cluster *cluster) {
    cluster->open_count = cluster->hosts.count == 1 ? 1 : NO_INDEX;
}

static void begin_scan(struct pass *pass) {
    struct cluster *cluster = pass->cluster;
    backfill_reset(cluster);
    forget_open_hosts(cluster);
    if (cluster->guarantees)
        guarantees_begin_pass(cluster);
    pending_queue_rewind(&cluster->queue);
    pass->witness = MAX_PENDING_KEY;
}

static void defer_reservation(struct cluster *cluster, uint32_t job) {
    if (simulation_check_allocation(
            cluster->simulation, ARRAY_RESERVE(cluster->blocked_jobs, cluster->blocked_job_capacity,
                                               cluster->blocked_job_count + (size_t)1)))
        cluster->blocked_jobs[cluster->blocked_job_count++] = job;
}

/* The jobs of an array are adjacent in the queue, and fail alike. */
static bool has_smaller_job_failed(const struct cluster *cluster, const struct job *job) {
    const struct job *failed = &cluster->failed_job;
    return job->pending.estimate_ms >= failed->pending.estimate_ms &&
           job->host_class == failed->host_class &&
           job->request.is_divisible == failed->request.is_divisible &&
           job->request.piece_count >= failed->request.piece_count &&
           resources_cover(get_piece_resources(&job->request, 1),
                           get_piece_resources(&failed->request, 1));
}

/* As find_allocations, after making as many deferred reservations as it takes to decide. */
static bool reserve_and_find_allocations(struct cluster *cluster, uint32_t job) {
    if (has_smaller_job_failed(cluster, &cluster->jobs[job]))
        return false;
    bool fits = find_allocations(cluster, job);
    while (fits && cluster->planned_count < cluster->blocked_job_count) {
        backfill_reserve(cluster, cluster->blocked_jobs[cluster->planned_count]);
        fits = are_allocations_unreserved(cluster, job) || find_allocations(cluster, job);
    }
    if (!fits && cluster->uses_plan && !cluster->jobs[job].has_host_filter)
        cluster->failed_job = cluster->jobs[job];
    return fits;
}

enum job_result { JOB_STARTED, JOB_PREEMPTED_OTHERS, JOB_WAITS, JOB_WAITS_AND_ENDS_PASS };

/* Starts the job with `key`, or else applies the backfill rule to it. */
static enum job_result try_job(struct pass *pass, uint128_t key) {
    struct cluster *cluster = pass->cluster;
    const uint32_t index = (uint32_t)key;
    const struct job *job = &cluster->jobs[index];
    const uint32_t partition = get_job_class(cluster, job)->partition;
    if (job->has_guarantee || is_job_held(cluster, job) || is_partition_closed(cluster, partition))
        return JOB_WAITS;
    enum job_result result = reserve_and_find_allocations(cluster, index) ? JOB_STARTED : JOB_WAITS;
    if (result == JOB_WAITS && cluster->preemption && !is_partition_blocked(cluster, partition) &&
        preempt_for_job(cluster, index)) {
        backfill_reset(cluster);
        forget_open_hosts(cluster);
        result = find_allocations(cluster, index) ? JOB_PREEMPTED_OTHERS : JOB_WAITS;
        assert(result == JOB_PREEMPTED_OTHERS || cluster->simulation->is_aborted);
    }
    if (result != JOB_WAITS) {
        if (job->subqueue != NO_INDEX)
            dequeue_job(cluster, index);
        start_job(cluster, index);
        return result;
    }
    if (cluster->settings->backfill == BACKFILL_GREEDY)
        return JOB_WAITS;
    backfill_block_partition(cluster, key);
    if (!cluster->uses_plan)
        return JOB_WAITS;
    if (cluster->gives_guarantees) {
        guarantees_add(cluster, index);
        return JOB_WAITS;
    }
    /* The head of another partition could still pre-empt. */
    const bool may_preempt =
        cluster->preemption && cluster->blocked_count < cluster->classes.partition_count;
    if (!may_preempt && !has_startable_job(pass, key))
        return JOB_WAITS_AND_ENDS_PASS;
    if (cluster->settings->backfill == BACKFILL_SLURM)
        defer_reservation(cluster, index);
    else
        backfill_reserve(cluster, index);
    return JOB_WAITS;
}

/* Whether the queued jobs would fail and reserve as in the last pass, so that only the arrivals
 * need a try. That is tested only on one host, where a job that failed cannot succeed with less. */
static bool can_resume_last_pass(const struct cluster *cluster) {
    const struct host_details *host = &cluster->hosts.details[0];
    if (cluster->has_capacity_changed || !cluster->arrival_count || cluster->hosts.count > 1 ||
        cluster->classes.partition_count > 1 || cluster->users || cluster->preemption ||
        (host->release_count &&
         host->releases[host->release_count - 1].expected_ms <= cluster->simulation->now_ms))
        return false;
    if (cluster->uses_plan)
        return cluster->gives_guarantees && cluster->planned_count;
    return cluster->blocked_count && cluster->order != QUEUE_FAIRSHARE &&
           cluster->heads[0].key < get_arrival_key(cluster, cluster->arrivals[0]);
}

/* Tries the arrivals and the queued jobs, merged in queue order. */
static void try_jobs(struct pass *pass) {
    struct cluster *cluster = pass->cluster;
    const bool skips_queue = can_resume_last_pass(cluster);
    if (!skips_queue)
        begin_scan(pass);
    for (enum job_result result = JOB_WAITS;
         result != JOB_WAITS_AND_ENDS_PASS && !cluster->simulation->is_aborted;) {
        const uint128_t arrival_key =
            pass->next_arrival < cluster->arrival_count
                ? get_arrival_key(cluster, cluster->arrivals[pass->next_arrival])
                : MAX_PENDING_KEY;
        const uint128_t queued_key =
            cluster->queue.job_count && !skips_queue
                ? pending_queue_next(&cluster->queue, arrival_key, might_matter, cluster)
                : MAX_PENDING_KEY;
        const uint128_t key = MIN(queued_key, arrival_key);
        if (key == MAX_PENDING_KEY)
            return;
        pass->next_arrival += key == arrival_key;
        result = try_job(pass, key);
        backfill_update_limits(cluster);
        if (key == arrival_key && result >= JOB_WAITS)
            cluster->arrivals[pass->waiting_count++].index = (uint32_t)key;
        /* An eviction may free more than its job takes, so earlier jobs get another try, and
         * the victims keep their position among them. */
        if (result == JOB_PREEMPTED_OTHERS) {
            enqueue_waiting_arrivals(pass);
            requeue_victims(cluster, pass->next_arrival);
            begin_scan(pass);
        }
    }
}

/* False if the free capacity is too small for every pending job, so that a pass has no effect. */
static bool needs_pass(const struct cluster *cluster) {
    if (cluster->arrival_count || cluster->guarantees)
        return true;
    return cluster->queue.job_count &&
           (cluster->preemption || cluster->hosts.is_exclusive ||
            resources_cover(cluster->hosts.total_free, get_min_pending_piece(cluster)));
}

void cluster_run_scheduling_pass(void *state) {
    struct cluster *cluster = state;
    struct pass pass = {cluster, .witness = MAX_PENDING_KEY};
    if (needs_pass(cluster)) {
        update_queue_order(cluster);
        try_jobs(&pass);
        while (pass.next_arrival < cluster->arrival_count)
            cluster->arrivals[pass.waiting_count++] = cluster->arrivals[pass.next_arrival++];
        enqueue_waiting_arrivals(&pass);
        cluster->arrival_count = 0;
    } else {
        backfill_reset(cluster);
    }
    while (cluster->freed_count)
        cluster->is_freed[cluster->freed_hosts[--cluster->freed_count]] = false;
    if (cluster->simulation->is_aborted)
        return;
    cluster->has_capacity_changed = false;
    if (cluster->guarantees)
        guarantees_end_pass(cluster);
    if (cluster->preemption)
        reject_expired_victims(cluster);
    if (cluster->autoscaler && cluster->queue.job_count)
        autoscaler_scale_out(cluster);
}

static bool accept_all(void *, const struct subqueue *, const struct job_shape *, uint32_t) {
    return true;
}

/* No job runs and no change of nodes is expected to help, so the first pending job never starts. */
void cluster_on_events_exhausted(void *state) {
    struct cluster *cluster = state;
    if (!cluster->queue.job_count)
        return;
    pending_queue_rewind(&cluster->queue);
    const uint32_t job =
        (uint32_t)pending_queue_next(&cluster->queue, MAX_PENDING_KEY, accept_all, nullptr);
    dequeue_job(cluster, job);
    cluster->has_capacity_changed = cluster->simulation->is_pass_requested = true;
    job_reject(cluster, job);
}
