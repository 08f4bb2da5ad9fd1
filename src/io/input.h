/* The files, directories and standard input that a command reads. stream.h reads their bytes. */
#ifndef PLAN_IO_INPUT_H
#define PLAN_IO_INPUT_H

#include "util/error.h"
#include "util/string_view.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

enum { HASH_TEXT_SIZE = 33 };

struct input {
    char *path;          /* "-" is standard input */
    const char *content; /* if set, a built-in file that `path` only names */
    dev_t device;        /* with `inode`, identifies one file under two names; else 0 */
    ino_t inode;
    char hash[HASH_TEXT_SIZE]; /* XXH3-128 of the bytes as stored, once all are read */
    /* A pipe cannot be read twice, so what came from it is kept in a temporary file. */
    FILE *pipe;
    FILE *spool;
};

/* Starts zeroed. */
struct inputs {
    struct input *files;
    size_t count;
    size_t capacity;
};

/* Adds a file, or a directory's visible files in name order. A file given twice is an error. */
bool inputs_add(struct inputs *inputs, const char *path, struct error *error);

/* Adds a file whose bytes are the string `content`, which must outlive `inputs`. */
bool inputs_add_builtin(struct inputs *inputs, const char *name, const char *content,
                        struct error *error);

void inputs_destroy(struct inputs *inputs);

/* One hash for the content of all the inputs, once they have been read. */
void inputs_compute_hash(const struct inputs *inputs, char hash[static HASH_TEXT_SIZE]);

/* Writes the two halves of a 128-bit hash in hexadecimal. */
void format_hash(uint64_t high, uint64_t low, char text[static HASH_TEXT_SIZE]);

/* The XXH3-128 hash of `text`, in hexadecimal. */
void hash_text(struct string_view text, char hash[static HASH_TEXT_SIZE]);

/* Replaces `hash`, which may be empty, by the hash of itself and the hash `other`. */
void hash_combine(char hash[static HASH_TEXT_SIZE], const char *other);

/* What messages call the input. */
const char *input_get_name(const struct input *input);

#endif
