/* Google's rows as events, delivered in time order. Sorted files stream; others are buffered. */
#ifndef PLAN_FORMATS_GOOGLE_EVENTS_H
#define PLAN_FORMATS_GOOGLE_EVENTS_H

#include "formats/format.h"

/* Google's traces start at 600 s, and the time 0 means "before the trace". */
constexpr int64_t GOOGLE_CLOCK_OFFSET_MS = 600 * SECOND_MS;
constexpr int64_t GOOGLE_AFTER_TRACE_US = INT64_MAX;
constexpr uint32_t NO_REQUEST = UINT32_MAX;

/* Google's own clock has no time from 1 ms up to 600 s, so such a time shows a clock from 0. */
static inline bool implies_clock_from_zero(int64_t time_us) {
    return time_us >= 1000 && time_us < GOOGLE_CLOCK_OFFSET_MS * 1000;
}

/* In the order that 2019's events of one microsecond are applied. */
enum google_event_type {
    GOOGLE_SUBMIT,
    GOOGLE_QUEUE,
    GOOGLE_ENABLE,
    GOOGLE_UPDATE_PENDING,
    GOOGLE_UPDATE_RUNNING,
    GOOGLE_SCHEDULE,
    GOOGLE_END,
    GOOGLE_EVENT_TYPE_COUNT
};

/* What a SCHEDULE says of its run. */
enum run_flag { RUN_CONSTRAINED = 1, RUN_WITH_DISK = 2, RUN_DEDICATED = 4, RUN_IN_ALLOC = 8 };

struct google_event {
    int64_t time_us;
    int64_t job;
    uint32_t index;
    uint32_t millicores; /* or NO_REQUEST */
    uint32_t memory_mib;
    uint8_t type;      /* enum google_event_type */
    uint8_t ending;    /* enum termination_state, of a GOOGLE_END */
    uint8_t run_flags; /* enum run_flag */
    bool has_details;  /* in 2011: run_flags, user and priority are set */
    union {
        struct {
            uint32_t user; /* of a GOOGLE_SCHEDULE, in the batch's names */
            int32_t priority;
        };
        int64_t cores_ppb; /* in 2010: billionths of the largest machine */
    };
};

/* Receives `events` in time order, with users in the tasks' names, and may reorder them. */
typedef bool event_consumer(struct reader_context *reader, struct google_event *events,
                            size_t count, struct error *error);

/* Starts zeroed. */
struct event_sorter {
    bool has_events;
    int64_t first_us;
    int64_t last_us;
    struct google_event *buffered; /* all events, if reader->unsorted */
    size_t buffered_count;
    size_t buffered_capacity;
    uint32_t *users; /* the tasks' name for each of the current batch's */
    size_t user_capacity;
};

/* Consumes or buffers a batch of struct google_event. */
bool event_sorter_add_batch(struct event_sorter *sorter, struct reader_context *reader,
                            const struct batch *batch, event_consumer *consume_events,
                            struct error *error);

/* Consumes the buffered events, with those of one time in one call, and frees them. */
bool event_sorter_finish(struct event_sorter *sorter, struct reader_context *reader,
                         event_consumer *consume_events, struct error *error);

void event_sorter_destroy(struct event_sorter *sorter);

#endif
