#include "sched/cluster/backfill/plan.h"

#include "util/array.h"

bool plan_init(struct backfill_plan *plan, struct simulation *simulation, struct hosts *hosts) {
    plan->simulation = simulation;
    plan->hosts = hosts;
    plan->generation = 1;
    return ARRAY_NEW(plan->by_host, hosts->count) && ARRAY_NEW(plan->chosen, hosts->count) &&
           ARRAY_RESIZE(plan->gains, hosts->count) &&
           ARRAY_RESIZE(plan->candidates, hosts->count) &&
           start_bounds_init(&plan->bounds, hosts->count);
}

void plan_destroy(struct backfill_plan *plan) {
    for (uint32_t host = 0; plan->by_host && host < plan->hosts->count; host++)
        free(plan->by_host[host].steps);
    free(plan->by_host);
    free(plan->chosen);
    free(plan->gains);
    free(plan->candidates);
    start_bounds_destroy(&plan->bounds);
}

static void build_steps(struct backfill_plan *plan, uint32_t host) {
    struct host_plan *own = &plan->by_host[host];
    const struct host_details *details = &plan->hosts->details[host];
    own->generation = plan->generation;
    own->count = 0;
    if (!simulation_check_allocation(
            plan->simulation,
            ARRAY_RESERVE(own->steps, own->capacity, details->release_count + (size_t)1)))
        return;
    host_extend_releases(plan->hosts, host, plan->simulation->now_ms);
    struct plan_step step = {plan->simulation->now_ms, plan->hosts->all[host].free};
    for (uint32_t i = details->release_count; i-- > 0;) {
        const struct release *release = &details->releases[i];
        own->steps[own->count] = step;
        own->count += release->expected_ms > step.start_ms;
        step =
            (struct plan_step){release->expected_ms, add_resources(step.available, release->held)};
    }
    own->steps[own->count++] = step;
}

/* It has no steps if memory ran out. */
static struct host_plan *get_host_plan(struct backfill_plan *plan, uint32_t host) {
    if (plan->by_host[host].generation != plan->generation)
        build_steps(plan, host);
    return &plan->by_host[host];
}

/* The index of the step that holds at `time_ms`. */
static uint32_t find_step(const struct host_plan *own, int64_t time_ms) {
    uint32_t index = 0;
    for (uint32_t size = own->count; size > 1; size -= size / 2)
        index += own->steps[index + size / 2].start_ms <= time_ms ? size / 2 : 0;
    return index;
}

static uint32_t count_pieces_between(struct backfill_plan *plan, uint32_t host,
                                     const struct request *request, int64_t from_ms,
                                     int64_t to_ms) {
    const struct host_plan *own = get_host_plan(plan, host);
    struct resources available = host_get_physical(&plan->hosts->all[host]);
    for (uint32_t i = from_ms > plan->simulation->now_ms ? find_step(own, from_ms) : 0;
         i < own->count && own->steps[i].start_ms < to_ms &&
         available.millicores >= request->millicores;
         i++)
        available = min_resources(available, own->steps[i].available);
    return count_fitting_pieces(available, request);
}

uint32_t plan_count_pieces(struct backfill_plan *plan, uint32_t host, const struct request *request,
                           int64_t end_ms) {
    return count_pieces_between(plan, host, request, plan->simulation->now_ms, end_ms);
}

/* The earliest time from `from_ms` at which `own` has `required` for `length_ms`, if that is before
 * `horizon_ms`; else any time from horizon_ms on. */
static int64_t find_host_start(const struct host_plan *own, struct resources required,
                               int64_t from_ms, int64_t length_ms, int64_t horizon_ms) {
    int64_t start_ms = from_ms;
    for (uint32_t i = own->count && from_ms > own->steps[0].start_ms ? find_step(own, from_ms) : 0;
         i < own->count && own->steps[i].start_ms < start_ms + length_ms && start_ms < horizon_ms;
         i++) {
        const int64_t next_ms = i + 1 < own->count ? own->steps[i + 1].start_ms : TIME_INFINITY_MS;
        start_ms = resources_cover(own->steps[i].available, required) ? start_ms : next_ms;
    }
    return start_ms;
}

/* The earliest time by which the first `count` of `gains` add up to `missing_count` pieces. This is
 * a weighted quickselect. */
static int64_t find_gain_time(struct sort_entry *gains, size_t count, int64_t missing_count) {
    while (count) {
        const uint64_t pivot = gains[count / 2].key;
        int64_t earlier_count = 0;
        int64_t equal_count = 0;
        for (size_t i = 0; i < count; i++) {
            earlier_count += (int64_t)gains[i].index * (gains[i].key < pivot);
            equal_count += (int64_t)gains[i].index * (gains[i].key == pivot);
        }
        const bool is_earlier = missing_count <= earlier_count;
        if (!is_earlier) {
            missing_count -= earlier_count + equal_count;
            if (missing_count <= 0)
                return (int64_t)pivot;
        }
        size_t kept_count = 0;
        for (size_t i = 0; i < count; i++) {
            const struct sort_entry gain = gains[i];
            gains[kept_count] = gain;
            kept_count += is_earlier ? gain.key < pivot : gain.key > pivot;
        }
        count = kept_count;
    }
    return TIME_INFINITY_MS;
}

