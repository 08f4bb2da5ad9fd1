/* Non-owning strings. */
#ifndef PLAN_UTIL_STRING_VIEW_H
#define PLAN_UTIL_STRING_VIEW_H

#include <stddef.h>
#include <string.h>

struct string_view {
    const char *data; /* not necessarily NUL-terminated */
    size_t size;
};

/* The two arguments of a "%.*s", with `text` truncated to 80 bytes for a message. */
#define STRING_VIEW_ARGS(text) (int)((text).size < 80 ? (text).size : 80), (text).data

static inline struct string_view make_string_view(const char *string) {
    return (struct string_view){string, strlen(string)};
}

static inline struct string_view string_view_skip(struct string_view text, size_t offset) {
    return (struct string_view){text.data + offset, text.size - offset};
}

static inline bool string_view_equals(struct string_view a, struct string_view b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* `text` without leading and trailing spaces and tabs. */
struct string_view string_view_trim(struct string_view text);

/* Removes and returns the token before the first `separator` of `remainder`. After the last token,
 * remainder->data is null. */
struct string_view string_view_next_token(struct string_view *remainder, char separator);

/* Compares `text` with `name` case-insensitively, treating "_", "-", "." and " " as equal. */
bool string_view_matches_name(struct string_view text, const char *name);

/* The index of `text` in the "|"-separated `names`, compared by string_view_matches_name, or -1. */
int string_view_find_choice(struct string_view text, const char *names);

/* The candidate name nearest to a misspelled `input`. */
struct suggestion {
    struct string_view input;
    struct string_view best; /* empty if no candidate is similar */
    size_t distance;
};

void suggestion_add_candidate(struct suggestion *suggestion, struct string_view name);

static inline struct string_view string_view_strip_bom(struct string_view text) {
    return text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? string_view_skip(text, 3)
                                                                       : text;
}

#endif
