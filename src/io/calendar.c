#include "io/calendar.h"

#include <math.h>
#include <strings.h>

static inline bool consume_prefix(struct string_view *text, const char *prefix) {
    const size_t size = strlen(prefix);
    const bool is_present = text->size >= size && memcmp(text->data, prefix, size) == 0;
    if (is_present)
        *text = string_view_skip(*text, size);
    return is_present;
}

static inline bool consume_number(struct string_view *text, size_t max_digits, int64_t max,
                                  int64_t *value) {
    size_t size = 0;
    for (*value = 0; size < text->size && size < max_digits && is_digit(text->data[size]); size++)
        *value = *value * 10 + (text->data[size] - '0');
    *text = string_view_skip(*text, size);
    return size && *value <= max;
}

/* Adds ":SS" and any fraction, rounded. */
static bool consume_seconds(struct string_view *text, int64_t *time_ms) {
    int64_t seconds;
    if (!consume_prefix(text, ":") || !consume_number(text, 2, 60, &seconds))
        return false;
    *time_ms += seconds * SECOND_MS;
    if (!consume_prefix(text, ".") && !consume_prefix(text, ","))
        return true;
    int64_t tenths_ms = 0;
    for (int64_t weight = 1000; text->size && is_digit(text->data[0]); weight /= 10) {
        tenths_ms += (text->data[0] - '0') * weight;
        *text = string_view_skip(*text, 1);
    }
    *time_ms += (tenths_ms + 5) / 10;
    return true;
}

/* Days from the first of March of the year 0, which puts leap days last. */
static int64_t count_days(int64_t year, int64_t month, int64_t day) {
    static const uint16_t days_from_march[] = {0,   306, 337, 0,   31,  61, 92,
                                               122, 153, 184, 214, 245, 275};
    const uint32_t years = (uint32_t)(year - (month <= 2));
    return years * 365 + years / 4 - years / 100 + years / 400 + days_from_march[month] + day - 1;
}

static bool consume_zone(struct string_view *text, int64_t *time_ms) {
    consume_prefix(text, " ");
    if (consume_prefix(text, "Z") || consume_prefix(text, "UTC") || !text->size)
        return true;
    const bool is_west = consume_prefix(text, "-");
    int64_t hours;
    int64_t minutes = 0;
    if ((!is_west && !consume_prefix(text, "+")) || !consume_number(text, 2, 23, &hours))
        return false;
    consume_prefix(text, ":");
    if (text->size && !consume_number(text, 2, 59, &minutes))
        return false;
    *time_ms += (is_west ? 1 : -1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return true;
}

static inline bool set_date(int64_t year, int64_t month, int64_t day, int64_t *time_ms) {
    if (year < 1000 || month < 1 || month > 12 || day < 1 ||
        (day > 28 &&
         count_days(year, month, day) >= count_days(year + month / 12, month % 12 + 1, 1)))
        return false;
    *time_ms = (count_days(year, month, day) - count_days(1970, 1, 1)) * DAY_MS;
    return true;
}

/* Adds whatever follows a date. */
static bool add_time_of_day(struct string_view text, int64_t *time_ms) {
    if (!consume_prefix(&text, "T") && !consume_prefix(&text, " ") && !consume_prefix(&text, ", "))
        return !text.size;
    int64_t hours;
    int64_t minutes;
    if (!consume_number(&text, 2, 24, &hours) || !consume_prefix(&text, ":") ||
        !consume_number(&text, 2, 59, &minutes))
        return false;
    *time_ms += hours * HOUR_MS + minutes * MINUTE_MS;
    if (text.size && text.data[0] == ':' && !consume_seconds(&text, time_ms))
        return false;
    const int meridiem = text.size ? string_view_find_choice(string_view_trim(text), "AM|PM") : -1;
    if (meridiem < 0)
        return consume_zone(&text, time_ms) && !text.size;
    *time_ms += (meridiem - (hours == 12)) * (12 * HOUR_MS);
    return hours >= 1 && hours <= 12;
}

/* The fast path for exactly "2024-03-04T09:30:00", of which a log may have millions. */
static bool parse_plain_iso(struct string_view text, int64_t *time_ms) {
    static const uint8_t pair_offsets[] = {0, 2, 5, 8, 11, 14, 17};
    const char *at = text.data;
    if (text.size != 19 || at[4] != '-' || at[7] != '-' || at[10] != 'T' || at[13] != ':' ||
        at[16] != ':')
        return false;
    int64_t pairs[sizeof pair_offsets];
    bool has_only_digits = true;
#pragma GCC unroll 7
    for (size_t i = 0; i < sizeof pair_offsets; i++) {
        has_only_digits &= is_digit(at[pair_offsets[i]]);
        has_only_digits &= is_digit(at[pair_offsets[i] + 1]);
        pairs[i] = (at[pair_offsets[i]] - '0') * 10 + at[pair_offsets[i] + 1] - '0';
    }
    if (!has_only_digits || pairs[4] > 23 || pairs[5] > 59 || pairs[6] > 59 ||
        !set_date(pairs[0] * 100 + pairs[1], pairs[2], pairs[3], time_ms))
        return false;
    *time_ms += pairs[4] * HOUR_MS + pairs[5] * MINUTE_MS + pairs[6] * SECOND_MS;
    return true;
}

bool calendar_parse_iso(struct string_view text, int64_t *time_ms) {
    int64_t year;
    int64_t month;
    int64_t day;
    return parse_plain_iso(text, time_ms) ||
           (consume_number(&text, 4, 9999, &year) &&
            (consume_prefix(&text, "-") || consume_prefix(&text, "/")) &&
            consume_number(&text, 2, 12, &month) &&
            (consume_prefix(&text, "-") || consume_prefix(&text, "/")) &&
            consume_number(&text, 2, 31, &day) && set_date(year, month, day, time_ms) &&
            add_time_of_day(text, time_ms));
}

/* Consumes exactly `digit_count` digits. */
static bool consume_digits(struct string_view *text, size_t digit_count, int64_t max,
                           int64_t *value) {
    if (text->size < digit_count ||
        !digits_parse((struct string_view){text->data, digit_count}, value) || *value > max)
        return false;
    *text = string_view_skip(*text, digit_count);
    return true;
}

bool calendar_parse_compact(struct string_view text, int64_t *time_ms) {
    static const struct {
        int64_t max, unit_ms;
    } parts[] = {{23, HOUR_MS}, {59, MINUTE_MS}, {59, SECOND_MS}};
    int64_t year;
    int64_t month;
    int64_t day;
    if (!consume_digits(&text, 4, 2099, &year) || year < 1970 ||
        !consume_digits(&text, 2, 12, &month) || !consume_digits(&text, 2, 31, &day) ||
        !set_date(year, month, day, time_ms))
        return false;
    const bool has_separator = consume_prefix(&text, "T");
    int64_t value;
    for (size_t i = 0; i < 3 && consume_digits(&text, 2, parts[i].max, &value); i++)
        *time_ms += value * parts[i].unit_ms;
    /* A column that was stored as floating-point numbers ends in ".0". */
    if (consume_prefix(&text, "."))
        while (consume_prefix(&text, "0"))
            continue;
    return (!has_separator || consume_zone(&text, time_ms)) && !text.size;
}

/* An English name, or its first three letters or more. */
static bool consume_month(struct string_view *text, int64_t *month) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    size_t size = 0;
    while (size < text->size && (text->data[size] | 0x20) >= 'a' &&
           (text->data[size] | 0x20) <= 'z')
        size++;
    for (*month = 1; size >= 3 && *month <= 12; ++*month) {
        if (strncasecmp(text->data, names[*month - 1], size) == 0) {
            *text = string_view_skip(*text, size);
            return true;
        }
    }
    return false;
}

