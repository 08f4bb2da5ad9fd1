/* Dates and elapsed times as text. */
#ifndef PLAN_IO_CALENDAR_H
#define PLAN_IO_CALENDAR_H

#include "io/number.h"

/* "2024-03-04", with any of "T09:30", ":00", ".250" and "Z" or "+01:00", to ms since 1970. A time
 * without a zone counts as UTC. */
bool calendar_parse_iso(struct string_view text, int64_t *time_ms);

/* "20240304", with any of the hour, minute and second as two more digits each, in the years 1970 to
 * 2099; also with a "T" before the hour, and then with any zone. */
bool calendar_parse_compact(struct string_view text, int64_t *time_ms);

/* How a file writes 03/04/2024. */
enum date_order { DATE_ORDER_UNKNOWN, DATE_ORDER_DAY_FIRST, DATE_ORDER_MONTH_FIRST };

/* The same for dates as spreadsheets write them: "03/04/2024", "3-4-24", "03.04.2024", "4 Mar 2024"
 * or "March 4, 2024", with any time such as "9:30 PM". Only numbers between slashes or dashes
 * depend on `order`, which must be one of the two. */
bool calendar_parse_local(struct string_view text, enum date_order order, int64_t *time_ms);

/* Whether a number is a spreadsheet's count of days, to the second, in the years 2000 to 2050. */
bool calendar_is_day_number(struct decimal number);

/* "[D-]H:MM:SS[.fff]", or "D days H:MM:SS" as pandas writes it. */
bool calendar_parse_elapsed(struct string_view text, int64_t *time_ms);

#endif
