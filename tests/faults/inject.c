#include "faults/inject.h"

#include "cli/command.h"
#include "store/database.h"

#include <csv.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glpk.h>
#include <gsl/gsl_multimin.h>
#include <md4c-html.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/lsan_interface.h>
#endif

static struct {
    bool is_active;
    bool is_database_open;
    enum fault fault;
    size_t call_number;
    atomic_size_t call_count;
} injection;

static bool should_fail(enum fault kind) {
    const bool is_disk_full = injection.fault == FAULT_DISK_FULL;
    const bool is_model_allocation =
        injection.fault == FAULT_MODEL_ALLOCATION && !injection.is_database_open;
    if (!injection.is_active || kind != (is_disk_full          ? FAULT_WRITE
                                         : is_model_allocation ? FAULT_ALLOCATION
                                                               : injection.fault))
        return false;
    const size_t call = ++injection.call_count;
    if (!injection.call_number ||
        (is_disk_full ? call < injection.call_number : call != injection.call_number))
        return false;
    errno = kind == FAULT_WRITE ? ENOSPC : ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-*,misc-use-internal-*,readability-*): the linker's and libc's
 * names. tests/CMakeLists.txt takes the list of wrapped functions from here. */
#define WRAP(name, type, failure, parameters, ...)                                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return should_fail(FAULT_ALLOCATION) ? (failure) : __real_##name(__VA_ARGS__);             \
    }

/* clang-format off */
WRAP(malloc, void *, nullptr, (size_t size), size)
WRAP(calloc, void *, nullptr, (size_t count, size_t size), count, size)
WRAP(realloc, void *, nullptr, (void *old, size_t size), old, size)
WRAP(aligned_alloc, void *, nullptr, (size_t alignment, size_t size), alignment, size)
WRAP(strdup, char *, nullptr, (const char *text), text)
WRAP(strndup, char *, nullptr, (const char *text, size_t size), text, size)
WRAP(realpath, char *, nullptr, (const char *path, char *out), path, out)
WRAP(fmemopen, FILE *, nullptr, (void *data, size_t size, const char *mode), data, size, mode)
WRAP(gzdopen, gzFile, nullptr, (int descriptor, const char *mode), descriptor, mode)
WRAP(json_tokener_new_ex, struct json_tokener *, nullptr, (int depth), depth)
WRAP(archive_read_new, struct archive *, nullptr, (void), )
WRAP(XXH3_createState, XXH3_state_t *, nullptr, (void), )
WRAP(inflateInit2_, int, Z_MEM_ERROR, (z_streamp stream, int bits, const char *version, int size),
     stream, bits, version, size)
WRAP(gsl_multimin_fdfminimizer_alloc, gsl_multimin_fdfminimizer *, nullptr,
     (const gsl_multimin_fdfminimizer_type *method, size_t size), method, size)
WRAP(pthread_create, int, EAGAIN,
     (pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *argument),
     thread, attributes, work, argument)
WRAP(md_html, int, -1,
     (const MD_CHAR *text, MD_SIZE size, void (*append)(const MD_CHAR *, MD_SIZE, void *),
      void *context, unsigned parser_flags, unsigned renderer_flags),
     text, size, append, context, parser_flags, renderer_flags)
WRAP(glp_init_env, int, 2, (void), )
/* clang-format on */

__typeof__(csv_init) __real_csv_init;

int __wrap_csv_init(struct csv_parser *parser, unsigned char options) {
    const int status = __real_csv_init(parser, options);
    csv_set_realloc_func(parser, __wrap_realloc);
    return status;
}

__typeof__(database_open) __real_database_open;
__typeof__(database_close) __real_database_close;

bool __wrap_database_open(struct database *database, const char *path, enum access_mode access,
                          struct error *error) {
    injection.is_database_open = true;
    return __real_database_open(database, path, access, error);
}

void __wrap_database_close(struct database *database) {
    __real_database_close(database);
    injection.is_database_open = false;
}

