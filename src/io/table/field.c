#include "io/table/field.h"

#include "io/calendar.h"
#include "io/escape.h"
#include "io/quantity.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>

void record_field_error(const struct row *row, uint32_t column, struct error *error,
                        const char *format, ...) {
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    const struct string_view name = dialect_get_column_name(row->dialect, column);
    const struct string_view text = string_view_trim(row->cells[column]);
    if (text.size)
        error_record(error, STATUS_FAILED, "%.*s '%.*s' %s", STRING_VIEW_ARGS(name),
                     STRING_VIEW_ARGS(text), problem);
    else
        error_record(error, STATUS_FAILED, "%.*s is empty", STRING_VIEW_ARGS(name));
}

bool is_missing_value(struct string_view text) {
    text = string_view_trim(text);
    return !text.size ||
           (text.size <= 4 &&
            ((text.data[0] | 0x20) == 'n' || text.data[0] == '#' || text.data[0] == '<') &&
            string_view_find_choice(text, "NA|NaN|N/A|#N/A|<NA>|null|None|NaT") >= 0);
}

/* As in "1,200.5", "1.200,5", "1 200" or "1'200". */
static bool has_thousands_separators(struct string_view text) {
    size_t digit_count = 0;
    size_t group_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char byte = text.data[i];
        if (!is_digit(byte) && (byte & 0x80 ? i == 0 : !strchr(",.' ", byte)))
            return false;
        digit_count = is_digit(byte) ? digit_count + 1 : 0;
        group_count += digit_count == 3 && i > 3;
    }
    return group_count > 0;
}

static bool fail_not_number(const struct row *row, uint32_t column, const char *problem,
                            struct error *error) {
    return fail_field(row, column, error, "%s",
                      has_thousands_separators(string_view_trim(row->cells[column]))
                          ? "has thousands separators; save the column without them"
                          : problem);
}

bool parse_decimal_text(const struct row *row, uint32_t column, struct string_view text,
                        struct decimal *decimal, struct error *error) {
    const struct table_dialect *dialect = row->dialect;
    text = string_view_trim(text);
    if (!decimal_parse(text, decimal))
        return fail_not_number(row, column, "is not a number", error);
    const bool is_ambiguous_mark =
        decimal->comma ? !dialect->has_decimal_commas : dialect->has_ambiguous_points;
    const bool is_unambiguous = !(decimal->comma && dialect->separator == ',') &&
                                !(is_ambiguous_mark && decimal_may_be_thousands(text));
    return is_unambiguous ||
           fail_field(
               row, column, error,
               "is ambiguous: its %s may be a decimal mark or a thousands separator; save the "
               "file with commas between the cells, decimal points, and no other marks",
               decimal->comma ? "comma" : "point");
}

static bool fail_unit_and_factor(const struct row *row, uint32_t column, struct error *error) {
    return fail_field(row, column, error,
                      "has its own unit, so the factor in the column map does not apply; remove "
                      "the factor");
}

bool apply_field_factor(const struct row *row, uint32_t column, bool has_unit,
                        struct decimal *decimal, struct error *error) {
    if (!field_has_factor(row, column))
        return true;
    const struct column_factor *factor = &row->dialect->schema->factors[column];
    struct decimal other = {.digits = 1};
    if (has_unit && (factor->integer_multiplier != 1 || factor->integer_divisor != 1))
        return fail_unit_and_factor(row, column, error);
    if (factor->column < MAX_COLUMNS &&
        !parse_decimal_text(row, factor->column, row->cells[factor->column], &other, error))
        return false;
    *decimal = decimal_divide(
        decimal_multiply(decimal_multiply(*decimal, other), factor->multiplier), factor->divisor);
    return true;
}

