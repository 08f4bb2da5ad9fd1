/* The private state of the cluster scheduler.
 *
 * Attempts wait as jobs in one pending queue. After the events of each timestamp, a pass visits
 * them in queue order and starts those that fit and that the backfill rule allows. Decisions use a
 * job's request and its estimate; its true run time only decides whether it can meet a deadline. */
#ifndef PLAN_SCHED_CLUSTER_CLUSTER_H
#define PLAN_SCHED_CLUSTER_CLUSTER_H

#include "sched/cluster/backfill/plan.h"
#include "sched/cluster/fair_share.h"
#include "sched/cluster/placement/selector.h"
#include "sched/cluster/placement/victim_index.h"
#include "sched/pending_queue.h"

/* The pieces of a job on one host. */
struct allocation {
    uint32_t host;
    uint32_t piece_count;
    uint32_t device; /* for a fraction of a GPU; else NO_INDEX */
};

/* A pending or running attempt. It is small, because a backlog can be most of a trace. */
struct job {
    struct request request;
    uint32_t task; /* of a free job, the next free one */
    uint32_t submit_node;
    uint32_t sequence; /* its order of submission */
    uint32_t host_class;
    uint32_t subqueue; /* NO_INDEX unless it is in the pending queue */
    uint32_t event;    /* its finish, or while pending its timer; or NO_INDEX */
    bool is_at_max_age;
    bool has_host_filter; /* excluded nodes or its deadline rule out some hosts of its class */
    bool was_queued;
    bool has_guarantee;
    bool is_running;
    union {
        struct {
            int64_t estimate_ms; /* on the slowest host of its class; at least 1 */
            int64_t latest_start_ms;
        } pending;
        struct {
            uint32_t allocation_count;
            struct allocation only_allocation;
        } running;
        struct {
            uint32_t allocation_count; /* above 1 */
            struct allocation *allocations;
        } spanning;
    };
};

/* The rest of a job, where the run needs it. */
struct job_details {
    struct task_attempt attempt;
    struct placement placement; /* of a running job, with its first node */
};

/* The first job of a partition that cannot start in this pass. */
struct partition_head {
    uint64_t pass_number; /* the partition is blocked if this is the current one */
    uint32_t job;
    uint128_t key;
    /* For EASY, computed when first needed. */
    bool has_shadow;
    int64_t shadow_ms;                /* when it first fits */
    int64_t extra_count;              /* pieces that fit then, beyond its own */
    int64_t remaining_extra_count;    /* less those that the allocation being built would cost */
    struct resources *free_at_shadow; /* by host */
};

struct user_usage {
    int64_t job_count;
    int64_t millicores;
};

constexpr uint32_t MAX_FIT_COUNT = 6;

struct cluster {
    struct simulation *simulation;
    const struct settings *settings;
    const struct tasks *tasks;
    struct hosts hosts;
    struct host_classes classes;
    struct host_selector selector;
    struct victim_index victim_index; /* only with pre-emption */
    struct backfill_plan plan;
    struct fair_share fair_share;
    struct pending_queue queue;
    struct autoscaler *autoscaler; /* nullptr unless some node has several VMs */
    struct guarantees *guarantees; /* nullptr unless reservations last from pass to pass */
    struct preemption *preemption; /* nullptr unless it is on */

    enum queue_order order;
    uint64_t order_key; /* of the random order */
    double fleet_millicores;
    bool uses_estimates;
    bool uses_plan; /* every job that cannot start gets a reservation */
    bool has_several_clocks;
    bool tracks_releases;
    bool completes_in_advance; /* nothing can interrupt a job, or needs to see it end */
    /* A pending job can only start on a host in `freed_hosts`, since it fitted none before. */
    bool needs_freed_host;
    int64_t backfill_window_ms;

    struct job *jobs;            /* reallocated as it grows: keep indices, not pointers */
    struct job_details *details; /* likewise; only if stores_details */
    bool stores_details;
    size_t job_capacity;
    size_t details_capacity;
    uint32_t job_pool_count;
    uint32_t first_free_job;
    uint32_t job_count; /* pending or running */
    uint32_t next_sequence;
    struct user_usage *users; /* by get_task_user; nullptr without user limits */

