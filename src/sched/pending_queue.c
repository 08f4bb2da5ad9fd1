#include "sched/pending_queue.h"

#include "util/array.h"

#include <assert.h>

constexpr uint32_t MAX_LEAF_ENTRIES = 48;

/* Removals leave the structure as it is, and insertions rebuild what has become unbalanced. */
struct shape_node {
    uint128_t min_key; /* the bounds are valid while size > 0 */
    struct job_shape min_shape;
    uint32_t size;
    uint32_t dimension; /* that it splits by; of a leaf, the first that it would try */
    struct shape_node *parent;
    struct shape_node *children[2]; /* nullptr for a leaf */
    /* The lowest value and key of children[1] when it was built. Keys break ties, so that any set
     * of jobs can be halved. */
    uint128_t split_key;
    uint32_t split_value;
    struct pending_entry entries[]; /* of a leaf, by key; it has capacity for one too many */
};

static bool is_leaf(const struct shape_node *node) {
    return !node->children[0];
}

static bool precedes(const struct pending_entry *entry, uint32_t dimension, uint32_t value,
                     uint128_t key) {
    const uint32_t own_value = entry->shape.values[dimension];
    return (own_value < value) | ((own_value == value) & (entry->key < key));
}

static struct shape_node *get_child(const struct shape_node *node,
                                    const struct pending_entry *entry) {
    return node->children[!precedes(entry, node->dimension, node->split_value, node->split_key)];
}

static void lower_shape(struct job_shape *shape, const struct job_shape *other) {
    for (size_t i = 0; i < SHAPE_DIMENSION_COUNT; i++)
        shape->values[i] = MIN(shape->values[i], other->values[i]);
}

/* Sets the bounds of `node` from its entries or its children. */
static void update_bounds(struct shape_node *node) {
    if (!node->size)
        return;
    if (is_leaf(node)) {
        struct job_shape shape = node->entries[0].shape;
        for (uint32_t i = 1; i < node->size; i++)
            lower_shape(&shape, &node->entries[i].shape);
        node->min_key = node->entries[0].key;
        node->min_shape = shape;
        return;
    }
    const struct shape_node *a = node->children[!node->children[0]->size];
    const struct shape_node *b = node->children[node->children[1]->size > 0];
    node->min_key = MIN(a->min_key, b->min_key);
    node->min_shape = a->min_shape;
    lower_shape(&node->min_shape, &b->min_shape);
}

static void insert_in_leaf(struct shape_node *leaf, const struct pending_entry *entry) {
    uint32_t position = leaf->size++;
    for (; position > 0 && leaf->entries[position - 1].key > entry->key; position--)
        leaf->entries[position] = leaf->entries[position - 1];
    leaf->entries[position] = *entry;
}

/* Frees the tree `node`, and returns how many leaves it had.
 * NOLINTNEXTLINE(misc-no-recursion): the trees are balanced, here and below */
static uint32_t destroy_tree(struct shape_node *node) {
    if (!node)
        return 0;
    const uint32_t leaf_count =
        is_leaf(node) + destroy_tree(node->children[0]) + destroy_tree(node->children[1]);
    free(node);
    return leaf_count;
}

/* Appends the entries of the tree `node` at `end`, and returns the new end.
 * NOLINTNEXTLINE(misc-no-recursion) */
static struct pending_entry *collect_entries(const struct shape_node *node,
                                             struct pending_entry *end) {
    if (!is_leaf(node))
        return collect_entries(node->children[1], collect_entries(node->children[0], end));
    memcpy(end, node->entries, node->size * sizeof *end);
    return end + node->size;
}

/* The first dimension, cyclically from `first`, in which `entries` differ; else `first`. */
static uint32_t choose_dimension(const struct pending_entry *entries, uint32_t count,
                                 uint32_t first) {
    for (uint32_t step = 0; step < SHAPE_DIMENSION_COUNT; step++) {
        const uint32_t dimension = (first + step) % SHAPE_DIMENSION_COUNT;
        for (uint32_t i = 1; i < count; i++)
            if (entries[i].shape.values[dimension] != entries[0].shape.values[dimension])
                return dimension;
    }
    return first;
}

/* Quickselect: puts the entry of `rank` at its index, with those that precede it before it. */
static void select_entry(struct pending_entry *entries, int64_t count, int64_t rank,
                         uint32_t dimension) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        const struct pending_entry pivot = entries[rank];
        int64_t left = low;
        int64_t right = high;
        while (left <= right) {
            while (precedes(&entries[left], dimension, pivot.shape.values[dimension], pivot.key))
                left++;
            while (precedes(&pivot, dimension, entries[right].shape.values[dimension],
                            entries[right].key))
                right--;
            if (left > right)
                break;
            const struct pending_entry swapped = entries[left];
            entries[left++] = entries[right];
            entries[right--] = swapped;
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
}

