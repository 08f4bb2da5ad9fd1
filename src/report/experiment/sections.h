/* Sentences, figures and sections that the reports of replays, sweeps and sizings share. */
#ifndef PLAN_REPORT_EXPERIMENT_SECTIONS_H
#define PLAN_REPORT_EXPERIMENT_SECTIONS_H

#include "report/experiment/result_grid.h"

/* Appends a sentence on the misses of `config` by cause, largest first. */
void write_miss_causes(struct document *document, const struct result_grid *grid, uint32_t config);

/* Draws a stacked bar of misses for each of the `count` `configs`, unless none has a miss. */
bool draw_misses(const struct report_context *report, const struct result_grid *grid,
                 const uint32_t *configs, size_t count, struct error *error);

/* Adds the section on the factors, and on the other settings as `config` has them. */
void write_assumption_section(const struct report_context *report, const struct result_grid *grid,
                              uint32_t config);

/* Adds a group on the uncertainty of the rows of `results`, unless they are deterministic. */
void write_uncertainty(struct document *document, const struct result_grid *results);

#endif
