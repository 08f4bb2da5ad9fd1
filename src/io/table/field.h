/* Parses a row's cells as people and their programs write them: "3.0", "6e+08", "0,25", "NA".
 * Numbers are multiplied by their column's factor, if a column map gives one. Each error message
 * names the column and the text, and the caller adds the location. */
#ifndef PLAN_IO_TABLE_FIELD_H
#define PLAN_IO_TABLE_FIELD_H

#include "io/number.h"
#include "io/table/dialect.h"

/* Records "COLUMN 'TEXT' ", followed by `format`. */
void record_field_error(const struct row *row, uint32_t column, struct error *error,
                        const char *format, ...) PRINTF_LIKE(4, 5);
#define fail_field(...) (record_field_error(__VA_ARGS__), false)

bool is_missing_value(struct string_view text);

/* Whether a numeric cell is empty or a missing-value marker such as "NA". */
static inline bool field_is_missing(const struct row *row, uint32_t column) {
    const struct string_view text = row->cells[column];
    return !text.size || (!is_digit(text.data[0]) && is_missing_value(text));
}

static inline bool field_has_factor(const struct row *row, uint32_t column) {
    return __builtin_expect(row->dialect->scaled_columns >> column & 1, 0);
}

/* Parses `text`, which is the column's cell or part of it, without the column's factor. */
bool parse_decimal_text(const struct row *row, uint32_t column, struct string_view text,
                        struct decimal *decimal, struct error *error);

/* Multiplies `decimal` by the column's factor. If the cell `has_unit`, a constant factor is an
 * error, since it may be a unit conversion. */
bool apply_field_factor(const struct row *row, uint32_t column, bool has_unit,
                        struct decimal *decimal, struct error *error);

/* Sets `value` to decimal × unit, rounded, which must be from `min` to `max`. */
bool scale_field_value(const struct row *row, uint32_t column, struct decimal decimal, int64_t unit,
                       int64_t min, int64_t max, int64_t *value, struct error *error);

/* The fast path of a column with a factor. Returns false to defer to the slow path. */
bool parse_plain_field_with_factor(const struct row *row, uint32_t column, int64_t unit,
                                   int64_t *value);

bool parse_decimal_field(const struct row *row, uint32_t column, struct decimal *decimal,
                         struct error *error);

bool parse_integer_field_slow_path(const struct row *row, uint32_t column, int64_t min, int64_t max,
                                   int64_t *value, struct error *error);
bool parse_scaled_field_slow_path(const struct row *row, uint32_t column, int64_t unit, int64_t min,
                                  int64_t max, int64_t *value, struct error *error);
bool parse_identifier_field_slow_path(const struct row *row, uint32_t column, int64_t max,
                                      int64_t *value, struct error *error);

/* Parses an integer from `min` to `max`. */
static inline bool parse_integer_field(const struct row *row, uint32_t column, int64_t min,
                                       int64_t max, int64_t *value, struct error *error) {
    return (digits_parse(row->cells[column], value) && !field_has_factor(row, column) &&
            *value >= min && *value <= max) ||
           parse_integer_field_slow_path(row, column, min, max, value, error);
}

/* The fast path for digits with at most one point. Returns false to defer to the slow path. */
static inline bool parse_plain_field(const struct row *row, uint32_t column, int64_t unit,
                                     int64_t *value) {
    const struct string_view text = row->cells[column];
    if (row->dialect->has_ambiguous_points && decimal_may_be_thousands(text))
        return false;
    return field_has_factor(row, column) ? parse_plain_field_with_factor(row, column, unit, value)
                                         : plain_decimal_parse(text, unit, value);
}

/* Parses a number × `unit`, rounded, from `min` to `max`. `unit` is below 2^32. */
static inline bool parse_scaled_field(const struct row *row, uint32_t column, int64_t unit,
                                      int64_t min, int64_t max, int64_t *value,
                                      struct error *error) {
    return (parse_plain_field(row, column, unit, value) && *value >= min && *value <= max) ||
           parse_scaled_field_slow_path(row, column, unit, min, max, value, error);
}

/* Parses an integer from 0 to `max` in which every digit matters, so "6.25E+09" is an error. */
static inline bool parse_identifier_field(const struct row *row, uint32_t column, int64_t max,
                                          int64_t *value, struct error *error) {
    return (digits_parse(row->cells[column], value) && *value <= max) ||
           parse_identifier_field_slow_path(row, column, max, value, error);
}

/* Whether an integer in scientific notation has lost its last digits. */
bool decimal_is_rounded(struct string_view text, struct decimal decimal);

/* Parses 1, true, yes or on, and their opposites. A missing value is false. */
bool parse_flag_field(const struct row *row, uint32_t column, bool *value, struct error *error);

/* Sets `value` to the index of the text among the "|"-separated `names`. */
bool parse_choice_field(const struct row *row, uint32_t column, const char *names, int *value,
                        struct error *error);

/* The text without escape_csv's apostrophe; empty if it is missing. */
struct string_view get_field_text(const struct row *row, uint32_t column);

/* Fails if the cell labels the row of totals that a spreadsheet adds. */
bool reject_total_row(const struct row *row, uint32_t column, struct error *error);

/* Adds the text to row->names, and sets `name` to its index, or to NO_INDEX if it is missing. */
bool parse_name_field(const struct row *row, uint32_t column, uint32_t *name, struct error *error);

/* Parses seconds, [D-]H:MM:SS, or a time with a unit such as "4h". */
bool parse_duration_field(const struct row *row, uint32_t column, int64_t *time_ms,
                          struct error *error);

enum clock_kind { CLOCK_SECONDS, CLOCK_DATE };

/* Parses seconds on any clock, or a date and time, which counts from 1970. */
bool parse_timestamp_field(const struct row *row, uint32_t column, int64_t *time_ms,
                           enum clock_kind *kind, struct error *error);

/* Whether a timestamp that was read as seconds could be a date such as 20240304 or 2024030409. */
bool may_be_compact_date(const struct row *row, uint32_t column);

/* Whether a timestamp could be a spreadsheet's date shown as a number, such as 45355.395833. Only
 * decimals past the millisecond make that likely. */
enum day_number { NO_DAY_NUMBER, POSSIBLE_DAY_NUMBER, LIKELY_DAY_NUMBER };
enum day_number classify_day_number(const struct row *row, uint32_t column);

#define DAY_NUMBER_ADVICE "format the column as a date and time, and save the file again"

#endif