static bool consume_date_separator(struct string_view *text) {
    return consume_prefix(text, "/") || consume_prefix(text, "-") || consume_prefix(text, ", ") ||
           consume_prefix(text, ". ") || consume_prefix(text, ".") || consume_prefix(text, " ");
}

static bool consume_day_and_month(struct string_view *text, enum date_order order, int64_t *day,
                                  int64_t *month) {
    if (consume_month(text, month))
        return consume_date_separator(text) && consume_number(text, 2, 31, day);
    int64_t first;
    int64_t second;
    if (!consume_number(text, 2, 31, &first))
        return false;
    const bool is_dotted = text->size && text->data[0] == '.';
    *day = first;
    if (!consume_date_separator(text))
        return false;
    if (consume_month(text, month))
        return true;
    if (!consume_number(text, 2, 31, &second))
        return false;
    const bool is_day_first = is_dotted || order == DATE_ORDER_DAY_FIRST;
    *day = is_day_first ? first : second;
    *month = is_day_first ? second : first;
    return true;
}

bool calendar_parse_local(struct string_view text, enum date_order order, int64_t *time_ms) {
    int64_t year;
    int64_t month;
    int64_t day;
    if (!consume_day_and_month(&text, order, &day, &month) || !consume_date_separator(&text))
        return false;
    const size_t size_before_year = text.size;
    if (!consume_number(&text, 4, 9999, &year))
        return false;
    /* Two digits count as in strptime. */
    if (size_before_year - text.size == 2)
        year += year < 69 ? 2000 : 1900;
    return set_date(year, month, day, time_ms) && add_time_of_day(text, time_ms);
}

bool calendar_is_day_number(struct decimal number) {
    const double days = decimal_to_double(number);
    const double seconds = days * 86400;
    return days >= 36526 && days < 55154 &&
           fabs(seconds - round(seconds)) <= 86400 * fmax(pow(10, number.exponent), 1e-9);
}

bool calendar_parse_elapsed(struct string_view text, int64_t *time_ms) {
    int64_t days = 0;
    int64_t hours;
    int64_t minutes;
    if (!consume_number(&text, 6, 999999, &hours))
        return false;
    if (consume_prefix(&text, "-") || consume_prefix(&text, " days ") ||
        consume_prefix(&text, " day, ") || consume_prefix(&text, " days, ")) {
        days = hours;
        if (!consume_number(&text, 2, 23, &hours))
            return false;
    }
    if (!consume_prefix(&text, ":") || !consume_number(&text, 2, 59, &minutes))
        return false;
    *time_ms = days * DAY_MS + hours * HOUR_MS + minutes * MINUTE_MS;
    return consume_seconds(&text, time_ms) && !text.size;
}
