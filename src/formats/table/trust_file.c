#include "formats/table/trust_file.h"

#include "io/escape.h"
#include "io/table/field.h"
#include "io/table/rows.h"
#include "model/tasks.h"
#include "util/array.h"

#include <strings.h>

enum column { USER, NODE, TRUST, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"user", "node", "trust"};
static const struct schema schema = {column_names, COLUMN_COUNT, 1 << NODE | 1 << TRUST,
                                     .text_columns = 1 << USER};

struct loader {
    struct trust_file *file;
    struct string_table pairs; /* the bytes of each user and node so far */
};

uint32_t intern_user_name(struct string_table *users, struct string_view name) {
    struct error error;
    int64_t label;
    char digits[24];
    if (!make_label(users, name, &label, &error))
        return NO_INDEX;
    return string_table_add(users, label < NO_LABEL ? name : get_label_text(users, label, digits));
}

static bool open_table([[maybe_unused]] void *context, const struct file_prefix *prefix,
                       struct table_dialect *dialect, struct error *error) {

    if (!dialect_detect(dialect, prefix, &schema))
        return dialect_explain_mismatch(prefix, &schema, error) ||
               fail_at(error, "not a table of user, node and trust: ");
    dialect->record_size = sizeof(struct trust_entry);
    return dialect_has_column(dialect, USER) || !dialect->unknown_columns.count ||
           fail(error, "the header has no column 'user', but has '%.*s'; rename or remove that",
                STRING_VIEW_ARGS(string_table_get(&dialect->unknown_columns, 0)));
}

static bool parse_row([[maybe_unused]] const void *context, const struct row *row, void *record,
                      struct error *error) {

    struct trust_entry *entry = record;
    struct string_view text = string_view_trim(row->cells[TRUST]);
    const bool is_percentage = text.size && text.data[text.size - 1] == '%';
    struct row row_without_percent = *row;
    row_without_percent.cells[TRUST] = (struct string_view){text.data, text.size - is_percentage};
    int64_t node;
    int64_t trust_ppm;
    if (!parse_name_field(row, USER, &entry->user, error) ||
        !parse_integer_field(row, NODE, 0, LIMIT_NODES, &node, error) ||
        !parse_scaled_field(&row_without_percent, TRUST,
                            is_percentage ? PPM_SCALE / 100 : PPM_SCALE, 0, PPM_SCALE, &trust_ppm,
                            error))
        return false;
    entry->node = (uint32_t)node;
    entry->trust_ppm = (uint32_t)trust_ppm;
    return true;
}

static bool merge_rows(void *context, const struct batch *batch, struct error *error) {
    struct loader *loader = context;
    struct trust_file *file = loader->file;
    for (size_t i = 0; i < batch->count; i++) {
        struct trust_entry entry = ((const struct trust_entry *)batch->records)[i];
        entry.user = intern_user_name(
            &file->users, entry.user == NO_INDEX ? make_string_view("")
                                                 : string_table_get(&batch->names, entry.user));
        const uint32_t pair[] = {entry.user, entry.node};
        const uint32_t row =
            string_table_add(&loader->pairs, (struct string_view){(const char *)pair, sizeof pair});
        if (entry.user == NO_INDEX || row == NO_INDEX ||
            !ARRAY_RESERVE(file->rows, file->capacity, file->count + 1))
            return fail_memory(error);
        if (!file->count || entry.node > file->max_node) {
            file->max_node = entry.node;
            (void)fail(&file->max_node_error, "node '%u' is not in the fleet", entry.node);
            (void)batch_fail_at(batch, i, &file->max_node_error);
        }
        if (row == file->count)
            file->rows[file->count++] = entry;
        else if (file->rows[row].trust_ppm != entry.trust_ppm)
            return fail(error,
                        string_table_get(&file->users, entry.user).size
                            ? "an earlier row gives this user another trust in node %u; keep one"
                            : "two rows without a user differ in the trust in node %u; name their "
                              "users, or keep one",
                        entry.node) ||
                   batch_fail_at(batch, i, error);
    }
    return true;
}