static bool is_host_excluded(const struct backfill_plan *plan, const struct plan_query *query,
                             uint32_t host) {
    return query->attempt && attempt_excludes_node(query->attempt, plan->hosts->all[host].node);
}

/* As find_host_start for one piece of `query` from now on. It raises the host's bounds to that. */
static int64_t refine_bound(struct backfill_plan *plan, const struct plan_query *query,
                            uint32_t host, int64_t horizon_ms) {
    const struct host *state = &plan->hosts->all[host];
    const struct bound_row *row = plan->row;
    const int64_t start_ms =
        state->is_online && resources_cover(host_get_physical(state), row->piece)
            ? find_host_start(get_host_plan(plan, host), row->piece,
                              MAX(row->current_ms[host], plan->simulation->now_ms), row->length_ms,
                              horizon_ms)
            : TIME_INFINITY_MS;
    row->current_ms[host] = start_ms;
    if (plan->by_host[host].transient_generation != plan->generation)
        row->persistent_ms[host] = start_ms;
    return is_host_excluded(plan, query, host) ? TIME_INFINITY_MS : start_ms;
}

static int64_t find_single_start(struct backfill_plan *plan, const struct plan_query *query,
                                 int64_t horizon_ms) {
    const int64_t *bounds_ms = plan->row->current_ms;
    const uint32_t *const end = query->class->hosts + query->class->host_count;
    int64_t best_ms = horizon_ms;
    for (const uint32_t *host = query->class->hosts; host < end; host++) {
        if (__builtin_expect(bounds_ms[*host] >= best_ms, 1))
            continue;
        const int64_t start_ms = refine_bound(plan, query, *host, best_ms);
        if (start_ms < best_ms) {
            best_ms = start_ms;
            plan->chosen[0] = (struct planned_pieces){*host, 1};
            if (best_ms == plan->simulation->now_ms)
                break;
        }
    }
    plan->chosen_count = 1;
    return best_ms < horizon_ms ? best_ms : TIME_INFINITY_MS;
}

/* The pieces of `query` that `host` can start at `start_ms`, of `max_count` at most. `*gain_ms` is
 * its first start on entry, and on return a bound on when it can start more. */
static uint32_t count_host_starts(struct backfill_plan *plan, const struct plan_query *query,
                                  uint32_t host, uint32_t max_count, int64_t start_ms,
                                  int64_t horizon_ms, int64_t *gain_ms) {
    const uint32_t count = max_count > 1
                               ? count_pieces_between(plan, host, query->request, start_ms,
                                                      start_ms + query->estimate_ms)
                               : *gain_ms == start_ms;
    if (count == max_count)
        return count;
    *gain_ms =
        find_host_start(get_host_plan(plan, host), get_piece_resources(query->request, count + 1),
                        start_ms, query->estimate_ms, horizon_ms);
    return count + (*gain_ms == start_ms);
}

static uint32_t get_max_pieces(const struct backfill_plan *plan, const struct request *request,
                               uint32_t host) {
    return request->is_divisible
               ? count_fitting_pieces(host_get_physical(&plan->hosts->all[host]), request)
               : 1;
}

/* Returns `start_ms`, with the hosts chosen, if `query` fits on the candidates then; else a later
 * time before which it cannot fit. */
static int64_t try_start(struct backfill_plan *plan, const struct plan_query *query,
                         int64_t start_ms, int64_t horizon_ms) {
    const struct request *request = query->request;
    const int64_t *bounds_ms = plan->row->current_ms;
    uint32_t missing_count = request->piece_count;
    size_t gain_count = 0;
    plan->chosen_count = 0;
    for (uint32_t i = 0; i < plan->candidate_count; i++) {
        const uint32_t host = plan->candidates[i];
        int64_t gain_ms = bounds_ms[host] > start_ms ? bounds_ms[host]
                                                     : refine_bound(plan, query, host, horizon_ms);
        const uint32_t max_count = get_max_pieces(plan, request, host);
        const uint32_t count =
            gain_ms > start_ms
                ? 0
                : count_host_starts(plan, query, host, max_count, start_ms, horizon_ms, &gain_ms);
        plan->gains[gain_count] = (struct sort_entry){(uint64_t)gain_ms, max_count - count};
        gain_count += (count < max_count) & (gain_ms < horizon_ms);
        if (!count)
            continue;
        plan->chosen[plan->chosen_count++] =
            (struct planned_pieces){host, MIN(count, missing_count)};
        if (count >= missing_count)
            return start_ms;
        missing_count -= count;
    }
    return find_gain_time(plan->gains, gain_count, missing_count);
}

