/* The logical lines of a slurm.conf and of the files that it includes, with their locations. */
#ifndef PLAN_FORMATS_FLEET_SLURM_SOURCE_H
#define PLAN_FORMATS_FLEET_SLURM_SOURCE_H

#include "io/table/batch.h"
#include "model/fleet_spec.h"

/* Consecutive lines of one file. */
struct source_segment {
    uint32_t first_line; /* in the source's text, from 1 */
    uint32_t file_line;  /* of that line in its file */
    uint32_t file_index; /* in the source's file_names */
};

/* Zero-initialize. */
struct slurm_source {
    struct buffer text;
    uint32_t line_count;
    struct string_table file_names;
    struct source_segment *segments;
    size_t segment_count;
    size_t segment_capacity;
};

/* Whether `line` identifies its file as a slurm.conf: it includes a path with a '.' or '/'. A title
 * such as "Include GPUs" above a table does not. */
bool is_slurm_include_line(struct string_view line);

/* Appends the bytes of `batch` to `text`, with line feeds as line ends. */
[[nodiscard]] bool append_slurm_text(struct buffer *text, const struct batch *batch,
                                     struct error *error);

/* Fills `source` from `text`, the content of `input`: without comments, with continued lines joined
 * and with each Include line replaced by its file. Adds those files' paths and hashes, and any
 * warnings, to `spec`. */
[[nodiscard]] bool slurm_source_expand(struct slurm_source *source, struct fleet_spec *spec,
                                       struct string_view text, const struct input *input,
                                       struct error *error);

/* Prepends the file and line of `line` of source->text to the message, and returns false. */
bool slurm_source_fail_at(const struct slurm_source *source, uint32_t line, struct error *error);

void slurm_source_destroy(struct slurm_source *source);

#endif
