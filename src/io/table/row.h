/* A row's cells, and the dialect that says how its file divides into rows and columns. */
#ifndef PLAN_IO_TABLE_ROW_H
#define PLAN_IO_TABLE_ROW_H

#include "io/calendar.h"
#include "io/table/schema.h"
#include "io/table/suffix_cache.h"
#include "io/time_zone.h"
#include "util/string_table.h"

#include <stdatomic.h>

enum split {
    SPLIT_FIELDS, /* at a separator, with CSV quoting */
    SPLIT_BLANKS, /* at runs of spaces and tabs */
    SPLIT_JSON,   /* each line is a JSON object */
    SPLIT_NONE,   /* no rows: each batch carries the file's next bytes in `raw` */
};

/* The order of dates such as 03/04/2024. The first of them stops the reading and sets `needed`;
 * detect_date_order then searches the files, and they are read again. Starts zeroed. */
struct date_order_state {
    atomic_bool needed;
    enum date_order order;
    const struct time_zone *zone; /* of the dates that state no offset; or nullptr */
};

/* Starts zeroed. */
struct table_dialect {
    const struct schema *schema;
    enum split split;
    char separator;
    char newline;
    bool has_decimal_commas;        /* so "1,250" is not 1250 */
    bool has_ambiguous_points;      /* so "1.250" may be 1250 */
    bool has_column_names;          /* columns were found by name, not by position */
    bool accepts_any_field_count;   /* set by a reader; the cells of a short row are then invalid */
    uint64_t scaled_columns;        /* the schema's, copied for the number parsers' fast paths */
    int64_t preamble_values[3];     /* what a reader found above the rows, for its merge step */
    struct date_order_state *dates; /* set by a reader whose tables may hold dates */
    suffix_parser *parse_suffixes;  /* optional */
    size_t record_size;             /* of what the reader makes of a row */
    size_t preamble_bytes;          /* before the first row */
    uint32_t preamble_lines;
    uint32_t field_count;          /* that each row must have */
    uint32_t trailing_field_count; /* ignored fields after those; any further ones must be empty */
    uint32_t extra_field_count;    /* past the schema's, in the first row of a headerless table */
    uint64_t present_columns;
    uint64_t exact_columns;            /* those that the header spells as the schema does */
    uint8_t name_indices[MAX_COLUMNS]; /* which of each column's names the header has */
    uint8_t field_columns[MAX_FIELDS]; /* MAX_COLUMNS for a field that no column reads */
    struct buffer header;              /* its line, if there is one */
    struct buffer comments;            /* header comments that a reader keeps for its merge step */
    struct string_table header_names;  /* all of them; set by dialect_detect_nearest only */
    struct string_table unknown_columns; /* the names that no column reads */
    const char *duplicate_column;        /* the names of a column that the header has twice */
};

struct row {
    struct string_view cells[MAX_COLUMNS + 1]; /* by column; empty where the file has none */
    const struct table_dialect *dialect;
    struct string_table *names; /* holds text that must outlive the row */
    /* Not set for JSON lines. */
    struct string_view text; /* the whole record */
    uint32_t field_count;
};

static inline bool dialect_has_column(const struct table_dialect *dialect, uint32_t column) {
    return dialect->present_columns >> column & 1;
}

/* The schema's name for `column` that the header uses. */
static inline struct string_view dialect_get_column_name(const struct table_dialect *dialect,
                                                         uint32_t column) {
    return schema_get_synonym(dialect->schema, column, dialect->name_indices[column]);
}

#endif
