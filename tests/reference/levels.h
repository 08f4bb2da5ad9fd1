/* The reference model of dls, tdl and tstm: every step scores every candidate on every node. */
#ifndef PLAN_TESTS_REFERENCE_LEVELS_H
#define PLAN_TESTS_REFERENCE_LEVELS_H

#include "reference/reference.h"

/* Users are numbered by their names, which must be digits. Starts as {}, with the first four
 * set. */
struct reference_trust {
    const struct settings *settings;
    bool tstm;
    uint32_t user_count;
    uint32_t node_count;
    struct reference_trust_record {
        double successes;
        double failures;
        bool known;
    } *records; /* users × nodes */
};

void reference_trust_record_outcome(struct reference_trust *trust, uint32_t user, uint32_t node,
                                    bool success);
double reference_trust_get_total(const struct reference_trust *trust, uint32_t user, uint32_t node);

/* Requires willing nodes without deadlines, and that every task fits some node and is in a workflow
 * whose tasks arrive together. A node with a fault_rate fails every task. Returns the number of
 * failed runs. */
uint64_t reference_run_dls(struct reference *reference, const struct graph *graph);

#endif