/* Lists the hosts with the earliest bounds, enough for about `piece_count` pieces of `query`.
 * Returns a time up to `horizon_ms` before which no other host can start one. */
static int64_t list_candidates(struct backfill_plan *plan, const struct plan_query *query,
                               int64_t piece_count, int64_t horizon_ms) {
    constexpr uint32_t SAMPLE_STRIDE = 8;
    const struct host_class *class = query->class;
    const int64_t *bounds_ms = plan->row->current_ms;
    size_t count = 0;
    for (uint32_t i = 0; i < class->host_count; i += SAMPLE_STRIDE) {
        const uint32_t host = class->hosts[i];
        plan->gains[count++] =
            (struct sort_entry){(uint64_t)MAX(bounds_ms[host], plan->simulation->now_ms),
                                get_max_pieces(plan, query->request, host)};
    }
    const int64_t last_ms = find_gain_time(plan->gains, count, piece_count / SAMPLE_STRIDE + 2);
    const int64_t end_ms = MIN(last_ms + 1, horizon_ms);
    count = 0;
    for (uint32_t i = 0; i < class->host_count; i++) {
        plan->candidates[count] = class->hosts[i];
        count += bounds_ms[class->hosts[i]] < end_ms;
    }
    plan->candidate_count = (uint32_t)count;
    return end_ms;
}

static int64_t find_spanning_start(struct backfill_plan *plan, const struct plan_query *query,
                                   int64_t horizon_ms) {
    int64_t start_ms = plan->simulation->now_ms;
    for (int64_t piece_count = 2 * (int64_t)query->request->piece_count; start_ms < horizon_ms;
         piece_count = MIN(2 * piece_count, INT64_MAX / 2)) {
        const int64_t end_ms = list_candidates(plan, query, piece_count, horizon_ms);
        while (start_ms < end_ms) {
            const int64_t next_ms = try_start(plan, query, start_ms, horizon_ms);
            if (next_ms == start_ms)
                return start_ms;
            start_ms = MIN(next_ms, end_ms);
        }
    }
    return TIME_INFINITY_MS;
}

static struct bound_row *get_row(struct backfill_plan *plan, const struct plan_query *query) {
    return start_bounds_get_row(&plan->bounds, get_piece_resources(query->request, 1),
                                query->estimate_ms, plan->generation);
}

void plan_reconsider_host(struct backfill_plan *plan, const struct plan_query *query,
                          uint32_t host) {
    const struct bound_row *row = get_row(plan, query);
    row->current_ms[host] = row->persistent_ms[host] = 0;
}

int64_t plan_find_start(struct backfill_plan *plan, const struct plan_query *query,
                        int64_t horizon_ms) {
    plan->row = get_row(plan, query);
    return query->request->piece_count == 1 ? find_single_start(plan, query, horizon_ms)
                                            : find_spanning_start(plan, query, horizon_ms);
}

/* Makes a step start at `time_ms`, and returns its index. `own` has capacity for one more. */
static uint32_t split_step(struct host_plan *own, int64_t time_ms) {
    const uint32_t index = find_step(own, time_ms);
    if (own->steps[index].start_ms == time_ms)
        return index;
    memmove(own->steps + index + 1, own->steps + index,
            (own->count++ - index) * sizeof *own->steps);
    own->steps[index + 1].start_ms = time_ms;
    return index + 1;
}

void plan_reserve(struct backfill_plan *plan, uint32_t host, struct resources held, int64_t from_ms,
                  int64_t to_ms, bool is_transient) {
    struct host_plan *own = get_host_plan(plan, host);
    if (is_transient)
        own->transient_generation = plan->generation;
    if (!simulation_check_allocation(
            plan->simulation,
            own->count && ARRAY_RESERVE(own->steps, own->capacity, own->count + (size_t)2)))
        return;
    const uint32_t first = split_step(own, from_ms);
    const uint32_t end = split_step(own, to_ms);
    for (uint32_t i = first; i < end; i++)
        own->steps[i].available = subtract_resources(own->steps[i].available, held);
}

void plan_add_running_job(struct backfill_plan *plan, uint32_t host, struct resources held,
                          int64_t end_ms) {
    if (plan->by_host[host].generation == plan->generation)
        plan_reserve(plan, host, held, plan->simulation->now_ms, end_ms, false);
}

struct resources plan_get_available(struct backfill_plan *plan, const struct plan_query *query,
                                    uint32_t host, int64_t time_ms) {
    constexpr struct resources none = {-1};
    if (plan->row->current_ms[host] > time_ms || !plan->hosts->all[host].is_online ||
        is_host_excluded(plan, query, host))
        return none;
    const struct host_plan *own = get_host_plan(plan, host);
    return own->count ? own->steps[find_step(own, time_ms)].available : none;
}