bool parse_plain_field_with_factor(const struct row *row, uint32_t column, int64_t unit,
                                   int64_t *value) {
    const struct column_factor *factor = &row->dialect->schema->factors[column];
    const struct string_view text = row->cells[column];
    int64_t divisor = factor->integer_divisor;
    int64_t multiplier = unit * factor->integer_multiplier;
    int64_t integer;
    if (!multiplier ||
        (factor->column < MAX_COLUMNS && (!digits_parse(row->cells[factor->column], &integer) ||
                                          ckd_mul(&multiplier, multiplier, integer))))
        return false;
    if (!digits_parse(text, &integer)) {
        /* A cell this short has at most 8 decimals, so it is an exact multiple of 10^-8. */
        constexpr int64_t SCALE = 100'000'000;
        if (factor->column == MAX_COLUMNS && divisor == 1 && multiplier <= UINT32_MAX)
            return plain_decimal_parse(text, multiplier, value);
        if (text.size > 10 || !plain_decimal_parse(text, SCALE, &integer))
            return false;
        divisor *= SCALE;
    }
    if (ckd_mul(value, integer, multiplier) || ckd_add(value, *value, divisor / 2))
        return false;
    *value /= divisor;
    return true;
}

bool parse_decimal_field(const struct row *row, uint32_t column, struct decimal *decimal,
                         struct error *error) {
    return parse_decimal_text(row, column, row->cells[column], decimal, error) &&
           apply_field_factor(row, column, false, decimal, error);
}

bool scale_field_value(const struct row *row, uint32_t column, struct decimal decimal, int64_t unit,
                       int64_t min, int64_t max, int64_t *value, struct error *error) {
    const bool is_representable = decimal_scale(decimal, unit, value);
    if (min >= 0 && decimal.negative && decimal.digits)
        return fail_field(row, column, error, "is negative");
    if (is_representable && *value >= min && *value <= max)
        return true;
    const bool is_below = is_representable ? *value < min : decimal.negative;
    return fail_field(row, column, error, "is %s the limit of %s", is_below ? "below" : "above",
                      format_amount((double)(is_below ? min : max) / (double)unit).text);
}

bool parse_scaled_field_slow_path(const struct row *row, uint32_t column, int64_t unit, int64_t min,
                                  int64_t max, int64_t *value, struct error *error) {
    struct decimal decimal;
    return parse_decimal_field(row, column, &decimal, error) &&
           scale_field_value(row, column, decimal, unit, min, max, value, error);
}

bool parse_integer_field_slow_path(const struct row *row, uint32_t column, int64_t min, int64_t max,
                                   int64_t *value, struct error *error) {
    struct decimal decimal;
    return parse_decimal_field(row, column, &decimal, error) &&
           (decimal_is_integer(decimal) || fail_field(row, column, error, "is not an integer")) &&
           scale_field_value(row, column, decimal, 1, min, max, value, error);
}

bool decimal_is_rounded(struct string_view text, struct decimal decimal) {
    if (!decimal.scientific || decimal.exponent <= 0 || !decimal.digits)
        return false;
    /* R writes "1e+05" only where that is exact and shorter; spreadsheets write a capital E. */
    size_t digits = (size_t)decimal.exponent;
    for (uint64_t rest = decimal.digits; rest; rest /= 10)
        digits++;
    return !memchr(text.data, 'e', text.size) || text.size > digits || digits > 15;
}

bool parse_identifier_field_slow_path(const struct row *row, uint32_t column, int64_t max,
                                      int64_t *value, struct error *error) {
    struct decimal decimal;
    return parse_decimal_field(row, column, &decimal, error) &&
           (!decimal_is_rounded(string_view_trim(row->cells[column]), decimal) ||
            fail_field(row, column, error,
                       "was rounded when the file was saved, so it cannot be told from others; "
                       "use the original file, or save this column as text")) &&
           parse_integer_field_slow_path(row, column, 0, max, value, error);
}

