/* Splits text into records and records into fields. */
#ifndef PLAN_IO_TABLE_SPLIT_H
#define PLAN_IO_TABLE_SPLIT_H

#include "io/table/json_row.h"

#include <csv.h>

/* One line, or several if a quoted field holds line ends. */
struct record {
    struct string_view text; /* without its line end */
    uint32_t lines;
    bool ended;  /* false if the text ends before a line end */
    bool quoted; /* some field begins with a quote */
};

/* Removes `size` bytes and a line end from `rest`, as the text of `record`. */
static inline struct record finish_record(struct string_view *rest, size_t size,
                                          struct record record) {
    record.text = (struct string_view){rest->data, size};
    record.ended = size < rest->size;
    *rest = string_view_skip(*rest, size + record.ended);
    while (record.text.size && record.text.data[record.text.size - 1] == '\r')
        record.text.size--;
    return record;
}

/* Removes the next line from `rest`. It is the next record if it has no quote. */
static inline struct record next_line(struct string_view *rest, char newline) {
    const char *end = memchr(rest->data, newline, rest->size);
    return finish_record(rest, end ? (size_t)(end - rest->data) : rest->size,
                         (struct record){.lines = 1});
}

/* Removes the next record from `rest`. */
struct record next_record(struct string_view *rest, const struct table_dialect *dialect);

/* Whether a record is empty or a comment. */
static inline bool is_blank_or_comment(struct string_view record,
                                       const struct table_dialect *dialect) {
    return !record.size || record.data[0] == '#' ||
           (dialect->schema && dialect->schema->comment &&
            record.data[0] == dialect->schema->comment);
}

/* Starts zeroed. */
struct splitter {
    struct string_view fields[MAX_FIELDS]; /* valid until the next call */
    uint32_t count;
    struct csv_parser csv;
    bool is_csv_initialized;
    struct buffer unquoted;
    struct json_splitter json;
};

/* Splits `record` into splitter->fields: with libcsv if it is quoted, and otherwise in place. */
bool split_record(struct splitter *splitter, const struct table_dialect *dialect,
                  const struct record *record, struct error *error);

/* Copies the fields to their columns. Returns false if there are too few, or too many with text. */
bool split_fill_row(const struct splitter *splitter, const struct table_dialect *dialect,
                    struct row *row);

void splitter_destroy(struct splitter *splitter);

#endif
