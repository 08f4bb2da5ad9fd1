/* Executes SQL statements on an open database, and converts between SQLite and struct value. */
#ifndef PLAN_STORE_SQL_H
#define PLAN_STORE_SQL_H

#include "store/result_cache.h"
#include "store/schema.h"
#include "util/value_table.h"

#include <sqlite3.h>

enum access_mode { ACCESS_READ, ACCESS_WRITE };

/* Zero-initialize. Not thread-safe. */
struct database {
    sqlite3 *connection;
    const char *path;
    bool is_schema_current;  /* the file has every table and column of this version */
    bool is_commit_deferred; /* a reader blocked the commit, and the transaction is still open */
    double wait_start_seconds;
    int64_t first_uncommitted_result; /* row ID in stored_result; 0 if there is none */
    bool has_uncommitted_probes;
    struct unstored_results unstored_results;
    sqlite3_stmt *insertions[TABLE_COUNT];
};

/* Records the last SQLite error of `database` in `error`, and returns false. */
bool database_fail(const struct database *database, struct error *error);

/* Records that the file at `path` is not a plan database, and returns false. */
bool fail_foreign_file(const char *path, struct error *error);

/* Executes the single statement `sql` with the `count` parameters in `values`. Appends its result
 * to the empty table `rows`, unless that is null. */
bool database_select(struct database *database, const char *sql, const struct value *values,
                     size_t count, struct table *rows, struct error *error);

/* Expands to the two arguments `values` and `count`. */
#define VALUES(...)                                                                                \
    (const struct value[]){__VA_ARGS__},                                                           \
        sizeof((const struct value[]){__VA_ARGS__}) / sizeof(struct value)

/* Executes the statements in `sql`, which take no parameters and return no rows. */
bool database_execute(struct database *database, const char *sql, struct error *error);

/* Steps through `statement`, and appends its columns and rows to `rows`, unless that is null. */
bool database_fetch(struct database *database, sqlite3_stmt *statement, struct table *rows,
                    struct error *error);

/* Inserts or replaces a row of `table`, with the `count` `values` in schema order. A NULL integer
 * primary key is assigned a new row ID, which is stored in `*id` unless `id` is null. */
bool database_insert(struct database *database, enum table_id table, const struct value *values,
                     size_t count, int64_t *id, struct error *error);

#endif
