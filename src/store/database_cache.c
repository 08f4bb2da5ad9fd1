#include "store/database_cache.h"

#include "io/number.h"
#include "store/store.h"

static void set_unstored_results(void *state, struct unstored_results results) {
    const struct database_cache *cache = state;
    cache->database->unstored_results = results;
}

static bool begin_transaction(void *state, struct error *error) {
    const struct database_cache *cache = state;
    return database_begin(cache->database, error);
}

static bool commit_transaction(void *state, struct error *error) {
    const struct database_cache *cache = state;
    return database_try_commit(cache->database, error);
}

static bool find_run(void *state, const struct run_record *run, union metrics *metrics,
                     struct group_results *groups, bool *is_found, struct error *error) {
    const struct database_cache *cache = state;
    return store_reused_run(cache->database, cache->experiment, run, metrics, groups, is_found,
                            error);
}

static bool store_new_run(void *state, const struct run_record *run, const struct result *result,
                          const struct group_results *groups, struct error *error) {
    const struct database_cache *cache = state;
    return store_run(cache->database, cache->experiment, run, result, groups, nullptr, error);
}

static bool find_probe(void *state, const char *key, struct probe_summary *summary, bool *is_found,
                       struct error *error) {
    const struct database_cache *cache = state;
    struct table row = {};
    const bool ok =
        database_select(cache->database, "SELECT * FROM stored_probe WHERE reuse_key = ?",
                        VALUES(value_string(key)), &row, error);
    *is_found = ok && table_get_row_count(&row);
    *summary = (struct probe_summary){
        .stopped_early = table_get_number(&row, 0, "stopped_early") == 1,
        .autoscaled_cost = fmax(0, table_get_number(&row, 0, "autoscaled_cost"))};
    const struct value peaks = table_find(&row, 0, "overdue_peaks");
    struct string_view rest = peaks.type == VALUE_TEXT ? peaks.text : (struct string_view){};
    for (int64_t peak; rest.size && summary->class_count < MAX_TASK_CLASSES &&
                       digits_parse(string_view_next_token(&rest, ' '), &peak);)
        summary->overdue_peaks[summary->class_count++] = (double)peak;
    table_destroy(&row);
    return ok;
}

static bool store_probe(void *state, const char *key, const struct probe_summary *summary,
                        struct error *error) {
    const struct database_cache *cache = state;
    struct buffer peaks = {};
    for (uint32_t i = 0; i < summary->class_count; i++)
        buffer_printf(&peaks, "%.0f ", summary->overdue_peaks[i]);
    const bool ok = buffer_check(&peaks, error) &&
                    database_insert(cache->database, TABLE_PROBE,
                                    VALUES(value_string(key), value_integer(summary->stopped_early),
                                           value_text(buffer_text(&peaks)),
                                           value_real(summary->autoscaled_cost)),
                                    nullptr, error);
    cache->database->has_uncommitted_probes = true;
    buffer_destroy(&peaks);
    return ok;
}

static bool store_summary(void *state, int64_t config_index, const struct settings *settings,
                          bool is_deterministic, const union metrics *runs, uint32_t run_count,
                          struct error *error) {
    const struct database_cache *cache = state;
    return store_config_summary(cache->database, cache->experiment, config_index, settings,
                                is_deterministic, runs, run_count, error);
}

struct result_cache make_result_cache(struct database_cache *cache) {
    return (struct result_cache){.state = cache,
                                 .set_unstored_results = set_unstored_results,
                                 .begin = begin_transaction,
                                 .commit = commit_transaction,
                                 .find_run = find_run,
                                 .store_run = store_new_run,
                                 .find_probe = find_probe,
                                 .store_probe = store_probe,
                                 .store_summary = store_summary};
}
