/* Writes experiments and their runs. Call these between database_begin and database_commit. */
#ifndef PLAN_STORE_STORE_H
#define PLAN_STORE_STORE_H

#include "store/database.h"
#include "store/result_cache.h"
#include "workload/analyze/demand.h"

struct experiment_record {
    const char *name; /* or NULL */
    const char *kind; /* the command's name */
    const char *command;
    uint64_t seed;
    const struct inputs *inputs;
    const struct workload *workload; /* the trace, or the first replication of a built-in one */
    const struct demand *demand;
    const char *warnings; /* one per line */
};

/* Inserts `experiment`, and stores its row ID in `*id`. */
bool store_experiment(struct database *database, const struct experiment_record *experiment,
                      int64_t *id, struct error *error);

/* Inserts `result` with its `groups`. Unless `experiment` is 0, also inserts a row `run` of it that
 * refers to the result, and stores that row's ID in `*id` unless `id` is null. */
bool store_run(struct database *database, int64_t experiment, const struct run_record *run,
               const struct result *result, const struct group_results *groups, int64_t *id,
               struct error *error);

/* Implements find_run of struct result_cache, for a run of `experiment`. */
bool store_reused_run(struct database *database, int64_t experiment, const struct run_record *run,
                      union metrics *metrics, struct group_results *groups, bool *found,
                      struct error *error);

/* Inserts `rows` into the table `id`, whose first columns are the experiment and the position. */
bool store_experiment_rows(struct database *database, enum table_id id, int64_t experiment,
                           const struct table *rows, struct error *error);

/* Records `axes`, the comma-separated settings that vary, and the command's main `metric`. */
bool store_axes(struct database *database, int64_t experiment, const char *axes,
                enum metric_id metric, struct error *error);

/* Appends `warnings`, each a line with its newline, to those of `experiment`. */
bool store_warnings(struct database *database, int64_t experiment, struct string_view warnings,
                    struct error *error);

/* Writes one row of `results` from the `requested_count` replications in `runs`, in which those
 * that are not finished are all NaN. */
bool store_config_summary(struct database *database, int64_t experiment, int64_t config_index,
                          const struct settings *settings, bool is_deterministic,
                          const union metrics *runs, uint32_t requested_count, struct error *error);

/* Fills `values` with the PART_SETTINGS columns of `settings`, and returns their number. */
size_t get_setting_values(struct value *values, const struct settings *settings);

/* Stores the rows of `details` for the views `jobs`, `schedule` and `trust`. */
bool store_detail_rows(struct database *database, int64_t experiment, int64_t run,
                       const struct detailed_results *details, struct error *error);

#endif
