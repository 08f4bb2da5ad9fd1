#include "store/store.h"

#include "util/array.h"
#include "util/running_stats.h"

#include <time.h>

static struct value make_buffer_value(const struct buffer *buffer) {
    return buffer->size ? value_text(buffer_text(buffer)) : value_null();
}

static bool store_import_counters(struct database *database, int64_t experiment,
                                  const struct import_statistics *import_statistics,
                                  struct error *error) {
    for (const struct import_counter *counter = import_counter_table; counter->name; counter++) {
        const int64_t count = (int64_t)import_get_count(import_statistics, counter);
        if (count && !database_insert(database, TABLE_ACCOUNT,
                                      VALUES(value_integer(experiment), value_string(counter->name),
                                             value_integer(counter->kind == IMPORT_SKIPPED),
                                             value_integer(count)),
                                      nullptr, error))
            return false;
    }
    return true;
}

bool store_experiment(struct database *database, const struct experiment_record *experiment,
                      int64_t *id, struct error *error) {
    enum { NAMES, HASHES, SKIPPED, NOTED, TEXT_COUNT };
    const struct workload *workload = experiment->workload;
    const struct demand *demand = experiment->demand;
    struct buffer texts[TEXT_COUNT] = {{0}};
    for (size_t i = 0; i < experiment->inputs->count; i++) {
        buffer_printf(&texts[NAMES], "%s%s", i ? "\n" : "", experiment->inputs->files[i].path);
        buffer_printf(&texts[HASHES], "%s%s", i ? "\n" : "", experiment->inputs->files[i].hash);
    }
    import_list_counts(&texts[SKIPPED], &workload->imported, IMPORT_SKIPPED);
    import_list_counts(&texts[NOTED], &workload->imported, IMPORT_NOTED);
    const time_t now = time(nullptr);
    struct tm parts;
    char created[32];
    strftime(created, sizeof created, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    const struct value values[] = {
        value_null(),
        value_string(experiment->name),
        value_string(experiment->kind),
        value_string(experiment->command),
        value_string(created),
        value_string(PLAN_VERSION),
        value_integer((int64_t)experiment->seed),
        make_buffer_value(&texts[NAMES]),
        make_buffer_value(&texts[HASHES]),
        experiment->inputs->count ? value_integer((int64_t)workload->imported.rows) : value_null(),
        value_integer(workload->tasks.count),
        value_real(ms_to_seconds(workload_get_active_length_ms(workload))),
        value_real(demand->core_hours),
        value_real(demand->gb_hours),
        value_real(demand->peak_cores),
        value_real(demand->peak_memory_gb),
        make_buffer_value(&texts[SKIPPED]),
        make_buffer_value(&texts[NOTED]),
        value_string(*experiment->warnings ? experiment->warnings : nullptr),
        value_null(),
        value_null(),
        workload->start_epoch_ms ? value_real(ms_to_seconds(workload->start_epoch_ms))
                                 : value_null()};
    bool ok = true;
    for (size_t i = 0; i < TEXT_COUNT; i++)
        ok = ok && buffer_check(&texts[i], error);
    ok = ok && database_insert(database, TABLE_EXPERIMENT, values, COUNT_OF(values), id, error) &&
         store_import_counters(database, *id, &workload->imported, error);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        buffer_destroy(&texts[i]);
    return ok;
}

size_t get_setting_values(struct value *values, const struct settings *settings) {
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        values[id] = settings_get_value(settings, id);
    return SETTING_COUNT;
}

/* SQLite converts a real without a fractional part in an INTEGER column. */
#define FIELD_VALUE(name, type) , value_real(row->name)

static bool store_details(struct database *database, int64_t id,
                          const struct fleet_spec *fleet_spec, const struct result *result,
                          struct error *error) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < result->bucket_count; i++) {
        const struct bucket *row = &result->timeline[i];
        const struct value values[] = {value_integer(id),
                                       value_integer(i) BUCKET_TABLE(FIELD_VALUE)};
        ok = database_insert(database, TABLE_BUCKET, values, COUNT_OF(values), nullptr, error);
    }
    for (uint32_t i = 0; ok && i < result->group_count; i++) {
        const struct node_group *row = &result->groups[i];
        const struct value values[] = {
            value_integer(id), value_integer(i),
            value_text(string_table_get(&fleet_spec->names, fleet_spec->group_names[i]))
                GROUP_TABLE(FIELD_VALUE)};
        ok = database_insert(database, TABLE_GROUP, values, COUNT_OF(values), nullptr, error);
    }
    return ok;
}

