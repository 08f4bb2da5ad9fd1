#include "sched/cluster/allocation.h"

#include "sched/cluster/backfill/rules.h"
#include "sched/cluster/jobs.h"
#include "sched/cluster/queueing.h"

/* Adds `fit` to cluster->max_fits. If they are too many, the last becomes an upper bound. */
static void add_max_fit(struct cluster *cluster, struct resources fit) {
    struct resources *fits = cluster->max_fits;
    uint32_t count = 0;
    if (is_within_max_fits(cluster, fit))
        return;
    for (uint32_t i = 0; i < cluster->max_fit_count; i++) {
        fits[count] = fits[i];
        count += !resources_cover(fit, fits[i]);
    }
    if (count == MAX_FIT_COUNT)
        fit = max_resources(fit, fits[--count]);
    fits[count] = fit;
    cluster->max_fit_count = count + 1;
}

void list_open_hosts(struct cluster *cluster) {
    const struct resources min_piece = get_min_pending_piece(cluster);
    uint32_t count = 0;
    for (uint32_t host = 0; host < cluster->hosts.count; host++) {
        const struct host *state = &cluster->hosts.all[host];
        cluster->open_hosts[count] = host;
        count += resources_cover(host_get_fit(state), min_piece) |
                 (cluster->preemption && state->job_count);
    }
    cluster->open_count = count;
    cluster->max_fit_count = 0;
    for (uint32_t i = 0; i < count; i++)
        add_max_fit(cluster, host_get_fit(&cluster->hosts.all[cluster->open_hosts[i]]));
}

static uint32_t count_host_pieces(const struct cluster *cluster, uint32_t index, uint32_t host) {
    const struct job *job = &cluster->jobs[index];
    const struct host *state = &cluster->hosts.all[host];
    const uint32_t count = count_fitting_pieces(host_get_fit(state), &job->request);
    return count && job->has_host_filter && !job_allows_host(cluster, index, state) ? 0 : count;
}

/* Lists the hosts with capacity for a piece of `job`, best first. Returns their number, or 0 if
 * they cannot hold all its pieces. */
static uint32_t list_candidates(struct cluster *cluster, uint32_t index, int64_t end_ms) {
    const struct job *job = &cluster->jobs[index];
    const struct host_class *class = get_job_class(cluster, job);
    struct sort_entry *candidates = cluster->candidates;
    uint32_t candidate_count = 0;
    uint64_t total = 0;
    const bool is_queued = job->subqueue != NO_INDEX;
    if (is_queued && !might_fit_open_host(cluster, &job->request))
        return 0;
    const uint32_t *hosts = is_queued ? cluster->open_hosts : class->hosts;
    const uint32_t host_count = is_queued ? cluster->open_count : class->host_count;
    for (uint32_t i = 0; i < host_count; i++) {
        const uint32_t host = hosts[i];
        uint32_t count = class_has_host(class, host) ? count_host_pieces(cluster, index, host) : 0;
        if (count && has_reservations(cluster))
            count = backfill_limit_pieces(cluster, host, &job->request, count, end_ms);
        candidates[candidate_count].index = host;
        candidate_count += count > 0;
        total += count;
    }
    if (total < job->request.piece_count)
        return 0;
    if (candidate_count == 1)
        return 1;
    for (uint32_t i = 0; i < candidate_count; i++) {
        candidates[i].key =
            selector_score_host(&cluster->selector, candidates[i].index, &job->request);
        if (job->request.piece_count == 1 && candidates[i].key < candidates[0].key)
            candidates[0] = candidates[i];
    }
    if (job->request.piece_count == 1)
        return 1;
    return simulation_check_allocation(cluster->simulation,
                                       sort_entries(candidates, candidate_count))
               ? candidate_count
               : 0;
}

bool find_allocations(struct cluster *cluster, uint32_t index) {
    const struct job *job = &cluster->jobs[index];
    const struct request *request = &job->request;
    const bool is_restricted = has_reservations(cluster);
    /* An exclusively held host counts -1, so the total is no bound then. */
    if (!cluster->hosts.is_exclusive &&
        !resources_cover(cluster->hosts.total_free,
                         get_piece_resources(request, request->piece_count)))
        return false;
    if (request->piece_count == 1 && !job->has_host_filter && !is_restricted &&
        cluster->hosts.count > 1) {
        const uint32_t host = selector_find_host(&cluster->selector, request, job->host_class);
        cluster->allocations[0] = (struct allocation){host, 1};
        cluster->allocation_count = 1;
        return host != NO_INDEX;
    }
    const int64_t end_ms = cluster->simulation->now_ms + job->pending.estimate_ms;
    const uint32_t candidate_count = list_candidates(cluster, index, end_ms);
    if (candidate_count == 1) {
        cluster->allocations[0] =
            (struct allocation){cluster->candidates[0].index, request->piece_count};
        cluster->allocation_count = 1;
        return true;
    }
    uint32_t missing_count = request->piece_count;
    cluster->allocation_count = 0;
    for (uint32_t i = 0; i < candidate_count && missing_count; i++) {
        const uint32_t host = cluster->candidates[i].index;
        uint32_t count = count_fitting_pieces(host_get_fit(&cluster->hosts.all[host]), request);
        count = MIN(count, missing_count);
        if (is_restricted)
            count = backfill_limit_pieces(cluster, host, request, count, end_ms);
        if (!count)
            continue;
        if (is_restricted)
            backfill_add_pieces(cluster, host, host_get_held(&cluster->hosts, host, request, count),
                                end_ms);
        cluster->allocations[cluster->allocation_count++] = (struct allocation){host, count};
        missing_count -= count;
    }
    if (candidate_count && is_restricted)
        backfill_end_allocation(cluster);
    return !missing_count;
}

bool are_allocations_unreserved(struct cluster *cluster, uint32_t index) {
    const struct job *job = &cluster->jobs[index];
    const int64_t end_ms = cluster->simulation->now_ms + job->pending.estimate_ms;
    for (uint32_t i = 0; i < cluster->allocation_count; i++) {
        const struct allocation allocation = cluster->allocations[i];
        if (backfill_limit_pieces(cluster, allocation.host, &job->request, allocation.piece_count,
                                  end_ms) < allocation.piece_count)
            return false;
    }
    return true;
}

uint32_t count_free_pieces(const struct cluster *cluster, uint32_t index) {
    const struct job *job = &cluster->jobs[index];
    const struct host_class *class = get_job_class(cluster, job);
    uint64_t total = 0;
    for (uint32_t i = 0; i < class->host_count && total < job->request.piece_count; i++)
        total += count_host_pieces(cluster, index, class->hosts[i]);
    return (uint32_t)MIN(total, job->request.piece_count);
}

bool is_job_fragmented(const struct cluster *cluster, uint32_t index) {
    const struct job *job = &cluster->jobs[index];
    const struct host_class *class = get_job_class(cluster, job);
    const struct resources total = get_piece_resources(&job->request, job->request.piece_count);
    if (cluster->hosts.is_exclusive || !resources_cover(cluster->hosts.total_free, total))
        return false;
    struct resources available = {};
    for (uint32_t i = 0; class->members && i < class->host_count; i++)
        if (cluster->hosts.all[class->hosts[i]].is_online)
            available = add_resources(available, cluster->hosts.all[class->hosts[i]].free);
    /* Where a job needs a freed host, the pass has just shown that it fits nowhere. */
    return (!class->members || resources_cover(available, total)) &&
           (cluster->needs_freed_host ||
            count_free_pieces(cluster, index) < job->request.piece_count);
}
