/* Preserves the results of a command that is stopped while another process locks its database. They
 * go to a second database, PATH-pending, from which the next experiment takes them into its cache.
 */
#ifndef PLAN_STORE_PENDING_RESULTS_H
#define PLAN_STORE_PENDING_RESULTS_H

#include "store/database.h"

#define PENDING_SUFFIX "-pending"

/* Writes the uncommitted and the unstored results of `database` to its pending file, and stores
 * their number in `*result_count`. It reads `database` only if its commit is deferred. */
bool save_pending_results(struct database *database, size_t *result_count, struct error *error);

/* If `database` has a pending file, moves its results into `database`, where no run refers to them
 * until one is reused. Call it outside a transaction. */
bool restore_pending_results(struct database *database, struct error *error);

#endif
