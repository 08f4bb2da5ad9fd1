#include "experiment/optimizer/solver/packing_problem.h"

#include "sched/cluster/request.h"
#include "sim/deadline.h"
#include "util/array.h"

/* The search replays each of these types, and its linear programs have a column for each. */
constexpr uint32_t LIMIT_UNDOMINATED_TYPES = 2000;

static uint32_t intern_words(struct string_table *table, const uint32_t *words, size_t count) {
    return string_table_add(table,
                            (struct string_view){(const char *)words, count * sizeof *words});
}

int64_t get_task_deadline_ms(const struct packing_problem *problem, uint32_t task) {
    const struct tasks *tasks = &problem->workload->tasks;
    const struct task_attempt attempt = {
        .task = task,
        .millicores = tasks->millicores[task],
        .duration_ms = tasks->duration_ms[task],
        .is_large = task_is_large(tasks, task, problem->settings->large_from_ms)};
    return graph_get_workflow(&problem->workload->graph, task)
               ? NO_DEADLINE
               : compute_deadline_ms(problem->settings, tasks, &attempt);
}

/* Returns the slowest clock of the catalog at which `task` can meet its deadline, or 0 if every
 * type or none has such a clock. */
static uint32_t get_required_mhz(const struct packing_problem *problem, uint32_t task) {
    const struct fleet_spec *spec = &problem->catalog->spec;
    const struct tasks *tasks = &problem->workload->tasks;
    if (!spec->has_clock_column || !problem->settings->deadlines ||
        tasks->flags[task] & TASK_CENSORED ||
        (tasks->node_durations && tasks->node_durations[task] != NO_INDEX))
        return 0;
    const int64_t allowed_ms = get_task_deadline_ms(problem, task) - tasks->arrival_ms[task];
    const double min_mhz =
        floor((double)tasks->duration_ms[task] * (double)problem->settings->trace_ghz_mhz /
              ((double)allowed_ms + 1));
    uint32_t required_mhz = 0;
    if (allowed_ms < 0 || min_mhz <= spec->slowest_mhz)
        return 0;
    for (uint32_t i = 0; i < spec->type_count; i++)
        if (spec->types[i].mhz.low >= min_mhz &&
            (!required_mhz || spec->types[i].mhz.low < required_mhz))
            required_mhz = spec->types[i].mhz.low;
    return required_mhz;
}

/* Finds the shape of each task, and interns their placement constraints in `constraint_keys`. */
static bool find_shapes(struct packing_problem *problem, const struct constraint_matcher *matcher,
                        struct string_table *constraint_keys) {
    const struct workload *workload = problem->workload;
    const bool is_exclusive = problem->settings->execution == EXECUTION_EXCLUSIVE;
    struct string_table shape_keys = {};
    size_t capacity = 0;
    bool ok = ARRAY_NEW(problem->shape_indices, workload->tasks.count) &&
              ARRAY_NEW(problem->classification.item_counts, workload->tasks.count);
    for (uint32_t task = 0; ok && task < workload->tasks.count; task++) {
        const struct request request = make_request(workload, task, false);
        const struct task_constraints constraints = get_task_constraints(matcher, task);
        const uint32_t constraint_index =
            intern_words(constraint_keys,
                         (uint32_t[]){constraints.partition, constraints.gpu_model,
                                      get_required_mhz(problem, task)},
                         3);
        const uint32_t key[] = {request.millicores, request.memory_mib, request.milligpus,
                                request.is_divisible, constraint_index};
        const uint32_t index = intern_words(&shape_keys, key, COUNT_OF(key));
        ok = constraint_index != NO_INDEX && index != NO_INDEX &&
             ARRAY_RESERVE(problem->shapes, capacity, index + (size_t)1);
        if (!ok)
            break;
        if (index == problem->shape_count)
            problem->shapes[problem->shape_count++] = (struct task_shape){
                .request = request,
                .size = {{request.millicores, request.memory_mib, request.milligpus,
                          is_exclusive && !request.is_divisible}},
                .first_task = task,
                .constraint_index = constraint_index};
        struct task_shape *shape = &problem->shapes[index];
        shape->task_count++;
        shape->request.piece_count = MAX(shape->request.piece_count, request.piece_count);
        problem->shape_indices[task] = index;
        problem->classification.item_counts[task] = request.piece_count;
    }
    problem->constraint_count = constraint_keys->count;
    string_table_destroy(&shape_keys);
    return ok;
}

static struct machine_type make_machine_type(const struct packing_problem *problem,
                                             uint32_t row_index) {
    const struct settings *settings = problem->settings;
    const struct node_type *row = &problem->catalog->spec.types[row_index];
    const bool is_shared = settings->execution == EXECUTION_SHARED;
    const struct resources physical = {row->millicores.low, row->memory_mib.low,
                                       MAX(0, row->gpus) * GPU_MILLI};
    struct machine_type type = {
        row_index,
        physical,
        {{(double)multiply_divide(physical.millicores,
                                  is_shared ? settings->cpu_overcommit_ppm : PPM_SCALE, PPM_SCALE),
          (double)multiply_divide(physical.memory_mib,
                                  is_shared ? settings->memory_overcommit_ppm : PPM_SCALE,
                                  PPM_SCALE),
          (double)physical.milligpus, 1}}};
    if (row_index < problem->catalog->existing_row_count) {
        type.existing_count = (double)row->count * (double)get_override_or_default(row->vms, 1);
    } else {
        type.price = catalog_get_price(problem->catalog, row);
        type.max_count = (uint32_t)get_override_or_default(row->max_count, LIMIT_NODES);
    }
    return type;
}

