#include "formats/fleet/slurm_source.h"

#include "io/table/rows.h"
#include "util/array.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

constexpr size_t LIMIT_TEXT_BYTES = 256 << 20;
constexpr uint32_t LIMIT_INCLUDE_COUNT = 1000;

struct source_reader {
    struct slurm_source *source;
    struct fleet_spec *spec;
    struct buffer cluster_name; /* in lower case, for %c */
    uint32_t include_count;
    size_t byte_count;
};

/* A file that is being read, and the chain of those that include it. */
struct source_file {
    const struct input *input;
    const struct source_file *parent;
};

static bool check_size(size_t byte_count, const struct input *input, struct error *error) {
    return byte_count <= LIMIT_TEXT_BYTES ||
           fail(error, "%s: a description of Slurm's nodes is limited to 256 MiB",
                input_get_name(input));
}

bool append_slurm_text(struct buffer *text, const struct batch *batch, struct error *error) {
    const size_t start = text->size;
    buffer_add(text, buffer_text(&batch->raw));
    for (size_t i = start; i < text->size; i++)
        if (text->data[i] == batch->dialect->newline)
            text->data[i] = '\n';
    return buffer_check(text, error) && check_size(text->size, batch->input, error);
}

static bool open_as_text(void *, const struct file_prefix *, struct table_dialect *dialect,
                         struct error *) {
    dialect->split = SPLIT_NONE;
    dialect->record_size = 1;
    return true;
}

static bool merge_text(void *text, const struct batch *batch, struct error *error) {
    return append_slurm_text(text, batch, error);
}

/* Removes the first word from `text`, and returns it. A word ends at a blank or at `delimiter`. */
static struct string_view consume_word(struct string_view *text, char delimiter) {
    *text = string_view_trim(*text);
    struct string_view word = {text->data};
    while (word.size < text->size && (unsigned char)text->data[word.size] > ' ' &&
           text->data[word.size] != delimiter)
        word.size++;
    *text = string_view_skip(*text, word.size);
    return word;
}

/* Whether `line` starts with the keyword Include. Sets `*name` to the file that it names, which is
 * empty unless the keyword is followed by a blank and exactly one word. */
static bool parse_include_line(struct string_view line, struct string_view *name) {
    if (!string_view_matches_name(consume_word(&line, '='), "Include"))
        return false;
    *name = consume_word(&line, ' ');
    if (consume_word(&line, ' ').size || (name->size && name->data[0] == '='))
        name->size = 0;
    return true;
}

bool is_slurm_include_line(struct string_view line) {
    struct string_view name;
    return parse_include_line(string_view_next_token(&line, '#'), &name) &&
           (memchr(name.data, '.', name.size) || memchr(name.data, '/', name.size));
}

/* Moves the next line of `text` to `line`, without its comment. A line that ends in a backslash is
 * joined with the next. Returns the number of lines consumed. */
static uint32_t consume_logical_line(struct string_view *text, struct buffer *line) {
    uint32_t line_count = 0;
    line->size = 0;
    for (bool is_continued = true; is_continued && text->data; line_count++) {
        struct string_view part = string_view_next_token(text, '\n');
        part = string_view_next_token(&part, '#');
        while (part.size && (unsigned char)part.data[part.size - 1] <= ' ')
            part.size--;
        is_continued = part.size && part.data[part.size - 1] == '\\';
        buffer_add(line, (struct string_view){part.data, part.size - is_continued});
    }
    /* Text that was copied from a web page may have no-break spaces. */
    for (size_t i = 1; i < line->size; i++)
        if (memcmp(&line->data[i - 1], "\xc2\xa0", 2) == 0)
            line->data[i - 1] = line->data[i] = ' ';
    return line_count;
}

static void record_cluster_name(struct buffer *name, struct string_view line) {
    if (!string_view_matches_name(consume_word(&line, '='), "ClusterName"))
        return;
    string_view_next_token(&line, '=');
    if (!line.data)
        return;
    const struct string_view value = consume_word(&line, ' ');
    name->size = 0;
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != '"')
            buffer_add_byte(name, (char)tolower((unsigned char)value.data[i]));
}

/* Writes the path that `name` has in a line of the file at `parent_path`. */
static bool resolve_path(struct buffer *path, struct string_view name, const char *parent_path,
                         const struct buffer *cluster_name, struct error *error) {
    const char *last_slash = strrchr(parent_path, '/');
    if (name.data[0] != '/' && last_slash)
        buffer_add(path, (struct string_view){parent_path, (size_t)(last_slash + 1 - parent_path)});
    else if (name.data[0] == '-')
        buffer_add_string(path, "./");
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] != '%' || i + 1 == name.size || name.data[i + 1] != 'c') {
            buffer_add_byte(path, name.data[i]);
            continue;
        }
        if (!cluster_name->size && !cluster_name->failed)
            return fail(error, "'Include %.*s' has %%c, so a ClusterName line must precede it",
                        STRING_VIEW_ARGS(name));
        buffer_add(path, buffer_text(cluster_name));
        i++;
    }
    return buffer_check(cluster_name, error) && buffer_check(path, error);
}

