/* The task table's reader, whose callbacks the public tables share. */
#ifndef PLAN_FORMATS_TABLE_TASK_TABLE_H
#define PLAN_FORMATS_TABLE_TASK_TABLE_H

#include "formats/format.h"
#include "formats/table/task_row.h"
#include "formats/task_filter.h"

struct task_table_state {
    /* The terms of --filter on the table's own columns, and the column of each. */
    struct task_filter filter;
    uint8_t filter_columns[MAX_FILTER_TERMS];
    uint64_t filter_terms;

    uint32_t *name_indices; /* in the tasks' names, of each name of the batch being merged */
    size_t name_index_capacity;

    struct duration_check durations;

    bool has_rows;
    bool has_conflicting_epochs;
    bool has_unambiguous_arrival; /* one that cannot be a compact date */
    enum clock_kind clock;
    uint8_t day_number_kinds; /* a bit for each enum day_number seen */
    int64_t first_ms;
    int64_t last_arrival_ms;
    int64_t last_end_ms;
    int64_t declared_end_ms;
    int64_t declared_epoch_ms;
};

bool task_table_start(struct reader_context *reader, struct error *error);
bool task_table_parse(const struct reader_context *reader, const struct row *row, void *record,
                      struct error *error);
bool task_table_merge(struct reader_context *reader, const struct batch *batch,
                      struct error *error);
bool task_table_finish(struct reader_context *reader, struct error *error);

void task_table_destroy(struct reader_context *reader);

/* The members of struct format that every task table has. */
#define TASK_TABLE_READER                                                                          \
    .record_size = sizeof(struct task_row), .state_size = sizeof(struct task_table_state),         \
    .start = task_table_start, .merge = task_table_merge, .destroy = task_table_destroy

#endif