static bool store_group_results(struct database *database, int64_t result_id,
                                const struct group_results *groups, struct error *error) {
    bool ok = true;
    int64_t position = 0;
    struct group_result group;
    const struct group_result *row = &group;
    for (size_t offset = 0; ok && group_results_next(groups, &offset, &group); position++) {
        const struct value values[] = {value_integer(result_id), value_integer(position),
                                       value_string(task_dimension_names[row->dimension]),
                                       (row->label.size ? value_text(row->label) : value_null())
                                           GROUP_RESULT_TABLE(FIELD_VALUE)};
        ok = database_insert(database, TABLE_TASK_GROUP, values, COUNT_OF(values), nullptr, error);
    }
    return ok;
}

/* Loads the metrics of the groups along `dimension`, without their labels. */
static bool load_group_results(struct database *database, struct value result_id,
                               const char *dimension, struct group_results *groups,
                               struct error *error) {
    struct table rows = {};
    const bool ok = database_select(
        database, "SELECT * FROM stored_task_group WHERE result = ? AND dimension = ?",
        VALUES(result_id, value_string(dimension)), &rows, error);
    for (size_t i = 0; ok && i < table_get_row_count(&rows); i++) {
        struct group_result row = {.label = make_string_view("")};
        for (enum group_metric_id id = 0; id < GROUP_METRIC_COUNT; id++)
            row.values[id] = table_get_number(&rows, i, group_metric_names[id]);
        group_results_add(groups, &row);
    }
    table_destroy(&rows);
    return ok && buffer_check(&groups->bytes, error);
}

static bool insert_run(struct database *database, int64_t experiment, const struct run_record *run,
                       int64_t result, bool is_reused, int64_t *id, struct error *error) {
    return database_insert(database, TABLE_RUN,
                           VALUES(value_null(), value_integer(experiment),
                                  value_integer(run->config_index), value_integer(result),
                                  value_integer(is_reused)),
                           id, error);
}

bool store_run(struct database *database, int64_t experiment, const struct run_record *run,
               const struct result *result, const struct group_results *groups, int64_t *id,
               struct error *error) {
    enum { OWN_COLUMN_COUNT = 5 };
    struct value values[OWN_COLUMN_COUNT + SETTING_COUNT + METRIC_COUNT] = {
        value_null(), value_string(run->cache_key), value_integer((int64_t)run->rng_seed.seed),
        value_integer(run->rng_seed.replication_index), value_string(run->fleet_spec->hash)};
    size_t count = OWN_COLUMN_COUNT + get_setting_values(values + OWN_COLUMN_COUNT, run->settings);
    for (enum metric_id metric = 0; metric < METRIC_COUNT; metric++)
        values[count++] = metrics_get_value(&result->metrics, metric);
    int64_t stored;
    if (!database_insert(database, TABLE_RESULT, values, count, &stored, error))
        return false;
    if (!database->first_uncommitted_result)
        database->first_uncommitted_result = stored;
    return store_details(database, stored, run->fleet_spec, result, error) &&
           store_group_results(database, stored, groups, error) &&
           (!experiment || insert_run(database, experiment, run, stored, false, id, error));
}

bool store_detail_rows(struct database *database, int64_t experiment, int64_t run,
                       const struct detailed_results *details, struct error *error) {
    enum { OWN_COLUMN_COUNT = 3 };
    struct value values[OWN_COLUMN_COUNT + MAX_DETAIL_COLUMNS] = {value_integer(experiment),
                                                                  value_integer(run)};
    for (enum detail kind = 0; kind < DETAIL_COUNT; kind++) {
        const struct table *rows = &details->rows[kind];
        for (size_t row = 0; row < table_get_row_count(rows); row++) {
            values[OWN_COLUMN_COUNT - 1] = value_integer((int64_t)row);
            for (size_t column = 0; column < rows->column_count; column++)
                values[OWN_COLUMN_COUNT + column] = table_get(rows, row, column);
            if (!database_insert(database, TABLE_JOB + kind, values,
                                 OWN_COLUMN_COUNT + rows->column_count, nullptr, error))
                return false;
        }
    }
    return true;
}

bool store_reused_run(struct database *database, int64_t experiment, const struct run_record *run,
                      union metrics *metrics, struct group_results *groups, bool *found,
                      struct error *error) {
    struct table ids = {0};
    struct table row = {0};
    /* Most lookups miss, and this statement is much cheaper to prepare than SELECT *. */
    bool ok = database_select(
        database,
        "SELECT result FROM stored_result r WHERE reuse_key = ?1 AND (?2 IS NULL OR EXISTS "
        "(SELECT 1 FROM stored_task_group WHERE result = r.result AND dimension = ?2)) LIMIT 1",
        VALUES(value_string(run->cache_key), value_string(run->group_dimension)), &ids, error);
    *found = ok && table_get_row_count(&ids);
    if (*found) {
        const struct value result = table_get(&ids, 0, 0);
        ok = database_select(database, "SELECT * FROM stored_result WHERE result = ?", &result, 1,
                             &row, error) &&
             (!run->group_dimension ||
              load_group_results(database, result, run->group_dimension, groups, error)) &&
             insert_run(database, experiment, run, result.integer, true, nullptr, error);
    }
    for (enum metric_id id = 0; ok && *found && id < METRIC_COUNT; id++)
        metrics->values[id] = table_get_number(&row, 0, metric_table[id].name);
    table_destroy(&ids);
    table_destroy(&row);
    return ok;
}