double __wrap_get_monotonic_seconds(void) {
    return 0;
}

time_t __wrap_time(time_t *unused __attribute__((unused))) {
    return 0;
}

/* Interposed, so that GLPK calls it too. It fails as GLPK's own function does. */
void *glp_alloc(int count, int size) {
    if (should_fail(FAULT_GLPK_ALLOCATION))
        glp_error("glp_alloc: no memory available\n");
    __typeof__(glp_alloc) *allocate = dlsym(RTLD_NEXT, "glp_alloc");
    return allocate(count, size);
}

/* A sanitizer's report goes to descriptor 2. */
ssize_t write(int descriptor, const void *bytes, size_t size) {
    return descriptor > 2 && should_fail(FAULT_WRITE) ? -1
                                                      : syscall(SYS_write, descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return should_fail(FAULT_WRITE) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

int rename(const char *from, const char *to) {
    return should_fail(FAULT_WRITE) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* The tests simulate no power loss, so these do not synchronize. */
int fsync(int descriptor __attribute__((unused))) {
    return -should_fail(FAULT_WRITE);
}

int fdatasync(int descriptor) {
    return fsync(descriptor);
}
/* NOLINTEND(bugprone-reserved-*,misc-use-internal-*,readability-*) */

static sqlite3_mem_methods default_methods;

static void *sqlite_allocate(int size) {
    return should_fail(FAULT_SQLITE_ALLOCATION) ? nullptr : default_methods.xMalloc(size);
}

static void *sqlite_resize(void *old, int size) {
    return should_fail(FAULT_SQLITE_ALLOCATION) ? nullptr : default_methods.xRealloc(old, size);
}

__attribute__((constructor)) static void configure_sqlite(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &default_methods);
    sqlite3_mem_methods methods = default_methods;
    methods.xMalloc = sqlite_allocate;
    methods.xRealloc = sqlite_resize;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
    sqlite3_initialize();
}

static ssize_t write_standard_output(void *copy, const char *bytes, size_t size) {
    return should_fail(FAULT_WRITE) ? 0 : (ssize_t)fwrite(bytes, 1, size, copy);
}

/* The program frees nothing that is local to the search when it leaves GLPK by longjmp. */
static void ignore_glpk_leaks([[maybe_unused]] bool is_ignored) {
#if __has_feature(address_sanitizer)
    if (injection.fault == FAULT_GLPK_ALLOCATION)
        (is_ignored ? __lsan_disable : __lsan_enable)();
#endif
}

void injection_start(enum fault fault, size_t call_number) {
    injection.fault = fault;
    injection.call_number = call_number;
    injection.call_count = 0;
    injection.is_active = true;
    ignore_glpk_leaks(true);
}

size_t injection_stop(void) {
    ignore_glpk_leaks(false);
    injection.is_active = false;
    return injection.call_count;
}

struct injection_result run_with_fault(const char *command, enum fault fault, size_t call_number) {
    char line[1024];
    char *argv[100] = {0};
    int count = 0;
    snprintf(line, sizeof line, "plan %s", command);
    for (char *remainder = line; remainder;)
        argv[count++] = strsep(&remainder, " ");
    struct injection_result result = {0};
    size_t sizes[2];
    FILE *const original_streams[] = {stdout, stderr};
    FILE *copy = open_memstream(&result.out, &sizes[0]);
    stdout = fopencookie(copy, "w", (cookie_io_functions_t){.write = write_standard_output});
    stderr = open_memstream(&result.err, &sizes[1]);

    injection_start(fault, call_number);
    result.status = cli_main(count, argv, nullptr);
    result.call_count = injection_stop();

    fclose(stdout);
    fclose(stderr);
    fclose(copy);
    stdout = original_streams[0];
    stderr = original_streams[1];
    return result;
}

void injection_result_destroy(struct injection_result *result) {
    free(result->out);
    free(result->err);
}
