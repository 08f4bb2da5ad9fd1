/* Changes to a command that remove the cause of its misses. Each is an option and its value, so
 * that the summaries can print it as a command. tests/report/test_recommendations.c follows every
 * one. */
#ifndef PLAN_EXPERIMENT_SIZING_RECOMMENDATION_H
#define PLAN_EXPERIMENT_SIZING_RECOMMENDATION_H

#include "experiment/sizing/diagnosis.h"

/* X(name, the option that it changes or "" if that varies, an imperative phrase) */
#define RECOMMENDATION_TABLE(X)                                                                    \
    X(DESKTOP_FLEET, "fleet", "use today's PCs, which are larger")                                 \
    X(LARGER_NODES, "fleet", "use nodes that hold every task")                                     \
    X(LATER_DEADLINES, "deadline-scale", "allow later deadlines")                                  \
    X(NO_HOP_TIME, "hop-time", "remove the transfer time between sites")                           \
    X(ONE_SITE, "sites", "put all nodes in one site")                                              \
    X(FULL_TOLERANCE, "tolerance", "let every node accept others' tasks")                          \
    X(UNLIMITED_ATTEMPTS, "attempts", "let a task ask any number of nodes")                        \
    X(UNLIMITED_QUEUES, "queue-limit", "let queues grow")                                          \
    X(NO_USER_JOB_LIMIT, "max-jobs-per-user", "lift the limit on each user's jobs")                \
    X(NO_USER_CORE_LIMIT, "max-cores-per-user", "lift the limit on each user's cores")             \
    X(BACKFILL, "backfill", "let later tasks fill the gaps")                                       \
    X(RESUBMISSION, "on-loss", "resubmit the tasks that are lost")                                 \
    X(MORE_RETRIES, "retries", "allow more retries")                                               \
    X(LOWER_DURATION_ERROR, "duration-error", "predict durations more accurately")                 \
    X(NO_VOTE_FLOOR, "vote-floor", "count the votes of all nodes")                                 \
    X(HIGHER_MAX_REPLICAS, "max-replicas", "allow more replicas per vote")                         \
    X(VERIFICATION, "verify", "let replicas vote on each result")                                  \
    X(MORE_REPLICAS, "replicas", "send more replicas of each task")                                \
    X(LOWER_TARGET, "target", "accept a lower target")                                             \
    X(RUNNABLE_TASKS_ONLY, "target", "count only the tasks that can run")                          \
    X(HIGHER_LIMIT, "at-most", "accept a higher limit")                                            \
    X(HIGHER_ERROR_LIMIT, "max-error-rate", "accept a higher error rate")                          \
    X(NEAREST_GOAL, "", "accept the nearest feasible answer")                                      \
    X(HIGHER_BUDGET, "budget", "raise the budget")                                                 \
    X(HIGHER_MAX_NODES, "max-nodes", "search further")                                             \
    X(MORE_REPLICATIONS, "reps", "narrow the interval")

#define RECOMMENDATION_KIND(name, ...) RECOMMEND_##name,
enum recommendation_kind { RECOMMENDATION_TABLE(RECOMMENDATION_KIND) RECOMMENDATION_KIND_COUNT };

struct option_change {
    const char *option; /* without dashes */
    struct short_string value;
};

/* A fleet file with one row of `node`, or with one per GPU model. */
struct recommended_fleet {
    struct node_shape node; /* in whole cores and GB; all 0 for no file */
    bool is_volunteer;
    struct gpu_model_cover gpu_models;
};

constexpr size_t MAX_OPTION_CHANGES = 4;

struct recommendation {
    struct option_change changes[MAX_OPTION_CHANGES]; /* which only help together */
    size_t change_count;
    char text[160];
    struct recommended_fleet fleet; /* the content of the file that the first change names */
};

constexpr size_t MAX_RECOMMENDATIONS = 3;

/* Zero-initialize. */
struct recommendation_list {
    struct recommendation items[MAX_RECOMMENDATIONS];
    size_t count;
};

/* Recommends `value` for the option of `kind`. Returns nullptr, and adds nothing, if `list` is full
 * or already changes that option. */
struct recommendation *add_recommendation(struct recommendation_list *list,
                                          enum recommendation_kind kind, const char *value);

/* Adds a further change to `recommendation`, unless that is nullptr. */
void add_option_change(struct recommendation *recommendation, const char *option,
                       const char *value);

/* `number` in the shortest form that an option takes. */
struct short_string format_option_value(double number);

/* Adds a recommendation for `cause`, unless only more nodes would help. `metrics` are those of the
 * diagnosed run of `config`. */
void recommend_for_cause(struct recommendation_list *list, enum miss_cause cause,
                         const struct diagnosis *diagnosis, const struct run_config *config,
                         const union metrics *metrics);

/* Recommends lifting a setting that keeps tasks from free nodes, if there is one. */
void recommend_fewer_restrictions(struct recommendation_list *list,
                                  const struct settings *settings);

/* Recommends backfill, if it is off. */
void recommend_backfill(struct recommendation_list *list, const struct settings *settings);

/* Recommends that tasks not travel between sites. Returns false if they never do. */
bool recommend_no_hops(struct recommendation_list *list, const struct run_config *config);

/* Recommends twice the time from arrival to deadline. Returns false if there are no deadlines. */
bool recommend_later_deadlines(struct recommendation_list *list, const struct settings *settings);

/* Recommends voting to lower `error_rate`, unless wrong results would win the votes. */
void recommend_verification(struct recommendation_list *list, const struct settings *settings,
                            double error_rate);

/* Writes "TEXT (--option value)" for each item of `list`, after "; " unless `out` is empty. */
void write_recommendations(struct buffer *out, const struct recommendation_list *list);

#endif