bool parse_flag_field(const struct row *row, uint32_t column, bool *value, struct error *error) {
    const struct string_view text = row->cells[column];
    *value = text.size == 1 && text.data[0] == '1';
    if (*value || (text.size == 1 && text.data[0] == '0') || is_missing_value(text))
        return true;
    const int choice = string_view_find_choice(
        string_view_trim(text), "0|1|0.0|1.0|0,0|1,0|false|true|no|yes|off|on|f|t|n|y");
    *value = choice % 2 == 1;
    return choice >= 0 || fail_field(row, column, error, "is not 1, 0, true, false, yes or no");
}

bool parse_choice_field(const struct row *row, uint32_t column, const char *names, int *value,
                        struct error *error) {
    *value = string_view_find_choice(string_view_trim(row->cells[column]), names);
    return *value >= 0 || fail_field(row, column, error, "is not one of %s", names);
}

struct string_view get_field_text(const struct row *row, uint32_t column) {
    const struct string_view text = string_view_trim(row->cells[column]);
    /* In text, only R's missing-value marker is recognised, since "nan" may be a user's name. */
    return string_view_equals(text, make_string_view("NA")) ? make_string_view("")
                                                            : unescape_csv(text);
}

bool reject_total_row(const struct row *row, uint32_t column, struct error *error) {
    const struct string_view text = string_view_trim(row->cells[column]);
    return text.size < 3 || text.size > 11 || is_digit(text.data[text.size - 1]) ||
           string_view_find_choice(text, "total|totals|subtotal|grand total|sum") < 0 ||
           fail_field(row, column, error,
                      "looks like a sum of other rows; delete the row, or rename it if it is not");
}

bool parse_name_field(const struct row *row, uint32_t column, uint32_t *name, struct error *error) {
    const struct string_view text = get_field_text(row, column);
    *name = text.size ? string_table_add(row->names, text) : NO_INDEX;
    return !text.size || *name != NO_INDEX || fail_memory(error);
}

bool parse_duration_field(const struct row *row, uint32_t column, int64_t *time_ms,
                          struct error *error) {
    if (parse_plain_field(row, column, SECOND_MS, time_ms) && *time_ms <= LIMIT_SPAN_MS)
        return true;
    const struct string_view text = string_view_trim(row->cells[column]);
    struct decimal decimal;
    if (decimal_parse(text, &decimal)) {
        if (!parse_scaled_field_slow_path(row, column, SECOND_MS, 0, INT64_MAX, time_ms, error))
            return false;
    } else if (!calendar_parse_elapsed(text, time_ms) &&
               !quantity_parse(QUANTITY_TIME, text, time_ms, error)) {
        return fail_not_number(row, column, "is neither seconds nor h:mm:ss", error);
    } else if (field_has_factor(row, column)) {
        return fail_unit_and_factor(row, column, error);
    }
    if (*time_ms < 0)
        return fail_field(row, column, error, "is negative");
    return *time_ms <= LIMIT_SPAN_MS ||
           fail_field(row, column, error, "is above the limit of 100 years");
}

static bool parse_local_date(const struct row *row, uint32_t column, int64_t *time_ms,
                             struct error *error) {
    const struct string_view text = string_view_trim(row->cells[column]);
    struct date_order_state *dates = row->dialect->dates;
    int64_t month_first_ms;
    const bool is_day_first = calendar_parse_local(text, DATE_ORDER_DAY_FIRST, time_ms);
    const bool is_month_first = calendar_parse_local(text, DATE_ORDER_MONTH_FIRST, &month_first_ms);
    if (!is_day_first && !is_month_first)
        return fail_not_number(row, column,
                               "is neither seconds nor a time such as 2024-03-04T09:30:00", error);
    if (is_day_first && is_month_first && *time_ms == month_first_ms)
        return true;
    if (dates->order == DATE_ORDER_UNKNOWN) {
        dates->needed = true;
        record_field_error(
            row, column, error,
            "is ambiguous: nothing in the file says whether the day or the month comes "
            "first; write dates as 2024-03-04");
        error->kind = ERROR_FATAL;
        return false;
    }
    if (dates->order == DATE_ORDER_MONTH_FIRST && is_month_first)
        *time_ms = month_first_ms;
    return (dates->order == DATE_ORDER_DAY_FIRST ? is_day_first : is_month_first) ||
           fail_field(row, column, error, "has the %s first, unlike earlier dates",
                      is_day_first ? "day" : "month");
}