static bool check_included_file(const char *path, const struct source_file *parent,
                                struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error,
                    "cannot read the included file %s: %s. Copy it from the cluster and give its "
                    "path here, relative to this file; delete the line if that file has no nodes, "
                    "partitions or priority weights; or use the output of 'scontrol show nodes'",
                    path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "the included %s is a directory, pipe or device; name a regular file",
                    path);
    for (const struct source_file *file = parent; file; file = file->parent)
        if (file->input->inode == status.st_ino && file->input->device == status.st_dev)
            return fail(error, "including %s forms a cycle; delete this line", path);
    return true;
}

static bool expand_file(struct source_reader *reader, const struct source_file *file,
                        struct string_view text, struct error *error);

/* NOLINTNEXTLINE(misc-no-recursion): LIMIT_INCLUDE_COUNT bounds the depth */
static bool include_file(struct source_reader *reader, const struct source_file *parent,
                         uint32_t line_number, struct string_view name, struct error *error) {
    static const struct row_reader text_reader = {open_as_text, nullptr, merge_text, .threads = 1};
    struct fleet_spec *spec = reader->spec;
    if (!name.size)
        return fail(error, "%s:%u: expected 'Include PATH', with one path that has no blanks",
                    input_get_name(parent->input), line_number);
    if (memchr(name.data, '*', name.size)) {
        import_warn(&spec->imported,
                    "%s:%u: 'Include %.*s' is skipped, as in Slurm, which expands no wildcard.",
                    input_get_name(parent->input), line_number, STRING_VIEW_ARGS(name));
        return true;
    }
    struct buffer path = {};
    struct buffer text = {};
    struct inputs inputs = {};
    struct row_counts counts;
    bool ok = ((++reader->include_count <= LIMIT_INCLUDE_COUNT ||
                fail(error, "the files have more Include lines than the limit of 1,000")) &&
               resolve_path(&path, name, parent->input->path, &reader->cluster_name, error) &&
               check_included_file(buffer_string(&path), parent, error) &&
               inputs_add(&inputs, buffer_string(&path), error) &&
               rows_read(&inputs, &text_reader, &text, &counts, error)) ||
              fail_at(error, "%s:%u: ", input_get_name(parent->input), line_number);
    if (ok) {
        hash_combine(spec->hash, inputs.files->hash);
        buffer_add(&spec->included_paths,
                   (struct string_view){buffer_string(&path), path.size + 1});
        ok = buffer_check(&spec->included_paths, error) &&
             expand_file(reader, &(struct source_file){inputs.files, parent}, buffer_text(&text),
                         error);
    }
    inputs_destroy(&inputs);
    buffer_destroy(&text);
    buffer_destroy(&path);
    return ok;
}

/* Records that the next line of source->text is line `file_line` of `input`. */
static bool start_segment(struct slurm_source *source, const struct input *input,
                          uint32_t file_line, struct error *error) {
    const uint32_t file_index =
        string_table_add(&source->file_names, make_string_view(input_get_name(input)));
    if (file_index == NO_INDEX ||
        !ARRAY_RESERVE(source->segments, source->segment_capacity, source->segment_count + 1))
        return fail_memory(error);
    source->segments[source->segment_count++] =
        (struct source_segment){source->line_count + 1, file_line, file_index};
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool expand_file(struct source_reader *reader, const struct source_file *file,
                        struct string_view text, struct error *error) {
    struct slurm_source *source = reader->source;
    struct buffer line = {};
    reader->byte_count += text.size;
    bool ok = check_size(reader->byte_count, file->input, error) &&
              start_segment(source, file->input, 1, error);
    for (uint32_t line_number = 1; ok && text.data;) {
        const uint32_t line_count = consume_logical_line(&text, &line);
        struct string_view name;
        ok = buffer_check(&line, error);
        if (ok && parse_include_line(buffer_text(&line), &name)) {
            ok = include_file(reader, file, line_number, name, error) &&
                 start_segment(source, file->input, line_number + line_count, error);
        } else {
            record_cluster_name(&reader->cluster_name, buffer_text(&line));
            buffer_add(&source->text, buffer_text(&line));
            for (uint32_t i = 0; i < line_count; i++)
                buffer_add_byte(&source->text, '\n');
            source->line_count += line_count;
        }
        line_number += line_count;
    }
    buffer_destroy(&line);
    return ok;
}

bool slurm_source_expand(struct slurm_source *source, struct fleet_spec *spec,
                         struct string_view text, const struct input *input, struct error *error) {
    struct source_reader reader = {source, spec};
    const bool ok = expand_file(&reader, &(struct source_file){input}, text, error) &&
                    buffer_check(&reader.cluster_name, error) && buffer_check(&source->text, error);
    buffer_destroy(&reader.cluster_name);
    return ok;
}

bool slurm_source_fail_at(const struct slurm_source *source, uint32_t line, struct error *error) {
    const struct source_segment *segment = &source->segments[source->segment_count - 1];
    while (segment->first_line > line)
        segment--;
    return fail_at(error, "%.*s:%u: ",
                   STRING_VIEW_ARGS(string_table_get(&source->file_names, segment->file_index)),
                   segment->file_line + line - segment->first_line);
}

void slurm_source_destroy(struct slurm_source *source) {
    buffer_destroy(&source->text);
    string_table_destroy(&source->file_names);
    free(source->segments);
}
