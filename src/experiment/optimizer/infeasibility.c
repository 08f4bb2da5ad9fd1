#include "experiment/optimizer/infeasibility.h"

#include "experiment/optimizer/fleet_text.h"

double get_runnable_fraction(const struct packing_problem *problem, bool is_weighted_by_work) {
    const struct tasks *tasks = &problem->workload->tasks;
    double total = 0;
    double runnable = 0;
    for (uint32_t task = 0; task < tasks->count; task++) {
        const double weight =
            is_weighted_by_work ? (double)tasks->duration_ms[task] * tasks->millicores[task] : 1;
        total += weight;
        runnable += problem->shapes[problem->shape_indices[task]].is_runnable ? weight : 0;
    }
    return total > 0 ? runnable / total : 1;
}

static void write_name(struct buffer *out, const char *prefix, const struct tasks *tasks,
                       const uint32_t *column, uint32_t task) {
    if (column && column[task] != NO_INDEX)
        buffer_printf(out, "%s%.*s", prefix,
                      STRING_VIEW_ARGS(string_table_get(&tasks->names, column[task])));
}

/* Writes "task 17 (8 cores, 500 GB)". */
static void write_example_task(struct buffer *out, const struct packing_problem *problem,
                               const struct task_shape *shape) {
    const struct tasks *tasks = &problem->workload->tasks;
    const uint32_t task = shape->first_task;
    const struct request *request = &shape->request;
    const int64_t *labels = tasks->id && tasks->id[task] != NO_LABEL ? tasks->id : tasks->job;
    char digits[24];
    if (labels && labels[task] != NO_LABEL)
        buffer_printf(out, "%s %.*s (", labels == tasks->id ? "task" : "job",
                      STRING_VIEW_ARGS(get_label_text(&tasks->names, labels[task], digits)));
    else
        buffer_printf(out, "the task that arrives at %s (",
                      format_seconds(ms_to_seconds(tasks->arrival_ms[task])).text);
    buffer_printf(out, "%g core%s, %s GB", (double)request->millicores / CORE_MILLI,
                  request->millicores == CORE_MILLI ? "" : "s",
                  format_amount((double)request->memory_mib / GB_MIB).text);
    if (request->milligpus)
        buffer_printf(out, ", %g GPU%s", (double)request->milligpus / GPU_MILLI,
                      request->milligpus == GPU_MILLI ? "" : "s");
    write_name(out, " of model ", tasks, request->milligpus ? tasks->gpu_model : nullptr, task);
    buffer_add_string(out, request->piece_count == 1 ? ""
                           : request->is_divisible   ? " per piece"
                                                     : " per node");
    write_name(out, ", in partition ", tasks, tasks->partition, task);
    buffer_add_byte(out, ')');
}

static const char *get_missing_resource(const struct packing_problem *problem,
                                        const struct task_shape *shape) {
    struct resources largest = {-1, -1, -1};
    for (uint32_t t = 0; t < problem->type_count; t++) {
        const struct resources physical = problem->types[t].physical;
        if (is_type_allowed(problem, shape->constraint_index, t))
            largest = (struct resources){MAX(largest.millicores, physical.millicores),
                                         MAX(largest.memory_mib, physical.memory_mib),
                                         MAX(largest.milligpus, physical.milligpus)};
    }
    return largest.millicores < 0                           ? "its partition, GPU model or clock"
           : shape->request.milligpus > largest.milligpus   ? "enough GPUs"
           : shape->request.memory_mib > largest.memory_mib ? "enough memory"
           : shape->request.millicores > largest.millicores ? "enough cores"
                                                            : "all of those resources";
}

void explain_unrunnable_tasks(const struct packing_problem *problem, struct infeasibility *result) {
    struct buffer *cause = &result->cause;
    const struct task_shape *example = nullptr;
    uint32_t task_count = 0;
    for (const struct task_shape *shape = problem->shapes;
         shape < problem->shapes + problem->shape_count; shape++) {
        if (shape->is_runnable)
            continue;
        task_count += shape->task_count;
        example = !example || shape->task_count > example->task_count ? shape : example;
    }
    if (!example)
        return;
    buffer_printf(cause, "%s task%s (%s of the work) fit%s no node type, such as ",
                  format_count(task_count).text, task_count == 1 ? "" : "s",
                  format_percent(1 - get_runnable_fraction(problem, true)).text,
                  task_count == 1 ? "s" : "");
    write_example_task(cause, problem, example);
    buffer_printf(cause, ": none has %s", get_missing_resource(problem, example));
    result->catalog_advice = "add a type that holds such tasks to the catalog";
}

/* Returns the most common shape of the class whose element of `weights` is largest; null if all are
 * 0. */
