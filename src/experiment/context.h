/* The inputs that all runs of one command share: the trace, read once, and the fleets. */
#ifndef PLAN_EXPERIMENT_CONTEXT_H
#define PLAN_EXPERIMENT_CONTEXT_H

#include "experiment/search/probe.h"
#include "sched/replay.h"
#include "store/calibration_record.h"
#include "workload/generate/generator.h"

/* Zero-initialize, and set `flags`, `seed` and `threads`. */
struct experiment_context {
    struct settings flags; /* from the command line; context_read_trace adds the format */
    uint64_t seed;
    uint32_t threads;
    struct inputs inputs;
    struct workload trace;                  /* empty if the workload is built in */
    struct rescaled_trace *rescaled_traces; /* under other --machine-cores or --machine-memory */
    uint32_t cluster_mhz;                   /* the clock of the cluster fleets so far, or 0 */
    struct cached_fleet *fleets;
    struct cached_file *files;      /* named by settings */
    struct calibration calibration; /* empty until calibrate_configs */
    struct buffer warnings;         /* about the trace and the fleets, one per line */
};

/* One combination of settings, with every default resolved. It borrows from the context. */
struct run_config {
    struct settings settings;
    const struct workload *trace;      /* null for a built-in workload */
    const struct generator *generator; /* null for a trace */
    const struct fleet_spec *fleet_spec;
    const struct trust_file *trust_file; /* or null */
    const struct policy *policy;
    const struct calibration *calibration; /* the context's, which may be empty */
    bool is_deterministic; /* no random draw, so every replication has the same result */
    uint32_t grid_index;   /* of this configuration, or of the one that it was derived from */

    bool has_group_dimension; /* from --per */
    enum task_dimension group_dimension;

    /* Set only by searches. */
    struct probe_options probe_options;
    const struct task_classification *classification;
    struct string_view fleet_text; /* the fleet file's content, if it replaces the grid's fleet */
};

/* Returns the value of --per, or null. */
static inline const char *get_group_dimension_name(const struct run_config *config) {
    return config->has_group_dimension ? task_dimension_names[config->group_dimension] : nullptr;
}

/* Reads the trace from the `count` `paths`. If `count` is 0, the flags must name a built-in
 * workload. */
bool context_read_trace(struct experiment_context *context, const char *const *paths, size_t count,
                        struct error *error);

/* Fills `config` from `flags` and the workload's defaults only, which suffices to generate its
 * tasks. */
bool resolve_workload_config(const struct experiment_context *context, const struct settings *flags,
                             struct run_config *config, struct error *error);

/* Fills `config` from `flags` and the defaults of the workload, the fleet and the policy, in that
 * order of precedence. Not thread-safe, because it loads fleets. */
bool resolve_run_config(struct experiment_context *context, const struct settings *flags,
                        struct run_config *config, struct error *error);

/* Returns the fleet that `settings` name, which is loaded once; or null. */
const struct fleet_spec *context_load_fleet(struct experiment_context *context,
                                            const struct settings *settings, struct error *error);

/* Parses the fleet file's content `text`, and makes --fleet `name` refer to it. */
bool context_add_fleet(struct experiment_context *context, const char *name, const char *text,
                       struct error *error);

/* Fills `run` for replication `replication_index` of `config`. Two cache keys are equal only for
 * the same input content, settings, seed, replication index and model revision. */
bool compute_cache_key(const struct experiment_context *context, const struct run_config *config,
                       uint32_t replication_index, struct run_record *run, struct error *error);

/* Returns whether `path` is one of the input files of `context`. */
bool context_reads_file(const struct experiment_context *context, const char *path);

void context_destroy(struct experiment_context *context);

#endif
