/* Opens and closes the SQLite file, and controls its transactions. */
#ifndef PLAN_STORE_DATABASE_H
#define PLAN_STORE_DATABASE_H

#include "store/sql.h"

enum lock_event {
    LOCK_WAITING,         /* repeated for as long as another process holds a conflicting lock */
    LOCK_COMMIT_DEFERRED, /* is_commit_deferred has become true */
    LOCK_COMMIT_DONE,     /* is_commit_deferred has become false */
};

/* `waited_seconds` is the length of the wait so far. The observer may execute statements on
 * `database` only if database->is_commit_deferred. */
typedef void lock_observer(struct database *database, enum lock_event event, double waited_seconds);

/* Sets the `observer` of every connection. A wait for a lock has no timeout. */
void database_set_lock_observer(lock_observer *observer);

/* Opens the file at `path`. With ACCESS_WRITE, the first database_begin creates a missing schema.
 * A file of another application or of a newer version is rejected and left unmodified.
 * `database` must be zero-initialized, except that it may have unstored_results. */
bool database_open(struct database *database, const char *path, enum access_mode access,
                   struct error *error);

/* Returns whether `path` is a regular file with SQLite's signature. */
bool is_database_file(const char *path);

/* Completes a deferred commit, rolls back any later change, and closes the connection. */
void database_close(struct database *database);

/* Closes the connection at once, and rolls back a deferred commit too. */
void database_abandon(struct database *database);

/* Begins a write transaction unless one is open. Blocks while another process writes. */
bool database_begin(struct database *database, struct error *error);

/* Commits the open transaction, if there is one. If a reader blocks that, defers the commit: the
 * transaction stays open for more changes, and a later call retries. */
bool database_try_commit(struct database *database, struct error *error);

/* Commits the open transaction, if there is one. Blocks while another process reads. */
bool database_commit(struct database *database, struct error *error);

#endif
