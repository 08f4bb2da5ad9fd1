/* The search for the fewest nodes that meet a goal, one round of runs at a time.
 *
 * It starts at the peak estimate, and expands in growing steps until one count fails and one
 * passes. It then narrows that bracket by interpolation. With random draws, neighbouring counts
 * also differ by noise, which biases the selected count low. So that count is confirmed on fresh
 * replications, and raised until it passes.
 *
 * On a large fleet, the noise and the difference between neighbouring counts are both small. There
 * the search is *coarse*: it screens each count on one replication, stops at a relative resolution,
 * and confirms sequentially. */
#ifndef PLAN_EXPERIMENT_SIZING_NODE_COUNT_SEARCH_H
#define PLAN_EXPERIMENT_SIZING_NODE_COUNT_SEARCH_H

#include "experiment/search/bracket.h"
#include "experiment/search/confirmation.h"

enum search_stage {
    STAGE_SCREEN, /* one or two replications, which decide a count far from the threshold */
    STAGE_FULL,   /* replication_count replications */
    STAGE_CONFIRM,
    STAGE_FOUND,
    STAGE_INFEASIBLE
};

/* Zero-initialize, set the first group of members, and call search_start. */
struct node_count_search {
    struct constraint_set goal;
    uint32_t replication_count;
    bool is_deterministic;      /* one run per count, and no confirmation */
    double relative_resolution; /* of a coarse search; 0 for none */
    int64_t min_nodes;
    int64_t max_nodes;
    int64_t peak_estimate;
    /* Holds the peak demand, and includes every kind of node that a larger fleet would. */
    int64_t saturation_nodes;

    enum search_stage stage;
    int64_t candidate; /* to run next; in the end the answer */
    struct bracket bracket;
    struct confirmation confirmation;
    uint32_t screened_count;       /* the most replications that have selected a count */
    int64_t largest_failed;        /* min_nodes - 1 if none */
    int64_t smallest_confirmed;    /* -1 if none */
    int64_t smallest_inconclusive; /* that failed although its means passed; -1 if none */
    bool is_failure_unverified;    /* largest_failed rests on one replication within the noise */
    uint32_t step_count;
    uint32_t confirmation_step_count;
    uint32_t violated_index;                         /* of the constraint that failed last */
    double expansion_violations[3][MAX_CONSTRAINTS]; /* at the last three fourfold expansions */
    uint32_t expansion_count;
    double best_value; /* the best mean of the primary metric at a count that failed */
};

/* Starts `search` at `first_nodes`. */
void search_start(struct node_count_search *search, int64_t first_nodes);

/* Returns the number of replications that search->candidate needs now. */
uint32_t search_get_replication_count(const struct node_count_search *search);

/* Returns the rule under which the run of search->candidate may stop early. */
struct stop_rule search_get_stop_rule(const struct node_count_search *search);

/* Evaluates `set`, the runs of search->candidate, and selects the next candidate or ends. Returns
 * true if no count has passed and complete runs of at least saturation_nodes failed, so that the
 * caller should look for a cause that no count can remove. */
bool search_advance(struct node_count_search *search, const struct replication_set *set);

/* Returns the index of a secondary constraint that the means of largest_failed violate although
 * they meet the primary one, or 0. search->bracket.failed then holds those means. */
uint32_t search_find_deciding_constraint(const struct node_count_search *search);

static inline bool search_is_over(const struct node_count_search *search) {
    return search->stage >= STAGE_FOUND;
}

#endif
