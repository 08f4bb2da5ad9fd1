#include "io/table/chunk.h"

#include "io/table/field_index.h"
#include "util/array.h"
#include "util/units.h"

enum { CHUNK_BYTES = 256 << 10, LIMIT_COLUMNS = 1000 };

static bool read_more(struct chunk_source *source, struct buffer *chunk, struct error *error) {
    char *destination = buffer_reserve(chunk, CHUNK_BYTES);
    size_t read_size;
    if (!destination)
        return fail_memory(error);
    if (!stream_read(source->stream, destination, CHUNK_BYTES, &read_size, error))
        return false;
    chunk->size += read_size;
    source->ended = read_size < CHUNK_BYTES;
    return true;
}

static bool reject_binary_data(struct string_view text, struct error *error) {
    static const struct {
        const char *magic, *description;
    } signatures[] = {
        {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
        {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
        {"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
        {"PAR1", "a Parquet file; save it as CSV"},

        {"SQLite format", "a database; name it with --db"}};
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const size_t size = strlen(signatures[i].magic);
        if (text.size >= size && memcmp(text.data, signatures[i].magic, size) == 0)
            return fail(error, "this is %s", signatures[i].description);
    }
    if (text.size > 262 && memcmp(text.data + 257, "ustar", 5) == 0 && memchr(text.data, 0, 257))
        return fail(error, "this is a tar archive; unpack it, or pipe in its file with tar -xOf");
    return !memchr(text.data, 0, MIN(text.size, 512)) ||
           fail(error, "this is binary data, not a text table that is plain or compressed once "
                       "with gzip, zstd, xz or bzip2");
}

static bool is_blank(struct string_view text) {
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] > ' ')
            return false;
    return true;
}

static bool fail_long_line(struct parsed_chunk *parsed, bool quoted) {
    parsed->error_line = parsed->line_count + 1;
    return fail(&parsed->error, "%s is longer than the limit of 1 MiB",
                quoted ? "a quote is never closed, or this row" : "this line");
}

/* Reads the first chunk, and has `reader` detect the dialect. */
static bool open_source(struct chunk_source *source, const struct row_reader *reader, void *context,
                        struct buffer *chunk, size_t *preamble_size, struct parsed_chunk *parsed) {
    struct error *error = &parsed->error;
    struct table_dialect *dialect = &source->dialect;
    source->stream = stream_open(source->input, error);
    if (!source->stream)
        return false;
    const char *line_end = nullptr;
    struct file_prefix prefix;
    do {
        if (!read_more(source, chunk, error))
            return false;
        prefix.text = string_view_strip_bom(buffer_text(chunk));
        prefix.newline = memchr(prefix.text.data, '\n', prefix.text.size) ? '\n' : '\r';
        line_end = memrchr(prefix.text.data, prefix.newline, prefix.text.size);
    } while (!line_end && !source->ended && chunk->size <= LIMIT_LINE_BYTES);
    prefix.is_whole_file = source->ended;
    *preamble_size = chunk->size - prefix.text.size;
    if (line_end && !source->ended)
        prefix.text.size = (size_t)(line_end - prefix.text.data) + 1;
    if (!reject_binary_data(prefix.text, error))
        return fail_at(error, "%s: ", input_get_name(source->input));
    if (source->ended && is_blank(prefix.text)) {
        *preamble_size = chunk->size;
        return true;
    }
    const bool is_open = reader->open(context, &prefix, dialect, error);
    if (!buffer_check(&dialect->header, error))
        return false;
    if (!is_open)
        return !line_end && prefix.text.size > LIMIT_LINE_BYTES
                   ? fail_long_line(parsed, false)
                   : fail_at(error, "%s: ", input_get_name(source->input));
    dialect->newline = prefix.newline;
    *preamble_size += dialect->preamble_bytes;
    parsed->line_count = dialect->preamble_lines;
    if (dialect->duplicate_column) {
        struct string_view names = make_string_view(dialect->duplicate_column);
        const struct string_view name = string_view_next_token(&names, '|');
        parsed->error_line = dialect->preamble_lines;
        return fail(error, "the header has two columns for '%.*s'; remove one%s",
                    STRING_VIEW_ARGS(name),
                    dialect->schema->factors ? ", or choose one in the column map" : "");
    }
    return dialect->field_count <= LIMIT_COLUMNS ||
           fail(error, "%s: the header has more than the limit of 1,000 columns; remove some",
                input_get_name(source->input));
}

