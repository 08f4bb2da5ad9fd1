#include "cli/process/database_lock.h"

#include "cli/console.h"
#include "cli/process/interrupt.h"
#include "store/pending_results.h"

#include <stdio.h>
#include <unistd.h>

constexpr double REPORT_AFTER_SECONDS = 1;

/* Clears a progress line. */
static const char *get_line_prefix(void) {
    return isatty(STDERR_FILENO) ? "\r\033[K" : "";
}

static void report_wait(const struct database *database) {
    fprintf(stderr, "%splan: waiting to %s %s, which another process %s\n", get_line_prefix(),
            database->is_commit_deferred ? "commit to" : "access", database->path,
            database->is_commit_deferred
                ? "is reading, such as an open cursor in pandas or the sqlite3 shell; results are "
                  "kept in memory until it closes"
                : "has locked for a write transaction");
}

static void save_results_and_terminate(struct database *database) {
    struct error error;
    size_t result_count;
    fputs(get_line_prefix(), stderr);
    if (!save_pending_results(database, &result_count, &error))
        console_error(&error);
    else if (result_count)
        fprintf(stderr,
                "plan: stopped while %s is locked; %s %s saved in %s" PENDING_SUFFIX
                " for the next experiment to reuse\n",
                database->path, format_count((double)result_count).text,
                result_count == 1 ? "run is" : "runs are", database->path);
    /* Otherwise the caller is SQLite's busy handler, which must not close the connection. */
    if (database->is_commit_deferred)
        database_abandon(database);
    interrupt_terminate();
}

void handle_database_lock(struct database *database, enum lock_event event, double waited_seconds) {
    static bool is_reported;
    static bool is_saving; /* `database` is then the pending file, which another command may lock */
    if (event == LOCK_COMMIT_DEFERRED) {
        interrupt_defer();
    } else if (event == LOCK_COMMIT_DONE) {
        interrupt_resume();
    } else if (interrupt_is_pending() && !is_saving) {
        is_saving = true;
        save_results_and_terminate(database);
    } else {
        if (waited_seconds >= REPORT_AFTER_SECONDS && !is_reported)
            report_wait(database);
        is_reported = waited_seconds >= REPORT_AFTER_SECONDS;
    }
}