/* A name that differs from a workload user's only in letter case is a misspelling. */
static bool check_letter_case(const struct string_table *users, uint32_t workload_user_count,
                              const char *path, struct error *error) {
    for (uint32_t added = workload_user_count; added < users->count; added++) {
        const struct string_view name = string_table_get(users, added);
        for (uint32_t user = 0; user < workload_user_count; user++) {
            const struct string_view other = string_table_get(users, user);
            if (other.size == name.size && strncasecmp(name.data, other.data, name.size) == 0)
                return fail(
                    error,
                    "%s has the user '%.*s', where the workload has '%.*s'; use one spelling", path,
                    STRING_VIEW_ARGS(name), STRING_VIEW_ARGS(other));
        }
    }
    return true;
}

/* A workload that names no user takes the values of a file that names only one. */
static bool match_single_user(struct trust_entry *rows, size_t row_count,
                              const struct string_table *users, uint32_t workload_user_count,
                              const char *path, struct error *error) {
    const struct string_view first = string_table_get(users, 0);
    for (size_t i = 0; i < row_count; i++)
        if (rows[i].user < workload_user_count)
            return true;
    if (first.size)
        return fail(error, "%s names none of the workload's users, such as '%.*s'", path,
                    STRING_VIEW_ARGS(first));
    if (users->count > workload_user_count + 1)
        return fail(error, "%s has several users, but the tasks name none; give them a user column",
                    path);
    for (size_t i = 0; i < row_count; i++)
        rows[i].user = 0;
    return true;
}

bool trust_file_read(struct trust_file *file, struct inputs *inputs, struct error *error) {
    const struct row_reader reader = {open_table, parse_row, merge_rows, .threads = 1};
    struct loader loader = {file};
    struct row_counts counts;
    file->path = inputs->files[0].path;
    const bool ok = rows_read(inputs, &reader, &loader, &counts, error) &&
                    (file->count || fail(error, "%s has no rows", file->path));
    string_table_destroy(&loader.pairs);
    return ok;
}

bool trust_file_bind(const struct trust_file *file, struct string_table *users, uint32_t node_count,
                     struct trust_entry **rows, struct error *error) {
    const uint32_t workload_user_count = users->count;
    if (file->max_node >= node_count)
        return fail(error, "%s, whose nodes are 0 to %u", file->max_node_error.message,
                    node_count - 1);
    if (!ARRAY_NEW(*rows, file->count))
        return fail_memory(error);
    for (size_t i = 0; i < file->count; i++) {
        struct trust_entry *row = &(*rows)[i];
        *row = file->rows[i];
        row->user = string_table_add(users, string_table_get(&file->users, row->user));
        if (row->user == NO_INDEX)
            return fail_memory(error);
    }
    return check_letter_case(users, workload_user_count, file->path, error) &&
           match_single_user(*rows, file->count, users, workload_user_count, file->path, error);
}

void trust_file_describe_unknown_users(struct buffer *out, const struct trust_file *file,
                                       struct string_table *workload_users) {
    enum { MAX_LISTED = 8 };
    const uint32_t workload_user_count = workload_users->count;
    uint32_t unknown_count = 0;
    for (uint32_t i = 0; i < file->users.count; i++) {
        const struct string_view name = string_table_get(&file->users, i);
        const uint32_t user = string_table_add(workload_users, name);
        out->failed |= user == NO_INDEX;
        if (user < workload_user_count || ++unknown_count > MAX_LISTED)
            continue;
        if (unknown_count == 1) {
            escape_terminal(out, make_string_view(file->path));
            buffer_add_string(out, " has rows for users who submit no task: ");
        }
        buffer_add_string(out, unknown_count == 1 ? "'" : ", '");
        escape_terminal(out, name);
        buffer_add_byte(out, '\'');
    }
    if (unknown_count)
        buffer_printf(out, "%s. They only recommend nodes to others; check the spelling.\n",
                      unknown_count > MAX_LISTED ? " and more" : "");
}

void trust_file_destroy(struct trust_file *file) {
    free(file->rows);
    string_table_destroy(&file->users);
}
