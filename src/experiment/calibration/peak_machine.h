/* The stand-in for the machine of a log that does not describe one. */
#ifndef PLAN_EXPERIMENT_CALIBRATION_PEAK_MACHINE_H
#define PLAN_EXPERIMENT_CALIBRATION_PEAK_MACHINE_H

#include "model/tasks.h"
#include "util/buffer.h"

/* Appends to `out` a fleet file for one pool with the most cores and GPUs that `tasks` held at
 * once, by their recorded waits. Its memory limits no task. */
bool write_peak_machine(struct buffer *out, const struct tasks *tasks, struct error *error);

#endif
