/* The pending queue. It visits jobs in order of key, and skips those that a filter rules out
 * without reading most of them, so that a pass stays cheap however long the queue grows.
 *
 * Jobs that a filter treats alike form a subqueue. Each subqueue is a k-d tree over job shapes,
 * whose nodes hold the minimum of each dimension and of the key. A best-first search over all the
 * trees yields key order. A short subqueue is one leaf, which is a sorted array. */
#ifndef PLAN_SCHED_PENDING_QUEUE_H
#define PLAN_SCHED_PENDING_QUEUE_H

#include "util/string_table.h"
#include "util/units.h"

/* A job is harder to start the higher any of these is. */
enum shape_dimension {
    SHAPE_MILLICORES, /* of one piece, as are the next two */
    SHAPE_MEMORY_MIB,
    SHAPE_MILLIGPUS,
    SHAPE_PIECE_COUNT,
    SHAPE_ESTIMATE_SECONDS,
    SHAPE_RANK, /* falls as the priority rises */
    SHAPE_DIMENSION_COUNT
};

struct job_shape {
    uint32_t values[SHAPE_DIMENSION_COUNT];
};

struct pending_entry {
    uint128_t key; /* from make_pending_key */
    struct job_shape shape;
};

constexpr uint128_t MAX_PENDING_KEY = ~(uint128_t)0;

/* Orders jobs by `order`, and then by `sequence`. */
static inline uint128_t make_pending_key(uint64_t order, uint32_t sequence, uint32_t job) {
    return (uint128_t)order << 64 | (uint64_t)sequence << 32 | job;
}

/* What the jobs of one subqueue have in common. */
struct subqueue_id {
    uint32_t host_class;
    uint32_t user;
    uint16_t is_divisible;
    uint16_t is_at_max_age;
};

struct subqueue {
    struct subqueue_id id;
    uint32_t active_index; /* in the queue's `active`, while it has jobs */
    uint64_t order_offset; /* added, modulo 2^64, to the order of each of its keys */
    struct shape_node *root;
    uint32_t leaf_count;
};

/* Whether any of `job_count` jobs of `subqueue`, none of them smaller than `shape`, could be of
 * use. Within one iteration it must not turn from false to true. */
typedef bool shape_filter(void *context, const struct subqueue *subqueue,
                          const struct job_shape *shape, uint32_t job_count);

/* A cheap test that comes before a filter. A job passes if its piece has at most max_millicores,
 * and either its estimate or its piece is small enough. */
struct shape_limits {
    int64_t max_millicores;
    int64_t max_estimate_seconds;
    int64_t max_long_millicores; /* for a job with a longer estimate */
};

struct pending_cursor {
    uint128_t key; /* a lower bound on those still to come, with the subqueue's offset */
    const struct shape_node *node;
    uint32_t subqueue;
    uint32_t position; /* in a leaf */
};

/* Starts as {}. */
struct pending_queue {
    struct subqueue *subqueues;
    size_t subqueue_capacity;
    struct string_table subqueue_ids;
    uint32_t *active; /* the subqueues that have jobs */
    size_t active_capacity;
    uint32_t active_count;
    uint32_t job_count;

    /* The iteration. */
    struct shape_limits limits;    /* none after pending_queue_rewind; they may only tighten */
    struct pending_cursor current; /* its node is nullptr if all cursors are in the heap */
    struct pending_cursor *heap;
    size_t heap_capacity;
    size_t heap_count;
    size_t leaf_count; /* of all trees, which bounds heap_count */
};

void pending_queue_destroy(struct pending_queue *queue);

/* The index of the subqueue `id`, which is created if it is new; NO_INDEX if memory ran out. */
[[nodiscard]] uint32_t pending_queue_find_subqueue(struct pending_queue *queue,
                                                   struct subqueue_id id);

/* Ends any iteration. False if memory ran out. */
[[nodiscard]] bool pending_queue_insert(struct pending_queue *queue, uint32_t subqueue_index,
                                        const struct pending_entry *entry);

/* `entry` must be as it was inserted. During an iteration, it must be the last one yielded. */
void pending_queue_remove(struct pending_queue *queue, uint32_t subqueue_index,
                          const struct pending_entry *entry);

/* The minimum of each dimension over the jobs of an active `subqueue`. */
const struct job_shape *subqueue_get_min_shape(const struct subqueue *subqueue);

/* The lowest key of an active `subqueue`, without its offset. */
uint128_t subqueue_get_min_key(const struct subqueue *subqueue);

/* Starts an iteration, with the subqueues' present offsets. */
void pending_queue_rewind(struct pending_queue *queue);

/* The key, with its offset, of the next job that passes `filter`, if that key is below `limit`;
 * else MAX_PENDING_KEY. The job's index is in the low 32 bits. */
uint128_t pending_queue_next(struct pending_queue *queue, uint128_t limit, shape_filter *filter,
                             void *context);

/* The key of any job that passes `filter`, among those above `after`; else MAX_PENDING_KEY. It does
 * not disturb an iteration. */
uint128_t pending_queue_find_any(const struct pending_queue *queue, uint128_t after,
                                 shape_filter *filter, void *context);

struct job_search {
    shape_filter *accepts_shape;
    bool (*accepts_job)(void *context, uint32_t job); /* for a job whose shape is accepted */
    void *context;
};

/* The lowest key of `subqueue`, without its offset, whose job `search` accepts; else
 * MAX_PENDING_KEY. For one job, this depth-first search is faster than an iteration. */
uint128_t subqueue_find_first(const struct subqueue *subqueue, const struct job_search *search);

#endif