/* The size of the complete records at the start of `text`. */
static size_t measure_complete_records(struct string_view text,
                                       const struct table_dialect *dialect) {
    if (dialect->split == SPLIT_JSON || !memchr(text.data, '"', text.size)) {
        const char *last = memrchr(text.data, dialect->newline, text.size);
        return last ? (size_t)(last - text.data) + 1 : 0;
    }
    size_t complete_size = 0;
    for (struct string_view rest = text; rest.size && next_record(&rest, dialect).ended;)
        complete_size = text.size - rest.size;
    return complete_size;
}

bool read_chunk(struct chunk_source *source, const struct row_reader *reader, void *context,
                struct buffer *chunk, struct string_view *text, struct parsed_chunk *parsed) {
    const struct table_dialect *dialect = &source->dialect;
    size_t preamble_size = 0;
    chunk->size = 0;
    buffer_add(chunk, buffer_text(&source->partial_record));
    source->partial_record.size = 0;
    if (source->stream ? !read_more(source, chunk, &parsed->error)
                       : !open_source(source, reader, context, chunk, &preamble_size, parsed))
        return false;
    for (;;) {
        *text = string_view_skip(buffer_text(chunk), preamble_size);
        if (dialect->split == SPLIT_NONE)
            return true;
        /* Only a chunk's first record can be this long. */
        if (text->size > LIMIT_LINE_BYTES) {
            struct string_view rest = *text;
            const struct record first = next_record(&rest, dialect);
            if (first.text.size > LIMIT_LINE_BYTES)
                return fail_long_line(parsed, first.quoted);
        }
        const size_t complete_size =
            source->ended ? text->size : measure_complete_records(*text, dialect);
        if (complete_size || source->ended) {
            buffer_add(&source->partial_record, string_view_skip(*text, complete_size));
            text->size = complete_size;
            return buffer_check(&source->partial_record, &parsed->error);
        }
        if (!read_more(source, chunk, &parsed->error))
            return false;
    }
}

static bool reserve_records(struct parsed_chunk *parsed, size_t count) {
    struct batch *batch = &parsed->batch;
    return ARRAY_RESERVE(batch->lines, parsed->lines_capacity, batch->count + count) &&
           ARRAY_RESERVE(batch->records, parsed->records_capacity,
                         (batch->count + count) * batch->dialect->record_size);
}

/* Whether a record that failed to parse is only empty cells, an indented or quoted comment, or the
 * header again where files were concatenated. Checking after a failure keeps this off the fast
 * path. */
static bool is_ignorable_record(struct record record, const struct table_dialect *dialect) {
    const struct string_view line = string_view_strip_bom(record.text);
    if (dialect->header.size && string_view_equals(line, buffer_text(&dialect->header)))
        return true;
    size_t at = 0;
    while (at < line.size && (line.data[at] == dialect->separator || line.data[at] == ' ' ||
                              line.data[at] == '\t' || line.data[at] == '"' || line.data[at] == 26))
        at++;
    return at == line.size ||
           (at && is_blank_or_comment(string_view_skip(line, at), dialect) && record.lines == 1 &&
            (dialect->split == SPLIT_BLANKS || !memchr(line.data, dialect->separator, at)));
}

/* Whether a comment could be a row whose first cell starts with '#', such as "#41 nightly". It was
 * split without regard to quotes, so this sets record->quoted. */
static bool may_be_row(struct record *record, const struct table_dialect *dialect) {
    const struct string_view text = record->text;
    record->quoted = memchr(text.data, '"', text.size);
    return dialect->split == SPLIT_FIELDS && text.size > 1 && text.data[0] == '#' &&
           text.data[1] != ' ' && text.data[1] != dialect->separator;
}

/* A row whose first cell is "#DIV/0!" or the like is a bad row, not a comment. */
static bool starts_with_spreadsheet_error(struct string_view text,
                                          const struct table_dialect *dialect) {
    const struct string_view cell = string_view_next_token(&text, dialect->separator);
    return text.data &&
           string_view_find_choice(cell, "#DIV/0!|#N/A|#NAME?|#NULL!|#NUM!|#REF!|#VALUE!") >= 0;
}

/* A crash can leave a hole of zeros, which joins the start of one row to the end of another. */
static bool reject_zero_bytes(struct string_view text, struct error *error) {
    return !memchr(text.data, 0, text.size) ||
           fail(error, "the row holds a zero byte, so the file is damaged; copy it again");
}

static bool fill_row(struct splitter *splitter, const struct record *record, struct row *row,
                     struct error *error) {
    const struct table_dialect *dialect = row->dialect;
    if (dialect->split == SPLIT_JSON)
        return json_fill_row(&splitter->json, record->text, row, error);
    if (!split_record(splitter, dialect, record, error))
        return false;
    row->text = record->text;
    row->field_count = splitter->count;
    return split_fill_row(splitter, dialect, row) || dialect->accepts_any_field_count ||
           fail(error, "the row has %u field%s, where %u are expected", splitter->count,
                splitter->count == 1 ? "" : "s",
                dialect->field_count + dialect->trailing_field_count % MAX_FIELDS);
}

