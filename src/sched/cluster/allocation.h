/* Finds the hosts on which a pending job can start now. */
#ifndef PLAN_SCHED_CLUSTER_ALLOCATION_H
#define PLAN_SCHED_CLUSTER_ALLOCATION_H

#include "sched/cluster/cluster.h"

/* Fills cluster->allocations for `job_index`, but for their devices. False if it does not fit, or
 * would delay a reservation of this pass. */
[[nodiscard]] bool find_allocations(struct cluster *cluster, uint32_t job_index);

/* The pieces of `job_index` that fit on the free capacity, whatever is reserved; at most all of
 * them. */
uint32_t count_free_pieces(const struct cluster *cluster, uint32_t job_index);

/* Whether `job_index` fits on no set of hosts although their free capacity adds up to its request.
 */
bool is_job_fragmented(const struct cluster *cluster, uint32_t job_index);

/* Whether the allocations that were last found, for the job at `index`, delay none of the plan's
 * reservations. */
bool are_allocations_unreserved(struct cluster *cluster, uint32_t index);

/* Fills cluster->open_hosts and cluster->max_fits. */
void list_open_hosts(struct cluster *cluster);

static inline bool is_within_max_fits(const struct cluster *cluster, struct resources piece) {
    bool fits = false;
    for (uint32_t i = 0; i < cluster->max_fit_count; i++)
        fits |= resources_cover(cluster->max_fits[i], piece);
    return fits;
}

/* Lists the open hosts. False if none can run a piece of the queued `request` without pre-empting.
 */
static inline bool might_fit_open_host(struct cluster *cluster, const struct request *request) {
    if (cluster->open_count == NO_INDEX)
        list_open_hosts(cluster);
    return cluster->hosts.count == 1 ||
           is_within_max_fits(cluster, get_piece_resources(request, 1));
}

#endif