/* A balanced tree of `entries`, whose leaves are added to `leaf_count`; nullptr if memory ran out.
 * NOLINTNEXTLINE(misc-no-recursion) */
static struct shape_node *build_tree(struct pending_entry *entries, uint32_t count,
                                     uint32_t dimension, uint32_t *leaf_count) {
    const bool fits_leaf = count <= MAX_LEAF_ENTRIES * 3 / 4;
    struct shape_node *node =
        malloc(sizeof *node + (fits_leaf ? MAX_LEAF_ENTRIES + 1 : 0) * sizeof *entries);
    if (!node)
        return nullptr;
    *node = (struct shape_node){.dimension = dimension};
    if (fits_leaf) {
        for (uint32_t i = 0; i < count; i++)
            insert_in_leaf(node, &entries[i]);
        ++*leaf_count;
    } else {
        const uint32_t half = count / 2;
        node->size = count;
        node->dimension = choose_dimension(entries, count, dimension);
        select_entry(entries, count, half, node->dimension);
        node->split_key = entries[half].key;
        node->split_value = entries[half].shape.values[node->dimension];
        const uint32_t next = (node->dimension + 1) % SHAPE_DIMENSION_COUNT;
        node->children[0] = build_tree(entries, half, next, leaf_count);
        node->children[1] = build_tree(entries + half, count - half, next, leaf_count);
        if (!node->children[0] || !node->children[1]) {
            destroy_tree(node);
            return nullptr;
        }
        node->children[0]->parent = node->children[1]->parent = node;
    }
    update_bounds(node);
    return node;
}

/* Accounts for a change in the number of leaves of `subqueue`. False if memory ran out. */
static bool count_leaves(struct pending_queue *queue, struct subqueue *subqueue,
                         uint32_t added_count, uint32_t removed_count) {
    subqueue->leaf_count = subqueue->leaf_count + added_count - removed_count;
    queue->leaf_count = queue->leaf_count + added_count - removed_count;
    return ARRAY_RESERVE(queue->heap, queue->heap_capacity, queue->leaf_count);
}

static bool rebuild_tree(struct pending_queue *queue, struct subqueue *subqueue,
                         struct shape_node *node) {
    struct pending_entry *entries = nullptr;
    uint32_t leaf_count = 0;
    if (!ARRAY_RESIZE(entries, node->size))
        return false;
    collect_entries(node, entries);
    struct shape_node *rebuilt = build_tree(entries, node->size, node->dimension, &leaf_count);
    free(entries);
    if (!rebuilt)
        return false;
    struct shape_node *parent = rebuilt->parent = node->parent;
    *(parent ? &parent->children[parent->children[1] == node] : &subqueue->root) = rebuilt;
    return count_leaves(queue, subqueue, leaf_count, destroy_tree(node));
}

void pending_queue_destroy(struct pending_queue *queue) {
    for (uint32_t i = 0; i < queue->subqueue_ids.count; i++)
        destroy_tree(queue->subqueues[i].root);
    string_table_destroy(&queue->subqueue_ids);
    free(queue->subqueues);
    free(queue->active);
    free(queue->heap);
}

uint32_t pending_queue_find_subqueue(struct pending_queue *queue, struct subqueue_id id) {
    const uint32_t count = queue->subqueue_ids.count;
    if (count && memcmp(&queue->subqueues[0].id, &id, sizeof id) == 0)
        return 0;
    if (!ARRAY_RESERVE(queue->subqueues, queue->subqueue_capacity, count + (size_t)1) ||
        !ARRAY_RESERVE(queue->active, queue->active_capacity, count + (size_t)1))
        return NO_INDEX;
    queue->subqueues[count] = (struct subqueue){.id = id};
    const uint32_t index =
        string_table_add(&queue->subqueue_ids, (struct string_view){(const char *)&id, sizeof id});
    if (index != count)
        return index;
    uint32_t leaf_count = 0;
    struct subqueue *subqueue = &queue->subqueues[index];
    subqueue->root = build_tree(nullptr, 0, 0, &leaf_count);
    return subqueue->root && count_leaves(queue, subqueue, leaf_count, 0) ? index : NO_INDEX;
}

