#include "experiment/calibration/calibration_file.h"

#include "config/settings.h"
#include "io/json_value.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

constexpr size_t LIMIT_FILE_SIZE = 16 << 20;

static bool read_file(struct buffer *content, const char *path, struct error *error) {
    char block[4096];
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail(error, "%s; --calibration takes auto, off or a file from 'plan calibrate -o'",
                    strerror(errno));
    while (content->size <= LIMIT_FILE_SIZE && !content->failed && !feof(file) && !ferror(file))
        buffer_add(content, (struct string_view){block, fread(block, 1, sizeof block, file)});
    const bool ok =
        (!ferror(file) || fail(error, "%s", strerror(errno))) && buffer_check(content, error) &&
        (content->size <= LIMIT_FILE_SIZE || fail(error, "the file is past the limit of 16 MiB"));
    fclose(file);
    return ok;
}

static struct value convert_value(json_object *value) {
    switch (json_object_get_type(value)) {
    case json_type_int:
        return value_integer(json_object_get_int64(value));
    case json_type_double:
        return value_real(json_object_get_double(value));
    case json_type_string:
        return value_string(json_object_get_string(value));
    default:
        return value_null();
    }
}

#define ADD_MEMBER(name, type)                                                                     \
    table_add(table, convert_value(json_object_object_get(object, #name)));

static void add_fit_row(struct table *table, const json_object *object) {
    CALIBRATION_TABLE(ADD_MEMBER)
}

static void add_wait_row(struct table *table, const json_object *object) {
    CALIBRATION_WAIT_TABLE(ADD_MEMBER)
}

static bool check_parameters(const struct calibration *calibration, struct error *error) {
    const double usable = calibration_get_number(calibration, "usable_capacity");
    const struct value order = table_find(&calibration->fit, 0, "queue_order");
    if (isnan(usable))
        return fail(error, "\"usable_capacity\" is missing or not a number; 'plan calibrate -o' "
                           "writes such a file");
    if (usable < 0.01 || usable > 1)
        return fail(error, "\"usable_capacity\" is %g, and must be from 0.01 to 1", usable);
    return order.type == VALUE_NULL ||
           (order.type == VALUE_TEXT && string_view_matches_name(order.text, "aged-sjf")) ||
           fail(error,
                "\"queue_order\" must be \"aged-sjf\" or null; give any other as --queue-order");
}

static bool convert_document(struct calibration *calibration, json_object *root,
                             struct error *error) {
    if (!json_object_is_type(root, json_type_object))
        return fail(error, "the file is not a JSON object; 'plan calibrate -o' writes one");
    const json_object *waits = json_object_object_get(root, "waits");
    json_object_object_del(root, "reuse_key");
    calibration_add_columns(calibration);
    add_fit_row(&calibration->fit, root);
    for (size_t i = 0;
         json_object_is_type(waits, json_type_array) && i < json_object_array_length(waits); i++)
        add_wait_row(&calibration->waits, json_object_array_get_idx(waits, i));
    return table_check(&calibration->fit, error) && table_check(&calibration->waits, error) &&
           check_parameters(calibration, error);
}

static bool parse_content(struct calibration *calibration, struct string_view text,
                          struct error *error) {
    json_tokener *tokener = nullptr;
    json_object *root = nullptr;
    const enum json_parse_status status =
        json_parse_text(&tokener, 0, string_view_strip_bom(text), "the file", &root, error);
    const bool ok =
        status == JSON_COMPLETE
            ? convert_document(calibration, root, error)
            : status == JSON_INCOMPLETE && fail(error, "the file ends before its JSON object does");
    json_object_put(root);
    if (tokener)
        json_tokener_free(tokener);
    return ok;
}

bool read_calibration_file(struct calibration *calibration, const char *path, struct error *error) {
    struct buffer content = {};
    const bool ok = read_file(&content, path, error) &&
                    parse_content(calibration, buffer_text(&content), error);
    buffer_destroy(&content);
    return ok || fail_at(error, "%s: ", path);
}
