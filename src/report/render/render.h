/* Renderers of a document. Each appends to `out`, and records an allocation failure there. The
 * document must have passed document_check. */
#ifndef PLAN_REPORT_RENDER_RENDER_H
#define PLAN_REPORT_RENDER_RENDER_H

#include "report/document/document.h"

/* Plain text, wrapped at 100 columns. Figures are omitted. Unless the document is verbose, so
 * are nodes that allow it, until the text has at most 24 lines; its last line then names them. */
void render_terminal(struct buffer *out, const struct document *document);

/* GitHub-flavoured Markdown. Figures are links to the files that write_figure_file_name names after
 * `file_stem`, the document's file name without directory and extension. */
void render_markdown(struct buffer *out, const struct document *document,
                     struct string_view file_stem);

/* One self-contained HTML page, with its style sheet and figures inline. */
void render_html(struct buffer *out, const struct document *document);

/* The file name of `figure`, which is the document's figure `number`, counted from 1. */
void write_figure_file_name(struct buffer *out, struct string_view file_stem, size_t number,
                            const struct document_node *figure);

#endif