/* Writes the value of `settings` on each axis of `experiment`: "nodes=3000 tolerance=0.3". */
static bool write_config_label(struct buffer *label, struct database *database, int64_t experiment,
                               const struct settings *settings, struct error *error) {
    struct table row = {0};
    const bool ok =
        database_select(database, "SELECT axes FROM stored_experiment WHERE experiment = ?",
                        VALUES(value_integer(experiment)), &row, error);
    const struct value axes = table_find(&row, 0, "axes");
    for (struct string_view rest = axes.type == VALUE_TEXT ? axes.text : make_string_view("");
         rest.size;) {
        const enum setting_id id = setting_find(string_view_next_token(&rest, ','));
        buffer_printf(label, "%s%s=", label->size ? " " : "", setting_table[id].name);
        settings_write(label, settings, id);
    }
    table_destroy(&row);
    return ok && buffer_check(label, error);
}

bool store_config_summary(struct database *database, int64_t experiment, int64_t config_index,
                          const struct settings *settings, bool is_deterministic,
                          const union metrics *runs, uint32_t requested_count,
                          struct error *error) {
    enum { OWN_COLUMN_COUNT = 6 };
    struct buffer label = {0};
    bool ok = write_config_label(&label, database, experiment, settings, error);
    uint32_t done_count = 0;
    for (uint32_t replication_index = 0; replication_index < requested_count; replication_index++)
        done_count += isnan(runs[replication_index].tasks) ? 0 : 1;
    struct value values[OWN_COLUMN_COUNT + SETTING_COUNT + 3 * METRIC_COUNT] = {
        value_integer(experiment), value_integer(config_index),
        value_integer(done_count), value_integer(requested_count),
        make_buffer_value(&label), value_integer(is_deterministic)};
    size_t count = OWN_COLUMN_COUNT + get_setting_values(values + OWN_COLUMN_COUNT, settings);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        struct running_stats sample = {0};
        if (!metric_table[id].main)
            continue;
        for (uint32_t replication_index = 0; replication_index < requested_count;
             replication_index++)
            running_stats_add(&sample, runs[replication_index].values[id]);
        const double margin = get_confidence_half_width(&sample, 0.95);
        values[count++] = value_real(running_stats_get_mean(&sample));
        values[count++] = value_real(running_stats_get_mean(&sample) - margin);
        values[count++] = value_real(running_stats_get_mean(&sample) + margin);
    }
    ok = ok && database_insert(database, TABLE_CONFIG, values, count, nullptr, error);
    buffer_destroy(&label);
    return ok;
}

bool store_experiment_rows(struct database *database, enum table_id id, int64_t experiment,
                           const struct table *rows, struct error *error) {
    enum { KEY_COUNT = 2 };
    struct value *values;
    if (!ARRAY_NEW(values, KEY_COUNT + rows->column_count))
        return fail_memory(error);
    bool ok = table_check(rows, error);
    for (size_t row = 0; ok && row < table_get_row_count(rows); row++) {
        values[0] = value_integer(experiment);
        values[1] = value_integer((int64_t)row);
        for (size_t column = 0; column < rows->column_count; column++)
            values[KEY_COUNT + column] = table_get(rows, row, column);
        ok = database_insert(database, id, values, KEY_COUNT + rows->column_count, nullptr, error);
    }
    free(values);
    return ok;
}

bool store_axes(struct database *database, int64_t experiment, const char *axes,
                enum metric_id metric, struct error *error) {
    return database_select(
        database, "UPDATE stored_experiment SET axes = ?, metric = ? WHERE experiment = ?",
        VALUES(value_string(*axes ? axes : nullptr), value_string(metric_table[metric].name),
               value_integer(experiment)),
        nullptr, error);
}

bool store_warnings(struct database *database, int64_t experiment, struct string_view warnings,
                    struct error *error) {
    return database_select(
        database,
        "UPDATE stored_experiment SET warnings = coalesce(warnings, '') || ? WHERE experiment = ?",
        VALUES(value_text(warnings), value_integer(experiment)), nullptr, error);
}
