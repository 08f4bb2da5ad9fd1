#include "store/database.h"

#include "store/migration.h"
#include "util/clock.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

constexpr int POLL_INTERVAL_MS = 10;
/* A lock that is held no longer than this, as by an ordinary query, is not observed. */
constexpr int SILENT_POLL_COUNT = 25;

static lock_observer *observe_lock;

void database_set_lock_observer(lock_observer *observer) {
    observe_lock = observer;
}

static void notify_observer(struct database *database, enum lock_event event) {
    if (observe_lock)
        observe_lock(database, event, get_monotonic_seconds() - database->wait_start_seconds);
}

/* SQLite's busy handler. Within a write transaction it gives up at once: SQLite then keeps its
 * dirty pages in memory, or returns SQLITE_BUSY from COMMIT, which database_try_commit retries. */
static int wait_for_lock(void *context, int poll_count) {
    struct database *database = context;
    if (sqlite3_txn_state(database->connection, "main") == SQLITE_TXN_WRITE)
        return 0;
    if (poll_count == 0)
        database->wait_start_seconds = get_monotonic_seconds();
    if (poll_count >= SILENT_POLL_COUNT)
        notify_observer(database, LOCK_WAITING);
    sqlite3_sleep(POLL_INTERVAL_MS);
    return 1;
}

static bool check_identity(struct database *database, enum access_mode access,
                           struct error *error) {
    struct table header = {0};
    bool ok = database_select(database,
                              "SELECT *, (SELECT count(*) FROM sqlite_master) AS objects "
                              "FROM pragma_application_id, pragma_user_version",
                              nullptr, 0, &header, error);
    const double application_id = table_get_number(&header, 0, "application_id");
    const double version = table_get_number(&header, 0, "user_version");
    const bool empty =
        application_id == 0 && version == 0 && table_get_number(&header, 0, "objects") == 0;
    table_destroy(&header);
    if (!ok || (empty && access == ACCESS_WRITE))
        return ok;
    if (empty)
        return fail(error, "%s holds no results yet", database->path);
    if (application_id != APPLICATION_ID)
        return fail_foreign_file(database->path, error);
    if (version > DATABASE_VERSION)
        return fail(error, "%s is from a newer version of plan, and was left as it is",
                    database->path);
    return access == ACCESS_READ ? database_upgrade(database, access, error)
                                 : database_check_columns(database, error);
}

bool database_open(struct database *database, const char *path, enum access_mode access,
                   struct error *error) {
    struct stat status;
    *database = (struct database){.path = path, .unstored_results = database->unstored_results};
    if (access == ACCESS_READ && stat(path, &status) != 0)
        return fail(error, "cannot read the database %s: %s%s", path, strerror(errno),
                    errno == ENOENT ? "; run 'plan replay' first, or name another with --db" : "");
    /* SQLite treats a one-byte file as an empty database, and would overwrite it. */
    if (stat(path, &status) == 0 && status.st_size == 1)
        return fail_foreign_file(path, error);
    /* The prefix "./" makes SQLite treat ":memory:" or "file:x" as a file name. A reader also opens
     * read-write, which hot-journal recovery needs, and then sets query_only. */
    char *name = sqlite3_mprintf("%s%s", path[0] == '/' ? "" : "./", path);
    if (!name)
        return fail_memory(error);
    const int opened = sqlite3_open_v2(
        name, &database->connection,
        SQLITE_OPEN_READWRITE | (access == ACCESS_WRITE ? SQLITE_OPEN_CREATE : 0), nullptr);
    sqlite3_free(name);
    if (opened != SQLITE_OK)
        return database_fail(database, error);
    sqlite3_busy_handler(database->connection, wait_for_lock, database);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    if (access == ACCESS_WRITE && sqlite3_db_readonly(database->connection, "main"))
        return fail(error, "cannot write the database %s: it is read-only", path);
    return check_identity(database, access, error) &&
           (access == ACCESS_WRITE || database_execute(database, "PRAGMA query_only = ON", error));
}

bool is_database_file(const char *path) {
    static const char signature[] = "SQLite format 3";
    char prefix[sizeof signature];
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : nullptr;
    if (!file)
        return false;
    const bool found =
        fread(prefix, sizeof prefix, 1, file) && memcmp(prefix, signature, sizeof signature) == 0;
    fclose(file);
    return found;
}

void database_close(struct database *database) {
    /* A deferred commit reaches this point only after an error, which is the one to report. */
    struct error ignored;
    if (database->is_commit_deferred &&
        database_execute(database, "ROLLBACK TO deferred", &ignored))
        database_commit(database, &ignored);
    database_abandon(database);
}

void database_abandon(struct database *database) {
    for (size_t table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(database->insertions[table]);
    sqlite3_close(database->connection);
    *database = (struct database){0};
}

bool database_begin(struct database *database, struct error *error) {
    if (!sqlite3_get_autocommit(database->connection))
        return true;
    return database_execute(database, "BEGIN IMMEDIATE", error) &&
           (database->is_schema_current || database_upgrade(database, ACCESS_WRITE, error));
}

/* Executes COMMIT, and retries it up to `retry_count` times while a reader blocks it. */
static int execute_commit(struct database *database, int retry_count) {
    int status;
    while ((status = sqlite3_exec(database->connection, "COMMIT", nullptr, nullptr, nullptr)) ==
               SQLITE_BUSY &&
           retry_count-- > 0)
        sqlite3_sleep(POLL_INTERVAL_MS);
    return status;
}

bool database_try_commit(struct database *database, struct error *error) {
    if (sqlite3_get_autocommit(database->connection))
        return true;
    const bool was_deferred = database->is_commit_deferred;
    if (!was_deferred)
        database->wait_start_seconds = get_monotonic_seconds();
    else if (!database_execute(database, "RELEASE deferred", error))
        return false;
    const int status = execute_commit(database, was_deferred ? 0 : SILENT_POLL_COUNT);
    if (status != SQLITE_OK && status != SQLITE_BUSY)
        return database_fail(database, error);
    database->is_commit_deferred = status == SQLITE_BUSY;
    if (database->is_commit_deferred != was_deferred)
        notify_observer(database, was_deferred ? LOCK_COMMIT_DONE : LOCK_COMMIT_DEFERRED);
    if (database->is_commit_deferred) {
        notify_observer(database, LOCK_WAITING);
        return database_execute(database, "SAVEPOINT deferred", error);
    }
    database->is_schema_current = true;
    database->first_uncommitted_result = 0;
    database->has_uncommitted_probes = false;
    return true;
}

bool database_commit(struct database *database, struct error *error) {
    bool ok;
    while ((ok = database_try_commit(database, error)) &&
           !sqlite3_get_autocommit(database->connection))
        sqlite3_sleep(POLL_INTERVAL_MS);
    return ok;
}
