/* The configurations of a stored experiment, as a grid over the settings that vary.
 *
 * A `config` parameter is a row index of the grid. The column `cell` of the database is a
 * configuration's ID. */
#ifndef PLAN_REPORT_EXPERIMENT_RESULT_GRID_H
#define PLAN_REPORT_EXPERIMENT_RESULT_GRID_H

#include "report/experiment/report_context.h"

/* A setting that was varied. Its levels are its values: ascending if they are numbers, and
 * otherwise in order of appearance. */
struct factor {
    enum setting_id id;
    uint32_t count;  /* of levels */
    size_t stride;   /* between its levels in config_by_position */
    bool is_numeric; /* every level is a number */
    double *numbers; /* by level, in the database's units */
    const char **labels;
    struct string_table label_storage;
    uint32_t *levels; /* by configuration */
};

/* Zero-initialize. */
struct result_grid {
    struct table rows;
    uint32_t count;            /* of configurations */
    struct settings *settings; /* by configuration */
    struct factor factors[SETTING_COUNT];
    uint32_t factor_count;
    bool is_dependent[SETTING_COUNT]; /* varies only as a default of some factor */
    uint32_t *config_by_position;     /* for each combination of levels; NO_INDEX if it is absent */
};

#define SELECT_RESULTS "SELECT * FROM results WHERE experiment = ?1 ORDER BY cell"

/* Loads the rows of `sql`, each of which has every setting. `result_setting` is a setting that is a
 * result and not a factor, or SETTING_COUNT. */
bool result_grid_load(struct result_grid *grid, const struct report_context *report,
                      const char *sql, enum setting_id result_setting, struct error *error);

void result_grid_destroy(struct result_grid *grid);

static inline double result_grid_get_number(const struct result_grid *grid, uint32_t config,
                                            const char *column) {
    return table_get_number(&grid->rows, config, column);
}

static inline int64_t result_grid_get_id(const struct result_grid *grid, uint32_t config) {
    return table_find(&grid->rows, config, "cell").integer;
}

/* Whether a row of `results` has all of its requested replications. */
bool result_grid_is_finished(const struct result_grid *grid, uint32_t config);

/* Whether some row of `results` has several replications. */
static inline bool result_grid_has_intervals(const struct result_grid *grid) {
    for (uint32_t config = 0; config < grid->count; config++)
        if (result_grid_get_number(grid, config, "reps") > 1)
            return true;
    return false;
}

/* The configuration that equals `config` except that `factor` is at `level`, or NO_INDEX. */
uint32_t result_grid_move(const struct result_grid *grid, uint32_t config,
                          const struct factor *factor, uint32_t level);

/* Writes "nodes 7,000, tolerance 0.3", omitting the factors `a` and `b`, which may be nullptr. */
void result_grid_write_name(struct buffer *out, const struct result_grid *grid, uint32_t config,
                            const struct factor *a, const struct factor *b);

/* Adds a column for each factor, and the levels of `config` under those columns. */
void add_factor_columns(struct table *table, const struct result_grid *grid);
void add_factor_levels(struct table *table, const struct result_grid *grid, uint32_t config);

/* The factor other than `other` with the most levels, preferring numeric ones, or nullptr. */
const struct factor *result_grid_find_widest_factor(const struct result_grid *grid,
                                                    const struct factor *other);

/* The factor's flag without dashes. */
struct short_string get_factor_name(const struct factor *factor);

/* An axis over the levels of `factor`. `label` receives its label, and must outlive it. */
struct axis make_factor_axis(const struct factor *factor, struct short_string *label);

#endif
