#include "io/escape.h"
#include "report/render/render.h"
#include "report/render/table.h"
#include "util/units.h"

constexpr size_t LINE_WIDTH = 100;
constexpr size_t MIN_LABEL_WIDTH = 10;
constexpr size_t SCREEN_LINE_COUNT = 24;
constexpr size_t MIN_TABLE_ROWS = 4;
constexpr size_t MAX_OMITTED_NODES = 32;

struct omissions {
    const struct document_node *nodes[MAX_OMITTED_NODES];
    size_t row_counts[MAX_OMITTED_NODES]; /* of a table that is only shortened; else 0 */
    size_t count;
};

/* The index of `node` in `omissions`, or its count. */
static size_t find_omission(const struct omissions *omissions, const struct document_node *node) {
    size_t index = 0;
    while (index < omissions->count && omissions->nodes[index] != node)
        index++;
    return index;
}

static bool is_hidden(const struct omissions *omissions, const struct document_node *node) {
    const size_t index = find_omission(omissions, node);
    return document_node_is_empty(node) || node->kind == DOCUMENT_FIGURE ||
           (index < omissions->count && !omissions->row_counts[index]);
}

/* Writes `text` from column `indent`, and continues it on further lines at the same column. */
static void write_wrapped(struct buffer *out, struct string_view text, size_t indent) {
    const size_t width = LINE_WIDTH - indent;
    while (text.size > width) {
        const char *space = memrchr(text.data, ' ', width);
        if (!space)
            space = memchr(text.data, ' ', text.size);
        if (!space)
            break;
        const size_t length = (size_t)(space - text.data);
        escape_terminal(out, (struct string_view){text.data, length});
        buffer_printf(out, "\n%*s", (int)indent, "");
        text = string_view_skip(text, length + 1);
    }
    escape_terminal(out, text);
    buffer_add_byte(out, '\n');
}

static void write_commands(struct buffer *out, struct string_view commands, size_t indent) {
    while (commands.size) {
        escape_terminal(out, string_view_next_token(&commands, '\n'));
        buffer_printf(out, "\n%*s", commands.size ? (int)indent : 0, "");
    }
}

static void write_children(struct buffer *out, const struct document_node *block,
                           size_t label_width, const struct omissions *omissions) {
    const bool is_list = block->kind == DOCUMENT_LIST;
    const size_t indent = is_list ? 2 : label_width;
    const char *label = buffer_string(&block->text);
    for (const struct document_node *child = block->first_child; child; child = child->next) {
        if (is_hidden(omissions, child))
            continue;
        buffer_printf(out, "%-*s", (int)indent, is_list ? "-" : label);
        (child->kind == DOCUMENT_COMMAND ? write_commands
                                         : write_wrapped)(out, buffer_text(&child->text), indent);
        label = "";
    }
}

static size_t get_label_width(const struct document *document) {
    size_t width = MIN_LABEL_WIDTH;
    for (const struct document_node *block = document->root.first_child; block; block = block->next)
        if (block->kind == DOCUMENT_GROUP && !document_node_is_empty(block))
            width = MAX(width, block->text.size + 1);
    return MIN(width, LINE_WIDTH / 2);
}

/* Writes the table of `block`, with "..." in place of its omitted rows. */
static void write_table(struct buffer *out, const struct document_node *block,
                        const struct omissions *omissions) {
    const size_t index = find_omission(omissions, block);
    if (index == omissions->count) {
        render_table(out, &block->table, STYLE_TABLE);
        return;
    }
    const size_t omitted_count = omissions->row_counts[index];
    const size_t shown_count = table_get_row_count(&block->table) - omitted_count;
    const size_t head_count =
        block->omission == OMIT_LAST_ROWS ? shown_count : (shown_count + 1) / 2;
    struct buffer text = {};
    render_table(&text, &block->table, STYLE_TABLE);
    struct string_view rest = buffer_text(&text);
    /* Line 0 is the header. */
    for (size_t line = 0; rest.size; line++) {
        const struct string_view row = string_view_next_token(&rest, '\n');
        if (line <= head_count || line > head_count + omitted_count)
            buffer_printf(out, "%.*s\n", FULL_TEXT_ARGS(row));
        else if (line == head_count + 1)
            buffer_add_string(out, "...\n");
    }
    out->failed |= text.failed;
    buffer_destroy(&text);
}

