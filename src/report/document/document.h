/* The tree that every terminal summary and report is built as, before render/ writes it out.
 *
 * A document is a sequence of blocks. Lists and labelled groups have child nodes. All text is
 * plain; the renderers escape it, and skip nodes that stayed empty. An allocation failure is
 * recorded, so a builder needs no checks: document_check reports it at the end. */
#ifndef PLAN_REPORT_DOCUMENT_DOCUMENT_H
#define PLAN_REPORT_DOCUMENT_DOCUMENT_H

#include "util/value_table.h"

#include <stdint.h>

enum document_node_kind : uint8_t {
    DOCUMENT_HEADING,
    DOCUMENT_VERDICT, /* an emphasized paragraph that answers the command's question */
    DOCUMENT_PARAGRAPH,
    DOCUMENT_LIST,  /* has sentences as children */
    DOCUMENT_GROUP, /* `text` is its label; has sentences and commands as children */
    DOCUMENT_SENTENCE,
    DOCUMENT_COMMAND, /* shell commands, one per line, which are never wrapped */
    DOCUMENT_TABLE,
    DOCUMENT_FIGURE,   /* `text` is its caption */
    DOCUMENT_MARKDOWN, /* the user's own Markdown, which is not escaped */
};

/* What the terminal omits from a document that is not verbose, in this order, until it fits on one
 * screen. */
enum document_omission : uint8_t {
    OMIT_NEVER,
    OMIT_FIRST,
    OMIT_LAST_ROWS, /* of a table */
    OMIT_MIDDLE_ROWS,
    OMIT_LAST,
};

struct document_node {
    enum document_node_kind kind;
    enum document_omission omission;
    const char *topic; /* a static string that names the node if it is omitted */
    int level;         /* of a heading, from 1 */
    struct buffer text;
    struct table table;
    const char *figure_name; /* a static string such as "misses" */
    struct buffer svg;
    struct document_node *first_child;
    struct document_node *last_child;
    struct document_node *next;
};

/* Zero-initialize it, and set `verbose`. */
struct document {
    bool verbose; /* whether builders add the details that do not fit on one screen */
    struct document_node root;
    struct document_node *current;  /* the node that document_append extends */
    struct document_node discarded; /* receives the content of nodes that could not be allocated */
    bool failed;
};

/* The two arguments of a "%.*s" that prints all of the string view `text`. */
#define FULL_TEXT_ARGS(text) (int)(text).size, (text).data

/* Each of these starts a block with the text of `format`. Consecutive items form one list. */
void document_add_heading(struct document *document, int level, const char *format, ...)
    PRINTF_LIKE(3, 4);
void document_add_verdict(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
void document_add_paragraph(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
void document_add_item(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);

/* Starts a group of sentences under `label`, with an empty first sentence. */
void document_add_label(struct document *document, const char *label);

/* Starts a sentence in the last group, which must be the last block. */
void document_add_sentence(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);

/* Starts an empty sentence there, for document_append_clause to fill. */
void document_begin_sentence(struct document *document);

/* Starts a command in the last group if that is the last block, and otherwise as a block. */
void document_add_command(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends to the text that was started last. */
void document_append(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like document_append, but first writes `separator` unless the text is empty. */
void document_append_clause(struct document *document, const char *separator, const char *format,
                            ...) PRINTF_LIKE(3, 4);

/* The text that was started last, for functions that write to a buffer. */
struct buffer *document_get_text(struct document *document);

/* These add a block and return its content for the caller to fill. The document owns it. A table
 * without rows is not rendered. `name` must be a static string; it goes into the file name. */
struct table *document_add_table(struct document *document);
struct buffer *document_add_figure(struct document *document, const char *name,
                                   const char *caption);
struct buffer *document_add_markdown(struct document *document);

/* Lets the terminal omit the last block, or the last sentence. `topic` must be a static string. */
void document_set_block_omission(struct document *document, enum document_omission omission,
                                 const char *topic);
void document_set_sentence_omission(struct document *document, enum document_omission omission,
                                    const char *topic);

/* Whether `node` and its children, or the section that it heads, have nothing to render. */
bool document_node_is_empty(const struct document_node *node);

/* Fails if any allocation failed while `document` was built. */
[[nodiscard]] bool document_check(const struct document *document, struct error *error);

void document_destroy(struct document *document);

#endif