bool pending_queue_insert(struct pending_queue *queue, uint32_t index,
                          const struct pending_entry *entry) {
    struct subqueue *subqueue = &queue->subqueues[index];
    struct shape_node *node = subqueue->root;
    queue->current.node = nullptr;
    queue->heap_count = 0;
    queue->job_count++;
    if (!node->size) {
        subqueue->active_index = queue->active_count;
        queue->active[queue->active_count++] = index;
    }
    /* A tree whose leaves have mostly emptied is rebuilt whole. */
    struct shape_node *unbalanced = subqueue->leaf_count > 1 + node->size / 4 ? node : nullptr;
    for (;;) {
        node->min_key = node->size ? MIN(node->min_key, entry->key) : entry->key;
        if (node->size)
            lower_shape(&node->min_shape, &entry->shape);
        else
            node->min_shape = entry->shape;
        if (is_leaf(node))
            break;
        struct shape_node *child = get_child(node, entry);
        if (!unbalanced && child->size > node->size / 8 * 7 + MAX_LEAF_ENTRIES)
            unbalanced = node;
        node->size++;
        node = child;
    }
    insert_in_leaf(node, entry);
    if (!unbalanced && node->size > MAX_LEAF_ENTRIES)
        unbalanced = node;
    return !unbalanced || rebuild_tree(queue, subqueue, unbalanced);
}

void pending_queue_remove(struct pending_queue *queue, uint32_t index,
                          const struct pending_entry *entry) {
    const struct subqueue *subqueue = &queue->subqueues[index];
    struct shape_node *node = subqueue->root;
    while (!is_leaf(node))
        node = get_child(node, entry);
    uint32_t position = 0;
    while (node->entries[position].key != entry->key)
        position++;
    assert(position < node->size);
    memmove(node->entries + position, node->entries + position + 1,
            (node->size - position - 1) * sizeof *entry);
    queue->current.position -= queue->current.node == node && queue->current.position > position;
    for (; node; node = node->parent) {
        node->size--;
        update_bounds(node);
    }
    queue->job_count--;
    if (subqueue->root->size)
        return;
    const uint32_t last = queue->active[--queue->active_count];
    queue->active[subqueue->active_index] = last;
    queue->subqueues[last].active_index = subqueue->active_index;
}

const struct job_shape *subqueue_get_min_shape(const struct subqueue *subqueue) {
    return &subqueue->root->min_shape;
}

uint128_t subqueue_get_min_key(const struct subqueue *subqueue) {
    return subqueue->root->min_key;
}

static uint128_t add_offset(const struct subqueue *subqueue, uint128_t key) {
    return key + ((uint128_t)subqueue->order_offset << 64);
}

[[gnu::always_inline]] static inline void push_cursor(struct pending_queue *queue,
                                                      struct pending_cursor cursor) {
    size_t index = queue->heap_count++;
    for (; index > 0 && queue->heap[(index - 1) / 2].key > cursor.key; index = (index - 1) / 2)
        queue->heap[index] = queue->heap[(index - 1) / 2];
    queue->heap[index] = cursor;
}

[[gnu::always_inline]] static inline struct pending_cursor pop_cursor(struct pending_queue *queue) {
    struct pending_cursor *heap = queue->heap;
    const struct pending_cursor first = heap[0];
    const struct pending_cursor last = heap[--queue->heap_count];
    size_t index = 0;
    for (size_t child; (child = 2 * index + 1) < queue->heap_count; index = child) {
        child += child + 1 < queue->heap_count && heap[child + 1].key < heap[child].key;
        if (last.key <= heap[child].key)
            break;
        heap[index] = heap[child];
    }
    heap[index] = last;
    return first;
}

static void push_node(struct pending_queue *queue, uint32_t subqueue,
                      const struct shape_node *node) {
    if (node->size)
        push_cursor(queue,
                    (struct pending_cursor){add_offset(&queue->subqueues[subqueue], node->min_key),
                                            node, subqueue});
}

void pending_queue_rewind(struct pending_queue *queue) {
    queue->limits = (struct shape_limits){INT64_MAX, INT64_MAX, INT64_MAX};
    queue->current.node = nullptr;
    queue->heap_count = 0;
    for (uint32_t i = 0; i < queue->active_count; i++)
        push_node(queue, queue->active[i], queue->subqueues[queue->active[i]].root);
}

static bool is_within_limits(const struct shape_limits *limits, const struct job_shape *shape) {
    const int64_t millicores = shape->values[SHAPE_MILLICORES];
    return (millicores <= limits->max_long_millicores) |
           ((millicores <= limits->max_millicores) &
            (shape->values[SHAPE_ESTIMATE_SECONDS] <= limits->max_estimate_seconds));
}

/* Continues in the current leaf. Returns its next key that passes `filter` if no other can come
 * before that; else puts the leaf back in the heap, and returns MAX_PENDING_KEY. */
