#include "io/input.h"

#include "util/array.h"
#include "util/buffer.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

/* `status` is all zeros for what is not a file on disk. */
static bool add_file(struct inputs *inputs, const char *path, const char *content,
                     struct stat status, struct error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *other = &inputs->files[i];
        if (status.st_ino ? other->inode == status.st_ino && other->device == status.st_dev
                          : strcmp(other->path, path) == 0)
            return fail(error, "%s is given twice, which would count its load twice", path);
    }
    if (!ARRAY_RESERVE(inputs->files, inputs->capacity, inputs->count + 1))
        return fail_memory(error);
    char *copy = strdup(path);
    if (!copy)
        return fail_memory(error);
    inputs->files[inputs->count++] = (struct input){copy, content, status.st_dev, status.st_ino};
    return true;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static bool add_directory(struct inputs *inputs, const char *directory, struct error *error) {
    struct dirent **entries;
    const int count = scandir(directory, &entries, is_visible, alphasort);
    if (count < 0)
        return fail(error, "cannot read the directory %s: %s", directory, strerror(errno));
    const size_t previous_count = inputs->count;
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    struct buffer path = {0};
    bool ok = true;
    for (int i = 0; i < count; i++) {
        struct stat status = {0};
        path.size = 0;
        buffer_printf(&path, "%s%s%s", directory, slash, entries[i]->d_name);
        ok = ok && buffer_check(&path, error);
        if (ok && stat(buffer_string(&path), &status) == 0 && S_ISDIR(status.st_mode))
            ok = fail(error,
                      "%s holds the directory %s; name the directory that holds the trace's files",
                      directory, entries[i]->d_name);
        ok = ok && add_file(inputs, buffer_string(&path), nullptr, status, error);
        free(entries[i]);
    }
    free(entries);
    buffer_destroy(&path);
    return ok && (inputs->count > previous_count ||
                  fail(error, "the directory %s holds no files", directory));
}

bool inputs_add(struct inputs *inputs, const char *path, struct error *error) {
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    return S_ISDIR(status.st_mode) ? add_directory(inputs, path, error)
                                   : add_file(inputs, path, nullptr, status, error);
}

bool inputs_add_builtin(struct inputs *inputs, const char *name, const char *content,
                        struct error *error) {
    return add_file(inputs, name, content, (struct stat){0}, error);
}

void inputs_destroy(struct inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        struct input *input = &inputs->files[i];
        free(input->path);
        if (input->pipe && input->pipe != stdin)
            fclose(input->pipe);
        if (input->spool)
            fclose(input->spool);
    }
    free(inputs->files);
    *inputs = (struct inputs){0};
}

const char *input_get_name(const struct input *input) {
    return strcmp(input->path, "-") == 0 ? "standard input" : input->path;
}

void format_hash(uint64_t high, uint64_t low, char text[static HASH_TEXT_SIZE]) {
    snprintf(text, HASH_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, high, low);
}

void hash_text(struct string_view text, char hash[static HASH_TEXT_SIZE]) {
    const XXH128_hash_t value = XXH3_128bits(text.data, text.size);
    format_hash(value.high64, value.low64, hash);
}

void hash_combine(char hash[static HASH_TEXT_SIZE], const char *other) {
    char concatenation[2 * HASH_TEXT_SIZE];
    snprintf(concatenation, sizeof concatenation, "%s%s", hash, other);
    hash_text(make_string_view(concatenation), hash);
}

void inputs_compute_hash(const struct inputs *inputs, char hash[static HASH_TEXT_SIZE]) {
    hash[0] = 0;
    for (size_t i = 0; i < inputs->count; i++)
        hash_combine(hash, inputs->files[i].hash);
}
