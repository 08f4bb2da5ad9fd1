/* The priority queue of future events. */
#ifndef PLAN_SIM_EVENT_QUEUE_H
#define PLAN_SIM_EVENT_QUEUE_H

#include "util/units.h"

#include <stddef.h>

/* Orders the events of one timestamp. Events of equal priority run in order of creation. */
enum event_priority {
    EVENT_FINISH,
    EVENT_NODE_OFFLINE,
    EVENT_NODE_ONLINE,
    EVENT_SUBMISSION,
    EVENT_ARRIVAL,
    EVENT_TIMER,
};

typedef void event_handler(void *context, uint32_t argument);

struct event_callback {
    event_handler *handler;
    void *context;
    uint32_t argument;
};

struct event {
    event_handler *handler;
    void *context;
    uint32_t argument;
    uint32_t heap_index; /* of a free event, the next free one */
};

/* Starts as {}. */
struct event_queue {
    uint128_t *heap; /* time, priority, serial number and event id, so one comparison orders them */
    struct event *pool;
    uint32_t count;
    uint32_t pool_count;
    uint32_t first_free; /* valid while count < pool_count */
    uint64_t serial;
    size_t heap_capacity;
    size_t pool_capacity;
};

/* Returns the event's id, valid until it is popped or cancelled; NO_INDEX if memory ran out. */
[[nodiscard]] uint32_t event_queue_push(struct event_queue *queue, int64_t time_ms,
                                        enum event_priority priority,
                                        struct event_callback callback);

/* As event_queue_push, but with the `serial` number of an event that was cancelled, whose position
 * among simultaneous events it takes. */
[[nodiscard]] uint32_t event_queue_restore(struct event_queue *queue, int64_t time_ms,
                                           enum event_priority priority,
                                           struct event_callback callback, uint64_t serial);

uint64_t event_queue_get_serial(const struct event_queue *queue, uint32_t event);

/* Moves `event` to `time_ms`. It keeps its priority and serial number. */
void event_queue_reschedule(struct event_queue *queue, uint32_t event, int64_t time_ms);

void event_queue_cancel(struct event_queue *queue, uint32_t event);

/* Removes the first event of a non-empty queue, and stores its time in `time_ms`. */
struct event event_queue_pop(struct event_queue *queue, int64_t *time_ms);

void event_queue_destroy(struct event_queue *queue);

constexpr int EVENT_TIME_SHIFT = 77;
constexpr int EVENT_PRIORITY_SHIFT = 74;

/* Times far past the limit on simulated time get equal keys. */
static inline uint128_t make_event_key(int64_t time_ms, enum event_priority priority) {
    return (uint128_t)(uint64_t)MIN(time_ms, 2 * LIMIT_CLOCK_MS) << EVENT_TIME_SHIFT |
           (uint128_t)priority << EVENT_PRIORITY_SHIFT;
}

/* The first event, or nullptr if `queue` is empty. */
static inline const struct event *event_queue_peek(const struct event_queue *queue) {
    return queue->count ? &queue->pool[(uint32_t)queue->heap[0]] : nullptr;
}

/* Whether some event precedes every event of this `time_ms` and `priority`. */
static inline bool event_queue_has_event_before(const struct event_queue *queue, int64_t time_ms,
                                                enum event_priority priority) {
    return queue->count && queue->heap[0] < make_event_key(time_ms, priority);
}

#endif
