#include "io/table/schema.h"

#include "util/array.h"

static bool is_name_punctuation(char byte) {
    return byte == '_' || byte == '-' || byte == '.' || byte == ' ' || byte == '(' || byte == ')' ||
           byte == '[' || byte == ']';
}

static int to_lower_case(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

bool column_names_equal(struct string_view a, struct string_view b) {
    for (;; a = string_view_skip(a, 1), b = string_view_skip(b, 1)) {
        while (a.size && is_name_punctuation(a.data[0]))
            a = string_view_skip(a, 1);
        while (b.size && is_name_punctuation(b.data[0]))
            b = string_view_skip(b, 1);
        if (!a.size || !b.size || to_lower_case(a.data[0]) != to_lower_case(b.data[0]))
            return !a.size && !b.size;
    }
}

static struct column_match match_among(const struct schema *schema, uint64_t columns,
                                       struct string_view name) {
    while (columns) {
        struct column_match match = {.column = pop_column(&columns)};
        for (struct string_view rest = make_string_view(schema->names[match.column]); rest.data;
             match.name_index++) {
            const struct string_view synonym = string_view_next_token(&rest, '|');
            if (column_names_equal(name, synonym)) {
                match.is_exact = string_view_equals(name, synonym);
                return match;
            }
        }
    }
    return (struct column_match){.column = MAX_COLUMNS};
}

/* In a table of times, "CPU (s)" may be CPU time in seconds, and not the plural of "CPU". */
static bool may_be_resource_time(const struct schema *schema, struct string_view name) {
    if (!schema->date_columns || name.size <= 3)
        return false;
    const struct string_view stem = {name.data, name.size - 3};
    return string_view_find_choice(string_view_skip(name, stem.size), "(s)|[s]") >= 0 &&
           string_view_find_choice(string_view_trim(stem),
                                   "cpu|cpu_|vcpu|gpu|gpu_|core|processor|proc") >= 0;
}

struct column_match schema_match_column(const struct schema *schema, struct string_view name) {
    const uint64_t columns = (COLUMN_BIT(schema->count) - 1) & ~schema->ignored_columns;
    const struct column_match mapped = match_among(schema, columns & schema->mapped_columns, name);
    return mapped.column < MAX_COLUMNS || may_be_resource_time(schema, name)
               ? mapped
               : match_among(schema, columns & ~schema->mapped_columns, name);
}

struct string_view schema_get_synonym(const struct schema *schema, uint32_t column,
                                      uint32_t name_index) {
    struct string_view rest = make_string_view(schema->names[column]);
    for (uint32_t i = 0; i < name_index; i++)
        string_view_next_token(&rest, '|');
    return string_view_next_token(&rest, '|');
}

uint8_t schema_find_missing_column(const struct schema *schema, uint64_t present_columns,
                                   bool is_json) {
    uint64_t missing =
        (is_json && schema->json_required ? schema->json_required : schema->required) &
        ~present_columns;
    for (size_t i = 0; !missing && i < COUNT_OF(schema->required_groups); i++)
        if (!(schema->required_groups[i] & present_columns))
            missing = schema->required_groups[i];
    return missing ? pop_column(&missing) : MAX_COLUMNS;
}