    /* Jobs that no pass has seen yet. They join the queue only if they do not start at once. */
    struct sort_entry *arrivals;
    size_t arrival_capacity;
    uint32_t arrival_count;

    /* Running jobs that end after the last arrival, keyed by finish time. They get their events
     * only if some job is pending then. Only if completes_in_advance. */
    struct sort_entry *late_finishes;
    size_t late_finish_capacity;
    uint32_t late_finish_count;

    /* The current pass. */
    uint64_t pass_number;
    bool has_capacity_changed;    /* since the last pass, which only arrivals do not do */
    bool gives_guarantees;        /* to the next job that cannot start */
    struct partition_head *heads; /* by partition */
    uint32_t *blocked_partitions;
    uint32_t blocked_count;
    int64_t planned_count; /* jobs that have sought a reservation */
    /* Under `slurm`: the blocked jobs of this pass, of which the first planned_count have sought
     * their reservation. The others do so only if a later job could start without it. */
    uint32_t *blocked_jobs;
    size_t blocked_job_capacity;
    uint32_t blocked_job_count;
    /* The last job that the plan left no allocation for. A larger one has none either. */
    struct job failed_job;
    uint32_t *freed_hosts; /* since the last pass */
    uint32_t freed_count;
    bool *is_freed;
    uint32_t *open_hosts; /* those that could run a piece of some pending job */
    uint32_t open_count;  /* NO_INDEX until they are listed */
    /* The fits of those hosts that no other exceeds in every resource, when they were listed. */
    struct resources max_fits[MAX_FIT_COUNT];
    uint32_t max_fit_count;
    struct sort_entry *candidates;
    struct allocation *allocations; /* of the job about to start */
    uint32_t allocation_count;

    uint64_t preemption_count;
    uint32_t queued_count;
    uint32_t fragmented_count;
    uint32_t user_limited_count;
    double milligpu_ms;
};

static inline const struct host_class *get_job_class(const struct cluster *cluster,
                                                     const struct job *job) {
    return &cluster->classes.all[job->host_class];
}

static inline bool is_partition_blocked(const struct cluster *cluster, uint32_t partition) {
    return cluster->heads[partition].pass_number == cluster->pass_number;
}

/* `host` has gained free capacity, or has come online. */
static inline void cluster_note_freed_host(struct cluster *cluster, uint32_t host) {
    selector_update(&cluster->selector, host);
    start_bounds_discard_host(&cluster->plan.bounds, host);
    if (cluster->needs_freed_host && !cluster->is_freed[host]) {
        cluster->is_freed[host] = true;
        cluster->freed_hosts[cluster->freed_count++] = host;
    }
    cluster->has_capacity_changed = cluster->simulation->is_pass_requested = true;
}

/* Whether the limits of `user` hold back a further job of `millicores`. A user without a running
 * job is never held, so that a job above the limit on cores runs alone. */
static inline bool is_user_at_limit(const struct cluster *cluster, uint32_t user,
                                    int64_t millicores) {
    if (!cluster->users || user == cluster->tasks->names.count)
        return false;
    const struct user_usage *usage = &cluster->users[user];
    return usage->job_count &&
           (usage->job_count >= cluster->settings->max_jobs_per_user ||
            millicores > cluster->settings->max_cores_per_user_milli - usage->millicores);
}

/* Counts `job` against its user's limits if `direction` is 1, and no longer if it is -1. */
static inline void change_user_usage(struct cluster *cluster, const struct job *job,
                                     int64_t direction) {
    if (!cluster->users)
        return;
    struct user_usage *usage = &cluster->users[get_task_user(cluster->tasks, job->task)];
    usage->job_count += direction;
    usage->millicores += direction * job->request.millicores * job->request.piece_count;
}

static inline bool is_job_held(const struct cluster *cluster, const struct job *job) {
    return cluster->users &&
           is_user_at_limit(cluster, get_task_user(cluster->tasks, job->task),
                            (int64_t)job->request.millicores * job->request.piece_count);
}

#endif