/* Fills problem->is_allowed for the current types. */
static void match_constraints(struct packing_problem *problem,
                              const struct constraint_matcher *matcher,
                              const struct string_table *constraint_keys) {
    for (uint32_t i = 0; i < problem->constraint_count; i++) {
        uint32_t key[3];
        memcpy(key, string_table_get(constraint_keys, i).data, sizeof key);
        for (uint32_t t = 0; t < problem->type_count; t++) {
            const struct node_type *row =
                &problem->catalog->spec.types[problem->types[t].row_index];
            problem->is_allowed[(size_t)i * problem->type_count + t] =
                row->mhz.low >= key[2] &&
                node_type_satisfies(matcher, row, (struct task_constraints){key[0], key[1]});
        }
    }
}

/* Returns whether any number of nodes of the type `a` can replace as many of `b`, at no more cost.
 */
static bool can_replace(const struct packing_problem *problem, uint32_t a, uint32_t b) {
    const struct machine_type *first = &problem->types[a];
    const struct machine_type *second = &problem->types[b];
    const struct node_type *first_row = &problem->catalog->spec.types[first->row_index];
    const struct node_type *second_row = &problem->catalog->spec.types[second->row_index];
    bool replaces = first->max_count == LIMIT_NODES && first->price <= second->price &&
                    resources_cover(first->physical, second->physical) &&
                    first_row->mhz.low >= second_row->mhz.low &&
                    (!problem->catalog->is_hourly ||
                     first_row->price_per_hour_ppm <= second_row->price_per_hour_ppm) &&
                    first_row->uptime_ms == second_row->uptime_ms &&
                    first_row->downtime_ms == second_row->downtime_ms &&
                    first_row->fault_rate_ppm == second_row->fault_rate_ppm &&
                    first_row->sabotage_rate_ppm == second_row->sabotage_rate_ppm;
    for (uint32_t i = 0; replaces && i < problem->constraint_count; i++)
        replaces = is_type_allowed(problem, i, a) >= is_type_allowed(problem, i, b);
    return replaces;
}

/* Stops once more than LIMIT_UNDOMINATED_TYPES are known to remain. */
static bool remove_dominated_types(struct packing_problem *problem) {
    const uint32_t first = problem->catalog->existing_row_count;
    uint32_t undominated_count = 0;
    bool *is_dominated;
    if (!ARRAY_NEW(is_dominated, problem->type_count))
        return false;
    /* From the end, so that the first of equal types remains. */
    for (uint32_t b = problem->type_count;
         b-- > first && undominated_count <= LIMIT_UNDOMINATED_TYPES;) {
        for (uint32_t a = first; a < problem->type_count && !is_dominated[b]; a++)
            is_dominated[b] = a != b && !is_dominated[a] && can_replace(problem, a, b);
        undominated_count += !is_dominated[b];
    }
    uint32_t count = first;
    for (uint32_t t = first; t < problem->type_count; t++)
        if (!is_dominated[t])
            problem->types[count++] = problem->types[t];
    problem->type_count = count;
    free(is_dominated);
    return true;
}

double count_task_items_per_node(const struct packing_problem *problem,
                                 const struct task_shape *shape, uint32_t type_index) {
    return is_type_allowed(problem, shape->constraint_index, type_index)
               ? count_fitting_pieces(problem->types[type_index].physical, &shape->request)
               : 0;
}

bool packing_problem_build(struct packing_problem *problem, const struct catalog *catalog,
                           const struct settings *settings, const struct workload *workload,
                           struct error *error) {
    const struct constraint_matcher matcher =
        make_constraint_matcher(&workload->tasks, &catalog->spec);
    struct string_table constraint_keys = {};
    *problem = (struct packing_problem){catalog, settings, workload,
                                        .type_count = catalog->spec.type_count};
    bool ok =
        find_shapes(problem, &matcher, &constraint_keys) &&
        ARRAY_NEW(problem->types, problem->type_count) &&
        ARRAY_NEW(problem->is_allowed, (size_t)problem->constraint_count * problem->type_count);
    for (uint32_t t = 0; ok && t < problem->type_count; t++)
        problem->types[t] = make_machine_type(problem, t);
    if (ok)
        match_constraints(problem, &matcher, &constraint_keys);
    ok = ok && remove_dominated_types(problem);
    if (ok)
        match_constraints(problem, &matcher, &constraint_keys);
    for (uint32_t s = 0; ok && s < problem->shape_count; s++)
        for (uint32_t t = 0; t < problem->type_count && !problem->shapes[s].is_runnable; t++)
            problem->shapes[s].is_runnable =
                count_task_items_per_node(problem, &problem->shapes[s], t) > 0;
    string_table_destroy(&constraint_keys);
    return (ok || fail_memory(error)) &&
           (problem->type_count - catalog->existing_row_count <= LIMIT_UNDOMINATED_TYPES ||
            fail(error, "the catalog has more undominated node types than the limit of 2,000; "
                        "select fewer with --catalog-filter"));
}

void packing_problem_destroy(struct packing_problem *problem) {
    free(problem->types);
    free(problem->shapes);
    free(problem->shape_indices);
    free(problem->is_allowed);
    free(problem->classification.class_indices);
    free(problem->classification.item_counts);
    free(problem->relaxed.class_masks);
    free(problem->typical.class_masks);
    *problem = (struct packing_problem){};
}

double get_mix_cost(const struct packing_problem *problem, const uint32_t *counts) {
    /* Prices are integers of millionths, so this sum is exact, and equal costs compare as equal. */
    double cost_ppm = 0;
    for (uint32_t t = 0; t < problem->type_count; t++)
        cost_ppm += counts[t] * round(problem->types[t].price * PPM_SCALE);
    return cost_ppm / PPM_SCALE;
}
