#include "experiment/optimizer/catalog_warnings.h"

constexpr uint32_t MAX_LISTED_NAMES = 8;

/* Adds the names of `list` to `names`. Returns false if allocation fails. */
static bool add_names(struct string_table *names, struct string_view list, char separator) {
    while (list.size) {
        const struct string_view name = string_view_trim(string_view_next_token(&list, separator));
        if (name.size && string_table_add(names, name) == NO_INDEX)
            return false;
    }
    return true;
}

static bool contains_name(const struct string_table *names, struct string_view name) {
    for (uint32_t i = 0; i < names->count; i++)
        if (name_lists_intersect(string_table_get(names, i), ',', name, ' '))
            return true;
    return false;
}

static void write_names(struct buffer *out, const struct string_table *names) {
    for (uint32_t i = 0; i < MIN(names->count, MAX_LISTED_NAMES); i++)
        buffer_printf(out, "%s'%.*s'", i ? ", " : "", STRING_VIEW_ARGS(string_table_get(names, i)));
    buffer_add_string(out, names->count > MAX_LISTED_NAMES ? " and more" : "");
}

void warn_about_unused_partitions(struct buffer *warnings, const struct packing_problem *problem) {
    const struct tasks *tasks = &problem->workload->tasks;
    const struct fleet_spec *spec = &problem->catalog->spec;
    struct string_table offered = {};
    struct string_table used = {};
    struct string_table unused = {};
    bool ok = true;
    for (uint32_t row = problem->catalog->existing_row_count; ok && row < spec->type_count; row++)
        ok = spec->types[row].partition == NO_INDEX ||
             add_names(&offered, string_table_get(&spec->names, spec->types[row].partition), ' ');
    for (uint32_t i = 0; ok && offered.count && tasks->partition && i < problem->shape_count; i++) {
        const uint32_t partition = tasks->partition[problem->shapes[i].first_task];
        ok = partition == NO_INDEX ||
             add_names(&used, string_table_get(&tasks->names, partition), ',');
    }
    for (uint32_t i = 0; ok && i < offered.count; i++)
        ok = contains_name(&used, string_table_get(&offered, i)) ||
             string_table_add(&unused, string_table_get(&offered, i)) != NO_INDEX;
    if (unused.count && !used.count) {
        buffer_add_string(warnings, "No job names a partition, so the catalog's partition column "
                                    "has no effect.\n");
    } else if (unused.count) {
        buffer_printf(warnings, "No job uses the catalog's partition%s ",
                      unused.count > 1 ? "s" : "");
        write_names(warnings, &unused);
        buffer_add_string(warnings, "; the jobs use ");
        write_names(warnings, &used);
        buffer_add_string(warnings, ".\n");
    }
    warnings->failed |= !ok;
    string_table_destroy(&offered);
    string_table_destroy(&used);
    string_table_destroy(&unused);
}
