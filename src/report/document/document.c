#include "report/document/document.h"

#include <stdlib.h>

#define APPEND_FORMATTED(document, format)                                                         \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        buffer_vprintf(document_get_text(document), format, arguments);                            \
        va_end(arguments);                                                                         \
    } while (0)

static struct document_node *add_node(struct document *document, struct document_node *parent,
                                      enum document_node_kind kind) {
    struct document_node *node = document->failed ? nullptr : calloc(1, sizeof *node);
    if (!node) {
        document->failed = true;
        table_destroy(&document->discarded.table);
        document->discarded.table = (struct table){.failed = true};
        return document->current = &document->discarded;
    }
    node->kind = kind;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    return document->current = parent->last_child = node;
}

static struct document_node *add_block(struct document *document, enum document_node_kind kind) {
    return add_node(document, &document->root, kind);
}

/* The last block if it is of `kind`, or nullptr. */
static struct document_node *get_open_block(struct document *document,
                                            enum document_node_kind kind) {
    struct document_node *last = document->root.last_child;
    return last && last->kind == kind ? last : nullptr;
}

/* Adds a sentence to the last block if that is of `kind`, and otherwise to a new such block. */
static void add_sentence_to(struct document *document, enum document_node_kind kind) {
    struct document_node *parent = get_open_block(document, kind);
    add_node(document, parent ? parent : add_block(document, kind), DOCUMENT_SENTENCE);
}

struct buffer *document_get_text(struct document *document) {
    return &(document->current ? document->current : add_block(document, DOCUMENT_PARAGRAPH))->text;
}

void document_add_heading(struct document *document, int level, const char *format, ...) {
    add_block(document, DOCUMENT_HEADING)->level = level;
    APPEND_FORMATTED(document, format);
}

void document_add_verdict(struct document *document, const char *format, ...) {
    add_block(document, DOCUMENT_VERDICT);
    APPEND_FORMATTED(document, format);
}

void document_add_paragraph(struct document *document, const char *format, ...) {
    add_block(document, DOCUMENT_PARAGRAPH);
    APPEND_FORMATTED(document, format);
}

void document_add_item(struct document *document, const char *format, ...) {
    add_sentence_to(document, DOCUMENT_LIST);
    APPEND_FORMATTED(document, format);
}

void document_add_label(struct document *document, const char *label) {
    buffer_add_string(&add_block(document, DOCUMENT_GROUP)->text, label);
    add_sentence_to(document, DOCUMENT_GROUP);
}

void document_begin_sentence(struct document *document) {
    add_sentence_to(document, DOCUMENT_GROUP);
}

void document_add_sentence(struct document *document, const char *format, ...) {
    add_sentence_to(document, DOCUMENT_GROUP);
    APPEND_FORMATTED(document, format);
}

void document_add_command(struct document *document, const char *format, ...) {
    struct document_node *group = get_open_block(document, DOCUMENT_GROUP);
    add_node(document, group ? group : &document->root, DOCUMENT_COMMAND);
    APPEND_FORMATTED(document, format);
}

void document_append(struct document *document, const char *format, ...) {
    APPEND_FORMATTED(document, format);
}

void document_append_clause(struct document *document, const char *separator, const char *format,
                            ...) {
    struct buffer *text = document_get_text(document);
    if (text->size)
        buffer_add_string(text, separator);
    APPEND_FORMATTED(document, format);
}

struct table *document_add_table(struct document *document) {
    return &add_block(document, DOCUMENT_TABLE)->table;
}

struct buffer *document_add_figure(struct document *document, const char *name,
                                   const char *caption) {
    struct document_node *figure = add_block(document, DOCUMENT_FIGURE);
    figure->figure_name = name;
    buffer_add_string(&figure->text, caption);
    return &figure->svg;
}

struct buffer *document_add_markdown(struct document *document) {
    return &add_block(document, DOCUMENT_MARKDOWN)->text;
}

static void set_omission(struct document_node *node, enum document_omission omission,
                         const char *topic) {
    if (!node)
        return;
    node->omission = omission;
    node->topic = topic;
}

void document_set_block_omission(struct document *document, enum document_omission omission,
                                 const char *topic) {
    set_omission(document->root.last_child, omission, topic);
}

void document_set_sentence_omission(struct document *document, enum document_omission omission,
                                    const char *topic) {
    set_omission(document->current, omission, topic);
}

static bool has_content(const struct document_node *node) {
    switch (node->kind) {
    case DOCUMENT_LIST:
    case DOCUMENT_GROUP:
        for (const struct document_node *child = node->first_child; child; child = child->next)
            if (child->text.size)
                return true;
        return false;
    case DOCUMENT_TABLE:
        return table_get_row_count(&node->table) > 0;
    case DOCUMENT_FIGURE:
        return node->svg.size > 0;
    default:
        return node->text.size > 0;
    }
}

static bool is_section_empty(const struct document_node *heading) {
    for (const struct document_node *block = heading->next; block; block = block->next) {
        if (block->kind == DOCUMENT_HEADING && block->level <= heading->level)
            break;
        if (block->kind != DOCUMENT_HEADING && has_content(block))
            return false;
    }
    return true;
}

bool document_node_is_empty(const struct document_node *node) {
    return !has_content(node) || (node->kind == DOCUMENT_HEADING && is_section_empty(node));
}

static bool has_failed(const struct document_node *node) {
    return node->text.failed || node->table.failed || node->svg.failed;
}

bool document_check(const struct document *document, struct error *error) {
    bool failed = document->failed;
    for (const struct document_node *block = document->root.first_child; block;
         block = block->next) {
        failed |= has_failed(block);
        for (const struct document_node *child = block->first_child; child; child = child->next)
            failed |= has_failed(child);
    }
    return !failed || fail_memory(error);
}

static void destroy_content(struct document_node *node) {
    buffer_destroy(&node->text);
    table_destroy(&node->table);
    buffer_destroy(&node->svg);
}

void document_destroy(struct document *document) {
    for (struct document_node *node = document->root.first_child, *next; node; node = next) {
        /* Splices the children in front of the remaining blocks. */
        if (node->last_child)
            node->last_child->next = node->next;
        next = node->first_child ? node->first_child : node->next;
        destroy_content(node);
        free(node);
    }
    destroy_content(&document->discarded);
    *document = (struct document){};
}
