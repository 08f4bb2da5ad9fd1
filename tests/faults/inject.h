/* Runs the program in this process, and makes one of its calls fail.
 *
 * The linker's --wrap intercepts the program's allocations, and SQLite gets a custom allocator.
 * write() and related functions are interposed, so that zlib and SQLite call them too. The clocks
 * are frozen, so that two runs of one command give identical output. */
#ifndef PLAN_TESTS_FAULTS_INJECT_H
#define PLAN_TESTS_FAULTS_INJECT_H

#include <stddef.h>

enum fault {
    FAULT_ALLOCATION,        /* also thread creation and library constructors */
    FAULT_MODEL_ALLOCATION,  /* like FAULT_ALLOCATION, except while the database is open */
    FAULT_SQLITE_ALLOCATION, /* inside SQLite */
    FAULT_GLPK_ALLOCATION,   /* inside GLPK */
    FAULT_WRITE,             /* also fsync and rename */
    FAULT_DISK_FULL,         /* the selected write and all later ones */
};

struct injection_result {
    int status;
    size_t call_count; /* calls at which the fault could have been injected */
    char *out;
    char *err;
};

/* Injects `fault` at the 1-based `call_number` from now on; 0 injects nothing. */
void injection_start(enum fault fault, size_t call_number);

/* Returns the number of calls since injection_start at which the fault could have been injected. */
size_t injection_stop(void);

/* Runs `plan` with the space-separated arguments of `command`, under injection_start. */
struct injection_result run_with_fault(const char *command, enum fault fault, size_t call_number);

void injection_result_destroy(struct injection_result *result);

#endif
