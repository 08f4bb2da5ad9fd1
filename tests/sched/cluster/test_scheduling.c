/* Small schedules that are worked by hand. */
#include "support/support.h"

/* Replays `tasks` on `fleet`, and returns each task as "NODES@START", or as its outcome if it
 * missed. The JSON result is left in result.json. */
static const char *get_schedule(const char *tasks, const char *fleet, const char *flags) {
    write_file("tasks.txt", tasks);
    write_file("fleet.csv", fleet);
    return run_ok(
        "plan replay tasks.txt --fleet fleet.csv --tasks-out out.csv --json %s > result.json;"
        "awk -F, 'NR > 1 { gsub(\" \", \"+\", $12); printf \"%%s%%s\", (NR > 2 ? \" \" : \"\"),"
        " $11 == \"hit\" ? $12 \"@\" $9 + 0 : $11 }' out.csv",
        flags);
}

static double get_metric(const char *name) {
    return get_json_number(read_file("result.json"), name);
}

#define ONE_NODE "cores,memory_gb\n4,16\n"
#define TWO_NODES "count,cores,memory_gb\n2,4,16\n"
#define NO_DEADLINES "--deadlines off "

TEST(each_backfill_rule_protects_other_tasks) {
    /* Task 3 fits beside task 1's reservation but not task 2's. Task 4 delays nobody. */
    const char *tasks = "arrival,duration,cores\n0,100,2\n1,100,3\n2,100,4\n3,500,1\n4,50,1\n";
    const char *const cases[][2] = {{"off", "0@0 0@100 0@200 0@300 0@300"},
                                    {"easy", "0@0 0@100 0@503 0@3 0@4"},
                                    {"conservative", "0@0 0@100 0@200 0@300 0@4"},
                                    {"slurm", "0@0 0@100 0@200 0@300 0@4"},
                                    {"greedy", "0@0 0@100 0@503 0@3 0@4"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(
            get_schedule(tasks, ONE_NODE, format_text(NO_DEADLINES "--backfill %s", cases[i][0])),
            cases[i][1]);
    tasks = "arrival,duration,cores\n0,100,2\n1,100,3\n2,500,1\n";
    assert_string_equal(get_schedule(tasks, ONE_NODE, NO_DEADLINES "--backfill conservative"),
                        "0@0 0@100 0@2");
    assert_string_equal(get_schedule(tasks, ONE_NODE, NO_DEADLINES "--backfill slurm"),
                        "0@0 0@100 0@100");
}

TEST(backfill_knows_only_the_time_limit) {
    const char *tasks =
        "arrival,duration,cores,time_limit\n0,100,3,100\n1,100,4,100\n2,10,1,1000\n";
    assert_string_equal(get_schedule(tasks, ONE_NODE, NO_DEADLINES), "0@0 0@100 0@200");
    assert_string_equal(get_schedule(tasks, ONE_NODE, NO_DEADLINES "--runtime-estimate exact"),
                        "0@0 0@100 0@2");
}

TEST(placement_rules_choose_their_nodes) {
    const char *fleet = "cores,memory_gb\n4,16\n2,16\n8,16\n";
    const char *task = "arrival,duration,cores\n0,10,2\n";
    assert_string_equal(get_schedule(task, fleet, "--policy first-fit"), "0@0");
    assert_string_equal(get_schedule(task, fleet, "--policy best-fit"), "1@0");
    assert_string_equal(get_schedule(task, fleet, "--policy spread"), "2@0");
}

TEST(fit_is_strict_and_fragmentation_is_counted) {
    assert_string_equal(
        get_schedule("arrival,duration,cores,nodes\n0,100,3,1\n0,100,3,1\n1,10,2,1\n"
                     "2,10,2,2\n3,10,5,1\n4,10,12,3\n",
                     TWO_NODES, NO_DEADLINES "--policy first-fit"),
        "0@0 1@0 0@100 0+1@2 too_big no_taker");
    assert_near(get_metric("queued_tasks"), 1, 0);
    assert_near(get_metric("fragmented_tasks"), 1, 0);
}

TEST(a_fraction_of_a_gpu_needs_one_device) {
    assert_string_equal(get_schedule("arrival,duration,cores,gpus\n0,100,1,0.6\n0,200,1,0.6\n"
                                     "1,10,1,0.7\n2,10,1,0.4\n3,10,1,3\n",
                                     "cores,memory_gb,gpus\n8,16,2\n", NO_DEADLINES),
                        "0@0 0@0 0@100 0@2 too_big");
    assert_near(get_metric("gpu_utilization"), (60 + 120 + 7 + 4) / 400.0, 1e-9);
}

TEST(partitions_and_gpu_models_restrict_nodes_and_queue_apart) {
    assert_string_equal(
        get_schedule("arrival,duration,cores,partition,gpus,gpu_model\n0,100,4,a,,\n1,10,4,a,,\n"
                     "2,10,1,b,1,T4|A100\n3,10,1,b,1,V100\n4,10,1,c,,\n",
                     "cores,memory_gb,partition,gpus,gpu_model\n4,16,a,0,\n4,16,b,1,A100\n",
                     NO_DEADLINES "--backfill off"),
        "0@0 0@100 1@2 too_big too_big");
}

TEST(a_task_leaves_the_queue_when_it_cannot_meet_its_deadline) {
    assert_string_equal(get_schedule("arrival,duration,cores,deadline\n0,100,3,100\n1,10,4,60\n"
                                     "2,10,1,500\n3,10,4,110\n4,10,1,8\n",
                                     ONE_NODE, "--backfill off"),
                        "0@0 no_taker 0@50.001 0@100 too_slow");
}

TEST(queue_orders_rank_the_waiting_tasks) {
    const char *tasks = "arrival,duration,cores,priority,user\n0,3600,4,0,ann\n1,300,4,1,ann\n"
                        "2,200,4,5,ann\n3,100,4,0,bob\n";
    const char *const cases[][2] = {{"fcfs", "0@0 0@3600 0@3900 0@4100"},
                                    {"priority", "0@0 0@3800 0@3600 0@4100"},
                                    {"sjf", "0@0 0@3900 0@3700 0@3600"},
                                    {"fairshare", "0@0 0@3900 0@3700 0@3600"},
                                    {"fairshare --fairshare-weight 0", "0@0 0@3800 0@3600 0@4100"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(get_schedule(tasks, ONE_NODE,
                                         format_text(NO_DEADLINES "--queue-order %s", cases[i][0])),
                            cases[i][1]);
    assert_string_equal(
        get_schedule("arrival,duration,cores,qos\n0,10,4,low\n1,10,4,low\n2,10,4,high\n", ONE_NODE,
                     NO_DEADLINES "--queue-order fairshare --qos-order 'low|high'"),
        "0@0 0@20 0@10");
}

TEST(user_limits_hold_jobs_without_blocking_others) {
    const char *tasks = "arrival,duration,cores,user\n0,100,1,ann\n1,10,2,ann\n2,10,1,bob\n";
    assert_string_equal(
        get_schedule(tasks, ONE_NODE, NO_DEADLINES "--backfill off --max-jobs-per-user 1"),
        "0@0 0@100 0@2");
    assert_string_equal(
        get_schedule(tasks, ONE_NODE, NO_DEADLINES "--backfill off --max-cores-per-user 1"),
        "0@0 0@100 0@2");
    assert_near(get_metric("user_limited_tasks"), 1, 0);
    assert_near(get_metric("fragmented_tasks"), 0, 0);
}

TEST(user_limits_are_named_as_the_cause_of_waits_and_misses) {
    write_file("jobs.csv", "arrival,duration,user,count\n0,100,ann,10\n");
    write_file("nodes.csv", "count,cores,memory_gb\n1,8,16\n");
#define LIMITED " jobs.csv --fleet nodes.csv --max-jobs-per-user 1 "
    const char *summary = run_ok("plan replay" LIMITED NO_DEADLINES "| tr -s ' \\n' ' '");
    assert_contains(summary, "Most waits begin at a per-user limit");
    assert_contains(summary, "0 for a shortage of capacity, 0 for fragmentation, 9 for a per-user");
    assert_contains(summary, "lift the limit on each user's jobs");
    assert_contains(run_ok("plan report; cat report.md"), "A per-user limit held 9.");
    assert_contains(run_ok("plan replay" LIMITED "--deadlines on | tr -s ' \\n' ' '"),
                    "mostly because of a per-user limit.");
    run_fails(3, "a per-user limit holds 90",
              "plan size" LIMITED NO_DEADLINES "--metric wait_p95 --at-most 1m");
}

TEST(preemption_evicts_the_lowest_priority_and_restarts_it) {
    assert_string_equal(get_schedule("arrival,duration,cores,priority\n0,100,4,2\n0,100,2,1\n"
                                     "0,100,2,0\n10,20,2,9\n",
                                     TWO_NODES, NO_DEADLINES "--policy first-fit --preemption on"),
                        "0@0 1@0 1@30 1@10");
    assert_near(get_metric("preemptions"), 1, 0);
}

TEST(a_preempted_task_stays_ahead_of_later_ones) {
    assert_string_equal(
        get_schedule("arrival,duration,cores,priority\n0,1000,4,1\n10,5000,2,1\n20,100,2,2\n",
                     ONE_NODE, NO_DEADLINES "--preemption on --backfill off"),
        "0@120 0@1120 0@20");
}

TEST(an_idle_vm_waits_for_the_rest_of_a_multi_node_job) {
    get_schedule("arrival,duration,cores,nodes\n0,100,8,2\n170,100,16,4\n",
                 "cores,memory_gb,vms\n4,16,4\n", NO_DEADLINES "--vm-idle 30s");
    assert_near(get_metric("wait_max"), 60, 0);
    assert_near(get_metric("hit_rate"), 1, 0);
}

TEST(autoscaling_respects_user_limits) {
    const char *tasks = "arrival,duration,cores,user,count\n0,600,4,user1,40\n";
    const char *flags = NO_DEADLINES "--max-jobs-per-user 2";
    get_schedule(tasks, "cores,memory_gb,vms,price_per_hour\n4,16,2,1\n", flags);
    const double expected_cost = get_metric("cost");
    get_schedule(tasks, "cores,memory_gb,vms,price_per_hour\n4,16,50,1\n", flags);
    assert_near(get_metric("cost"), expected_cost, 1e-9);
}

TEST(a_job_that_churn_never_lets_start_is_rejected) {
    assert_string_equal(get_schedule("arrival,duration,cores,nodes\n0,10,800,200\n",
                                     "count,cores,memory_gb\n200,4,16\n",
                                     NO_DEADLINES "--unstable 1 --uptime 1d --downtime 1d"),
                        "no_taker");
}

TEST(autoscaling_starts_only_the_vms_that_pending_tasks_need) {
    assert_string_equal(
        get_schedule("arrival,duration,cores\n0,3600,4\n0,100,2\n1,100,2\n2000,100,4\n",
                     "cores,memory_gb,vms,price_per_hour\n4,16,5,3600\n", NO_DEADLINES),
        "0@0 0@60 0@60 0@2060");
    /* The first VM, and twice another for its start-up, its task and its idle timeout. */
    assert_near(get_metric("cost"), 3600 + 2 * (60 + 100 + 600), 1e-6);
}

TEST(a_batch_job_takes_cores_from_several_nodes) {
    const char *log = "1 0 0 100 3 -1 -1 3 100 -1 1 1 1 -1 1 1 -1 -1\n"
                      "2 1 0 100 5 -1 -1 5 100 -1 1 1 1 -1 1 1 -1 -1\n"
                      "3 2 0 100 8 -1 -1 8 100 -1 1 1 1 -1 1 1 -1 -1\n"
                      "4 3 0 100 9 -1 -1 9 100 -1 1 1 1 -1 1 1 -1 -1\n";
    /* The first fleet is scheduled on its total, and the second node by node. */
    assert_string_equal(get_schedule(log, TWO_NODES, ""), "0@0 0+1@1 1+0@101 no_taker");
    assert_string_equal(
        get_schedule(log, "name,cores,memory_gb\na,4,16\nb,4,16\n", "--policy first-fit"),
        "0@0 0+1@1 0+1@101 no_taker");
    assert_string_equal(get_schedule(log, TWO_NODES, "--pool on"), "0@0 0@1 0@101 no_taker");
}

TEST(a_workflow_pays_transfers_only_between_nodes) {
    const char *tasks =
        "id,arrival,duration,cores,parents\na,0,10,4,\nb,0,10,4,a:5\nc,0,10,4,a:5\n";
    assert_string_equal(get_schedule(tasks, TWO_NODES, NO_DEADLINES "--policy first-fit"),
                        "0@0 0@10 1@15");
}

TEST(replicas_wait_for_distinct_nodes) {
    const char *tasks = "arrival,duration,cores\n0,10,1\n";
    get_schedule(tasks, "count,cores,memory_gb\n3,4,16\n", "--verify majority --policy first-fit");
    assert_near(get_metric("hit_rate"), 1, 0);
    assert_near(get_metric("fairness"), 1, 0);
    assert_string_equal(get_schedule(tasks, TWO_NODES, NO_DEADLINES "--verify majority"),
                        "no_taker");
}

TEST(central_settings_are_refused_by_peer_policies) {
    run_fails(2, "give --policy pack",
              "plan replay --workload accp --policy random --backfill slurm");
    run_fails(2, "give --policy pack",
              "plan replay --workload accp --policy random --queue-order sjf");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(each_backfill_rule_protects_other_tasks),
        IN_SCRATCH(backfill_knows_only_the_time_limit),
        IN_SCRATCH(placement_rules_choose_their_nodes),
        IN_SCRATCH(fit_is_strict_and_fragmentation_is_counted),
        IN_SCRATCH(a_fraction_of_a_gpu_needs_one_device),
        IN_SCRATCH(partitions_and_gpu_models_restrict_nodes_and_queue_apart),
        IN_SCRATCH(a_task_leaves_the_queue_when_it_cannot_meet_its_deadline),
        IN_SCRATCH(queue_orders_rank_the_waiting_tasks),
        IN_SCRATCH(user_limits_hold_jobs_without_blocking_others),
        IN_SCRATCH(user_limits_are_named_as_the_cause_of_waits_and_misses),
        IN_SCRATCH(preemption_evicts_the_lowest_priority_and_restarts_it),
        IN_SCRATCH(a_preempted_task_stays_ahead_of_later_ones),
        IN_SCRATCH(an_idle_vm_waits_for_the_rest_of_a_multi_node_job),
        IN_SCRATCH(autoscaling_respects_user_limits),
        IN_SCRATCH(a_job_that_churn_never_lets_start_is_rejected),
        IN_SCRATCH(autoscaling_starts_only_the_vms_that_pending_tasks_need),
        IN_SCRATCH(a_batch_job_takes_cores_from_several_nodes),
        IN_SCRATCH(a_workflow_pays_transfers_only_between_nodes),
        IN_SCRATCH(replicas_wait_for_distinct_nodes),
        IN_SCRATCH(central_settings_are_refused_by_peer_policies),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
