#include "cli/console.h"
#include "store/queries.h"

#include <stdio.h>

enum { LIST, SCHEMA };

static void list_queries(struct table *rows) {
    table_add_column(rows, "name");
    table_add_column(rows, "answers");
    for (const struct query *query = queries; query->name; query++) {
        table_add(rows, value_string(query->name));
        table_add(rows, value_text(query_get_description(query)));
    }
}

static bool run_sql(const struct arguments *arguments, struct table *rows, struct error *error) {
    if (arguments->operand_count != 1)
        return fail_usage(error, "give one query's name, or one SQL statement in quotes; "
                                 "'plan query --list' shows the names");
    const char *sql = arguments->operands[0];
    if (!strpbrk(sql, " \t\n(*;")) {
        struct string_view name = make_string_view(sql);
        name.size -= name.size > 4 && strcmp(sql + name.size - 4, ".sql") == 0 ? 4 : 0;
        const struct query *query = query_find(name, error);
        if (!query)
            return false;
        sql = query->sql;
    }
    struct database database = {};
    const bool ok = database_open(&database, arguments->database, ACCESS_READ, error) &&
                    query_run(&database, sql, rows, error);
    database_close(&database);
    return ok;
}

/* Adds a group for each view in the schema's `rows`, with its column names. */
static void write_column_lists(struct document *document, const struct table *rows) {
    for (size_t row = 0; row < table_get_row_count(rows); row++) {
        const struct string_view view = table_find(rows, row, "view").text;
        if (!row || !string_view_equals(view, table_find(rows, row - 1, "view").text)) {
            struct short_string label;
            snprintf(label.text, sizeof label.text, "%.*s", STRING_VIEW_ARGS(view));
            document_add_label(document, label.text);
        }
        document_append_clause(document, ", ", "%.*s",
                               STRING_VIEW_ARGS(table_find(rows, row, "column").text));
    }
    document_add_paragraph(document,
                           "'plan query --schema VIEW' gives one view's types and meanings.");
}

static bool print_schema(const struct arguments *arguments, struct error *error) {
    if (arguments->operand_count > 1)
        return fail_usage(error, "--schema takes at most one view's name");
    const char *view = arguments->operand_count ? arguments->operands[0] : nullptr;
    struct table rows = {};
    struct document document = {};
    bool ok = query_list_schema(view, &rows, error);
    if (ok && !view && arguments->style == STYLE_TABLE) {
        write_column_lists(&document, &rows);
        ok = console_print_document(&document, arguments->style, error);
    } else if (ok) {
        ok = console_print_table(&rows, arguments->style, error);
    }
    document_destroy(&document);
    table_destroy(&rows);
    return ok;
}

static bool run_query(const struct arguments *arguments, struct error *error) {
    if (arguments->values[SCHEMA])
        return print_schema(arguments, error);
    struct table rows = {0};
    if (arguments->values[LIST])
        list_queries(&rows);
    const bool ok = (arguments->values[LIST] || run_sql(arguments, &rows, error)) &&
                    console_print_table(&rows, arguments->style, error);
    table_destroy(&rows);
    return ok;
}

const struct command command_query = {
    .name = "query",
    .operands = "NAME | SQL",
    .summary = "SQL over the results",
    .details = "A query can only read. 'plan help metrics' explains the columns of `runs`.\n"
               "\n"
               "  plan query experiments\n"
               "  plan query \"SELECT nodes, hit_rate FROM runs\"\n",
    .options = {[LIST] = {"list", nullptr, "list the built-in queries"},
                [SCHEMA] = {"schema", nullptr, "list the views and their columns, or one view's"}},
    .run = run_query,
};
