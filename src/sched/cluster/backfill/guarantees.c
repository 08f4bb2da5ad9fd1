#include "sched/cluster/backfill/guarantees.h"

#include "sched/cluster/allocation.h"
#include "sched/cluster/backfill/rules.h"
#include "sched/cluster/execution.h"
#include "sched/cluster/queueing.h"
#include "util/array.h"

/* A job's reservation on one host. */
struct guaranteed_pieces {
    int64_t start_ms;
    uint32_t job;
    uint32_t sequence; /* tells the job from a later one at the same index */
    struct planned_pieces pieces;
};

/* Those of one job are adjacent. */
struct guarantee_list {
    struct guaranteed_pieces *entries;
    size_t capacity;
    size_t count;
};

struct guarantees {
    struct guarantee_list current;
    struct guarantee_list previous;
    int64_t job_count;
    uint32_t timer; /* an event, or NO_INDEX */
    int64_t timer_ms;
};

bool guarantees_create(struct cluster *cluster) {
    if (!ARRAY_NEW(cluster->guarantees, 1))
        return false;
    cluster->guarantees->timer = NO_INDEX;
    return true;
}

void guarantees_destroy(struct guarantees *guarantees) {
    if (!guarantees)
        return;
    free(guarantees->current.entries);
    free(guarantees->previous.entries);
    free(guarantees);
}

/* `sign` is 1 to enter `entry` in the plan, and -1 to take it out. */
static void apply_to_plan(struct cluster *cluster, const struct guaranteed_pieces *entry,
                          int64_t sign) {
    const struct job *job = &cluster->jobs[entry->job];
    const struct resources held = host_get_held(&cluster->hosts, entry->pieces.host, &job->request,
                                                entry->pieces.piece_count);
    const int64_t start_ms = MAX(entry->start_ms, cluster->simulation->now_ms);
    plan_reserve(
        &cluster->plan, entry->pieces.host,
        (struct resources){sign * held.millicores, sign * held.memory_mib, sign * held.milligpus},
        start_ms, start_ms + job->pending.estimate_ms, false);
}

/* Guarantees `job` the `start_ms` that plan_find_start has just returned for its `query`. */
static void give_guarantee(struct cluster *cluster, uint32_t job, const struct plan_query *query,
                           int64_t start_ms) {
    struct guarantee_list *list = &cluster->guarantees->current;
    const struct backfill_plan *plan = &cluster->plan;
    backfill_reserve_chosen(cluster, query, start_ms, false);
    if (start_ms == TIME_INFINITY_MS ||
        !simulation_check_allocation(
            cluster->simulation,
            ARRAY_RESERVE(list->entries, list->capacity, list->count + plan->chosen_count)))
        return;
    for (uint32_t i = 0; i < plan->chosen_count; i++)
        list->entries[list->count++] =
            (struct guaranteed_pieces){start_ms, job, cluster->jobs[job].sequence, plan->chosen[i]};
    cluster->jobs[job].has_guarantee = true;
    cluster->guarantees->job_count++;
}

/* `job` is out of the plan. */
static void move_up(struct cluster *cluster, uint32_t job, const struct plan_query *query) {
    cluster->jobs[job].has_guarantee = false;
    if (is_job_held(cluster, &cluster->jobs[job]))
        return;
    const int64_t start_ms = plan_find_start(&cluster->plan, query, TIME_INFINITY_MS);
    if (start_ms == cluster->simulation->now_ms && find_allocations(cluster, job)) {
        dequeue_job(cluster, job);
        start_job(cluster, job);
        return;
    }
    give_guarantee(cluster, job, query, start_ms);
}

/* Moves up the job whose guarantee is the `count` of `entries`. */
static void compress_job(struct cluster *cluster, const struct guaranteed_pieces *entries,
                         size_t count) {
    const struct guarantee_list *list = &cluster->guarantees->current;
    const struct plan_query query = make_plan_query(cluster, entries->job);
    const size_t first = list->count;
    for (size_t i = 0; i < count; i++) {
        apply_to_plan(cluster, &entries[i], -1);
        plan_reconsider_host(&cluster->plan, &query, entries[i].pieces.host);
    }
    move_up(cluster, entries->job, &query);
    for (size_t i = 0; i < count; i++)
        if (first + i >= list->count ||
            memcmp(&list->entries[first + i], &entries[i], sizeof *entries) != 0)
            start_bounds_discard_host(&cluster->plan.bounds, entries[i].pieces.host);
}

static void compress_schedule(struct cluster *cluster) {
    struct guarantees *guarantees = cluster->guarantees;
    const struct guarantee_list list = guarantees->current;
    guarantees->current = guarantees->previous;
    guarantees->previous = list;
    guarantees->current.count = 0;
    guarantees->job_count = 0;
    for (size_t first = 0, end = 0; first < list.count && !cluster->simulation->is_aborted;
         first = end) {
        while (end < list.count && list.entries[end].job == list.entries[first].job)
            end++;
        compress_job(cluster, &list.entries[first], end - first);
    }
}

void guarantees_begin_pass(struct cluster *cluster) {
    struct guarantee_list *list = &cluster->guarantees->current;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct guaranteed_pieces *entry = &list->entries[i];
        const struct job *job = &cluster->jobs[entry->job];
        /* It may have passed its deadline. */
        if (job->subqueue == NO_INDEX || job->sequence != entry->sequence) {
            start_bounds_discard_host(&cluster->plan.bounds, entry->pieces.host);
            continue;
        }
        apply_to_plan(cluster, entry, 1);
        list->entries[count++] = *entry;
    }
    list->count = count;
    cluster->planned_count += count > 0;
    if (cluster->has_capacity_changed)
        compress_schedule(cluster);
    cluster->gives_guarantees = cluster->guarantees->job_count < cluster->settings->backfill_depth;
}

void guarantees_add(struct cluster *cluster, uint32_t job) {
    const struct plan_query query = make_plan_query(cluster, job);
    const int64_t start_ms =
        plan_find_start(&cluster->plan, &query, get_backfill_horizon_ms(cluster));
    give_guarantee(cluster, job, &query, start_ms);
    cluster->gives_guarantees = start_ms != TIME_INFINITY_MS &&
                                cluster->guarantees->job_count < cluster->settings->backfill_depth;
}

static void on_guaranteed_start(void *context, uint32_t) {
    struct cluster *cluster = context;
    cluster->guarantees->timer = NO_INDEX;
    cluster->has_capacity_changed = cluster->simulation->is_pass_requested = true;
}

void guarantees_end_pass(struct cluster *cluster) {
    struct simulation *simulation = cluster->simulation;
    struct guarantees *guarantees = cluster->guarantees;
    int64_t first_ms = TIME_INFINITY_MS;
    for (size_t i = 0; i < guarantees->current.count; i++)
        if (guarantees->current.entries[i].start_ms > simulation->now_ms)
            first_ms = MIN(first_ms, guarantees->current.entries[i].start_ms);
    if (guarantees->timer != NO_INDEX) {
        if (guarantees->timer_ms == first_ms)
            return;
        event_queue_cancel(&simulation->events, guarantees->timer);
    }
    guarantees->timer_ms = first_ms;
    guarantees->timer =
        first_ms > LIMIT_CLOCK_MS
            ? NO_INDEX
            : simulation_schedule_event(simulation, first_ms, EVENT_TIMER,
                                        (struct event_callback){on_guaranteed_start, cluster});
}