/* A compact date with minutes would be over 6,000 years if it were seconds. A shorter one could be
 * either. */
constexpr size_t MAX_SHORT_COMPACT_DATE_SIZE = 10;
constexpr int64_t MIN_LONG_COMPACT_DATE_MS = 1970'01'01'00'00 * SECOND_MS;

/* A spreadsheet shows a number of 12 digits or more as "2.02403E+11". */
static bool is_rounded_timestamp(struct string_view text, struct decimal decimal) {
    return decimal.digits >= 1000 && decimal.exponent >= 6 && decimal_is_rounded(text, decimal);
}

static bool parse_timestamp_text(const struct row *row, uint32_t column, int64_t *time_ms,
                                 enum clock_kind *kind, struct error *error) {
    *kind = CLOCK_DATE;
    if (row->cells[column].size == 19 && calendar_parse_iso(row->cells[column], time_ms) &&
        !field_has_factor(row, column))
        return true;
    *kind = CLOCK_SECONDS;
    if (parse_plain_field(row, column, SECOND_MS, time_ms) && *time_ms < MIN_LONG_COMPACT_DATE_MS)
        return true;
    const struct string_view text = string_view_trim(row->cells[column]);
    struct string_view fraction = text;
    if (string_view_next_token(&fraction, '.').size > MAX_SHORT_COMPACT_DATE_SIZE &&
        !field_has_factor(row, column) && calendar_parse_compact(text, time_ms)) {
        *kind = CLOCK_DATE;
        return true;
    }
    struct decimal decimal;
    if (decimal_parse(text, &decimal))
        return (!is_rounded_timestamp(text, decimal) ||
                fail_field(row, column, error,
                           "was rounded when the file was saved; use the original file, or save "
                           "this column as text")) &&
               parse_scaled_field_slow_path(row, column, SECOND_MS, -LIMIT_CLOCK_MS, LIMIT_CLOCK_MS,
                                            time_ms, error);
    if (field_has_factor(row, column))
        return fail_not_number(row, column,
                               "is not a number, which the factor in the column map needs", error);
    if (calendar_parse_elapsed(text, time_ms))
        return true;
    *kind = CLOCK_DATE;
    return calendar_parse_iso(text, time_ms) || parse_local_date(row, column, time_ms, error);
}

bool parse_timestamp_field(const struct row *row, uint32_t column, int64_t *time_ms,
                           enum clock_kind *kind, struct error *error) {
    if (!parse_timestamp_text(row, column, time_ms, kind, error))
        return false;
    const struct date_order_state *dates = row->dialect->dates;
    if (*kind == CLOCK_DATE && dates && dates->zone && !has_utc_offset(row->cells[column]))
        *time_ms = time_zone_to_utc(dates->zone, *time_ms);
    return true;
}

bool may_be_compact_date(const struct row *row, uint32_t column) {
    int64_t time_ms;
    return !field_has_factor(row, column) &&
           calendar_parse_compact(string_view_trim(row->cells[column]), &time_ms);
}

enum day_number classify_day_number(const struct row *row, uint32_t column) {
    struct decimal decimal;
    if (field_has_factor(row, column) ||
        !decimal_parse(string_view_trim(row->cells[column]), &decimal) ||
        !calendar_is_day_number(decimal))
        return NO_DAY_NUMBER;
    return decimal.exponent <= -5 &&
                   !decimal_is_integer((struct decimal){decimal.digits, decimal.exponent + 3})
               ? LIKELY_DAY_NUMBER
               : POSSIBLE_DAY_NUMBER;
}
