#include "store/pending_results.h"

#include "store/database_cache.h"
#include "util/array.h"

#include <unistd.h>

/* The tables that hold a result have its row ID as their first column. */
static bool is_result_table(enum table_id table) {
    static const char first_column[] = "result ";
    return strncmp(table_schemas[table].columns, first_column, strlen(first_column)) == 0;
}

/* Selects the rows of the results from `first_id` on, or all rows of another `table`. It selects
 * the columns by name, because a migrated file has them in another order. */
static bool select_rows(struct database *source, enum table_id table, int64_t first_id,
                        struct table *rows, struct error *error) {
    struct buffer columns = {};
    struct buffer sql = {};
    schema_write_columns(&columns, &table_schemas[table]);
    buffer_add_string(&sql, "SELECT ");
    for (struct string_view remainder = buffer_text(&columns); remainder.size;) {
        buffer_add(&sql, schema_next_column(&remainder, nullptr));
        buffer_add_string(&sql, remainder.size ? ", " : "");
    }
    buffer_printf(&sql, " FROM %s WHERE %s", table_schemas[table].name,
                  is_result_table(table) ? "result >= ?" : "? IS NOT NULL");
    const bool ok =
        buffer_check(&columns, error) && buffer_check(&sql, error) &&
        database_select(source, buffer_string(&sql), VALUES(value_integer(first_id)), rows, error);
    buffer_destroy(&columns);
    buffer_destroy(&sql);
    return ok;
}

static bool insert_rows(struct database *destination, enum table_id table, const struct table *rows,
                        int64_t id_offset, struct error *error) {
    struct value *values;
    if (!ARRAY_NEW(values, rows->column_count))
        return fail_memory(error);
    bool ok = true;
    for (size_t row = 0; ok && row < table_get_row_count(rows); row++) {
        for (size_t column = 0; column < rows->column_count; column++)
            values[column] = table_get(rows, row, column);
        if (is_result_table(table))
            values[0].integer += id_offset;
        ok = database_insert(destination, table, values, rows->column_count, nullptr, error);
    }
    free(values);
    return ok;
}

static bool get_next_result_id(struct database *database, int64_t *id, struct error *error) {
    struct table row = {};
    const bool ok = database_select(
        database, "SELECT ifnull(max(result), 0) + 1 FROM stored_result", nullptr, 0, &row, error);
    *id = ok ? table_get(&row, 0, 0).integer : 0;
    table_destroy(&row);
    return ok;
}

/* Adds to `destination` the probes of `source`, and its results from the row ID `first_id` on. */
static bool copy_results(struct database *source, int64_t first_id, struct database *destination,
                         struct error *error) {
    int64_t next_id;
    bool ok = get_next_result_id(destination, &next_id, error);
    for (enum table_id table = 0; ok && table < TABLE_COUNT; table++) {
        struct table rows = {};
        ok = (!is_result_table(table) && table != TABLE_PROBE) ||
             (select_rows(source, table, first_id, &rows, error) &&
              insert_rows(destination, table, &rows, next_id - first_id, error));
        table_destroy(&rows);
    }
    return ok;
}

static bool open_pending_file(struct database *pending, const struct buffer *path,
                              struct error *error) {
    return database_open(pending, buffer_string(path), ACCESS_WRITE, error) &&
           database_begin(pending, error);
}

static bool has_uncommitted_results(const struct database *database) {
    return database->first_uncommitted_result || database->has_uncommitted_probes;
}

static bool write_results(struct database *database, struct database *pending,
                          struct error *error) {
    const struct unstored_results unstored = database->unstored_results;
    const int64_t first_id = database->first_uncommitted_result;
    struct database_cache cache = {pending};
    const struct result_cache destination = make_result_cache(&cache);
    return (!has_uncommitted_results(database) ||
            copy_results(database, first_id ? first_id : INT64_MAX, pending, error)) &&
           (!unstored.store || unstored.store(unstored.context, &destination, error));
}

bool save_pending_results(struct database *database, size_t *result_count, struct error *error) {
    *result_count = 0;
    if (!has_uncommitted_results(database) && !database->unstored_results.store)
        return true;
    struct buffer path = {};
    struct database pending = {};
    int64_t first_id;
    int64_t end_id;
    buffer_printf(&path, "%s" PENDING_SUFFIX, database->path);
    const bool ok = buffer_check(&path, error) && open_pending_file(&pending, &path, error) &&
                    get_next_result_id(&pending, &first_id, error) &&
                    write_results(database, &pending, error) &&
                    get_next_result_id(&pending, &end_id, error) &&
                    database_commit(&pending, error);
    if (ok)
        *result_count = (size_t)(end_id - first_id);
    database_close(&pending);
    buffer_destroy(&path);
    return ok;
}

bool restore_pending_results(struct database *database, struct error *error) {
    struct buffer path = {};
    struct database pending = {};
    buffer_printf(&path, "%s" PENDING_SUFFIX, database->path);
    bool ok = buffer_check(&path, error);
    if (ok && access(buffer_string(&path), F_OK) == 0) {
        ok = database_begin(database, error) && open_pending_file(&pending, &path, error) &&
             copy_results(&pending, 1, database, error) && database_try_commit(database, error);
        database_close(&pending);
        /* After a deferred commit the file stays, since it is still the only durable copy. */
        if (ok && !database->is_commit_deferred)
            unlink(buffer_string(&path));
    }
    buffer_destroy(&path);
    return ok;
}