struct chunk_parser {
    const struct row_reader *reader;
    const void *context;
    struct splitter *splitter;
    struct parsed_chunk *parsed;
    bool has_zero_bytes;
    struct row row;
    struct error error;
};

/* Has the reader parse parser->row into the record after the batch's last one. */
static inline bool parse_row(struct chunk_parser *parser) {
    struct row *row = &parser->row;
    const struct schema *schema = row->dialect->schema;
    const struct batch *batch = &parser->parsed->batch;
    for (uint64_t rest = schema->copied_columns; rest;) {
        const uint8_t column = pop_column(&rest);
        row->cells[column] = row->cells[schema->copy_sources[column]];
    }
    if (schema->normalize_row)
        schema->normalize_row(row);
    return parser->reader->parse(parser->context, row,
                                 batch->records + batch->count * row->dialect->record_size,
                                 &parser->error);
}

/* Ignores, counts or fails at the `record` on `line`, whose error is parser->error. */
static void handle_bad_record(struct chunk_parser *parser, struct record record, uint32_t line) {
    struct parsed_chunk *parsed = parser->parsed;
    const bool is_fatal = parser->error.kind == ERROR_FATAL;
    if (!is_fatal && is_ignorable_record(record, parsed->batch.dialect))
        return;
    /* An unclosed quote may span valid rows, so it cannot be skipped as one bad row. */
    parsed->failed = !parser->reader->skip_bad_rows || is_fatal || record.lines > 1;
    if (parsed->failed || !parsed->bad_rows++) {
        parsed->error = parser->error;
        parsed->error_line = line;
    }
}

/* The general path, for any record. A failure sets parsed->failed. */
static void parse_record(struct chunk_parser *parser, struct record record) {
    struct parsed_chunk *parsed = parser->parsed;
    struct batch *batch = &parsed->batch;
    const struct table_dialect *dialect = batch->dialect;
    struct error *error = &parser->error;
    const uint32_t line = parsed->line_count + 1;
    parsed->line_count += record.lines;
    record.text = string_view_strip_bom(record.text);
    bool is_comment = is_blank_or_comment(record.text, dialect);
    if (is_comment && !may_be_row(&record, dialect))
        return;
    is_comment = is_comment && !starts_with_spreadsheet_error(record.text, dialect);
    if (reserve_records(parsed, 1)
            ? (!parser->has_zero_bytes || reject_zero_bytes(record.text, error)) &&
                  fill_row(parser->splitter, &record, &parser->row, error) && parse_row(parser)
            : fail_memory(error)) {
        if (is_comment && !parsed->hash_row_line)
            parsed->hash_row_line = line;
        if (!is_comment || parser->reader->reads_hash_rows)
            batch->lines[batch->count++] = line;
        return;
    }
    /* An ambiguous date is fatal only in a row. */
    if (!is_comment || (error->kind == ERROR_FATAL && !(dialect->dates && dialect->dates->needed)))
        handle_bad_record(parser, record, line);
}

/* Fills `row` from a line of `text` whose `field_count` fields start at `starts`. Returns false for
 * a line that may need more: one that starts unusually, or has another number of fields. */
static inline bool fill_indexed_row(struct row *row, const char *text, const uint16_t *starts,
                                    uint32_t field_count) {
    const struct table_dialect *dialect = row->dialect;
    const uint32_t required_count = dialect->field_count;
    const char first_byte = text[starts[0]];
    if (field_count - required_count > dialect->trailing_field_count ||
        field_count < required_count || (signed char)first_byte <= '#' ||
        first_byte == dialect->schema->comment)
        return false;
    for (uint32_t i = 0; i < required_count; i++)
        row->cells[dialect->field_columns[i]] =
            (struct string_view){text + starts[i], (size_t)(starts[i + 1] - starts[i] - 1)};
    row->text =
        (struct string_view){text + starts[0], (size_t)(starts[field_count] - starts[0] - 1)};
    row->field_count = field_count;
    for (; row->text.data[row->text.size - 1] == '\r'; row->text.size--)
        row->cells[dialect->field_columns[required_count - 1]].size -=
            field_count == required_count;
    return true;
}

/* The fast path: parses and removes the first lines of `text` that have no quotes. Returns false if
 * there are none.  */
