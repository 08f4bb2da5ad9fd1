#include "sched/constraints.h"

#include <strings.h>

struct constraint_matcher make_constraint_matcher(const struct tasks *tasks,
                                                  const struct fleet_spec *spec) {
    struct constraint_matcher matcher = {tasks, spec};
    for (uint32_t i = 0; i < spec->type_count; i++) {
        matcher.uses_partitions |= tasks->partition && spec->types[i].partition != NO_INDEX;
        matcher.uses_gpu_models |=
            tasks->gpu_model && tasks->milligpus && spec->types[i].gpu_model != NO_INDEX;
    }
    return matcher;
}

bool name_lists_intersect(struct string_view first, char first_separator, struct string_view second,
                          char second_separator) {
    while (first.data) {
        const struct string_view name =
            string_view_trim(string_view_next_token(&first, first_separator));
        for (struct string_view rest = second; rest.data;) {
            const struct string_view other =
                string_view_trim(string_view_next_token(&rest, second_separator));
            if (name.size && name.size == other.size &&
                strncasecmp(name.data, other.data, name.size) == 0)
                return true;
        }
    }
    return false;
}

bool node_type_satisfies(const struct constraint_matcher *matcher, const struct node_type *type,
                         struct task_constraints constraints) {
    const struct string_table *task_names = &matcher->tasks->names;
    const struct string_table *type_names = &matcher->spec->names;
    if (constraints.partition != NO_INDEX && type->partition != NO_INDEX &&
        !name_lists_intersect(string_table_get(task_names, constraints.partition), ',',
                              string_table_get(type_names, type->partition), ' '))
        return false;
    return constraints.gpu_model == NO_INDEX || type->gpu_model == NO_INDEX ||
           name_lists_intersect(string_table_get(task_names, constraints.gpu_model), '|',
                                string_table_get(type_names, type->gpu_model), '|');
}
