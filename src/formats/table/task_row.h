/* Parses one row of a task table. */
#ifndef PLAN_FORMATS_TABLE_TASK_ROW_H
#define PLAN_FORMATS_TABLE_TASK_ROW_H

#include "formats/duration_check.h"
#include "formats/table/task_columns.h"
#include "io/table/field.h"

enum task_row_kind : uint8_t { ROW_RAN, ROW_NEVER_RAN, ROW_UNUSABLE, ROW_OUTSIDE_FILTER };

/* What a row says about the whole trace. Each member is NO_TIME, NO_INDEX or false if absent. */
struct trace_metadata {
    int64_t start_ms;
    int64_t end_ms;
    int64_t epoch_ms;
    uint32_t defaults; /* in the batch's names */
    uint32_t machine;
    bool is_batch_log;
};

struct task_row {
    struct task task; /* its duration is 0 if `is_unfinished` */
    uint32_t count;   /* of identical tasks */
    enum task_row_kind kind;
    bool is_unfinished;       /* it has a start and no end, so it runs to the end of the trace */
    bool may_be_compact_date; /* the arrival, which was read as seconds */
    bool has_metadata;
    bool uses_disk;
    bool uses_rdma;
    bool is_constrained;
    enum duration_match duration_match; /* of the duration with end - start */
    enum clock_kind clock;
    enum day_number day_number; /* of the arrival */
    struct trace_metadata metadata;
};

bool parse_task_row(const struct row *row, struct task_row *parsed, struct error *error);

#endif
