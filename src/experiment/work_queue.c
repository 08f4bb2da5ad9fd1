#include "experiment/work_queue.h"

#include "util/array.h"

#include <time.h>

/* A response takes about 30 kB. */
enum { MAX_UNCOLLECTED_RESPONSES = 512, MAX_RESPONSES_WHILE_BLOCKED = 10'000 };

struct run_response *work_queue_take(struct work_queue *queue) {
    struct run_response *response = nullptr;
    pthread_mutex_lock(&queue->lock);
    while (
        queue->taken < queue->count &&
        queue->delivered - queue->collected >=
            (queue->is_collector_blocked ? MAX_RESPONSES_WHILE_BLOCKED : MAX_UNCOLLECTED_RESPONSES))
        pthread_cond_wait(&queue->changed, &queue->lock);
    if (queue->taken < queue->count) {
        if (ARRAY_NEW(response, 1)) {
            response->request = queue->requests[queue->taken++];
        } else {
            queue->out_of_memory = true;
            queue->count = queue->taken;
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return response;
}

static bool is_batch_ready(const struct work_queue *queue) {
    return queue->delivered == queue->count ||
           queue->delivered - queue->collected >= MAX_UNCOLLECTED_RESPONSES / 2;
}

void work_queue_put_response(struct work_queue *queue, struct run_response *response) {
    response->next = nullptr;
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = response;
    queue->last = response;
    queue->delivered++;
    if (is_batch_ready(queue))
        pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

struct run_response *work_queue_collect(struct work_queue *queue, double seconds, bool *last) {
    enum { SECOND_NS = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const int64_t ns = until.tv_nsec + (int64_t)(seconds * SECOND_NS);
    until.tv_sec += ns / SECOND_NS;
    until.tv_nsec = ns % SECOND_NS;
    pthread_mutex_lock(&queue->lock);
    for (int timed_out = 0; !timed_out && !is_batch_ready(queue);)
        timed_out = pthread_cond_timedwait(&queue->changed, &queue->lock, &until);
    struct run_response *list = queue->first;
    queue->first = nullptr;
    queue->collected = queue->delivered;
    *last = queue->delivered == queue->count;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return list;
}

void work_queue_set_collector_blocked(struct work_queue *queue, bool is_blocked) {
    pthread_mutex_lock(&queue->lock);
    queue->is_collector_blocked = is_blocked;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void work_queue_close(struct work_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->count = queue->taken;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}
