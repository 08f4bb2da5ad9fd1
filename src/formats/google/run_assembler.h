/* Pairs Google's task events, in time order, into runs.
 *
 * A task is appended to the store when its wait begins, so the store stays in order of arrival,
 * and the table of active tasks holds its index. */
#ifndef PLAN_FORMATS_GOOGLE_RUN_ASSEMBLER_H
#define PLAN_FORMATS_GOOGLE_RUN_ASSEMBLER_H

#include "formats/google/active_task_table.h"

/* Starts zeroed. */
struct run_assembler {
    struct event_sorter sorter;
    struct active_task_table active;
    int64_t first_part;         /* as in google_check_parts */
    bool counts_from_zero;      /* the clock lacks GOOGLE_CLOCK_OFFSET_MS */
    uint64_t unsubmitted_count; /* runs whose first row is their SCHEDULE */
    bool has_missing_requests;  /* some run's wait gave no request, so an earlier wait's applies */
};

bool assembler_add_events(struct run_assembler *assembler, struct workload *workload,
                          const struct google_event *events, size_t count, struct error *error);

/* Applies a GOOGLE_END `event` only if it ends a run, and returns whether it did. */
bool assembler_end_run(struct run_assembler *assembler, struct workload *workload,
                       const struct google_event *event);

/* After the last event: ends the open runs and puts the tasks in order. */
bool assembler_finish(struct run_assembler *assembler, struct reader_context *reader,
                      struct error *error);

void assembler_destroy(struct run_assembler *assembler);

#endif
