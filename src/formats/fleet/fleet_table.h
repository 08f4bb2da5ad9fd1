/* The fleet file: a table with a row per node type. */
#ifndef PLAN_FORMATS_FLEET_FLEET_TABLE_H
#define PLAN_FORMATS_FLEET_FLEET_TABLE_H

#include "io/table/rows.h"
#include "model/fleet_spec.h"

extern const struct schema fleet_table_schema;

/* ghz, price_per_hour and purchase_price must be given in all rows or in none. */
enum { ALL_OR_NONE_COLUMN_COUNT = 3 };

/* Zero-initialize before use. */
struct fleet_table_reader {
    bool has_value[ALL_OR_NONE_COLUMN_COUNT];
    bool has_blank[ALL_OR_NONE_COLUMN_COUNT];
    struct error blank_errors[ALL_OR_NONE_COLUMN_COUNT]; /* for the first row without a value */
};

/* Whether the header of `dialect` states the unit of its memory column, as "memory_gb" does. */
bool fleet_table_names_memory_unit(const struct table_dialect *dialect);

/* Records the columns of `dialect` in `spec`. Fails if a column that is not read seems to hold the
 * node or GPU count. The columns that `filter`, a list of COLUMN=VALUE, names count as read. */
[[nodiscard]] bool fleet_table_open(struct fleet_spec *spec, const struct table_dialect *dialect,
                                    struct string_view filter, struct error *error);

/* The names of `type` are in row->names, and its clock is 0 if the row has none. */
[[nodiscard]] bool fleet_table_parse(const struct row *row, struct node_type *type,
                                     struct error *error);

/* Adds `type`, which was parsed from record `index` of `batch`, to `spec`. */
[[nodiscard]] bool fleet_table_add(struct fleet_table_reader *reader, struct fleet_spec *spec,
                                   struct node_type type, const struct batch *batch, size_t index,
                                   struct error *error);

#endif
