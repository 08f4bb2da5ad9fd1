/* Turns a fatal error of GLPK, which would abort the process, into a struct error. */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_SOLVER_GLPK_ENVIRONMENT_H
#define PLAN_EXPERIMENT_OPTIMIZER_SOLVER_GLPK_ENVIRONMENT_H

#include "util/error.h"

/* Calls `function`, which may use GLPK on this thread, with `context`. A fatal error of GLPK leaves
 * `function` by longjmp, so what only its local variables refer to is not freed. */
bool run_with_glpk(bool (*function)(void *context, struct error *error), void *context,
                   struct error *error);

#endif
