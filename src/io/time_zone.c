#include "io/time_zone.h"

#include "util/array.h"
#include "util/units.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

/* The zone is sampled at this interval, which is shorter than any between two of its changes. */
constexpr time_t SAMPLE_INTERVAL_SECONDS = 6 * DAY_MS / SECOND_MS;
constexpr time_t END_SECONDS = 131 * YEAR_MS / SECOND_MS;

static int64_t get_offset_ms(time_t seconds) {
    struct tm local;
    return localtime_r(&seconds, &local) ? local.tm_gmtoff * SECOND_MS : 0;
}

bool time_zone_add_change(struct time_zone *zone, struct clock_change change) {
    if (!ARRAY_RESERVE(zone->changes, zone->capacity, zone->change_count + 1))
        return false;
    zone->changes[zone->change_count++] = change;
    return true;
}

/* Finds each change of the process's zone by bisection. */
static bool sample_changes(struct time_zone *zone) {
    int64_t offset_ms = zone->initial_offset_ms = get_offset_ms(0);
    for (time_t low = 0; low < END_SECONDS;) {
        time_t high = low + SAMPLE_INTERVAL_SECONDS;
        if (get_offset_ms(high) != offset_ms) {
            while (high - low > 1) {
                const time_t middle = low + (high - low) / 2;
                *(get_offset_ms(middle) == offset_ms ? &low : &high) = middle;
            }
            offset_ms = get_offset_ms(high);
            if (!time_zone_add_change(zone, (struct clock_change){high * SECOND_MS, offset_ms}))
                return false;
        }
        low = high;
    }
    return true;
}

bool time_zone_load(struct time_zone *zone, struct string_view name, struct error *error) {
    if (string_view_matches_name(name, "UTC"))
        return true;
    /* The C library takes an unknown name for UTC, so the name is checked here. */
    const char *directory = getenv("TZDIR");
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, ":%s/%.*s", directory ? directory : "/usr/share/zoneinfo",
             STRING_VIEW_ARGS(name));
    if (memchr(name.data, '.', name.size) || stat(path + 1, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return fail_usage(error,
                          "--timezone: '%.*s' is not in the system's time zone database; give a "
                          "name such as Europe/Berlin or America/New_York",
                          STRING_VIEW_ARGS(name));
    const char *current = getenv("TZ");
    char *previous = current ? strdup(current) : nullptr;
    if ((current && !previous) || setenv("TZ", path, 1) != 0) {
        free(previous);
        return fail_memory(error);
    }
    tzset();
    const bool is_sampled = sample_changes(zone);
    const bool is_restored = (previous ? setenv("TZ", previous, 1) : unsetenv("TZ")) == 0;
    tzset();
    free(previous);
    return (is_sampled && is_restored) || fail_memory(error);
}

void time_zone_destroy(struct time_zone *zone) {
    free(zone->changes);
    *zone = (struct time_zone){};
}

/* The offset after the first `count` changes. */
static int64_t get_offset_after(const struct time_zone *zone, size_t count) {
    return count ? zone->changes[count - 1].offset_ms : zone->initial_offset_ms;
}

/* The number of changes up to `time_ms`. If `is_local`, a change counts once its skipped or
 * repeated local times have passed. */
static size_t count_changes(const struct time_zone *zone, int64_t time_ms, bool is_local) {
    size_t low = 0;
    for (size_t high = zone->change_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct clock_change *change = &zone->changes[middle];
        const int64_t offset_ms = MAX(get_offset_after(zone, middle), change->offset_ms);
        if (change->utc_ms + (is_local ? offset_ms : 0) <= time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t time_zone_to_utc(const struct time_zone *zone, int64_t local_ms) {
    return local_ms - get_offset_after(zone, count_changes(zone, local_ms, true));
}

int64_t time_zone_get_repeat(const struct time_zone *zone, int64_t utc_ms) {
    const size_t next = count_changes(zone, utc_ms, false);
    if (next == zone->change_count)
        return utc_ms;
    const int64_t repeat_ms = utc_ms + get_offset_after(zone, next) - zone->changes[next].offset_ms;
    return repeat_ms >= zone->changes[next].utc_ms ? repeat_ms : utc_ms;
}

bool has_utc_offset(struct string_view text) {
    for (size_t i = text.size; i-- > 0;) {
        const char byte = text.data[i];
        if (byte == 'Z' || byte == 'U' || byte == '+' || byte == '-')
            return memchr(text.data, ':', i) || (i > 8 && text.data[8] == 'T'); /* 20240304T09Z */
    }
    return false;
}