static bool parse_indexed_lines(struct chunk_parser *parser, struct string_view *text) {
    struct parsed_chunk *parsed = parser->parsed;
    struct batch *batch = &parsed->batch;
    struct field_index index;
    const uint32_t line_count = field_index_build(&index, *text, batch->dialect);
    if (!line_count)
        return false;
    if (!reserve_records(parsed, line_count)) {
        parsed->failed = !fail_memory(&parsed->error);
        return true;
    }
    uint32_t first_field = 0;
    for (uint32_t line = 0; line < line_count && !parsed->failed; line++) {
        const uint16_t *starts = index.field_starts + first_field;
        const bool is_filled =
            fill_indexed_row(&parser->row, text->data, starts, index.line_ends[line] - first_field);
        if (is_filled && parse_row(parser)) {
            batch->lines[batch->count++] = ++parsed->line_count;
        } else {
            struct string_view rest = string_view_skip(*text, starts[0]);
            const struct record record = next_line(&rest, batch->dialect->newline);
            if (is_filled)
                handle_bad_record(parser, record, ++parsed->line_count);
            else
                parse_record(parser, record);
        }
        first_field = index.line_ends[line];
    }
    *text = string_view_skip(*text, index.field_starts[first_field]);
    return true;
}

/* Parses and removes the first lines of `text` with the dialect's suffix parser, for as long as
 * that takes most of them. */
static void parse_with_suffix_cache(struct chunk_parser *parser, struct string_view *text) {
    enum { MAX_RUN_LINES = 512, INITIAL_MISS_COUNT = 64 };
    struct parsed_chunk *parsed = parser->parsed;
    struct batch *batch = &parsed->batch;
    struct suffix_cache cache = {};
    parser->has_zero_bytes = true;
    for (size_t miss_count = 0;
         text->size && !parsed->failed && miss_count < INITIAL_MISS_COUNT + batch->count / 4;
         miss_count++) {
        if (!reserve_records(parsed, MAX_RUN_LINES)) {
            parsed->failed = !fail_memory(&parsed->error);
            return;
        }
        cache.missed_entry = nullptr;
        const size_t count = batch->count + batch->dialect->parse_suffixes(
                                                &cache, batch->dialect, text, batch->records,
                                                batch->count, MAX_RUN_LINES);
        while (batch->count < count)
            batch->lines[batch->count++] = ++parsed->line_count;
        if (!text->size)
            return;
        const struct record record = next_record(text, batch->dialect);
        parse_record(parser, record);
        if (cache.missed_entry && batch->count > count && record.ended && !record.quoted)
            *cache.missed_entry = (struct cached_suffix){
                cache.missed_suffix, (uint32_t)(text->data - cache.missed_suffix), (uint32_t)count};
    }
}

void parse_chunk(struct string_view text, const struct row_reader *reader, const void *context,
                 struct splitter *splitter, struct parsed_chunk *parsed) {
    struct batch *batch = &parsed->batch;
    const struct table_dialect *dialect = batch->dialect;
    if (dialect->split == SPLIT_NONE) {
        batch->raw.size = 0;
        buffer_add(&batch->raw, text);
        parsed->failed = !buffer_check(&batch->raw, &parsed->error);
        return;
    }
    batch->is_unterminated = text.size && text.data[text.size - 1] != dialect->newline;
    const bool uses_index = text.size && field_index_is_supported(dialect);
    struct chunk_parser parser = {reader, context, splitter, parsed,
                                  .row = {.dialect = dialect, .names = &batch->names}};
    for (size_t column = 0; column < COUNT_OF(parser.row.cells); column++)
        parser.row.cells[column] = make_string_view("");
    if (dialect->parse_suffixes)
        parse_with_suffix_cache(&parser, &text);
    while (uses_index && !parsed->failed && parse_indexed_lines(&parser, &text))
        continue;
    const bool has_quotes = dialect->split <= SPLIT_BLANKS && memchr(text.data, '"', text.size);
    parser.has_zero_bytes = dialect->split <= SPLIT_BLANKS && memchr(text.data, 0, text.size);
    while (text.size && !parsed->failed)
        parse_record(&parser,
                     has_quotes ? next_record(&text, dialect) : next_line(&text, dialect->newline));
}

void chunk_source_destroy(struct chunk_source *source) {
    stream_close(source->stream);
    buffer_destroy(&source->partial_record);
    source->stream = nullptr;
}

void parsed_chunk_destroy(struct parsed_chunk *parsed) {
    free(parsed->batch.records);
    free(parsed->batch.lines);
    buffer_destroy(&parsed->batch.raw);
    string_table_destroy(&parsed->batch.names);
}
