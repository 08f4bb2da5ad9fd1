#include "formats/google/events.h"

#include "util/array.h"

/* Copies the batch's events to `output`, without those after the trace, and translates their users
 * to the tasks' names. */
static bool filter_events(struct event_sorter *sorter, struct reader_context *reader,
                          const struct batch *batch, struct google_event *output, size_t *count,
                          struct error *error) {
    const struct google_event *events = (const struct google_event *)batch->records;
    struct workload *workload = reader->workload;
    if (!ARRAY_RESERVE(sorter->users, sorter->user_capacity, batch->names.count + (size_t)1))
        return fail_memory(error);
    /* Offset by one, so that NO_INDEX is the first. */
    uint32_t *users = sorter->users;
    for (uint32_t i = 0; i <= batch->names.count; i++) {
        users[i] = i - 1;
        if (!translate_name(&workload->tasks.names, &batch->names, &users[i], error))
            return false;
    }
    int64_t min_us = sorter->has_events ? sorter->first_us : INT64_MAX;
    int64_t max_us = sorter->last_us;
    bool is_sorted = true;
    struct google_event *event = output;
    for (const struct google_event *input = events; input < events + batch->count; input++) {
        const int64_t time_us = input->time_us;
        if (time_us == GOOGLE_AFTER_TRACE_US) {
            workload->imported.after_trace++;
            continue;
        }
        is_sorted &= time_us >= max_us;
        min_us = MIN(min_us, time_us);
        max_us = MAX(max_us, time_us);
        if (event != input)
            *event = *input;
        if (event->type == GOOGLE_SCHEDULE)
            event->user = users[event->user + 1];
        event++;
    }
    *count = (size_t)(event - output);
    sorter->has_events |= *count > 0;
    sorter->first_us = sorter->has_events ? min_us : 0;
    sorter->last_us = max_us;
    if (is_sorted || reader->unsorted)
        return true;
    reader->unsorted = true;
    return fail(error, "rows are out of order");
}

bool event_sorter_add_batch(struct event_sorter *sorter, struct reader_context *reader,
                            const struct batch *batch, event_consumer *consume_events,
                            struct error *error) {
    struct google_event *events = (struct google_event *)batch->records;
    size_t count = 0;
    if (!reader->unsorted)
        return filter_events(sorter, reader, batch, events, &count, error) &&
               consume_events(reader, events, count, error);
    if (sorter->buffered_count + batch->count >= NO_INDEX)
        return fail(error, "more than 4 billion rows are out of order; read fewer files");
    if (!ARRAY_RESERVE(sorter->buffered, sorter->buffered_capacity,
                       sorter->buffered_count + batch->count + 1))
        return fail_memory(error);
    const bool ok = filter_events(sorter, reader, batch, sorter->buffered + sorter->buffered_count,
                                  &count, error);
    sorter->buffered_count += count;
    return ok;
}

bool event_sorter_finish(struct event_sorter *sorter, struct reader_context *reader,
                         event_consumer *consume_events, struct error *error) {
    enum { CHUNK_EVENTS = 2048, PREFETCH_DISTANCE = 16 };
    const size_t total = sorter->buffered_count;
    struct sort_entry *sorted = nullptr;
    struct google_event *chunk = nullptr;
    size_t capacity = 0;
    if (!ARRAY_RESIZE(sorted, total))
        return fail_memory(error);
    for (uint32_t i = 0; i < total; i++)
        sorted[i] = (struct sort_entry){(uint64_t)sorter->buffered[i].time_us, i};
    bool ok = sort_entries(sorted, total) || fail_memory(error);
    for (size_t from = 0, end; ok && from < total; from = end) {
        for (end = MIN(from + CHUNK_EVENTS, total);
             end < total && sorted[end].key == sorted[end - 1].key;)
            end++;
        ok = ARRAY_RESERVE(chunk, capacity, end - from) || fail_memory(error);
        for (size_t i = from; ok && i < end; i++) {
            __builtin_prefetch(
                &sorter->buffered[sorted[MIN(i + PREFETCH_DISTANCE, total - 1)].index]);
            chunk[i - from] = sorter->buffered[sorted[i].index];
        }
        ok = ok && consume_events(reader, chunk, end - from, error);
    }
    free(chunk);
    free(sorted);
    event_sorter_destroy(sorter);
    return ok;
}

void event_sorter_destroy(struct event_sorter *sorter) {
    free(sorter->buffered);
    free(sorter->users);
    sorter->users = nullptr;
    sorter->buffered = nullptr;
    sorter->buffered_count = sorter->buffered_capacity = sorter->user_capacity = 0;
}