static void write_omitted_topics(struct buffer *out, const struct omissions *omissions,
                                 size_t label_width) {
    struct buffer text = {};
    for (size_t i = 0; i < omissions->count; i++) {
        const char *topic = omissions->nodes[i]->topic;
        size_t first_index = 0;
        while (strcmp(topic, omissions->nodes[first_index]->topic) != 0)
            first_index++;
        if (first_index < i)
            continue;
        buffer_add_string(&text, i ? ", " : "--verbose adds ");
        buffer_add_string(&text, topic);
    }
    buffer_printf(out, "%-*s", (int)label_width, "More");
    write_wrapped(out, buffer_text(&text), label_width);
    out->failed |= text.failed;
    buffer_destroy(&text);
}

/* Replaces the content of `out` from `start` on, and returns how many lines do not fit a screen. */
static size_t write_blocks(struct buffer *out, size_t start, const struct document *document,
                           const struct omissions *omissions) {
    const size_t label_width = get_label_width(document);
    const struct document_node *previous = nullptr;
    out->size = start;
    for (const struct document_node *block = document->root.first_child; block;
         block = block->next) {
        if (is_hidden(omissions, block))
            continue;
        if (previous && (previous->kind != DOCUMENT_GROUP || block->kind != DOCUMENT_GROUP))
            buffer_add_byte(out, '\n');
        previous = block;
        if (block->first_child)
            write_children(out, block, label_width, omissions);
        else if (block->kind == DOCUMENT_TABLE)
            write_table(out, block, omissions);
        else if (block->kind == DOCUMENT_COMMAND || block->kind == DOCUMENT_MARKDOWN)
            write_commands(out, buffer_text(&block->text), 0);
        else
            write_wrapped(out, buffer_text(&block->text), 0);
    }
    if (omissions->count && previous && previous->kind != DOCUMENT_GROUP)
        buffer_add_byte(out, '\n');
    if (omissions->count)
        write_omitted_topics(out, omissions, label_width);
    size_t line_count = 0;
    for (size_t i = start; i < out->size; i++)
        line_count += out->data[i] == '\n';
    return line_count - MIN(line_count, SCREEN_LINE_COUNT);
}

static bool can_omit(const struct omissions *omissions, const struct document_node *node,
                     enum document_omission omission) {
    return node->omission == omission && !document_node_is_empty(node) &&
           find_omission(omissions, node) == omissions->count;
}

/* The last node of `document` that has `omission` and is still whole, or nullptr. */
static const struct document_node *find_candidate(const struct document *document,
                                                  const struct omissions *omissions,
                                                  enum document_omission omission) {
    const struct document_node *candidate = nullptr;
    for (const struct document_node *block = document->root.first_child; block;
         block = block->next) {
        if (can_omit(omissions, block, omission))
            candidate = block;
        for (const struct document_node *child = block->first_child; child; child = child->next)
            if (can_omit(omissions, child, omission) && !is_hidden(omissions, block))
                candidate = child;
    }
    return omissions->count < MAX_OMITTED_NODES ? candidate : nullptr;
}

void render_terminal(struct buffer *out, const struct document *document) {
    const size_t start = out->size;
    struct omissions omissions = {};
    size_t excess = write_blocks(out, start, document, &omissions);
    enum document_omission omission = OMIT_FIRST;
    while (excess && !document->verbose && omission <= OMIT_LAST) {
        const struct document_node *node = find_candidate(document, &omissions, omission);
        const bool is_shortened = omission == OMIT_LAST_ROWS || omission == OMIT_MIDDLE_ROWS;
        /* The line "..." takes the place of one row. */
        if (!node || (is_shortened && table_get_row_count(&node->table) < MIN_TABLE_ROWS + 2)) {
            omission++;
            continue;
        }
        const size_t max_row_count =
            is_shortened ? table_get_row_count(&node->table) - MIN_TABLE_ROWS : 0;
        size_t *row_count = &omissions.row_counts[omissions.count];
        omissions.nodes[omissions.count++] = node;
        do {
            *row_count = MIN(max_row_count, *row_count + excess);
            excess = write_blocks(out, start, document, &omissions);
        } while (excess && *row_count < max_row_count);
    }
}
