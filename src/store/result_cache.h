/* The interface through which the run executor looks up and stores results. It is independent of
 * SQLite; database_cache.h implements it. */
#ifndef PLAN_STORE_RESULT_CACHE_H
#define PLAN_STORE_RESULT_CACHE_H

#include "store/group_results.h"
#include "util/random.h"

/* Identifies one replication of one configuration of an experiment. */
struct run_record {
    int64_t config_index;
    struct rng_seed rng_seed;
    const struct settings *settings;
    const struct fleet_spec *fleet_spec;
    const char *group_dimension; /* along which the result must have group results; or null */
    char cache_key[HASH_TEXT_SIZE];
};

constexpr uint32_t MAX_TASK_CLASSES = 64;

/* What a search learns from a run besides its metrics; see experiment/search/probe.h. */
struct probe_summary {
    bool stopped_early;     /* the run then has no result */
    double autoscaled_cost; /* of the autoscaled rows that have a committed price */
    uint32_t class_count;
    double overdue_peaks[MAX_TASK_CLASSES]; /* by task class: the most items overdue at once */
};

struct result_cache;

/* Results that are computed but not yet stored. A command that is stopped while it waits for a
 * lock calls `store`, which passes them to store_run and store_probe of `destination`. */
struct unstored_results {
    bool (*store)(void *context, const struct result_cache *destination, struct error *error);
    void *context;
};

/* Every callback takes `state` as its first argument, and is called on one thread only. Lookups and
 * stores take place between `begin` and `commit`. */
struct result_cache {
    void *state;
    /* `results` replaces the previous value; {} means none. */
    void (*set_unstored_results)(void *state, struct unstored_results results);
    /* Blocks while another process writes. */
    bool (*begin)(void *state, struct error *error);
    /* May defer the commit. A further call, which needs no `begin`, retries it. */
    bool (*commit)(void *state, struct error *error);
    /* Sets `*is_found` to whether a result for `run` exists. If so, it records that result as
     * `run`, fills `metrics`, and appends its groups along run->group_dimension to `groups`. */
    bool (*find_run)(void *state, const struct run_record *run, union metrics *metrics,
                     struct group_results *groups, bool *is_found, struct error *error);
    bool (*store_run)(void *state, const struct run_record *run, const struct result *result,
                      const struct group_results *groups, struct error *error);
    /* Sets `*is_found` to whether a probe with `key` exists, and if so fills `summary`. */
    bool (*find_probe)(void *state, const char *key, struct probe_summary *summary, bool *is_found,
                       struct error *error);
    bool (*store_probe)(void *state, const char *key, const struct probe_summary *summary,
                        struct error *error);
    /* Stores the means and intervals of the `run_count` replications in `runs`, in which those that
     * are not finished are all NaN. */
    bool (*store_summary)(void *state, int64_t config_index, const struct settings *settings,
                          bool is_deterministic, const union metrics *runs, uint32_t run_count,
                          struct error *error);
};

#endif
