#include "experiment/optimizer/catalog_filter.h"

#include "formats/task_filter.h"
#include "io/table/rows.h"

struct row_selector {
    struct task_filter filter;
    char names[MAX_FILTER_TERMS][64]; /* by the first term of each column; else empty */
    const char *name_pointers[MAX_FILTER_TERMS];
    struct schema schema;
    bool *is_selected;
    uint32_t row_count;
    uint32_t read_count;
};

static bool open_table(void *context, const struct file_prefix *prefix,
                       struct table_dialect *dialect, struct error *error) {
    const struct row_selector *selector = context;
    if (!dialect_detect(dialect, prefix, &selector->schema))
        return dialect_explain_mismatch(prefix, &selector->schema, error) ||
               fail_at(error, "--catalog-filter: ");
    dialect->record_size = sizeof(bool);
    return true;
}

static bool match_row(const void *context, const struct row *row, void *record, struct error *) {
    const struct row_selector *selector = context;
    uint64_t matched_columns = 0;
    for (uint8_t i = 0; i < selector->filter.term_count; i++) {
        const struct filter_term *term = &selector->filter.terms[i];
        if (filter_term_matches(term, string_view_trim(row->cells[term->group])))
            matched_columns |= COLUMN_BIT(term->group);
    }
    *(bool *)record = matched_columns == selector->schema.required;
    return true;
}

static bool merge_matches(void *context, const struct batch *batch, struct error *) {
    struct row_selector *selector = context;
    for (size_t i = 0; i < batch->count; i++, selector->read_count++)
        if (selector->read_count < selector->row_count)
            selector->is_selected[selector->read_count] = batch->records[i];
    return true;
}

bool select_catalog_rows(const char *path, const char *filter, bool *is_selected,
                         uint32_t row_count, struct error *error) {
    struct row_selector selector = {.is_selected = is_selected, .row_count = row_count};
    if (!task_filter_parse(&selector.filter, make_string_view(filter), error))
        return error->kind != ERROR_FATAL &&
               fail_usage(error,
                          "--catalog-filter: '%s' is not a list of at most 63 COLUMN=VALUE terms, "
                          "such as arch=amd64",
                          filter);
    selector.schema = (struct schema){selector.name_pointers, selector.filter.term_count};
    for (uint8_t i = 0; i < selector.filter.term_count; i++) {
        const struct filter_term *term = &selector.filter.terms[i];
        selector.name_pointers[i] = selector.names[i];
        if (term->group == i)
            snprintf(selector.names[i], sizeof selector.names[i], "%.*s",
                     STRING_VIEW_ARGS(term->name));
        selector.schema.text_columns = selector.schema.required |= COLUMN_BIT(term->group);
    }
    const struct row_reader reader = {open_table, match_row, merge_matches, .threads = 1};
    struct inputs inputs = {};
    struct row_counts counts;
    const bool ok =
        inputs_add(&inputs, path, error) && rows_read(&inputs, &reader, &selector, &counts, error);
    inputs_destroy(&inputs);
    return ok &&
           (selector.read_count == row_count ||
            fail(error, "%s: --catalog-filter needs a regular file with one row per node type",
                 path)) &&
           (memchr(is_selected, true, row_count) ||
            fail_usage(error, "--catalog-filter: no row of %s has %s", path, filter));
}