static const struct task_shape *find_heaviest_shape(const struct packing_problem *problem,
                                                    const double *weights) {
    const struct task_shape *heaviest = nullptr;
    for (const struct task_shape *shape = problem->shapes;
         shape < problem->shapes + problem->shape_count; shape++) {
        const double weight = weights[shape->class_index];
        if (shape->is_runnable && weight > 0 &&
            (!heaviest || weight > weights[heaviest->class_index] ||
             (shape->class_index == heaviest->class_index &&
              shape->task_count > heaviest->task_count)))
            heaviest = shape;
    }
    return heaviest;
}

void explain_saturation(const struct mix_search *search, const struct mix *largest,
                        struct infeasibility *result) {
    struct buffer *cause = &result->cause;
    const struct packing_problem *problem = search->pool->problem;
    const struct replication_set *set = get_mix_runs(search->pool, largest);
    const struct task_shape *shape = find_heaviest_shape(problem, set->probe.overdue_peaks);
    const union metrics *metrics = &set->runs[0];
    bool can_add = false;
    for (uint32_t t = 0; shape && t < problem->type_count; t++)
        can_add |= largest->counts[t] < problem->types[t].max_count &&
                   count_task_items_per_node(problem, shape, t) > 0;
    if (shape && !can_add) {
        buffer_add_string(cause, "no further node may be added that can run ");
        write_example_task(cause, problem, shape);
        buffer_add_string(cause, ", and such tasks are late");
        result->catalog_advice = "raise max_count, or add a type for such tasks to the catalog";
    } else if (metrics->miss_too_slow > 0) {
        buffer_printf(cause, "%s tasks cannot meet their deadlines on these nodes' clocks",
                      format_count(metrics->miss_too_slow).text);
        result->catalog_advice = "add a type with a faster clock to the catalog";
        recommend_later_deadlines(&result->recommendations, problem->settings);
    } else {
        const struct evaluation evaluation =
            evaluate_goal(&search->goal, set, 0, set->requested_count, 0.95);
        buffer_printf(
            cause, "%s has stopped improving with more nodes",
            metric_table[search->goal.constraints[evaluation.violated_index].metric].name);
        if (shape) {
            buffer_add_string(cause, "; the late tasks are like ");
            write_example_task(cause, problem, shape);
        }
        recommend_fewer_restrictions(&result->recommendations, problem->settings);
    }
}

void explain_main_cost(const struct packing_problem *problem, const struct mix *mix,
                       struct buffer *cause) {
    uint32_t main_type = 0;
    for (uint32_t t = 1; t < problem->type_count; t++)
        if (mix->counts[t] * problem->types[t].price >
            mix->counts[main_type] * problem->types[main_type].price)
            main_type = t;
    double weights[MAX_TASK_CLASSES] = {};
    for (uint32_t c = 0; c < problem->classification.class_count; c++)
        weights[c] = problem->relaxed.class_masks[main_type] >> c & 1
                         ? problem->item_prices[c] * problem->peak_item_counts[c]
                         : 0;
    const struct task_shape *shape = find_heaviest_shape(problem, weights);
    buffer_printf(cause, "its largest item is %s x ", format_count(mix->counts[main_type]).text);
    write_row_name(cause, problem->catalog,
                   &problem->catalog->spec.types[problem->types[main_type].row_index]);
    if (shape) {
        buffer_add_string(cause, ", for tasks like ");
        write_example_task(cause, problem, shape);
    }
}

/* Rounds the bound of `constraint` so that it is no tighter, to a value that its option takes. */
static double round_bound(const struct metric_constraint *constraint) {
    if (!constraint->at_most)
        return floor(constraint->bound * PPM_SCALE) / PPM_SCALE;
    const bool is_time = metric_table[constraint->metric].unit == UNIT_TIME;
    const double scale = constraint->bound >= 100 ? 1 : is_time ? 1000 : PPM_SCALE;
    return ceil(constraint->bound * scale) / scale;
}

void recommend_nearest_request(struct infeasibility *result, const struct constraint_set *requested,
                               const struct constraint_set *attained, double budget, double cost) {
    struct recommendation *item = nullptr;
    for (uint32_t i = 0; i < attained->count; i++)
        if (!attained->constraints[i].at_most && attained->constraints[i].bound == 0 &&
            requested->constraints[i].bound > 0)
            return; /* a goal that runs no task is of no use */
    for (uint32_t i = 0; i < attained->count; i++) {
        const struct metric_constraint *constraint = &attained->constraints[i];
        if (!isfinite(constraint->bound) ||
            get_violation(&requested->constraints[i], constraint->bound) <= 0)
            continue;
        if (!item)
            item = add_recommendation(&result->recommendations, RECOMMEND_NEAREST_GOAL, "");
        add_option_change(item,
                          !constraint->at_most ? "target"
                          : i                  ? "max-error-rate"
                                               : "at-most",
                          format_option_value(round_bound(constraint)).text);
    }
    if (budget == 0 || cost <= budget)
        return;
    const struct short_string new_budget = format_option_value(ceil(cost * 100) / 100);
    if (item)
        add_option_change(item, "budget", new_budget.text);
    else
        add_recommendation(&result->recommendations, RECOMMEND_HIGHER_BUDGET, new_budget.text);
}