static uint128_t scan_leaf(struct pending_queue *queue, uint128_t limit, shape_filter *filter,
                           void *context) {
    struct pending_cursor *cursor = &queue->current;
    const struct shape_node *leaf = cursor->node;
    const struct subqueue *subqueue = &queue->subqueues[cursor->subqueue];
    for (uint32_t i = cursor->position; i < leaf->size; i++) {
        if (!is_within_limits(&queue->limits, &leaf->entries[i].shape) ||
            !filter(context, subqueue, &leaf->entries[i].shape, 1))
            continue;
        const uint128_t key = add_offset(subqueue, leaf->entries[i].key);
        if (key < limit && (!queue->heap_count || key < queue->heap[0].key)) {
            cursor->position = i + 1;
            return key;
        }
        push_cursor(queue, (struct pending_cursor){key, leaf, cursor->subqueue, i});
        break;
    }
    cursor->node = nullptr;
    return MAX_PENDING_KEY;
}

uint128_t pending_queue_next(struct pending_queue *queue, uint128_t limit, shape_filter *filter,
                             void *context) {
    for (;;) {
        if (queue->current.node) {
            const uint128_t key = scan_leaf(queue, limit, filter, context);
            if (key != MAX_PENDING_KEY)
                return key;
        }
        if (!queue->heap_count || queue->heap[0].key >= limit)
            return MAX_PENDING_KEY;
        const struct pending_cursor cursor = pop_cursor(queue);
        const struct shape_node *node = cursor.node;
        if (!is_within_limits(&queue->limits, &node->min_shape))
            continue;
        if (!cursor.position && node->size > 1 && node->parent &&
            !filter(context, &queue->subqueues[cursor.subqueue], &node->min_shape, node->size))
            continue;
        if (is_leaf(node)) {
            queue->current = cursor;
        } else {
            push_node(queue, cursor.subqueue, node->children[0]);
            push_node(queue, cursor.subqueue, node->children[1]);
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static uint128_t find_in_tree(const struct subqueue *subqueue, const struct shape_node *node,
                              uint128_t after, shape_filter *filter, void *context) {
    if (!node->size || (node->size > 1 && !filter(context, subqueue, &node->min_shape, node->size)))
        return MAX_PENDING_KEY;
    if (!is_leaf(node)) {
        const uint128_t key = find_in_tree(subqueue, node->children[0], after, filter, context);
        return key != MAX_PENDING_KEY
                   ? key
                   : find_in_tree(subqueue, node->children[1], after, filter, context);
    }
    for (uint32_t i = node->size; i-- > 0;) {
        const uint128_t key = add_offset(subqueue, node->entries[i].key);
        if (key <= after)
            break;
        if (filter(context, subqueue, &node->entries[i].shape, 1))
            return key;
    }
    return MAX_PENDING_KEY;
}

uint128_t pending_queue_find_any(const struct pending_queue *queue, uint128_t after,
                                 shape_filter *filter, void *context) {
    uint128_t key = MAX_PENDING_KEY;
    for (uint32_t i = 0; i < queue->active_count && key == MAX_PENDING_KEY; i++) {
        const struct subqueue *subqueue = &queue->subqueues[queue->active[i]];
        key = find_in_tree(subqueue, subqueue->root, after, filter, context);
    }
    return key;
}

/* The lowest key that `search` accepts in the tree `node`, if it is below `limit`; else `limit`.
 * NOLINTNEXTLINE(misc-no-recursion) */
static uint128_t find_first_in_tree(const struct subqueue *subqueue, const struct shape_node *node,
                                    uint128_t limit, const struct job_search *search) {
    if (!node->size || node->min_key >= limit ||
        !search->accepts_shape(search->context, subqueue, &node->min_shape, node->size))
        return limit;
    if (!is_leaf(node)) {
        const bool first = node->children[1]->min_key < node->children[0]->min_key;
        limit = find_first_in_tree(subqueue, node->children[first], limit, search);
        return find_first_in_tree(subqueue, node->children[!first], limit, search);
    }
    for (const struct pending_entry *entry = node->entries;
         entry < node->entries + node->size && entry->key < limit; entry++)
        if (search->accepts_shape(search->context, subqueue, &entry->shape, 1) &&
            search->accepts_job(search->context, (uint32_t)entry->key))
            return entry->key;
    return limit;
}

uint128_t subqueue_find_first(const struct subqueue *subqueue, const struct job_search *search) {
    return find_first_in_tree(subqueue, subqueue->root, MAX_PENDING_KEY, search);
}
