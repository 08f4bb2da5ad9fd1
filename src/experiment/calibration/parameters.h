/* Applies the fitted parameters of a calibration to the settings of a run. */
#ifndef PLAN_EXPERIMENT_CALIBRATION_PARAMETERS_H
#define PLAN_EXPERIMENT_CALIBRATION_PARAMETERS_H

#include "sim/scheduler.h"
#include "store/calibration_record.h"

/* Whether a calibration would apply to a run of `policy` with `settings`. */
bool is_calibration_applicable(const struct settings *settings, const struct policy *policy);

/* Sets the fitted values of `calibration`, if it exists and is applicable. The fitted queue order
 * only replaces a default of fcfs. */
bool apply_calibration(struct settings *settings, const struct policy *policy,
                       const struct calibration *calibration, struct error *error);

/* Reverts apply_calibration, and returns whether that changed `settings`. */
bool remove_calibration(struct settings *settings);

#endif
