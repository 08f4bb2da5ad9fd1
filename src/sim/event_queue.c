/* A 4-ary heap whose events store their index, so that they can be rescheduled and cancelled. */
#include "sim/event_queue.h"

#include "util/array.h"

enum { ARITY = 4 };

constexpr uint64_t SERIAL_MODULUS = UINT64_C(1) << (EVENT_PRIORITY_SHIFT - 32);

static void store_key(struct event_queue *queue, uint32_t heap_index, uint128_t key) {
    queue->heap[heap_index] = key;
    queue->pool[(uint32_t)key].heap_index = heap_index;
}

static void sift_up(struct event_queue *queue, uint32_t heap_index, uint128_t key) {
    while (heap_index > 0 && key < queue->heap[(heap_index - 1) / ARITY]) {
        store_key(queue, heap_index, queue->heap[(heap_index - 1) / ARITY]);
        heap_index = (heap_index - 1) / ARITY;
    }
    store_key(queue, heap_index, key);
}

/* Moves the hole at `heap_index` down to a leaf, and sifts `key` up from there. That needs fewer
 * comparisons than sifting down. */
static void fill_hole(struct event_queue *queue, uint32_t heap_index, uint128_t key) {
    const uint128_t *heap = queue->heap;
    for (size_t first; (first = (size_t)heap_index * ARITY + 1) < queue->count;) {
        size_t min_child = first;
        /* Prefetches the grandchildren, one group of which the next iteration reads. */
        for (size_t child = first; child < first + ARITY && child * ARITY < queue->count; child++)
            __builtin_prefetch(&heap[child * ARITY + ARITY / 2]);
        if (first + ARITY <= queue->count) {
            const size_t left = first + (heap[first + 1] < heap[first]);
            const size_t right = first + 2 + (heap[first + 3] < heap[first + 2]);
            min_child = left + (right - left) * (heap[right] < heap[left]);
        } else {
            for (size_t child = first + 1; child < queue->count; child++)
                min_child = heap[child] < heap[min_child] ? child : min_child;
        }
        store_key(queue, heap_index, heap[min_child]);
        heap_index = (uint32_t)min_child;
    }
    sift_up(queue, heap_index, key);
}

uint32_t event_queue_restore(struct event_queue *queue, int64_t time_ms,
                             enum event_priority priority, struct event_callback callback,
                             uint64_t serial) {
    uint32_t event = queue->first_free;
    if (queue->count < queue->pool_count) {
        queue->first_free = queue->pool[event].heap_index;
    } else {
        event = queue->pool_count;
        if (event == NO_INDEX ||
            !ARRAY_RESERVE(queue->heap, queue->heap_capacity, event + (size_t)1) ||
            !ARRAY_RESERVE(queue->pool, queue->pool_capacity, event + (size_t)1))
            return NO_INDEX;
        queue->pool_count++;
    }
    queue->pool[event] = (struct event){callback.handler, callback.context, callback.argument};
    sift_up(queue, queue->count++,
            make_event_key(time_ms, priority) | (uint128_t)serial << 32 | event);
    return event;
}

uint32_t event_queue_push(struct event_queue *queue, int64_t time_ms, enum event_priority priority,
                          struct event_callback callback) {
    return event_queue_restore(queue, time_ms, priority, callback,
                               queue->serial++ % SERIAL_MODULUS);
}

uint64_t event_queue_get_serial(const struct event_queue *queue, uint32_t event) {
    return (uint64_t)(queue->heap[queue->pool[event].heap_index] >> 32) % SERIAL_MODULUS;
}

void event_queue_reschedule(struct event_queue *queue, uint32_t event, int64_t time_ms) {
    const uint32_t heap_index = queue->pool[event].heap_index;
    const uint128_t low_bits = queue->heap[heap_index] % ((uint128_t)1 << EVENT_TIME_SHIFT);
    fill_hole(queue, heap_index, make_event_key(time_ms, 0) | low_bits);
}

void event_queue_cancel(struct event_queue *queue, uint32_t event) {
    const uint32_t heap_index = queue->pool[event].heap_index;
    if (heap_index != --queue->count)
        fill_hole(queue, heap_index, queue->heap[queue->count]);
    queue->pool[event].heap_index = queue->first_free;
    queue->first_free = event;
}

struct event event_queue_pop(struct event_queue *queue, int64_t *time_ms) {
    const uint128_t key = queue->heap[0];
    const struct event event = queue->pool[(uint32_t)key];
    *time_ms = (int64_t)(key >> EVENT_TIME_SHIFT);
    event_queue_cancel(queue, (uint32_t)key);
    return event;
}

void event_queue_destroy(struct event_queue *queue) {
    free(queue->heap);
    free(queue->pool);
    *queue = (struct event_queue){0};
}
