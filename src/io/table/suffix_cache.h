/* A shortcut for tables whose lines mostly end as an earlier line does. The format parses only the
 * first fields of such a line, and copies the rest from the earlier line's record. */
#ifndef PLAN_IO_TABLE_SUFFIX_CACHE_H
#define PLAN_IO_TABLE_SUFFIX_CACHE_H

#include "util/string_view.h"

#include <stdint.h>

constexpr int SUFFIX_CACHE_BITS = 8;

/* The end of an unquoted line, with its line end, and the index of its record in the batch. */
struct cached_suffix {
    const char *text;
    uint32_t size; /* 0 for an unused entry */
    uint32_t record;
};

/* Of one chunk. Starts zeroed. */
struct suffix_cache {
    struct cached_suffix entries[1 << SUFFIX_CACHE_BITS];
    /* The entry that the line at which the shortcut stopped should take, or nullptr; and where
     * that line's suffix starts. */
    struct cached_suffix *missed_entry;
    const char *missed_suffix;
};

struct table_dialect;

/* Removes up to `max_count` lines from `text`, and appends their records to the `count` in
 * `records`. Stops at the first line that needs the general parser, and returns the number added.
 */
typedef size_t suffix_parser(struct suffix_cache *cache, const struct table_dialect *dialect,
                             struct string_view *text, void *records, size_t count,
                             size_t max_count);

#endif
