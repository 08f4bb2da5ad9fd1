/* `plan report`, and the script that makes reports/. */
#include "report/tiny_workload.h"

static const char *run_report(const char *options) {
    run_ok("plan report %s", options);
    return read_file("report.md");
}

/* Gives two configurations hit rates that move together: the second leads by 1, 2 and 3 points.
 * Their mean is 2 and their deviation 1, so the margin is t(2) / sqrt(3) = 4.3027 / 1.7321 = 2.484.
 */
static void store_paired_results(void) {
    write_tiny_workload();
    run_ok("plan sweep " TINY " --nodes 1,2 --reps 3");
    run_ok("sqlite3 plan.db 'UPDATE stored_result SET hit_rate = 0.2 * (rep + 1) "
           "+ (nodes - 1) * 0.01 * (rep + 1)'");
}

TEST(replay_report_has_findings_and_figures) {
    write_tiny_workload();
    run_ok("plan replay " TINY " --nodes 3");
    const char *text = run_report("");
    assert_contains(text, "## Findings\n\n- On 3 nodes, 75.0% of the 4 tasks met their deadline");
    assert_contains(text, "25.0% of the tasks missed as no\\_taker");
    assert_contains(text, "Demand peaks at 1.33 times the cores");
    assert_contains(text, "Running cost: 3.");
    assert_contains(strstr(text, "- Warning: "), "colour");
    assert_contains(text, "Tasks: 4 over 100 s, from 4 rows.");
    assert_not_contains(text, "confidence interval");
    assert_contains(text, "```sh\nplan replay " TINY " --nodes 3\n```");
    assert_string_equal(run_ok("grep -o 'report-.*svg' report.md"), run_ok("ls *.svg"));
    assert_contains(read_file("report-2-cores.svg"), ">capacity</text>");
}

/* Each of 150 accounts has one task, and account a150 has a second one of another size. */
TEST(group_table_lists_the_largest_groups_of_every_dimension) {
    run_ok(
        "(echo arrival,duration,cores,account; seq -f 0,10,1,a%%g 150; echo 0,10,2,a150) >t.csv");
    write_file("f.csv", "count,cores,memory_gb\n1,2,1\n");
    run_ok("plan replay t.csv --fleet f.csv --deadlines off");
    const char *text = run_report("");
    assert_string_equal(run_ok("grep -c '^| account' report.md"), "16\n");
    assert_contains(text, "| a150 ");
    assert_contains(text, "| job\\_size ");
    assert_contains(text, "omits the 134 groups");
}

TEST(replay_report_omits_what_does_not_apply) {
    write_file("t.csv", "arrival,duration\n0,10\n0,10\n");
    write_file("f.csv", "count,cores,memory_gb\n1,1,1\n");
    run_ok("plan replay t.csv --fleet f.csv --deadlines off");
    const char *text = run_report("");
    assert_contains(text, "- 1 task could not start at once.\n");
    assert_not_contains(text, "core-sizes");
    assert_not_contains(text, "memory\\_utilization");
}

TEST(late_tasks_are_not_counted_as_tasks_that_ran) {
    const char *options =
        "--workload accp --length 3m --fleet desktop --nodes 150 --duration-error 0.5";
    assert_contains(run_ok("plan sweep %s --reps 1 --metric wait_p95", options),
                    "counts only the tasks that were on time");
    run_ok("plan replay %s", options);
    assert_contains(run_report(""), "The tasks that were on time waited");
}

TEST(sweep_report_finds_plateau) {
    write_tiny_workload();
    run_ok("plan sweep " TINY " --nodes 1:6:1");
    const char *text = run_report("");
    assert_contains(text, "Hit rate: highest at 100%, with nodes 4; lowest at 25.0%, with nodes 1. "
                          "2 other configurations do not differ significantly");
    assert_contains(text, "a paired change of +75.0 points. It levels off at 4,");
    assert_contains(text, "Running cost: lowest at 1, with nodes 1; highest at 6, with nodes 6.");
    assert_not_contains(text, "unfinished");
    assert_contains(run_report("--metric cost"), "## Recommendation\n\n**Running cost: ");
    assert_contains(run_report("--metric error_rate"), "no run has a value");
    run_fails(2, "did you mean cost", "plan report --metric cots");
}

TEST(differences_are_paired) {
    store_paired_results();
    assert_contains(
        run_report("--metric hit_rate"),
        "+2.0 points (95% confidence interval -0.48 points to 4.5 points, so not significant)");
    const char *json = run_ok("plan query paired_difference --json");
    assert_near(get_json_number(json, "difference"), 0.02, 1e-12);
    assert_near(get_json_number(json, "high"), 0.02 + 0.02484, 1e-5);
}

TEST(dependent_defaults_are_not_factors) {
    run_ok("plan sweep --workload accp --length 2m --nodes 50,100 --policy cooperative,random");
    const char *text = run_report("");
    assert_contains(text, "Effect of the policy, which is largest with nodes ");
    assert_contains(text, "Paired with that, ");
    assert_contains(text, "changing along with these: attempts");
    assert_not_contains(text, "Effect of the requests");
    assert_contains(run_ok("cat report-*-hit-running.svg"), "policy random, nodes 50");
}

TEST(effect_is_reported_where_largest) {
    run_ok("plan sweep --workload accp --length 2m --nodes 500 --deadlines off --saboteurs 0,0.3 "
           "--verify none,majority");
    const char *text = run_report("");
    assert_contains(text, "**Error rate: lowest at 0%, with saboteurs 0,");
    assert_contains(
        text,
        "Effect of the verification method, which is largest with saboteurs 0.3: majority gives");
}

TEST(unfinished_configs_are_marked_and_never_best) {
    write_tiny_workload();
    run_ok("plan sweep " TINY " --nodes 1:4:1 --reps 2");
    run_ok("sqlite3 plan.db 'DELETE FROM stored_run WHERE cell = 2 OR run = (SELECT max(run) FROM "
           "stored_run WHERE cell = 3); UPDATE stored_cell SET reps = cell - 2 WHERE cell >= 2'");
    const char *text = run_report("");
    assert_contains(text, "unfinished: 2 of its 4 configurations");
    assert_contains(text, "0 (unfinished)");
    assert_contains(text, "1 (unfinished)");
    assert_contains(text, "highest at 50.0%, with nodes 2");
    assert_contains(run_ok("plan query grid"), "1.000*");
    run_ok("sqlite3 plan.db 'DELETE FROM stored_run; UPDATE stored_cell SET reps = 0'");
    assert_contains(run_report(""), "unfinished: 4 of its 4 configurations");
}

TEST(size_report_has_answer_bottleneck_and_cost) {
    write_tiny_workload();
    write_file("costly.csv", "cores,memory_gb,share,price_per_hour\n2,1,1,72\n");
    run_ok("plan size " TINY " --target 0.7");
    const char *text = run_report("");
    assert_contains(text, "hit rate at least 70%: 3 nodes are enough, and reach 75.0%; the "
                          "largest count that failed is 2.");
    assert_contains(text, "For hit rate by work at least 70%: 3 nodes");
    assert_contains(text, "the bottleneck is cpu");
    assert_contains(text, "Running them costs 3.");
    run_ok(
        "plan size tasks.csv --fleet costly.csv,fleet.csv --sites 1 --metric hit_rate --target 1");
    assert_contains(run_report(""), "The cheapest fleet is fleet.csv, at 4 nodes.");
    run_fails(3, "memory", "plan size --workload accp --length 2m --target 0.95");
    assert_contains(strstr(run_report(""), "no number of nodes is enough"), "more memory");
    run_ok("sqlite3 plan.db 'DELETE FROM stored_sizing'");
    assert_contains(run_report(""), "This search is unfinished");
}

TEST(search_limit_is_not_reported_as_infeasible) {
    write_tiny_workload();
    run_fails(3, "--max-nodes", "plan size " TINY " --target 1 --max-nodes 2");
    const char *text = run_report("");
    assert_contains(text,
                    "no count tried is enough, up to 2 nodes. The best of them is about 50.0%.");
    assert_not_contains(text, "no number of nodes");
}

TEST(input_section_names_first_config_when_load_varies) {
    run_ok("plan sweep --workload accp --length 1m --nodes 9 --load 1,2 --reps 1");
    assert_contains(run_report(""), "in the first replication of the first configuration");
    run_ok("plan sweep --workload accp --length 1m --nodes 8,9 --reps 1");
    assert_contains(run_report(""), "in the first replication.");
}

TEST(experiments_are_chosen_by_number_or_name) {
    write_tiny_workload();
    run_fails(1, "run 'plan replay' first", "plan report");
    run_ok("for n in 1 2 3; do plan replay " TINY " --nodes $n --name \"a, $((n %% 2))\"; done");
    assert_contains(run_report(""), "On 3 nodes");
    assert_contains(run_report("--experiment 'a, 0'"), "On 2 nodes");
    assert_contains(run_report("--experiment 'a, 1'"), "On 3 nodes");
    const char *text = run_report("--experiment 3,1 --experiment 3");
    assert_contains(strstr(text, "On 3 nodes"), "On 1 node,");
    assert_not_contains(text, "On 2 nodes");
    assert_string_equal(run_ok("plan report --all; grep -c '^### Findings' report.md"), "3\n");
    run_fails(1, "no experiment '4'", "plan report --experiment 4");
}

TEST(intro_placeholders_are_filled_from_database) {
    write_tiny_workload();
    run_ok("plan replay " TINY " --nodes 3 --name '*x*'");
    write_file("intro.md", "\xef\xbb\xbf**{{percent SELECT hit_rate\r\nFROM runs}}** in "
                           "{{ time SELECT makespan FROM runs }}\r\n{{SELECT 12000}} "
                           "{{SELECT name FROM experiments}}{{check SELECT hits = 3 FROM runs}}");
    const char *text = run_report("--title Mine --intro intro.md");
    assert_contains(text, "# Mine\n\n**75.0%** in 100 s\n12,000 \\*x\\*\n\n## Recommendation");
    static const char *const cases[][2] = {
        {"{{check SELECT hits = 4 FROM runs}}", "bad.md:2: the check does not hold"},
        {"{{SELECT error_rate FROM runs}}", "gives NULL"},
        {"{{SELECT 1 UNION SELECT 2}}", "must give one value"},
        {"{{DELETE FROM stored_run}}", "may only read"},
        {"{{SELECT 1", "has no }}"}};
    for (size_t i = 0; i < 5; i++) {
        write_file("bad.md", format_text("\n%s", cases[i][0]));
        run_fails(1, cases[i][1], "plan report --intro bad.md");
        assert_string_equal(read_file("report.md"), text);
    }
}

TEST(output_is_atomic_and_replaces_no_input) {
    write_tiny_workload();
    write_file("intro.md", "Mine.\n");
    run_ok("cp tasks.csv t.md; cp tasks.csv r-2-cores.svg; plan replay t.md; "
           "plan replay r-2-cores.svg; plan replay " TINY " --nodes 3");
    const char *before = run_ok("ls -A; cat * | cksum");
    run_fails(2, "would be replaced", "plan report -o plan.db");
    run_fails(2, "would be replaced", "plan report -o fleet.csv");
    run_fails(2, "would be replaced", "plan report -o ./t.md");
    run_fails(2, "would be replaced", "plan report -o r.md");
    run_fails(2, "would be replaced", "plan report -o intro.md --intro intro.md");
    run_fails(2, "must name a file", "plan report -o .");
    run_fails(1, "cannot write", "ulimit -f 6; plan report");
    assert_string_equal(run_ok("ls -A; cat * | cksum"), before);
    run_ok("plan report -o 'new/directory/a (b).md'");
    assert_contains(read_file("new/directory/a (b).md"), "](a%20%28b%29-2-cores.svg)");
    assert_true(file_exists("new/directory/a (b)-2-cores.svg"));
}

TEST(user_text_is_escaped) {
    write_tiny_workload();
    run_ok("cp fleet.csv '<b>|[x](y)&.csv'; plan sweep tasks.csv --nodes 1 --name '<i>\n```\n# h' "
           "--fleet 'fleet.csv,<b>|[x](y)&.csv'");
    assert_contains(run_report(""), "| &#60;b&#62;\\|\\[x\\](y)&#38;.csv |");
    const char *prose = run_ok("sed '/^````sh/,/^````$/d' report.md");
    assert_not_contains(prose, "<");
    assert_not_contains(prose, "\n# h");
    assert_contains(run_ok("cat *.svg"), "&#60;b&#62;|[x](y)&#38;.csv");
    assert_not_contains(run_ok("cat *.svg"), "<b>");
}

TEST(study_script_writes_no_local_paths) {
    run_ok("mkdir -p reports/studies traces real/set; cp \"$SOURCE\"/reports/make.sh reports/");
    write_file("real/set/t.csv", "arrival,duration\n0,1\n");
    write_file("traces/sample.csv", "");
    write_file("reports/studies/a.sh", "need_trace traces/set\nplan replay traces/set\nreport\n");
    write_file("reports/studies/a.md", "Of {{SELECT tasks FROM runs}} task.\n");
    write_file("reports/studies/b.sh", "need_trace traces/absent\nfalse\n");
    write_file("reports/a-9-stale.svg", "");
    run_ok("PLAN=$(command -v plan) PLAN_TRACES=$PWD/real reports/make.sh");
    assert_contains(read_file("reports/a.md"), "Of 1 task.");
    assert_contains(read_file("reports/a.md"), "\nplan replay traces/set\n");
    assert_false(file_exists("reports/a-9-stale.svg"));
    write_file("reports/studies/b.sh", "plan replay absent\ntrue\n");
    run_fails(1, "absent", "PLAN=$(command -v plan) reports/make.sh b");
}

TEST(report_opens_with_question_verdict_and_caveats) {
    write_tiny_workload();
    write_file("tasks.csv", "arrival,duration,memory_gb,cut_short\n0,100,1,1\n0,100,3,0\n");
    const char *terminal = run_ok("plan replay " TINY " --nodes 2 --uptime 1h --replicas 5");
    assert_contains(terminal, "50.0% of the work was still running at trace end");
    const char *text = run_report("");
    assert_contains(text,
                    "# How does tasks.csv fare on 2 nodes of the fleet fleet.csv?\n\n"
                    "## Recommendation\n\n**This fleet is not sufficient: 50.0% of the tasks");
    const char *caveats = strstr(text, "## Caveats");
    assert_contains(caveats, "- 50.0% of the work was still running at trace end");
    assert_contains(caveats, "--replicas has no effect");
    assert_contains(caveats, "## Findings");
    assert_contains(text, "```sh\nprintf '%s\\n' cores,memory_gb,ghz");
}

TEST(idle_capacity_is_measured_from_use) {
    /* Demand exceeds the node's 1 GB, but the larger task never runs. */
    write_file("tasks.csv", "arrival,duration,memory_gb\n0,100,0.25\n0,100,5\n");
    write_file("fleet.csv", "cores,memory_gb\n2,1\n");
    run_ok("plan size " TINY " --metric hit_rate --target 0.5");
    assert_contains(run_report(""),
                    "At peak use, 50.0% of the cores and 75.0% of the memory stayed idle.");
}

TEST(size_distribution_has_cumulative_fractions) {
    write_file("tasks.csv",
               "arrival,duration,cores,memory_gb\n0,1,0.5,0\n0,1,1,2\n0,1,3,2.01\n0,1,1,6\n");
    write_file("fleet.csv", "count,cores,memory_gb\n3,1,2\n1,4,8\n");
    run_ok("plan replay " TINY);
    assert_string_equal(
        run_ok("sqlite3 plan.db 'SELECT resource, size, task_fraction, node_fraction FROM "
               "size_distribution'"),
        "cores|0.5|0.25|0.0\ncores|1.0|0.75|0.75\ncores|3.0|1.0|0.75\ncores|4.0|1.0|1.0\n"
        "memory_gb|0.0|0.25|0.0\nmemory_gb|2.0|0.5|0.75\nmemory_gb|2.5|0.75|0.75\n"
        "memory_gb|6.0|1.0|0.75\nmemory_gb|8.0|1.0|1.0\n");
    assert_contains(run_report(""), "memory-sizes.svg");
}

TEST(figures_show_the_answer_and_calendar_dates) {
    write_tiny_workload();
    write_file("tasks.csv", "arrival,duration\n2024-02-27T00:00:00,60\n2024-02-27T00:00:00,"
                            "60\n2024-02-29T00:00:00,60\n2024-03-03T00:00:00,60\n");
    run_ok("plan size " TINY " --metric hit_rate --target 1; plan report");
    assert_contains(run_ok("cat *-search.svg"), ">2 nodes</text>");
    assert_contains(run_ok("cat *-cores.svg"), ">29 Feb</text>");
}

TEST(figures_option_keeps_the_named_figures) {
    write_tiny_workload();
    run_ok("plan replay " TINY " --nodes 3");
    assert_not_contains(run_report("--figures none"), "Figures");
    assert_contains(run_report("--figures misses,cores"), "](report-2-misses.svg)");
    assert_string_equal(run_ok("ls *.svg"), "report-1-cores.svg\nreport-2-misses.svg\n");
    run_fails(2, "did you mean misses", "plan report --figures mises");
}

TEST(html_report_is_one_escaped_page) {
    write_tiny_workload();
    write_file("intro.md",
               "A **claim** on {{SELECT name FROM experiments}}.\n\n| a |\n|---|\n| 1 |\n");
    run_ok("plan replay " TINY
           " --nodes 3 --name '<script>'; mkdir out; plan report --intro intro.md -o out/r.html");
    const char *page = read_file("out/r.html");
    assert_string_equal(run_ok("ls out"), "r.html\n");
    assert_contains(page, "<p>A <strong>claim</strong> on &lt;script&gt;.</p>\n<table>");
    assert_contains(page, "<p class=\"verdict\">This fleet is not sufficient");
    assert_contains(page, "<figure>\n<svg ");
    assert_not_contains(page, "<script");
    assert_not_contains(page, "src=");
    assert_not_contains(page, "href=");
}

TEST(machine_scale_is_sweepable) {
    const char *trace = "\"$SOURCE\"/traces/synthetic-accp-sample.csv.gz --nodes 300";
    run_ok(
        "cat \"$SOURCE\"/traces/synthetic-accp-sample.csv.gz | plan sweep - --nodes 300 --reps 1 "
        "--fleet accp,google-2011 --machine-memory 16,64 --machine-cores 16:32:16");
    assert_near(query_number("SELECT count(DISTINCT work_hit_rate) FROM runs WHERE fleet = 'accp'"),
                4, 0);
    assert_contains(run_report(""), "depend on the cores of Google's largest machine, the memory");
    for (int i = 0; i < 4; i++) {
        const char *fleet = i < 2 ? "accp" : "google-2011";
        const int memory_gb = i % 2 ? 16 : 64;
        const char *json = run_ok(
            "plan replay %s --db other.db --json --fleet %s --machine-memory %d --machine-cores 16",
            trace, fleet, memory_gb);
        const char *query =
            "SELECT %s FROM runs WHERE fleet = '%s' AND machine_memory = %d AND machine_cores = 16";
        assert_near(query_number(query, "hits", fleet, memory_gb), get_json_number(json, "hits"),
                    0);
        assert_near(query_number(query, "fleet_memory_gb", fleet, memory_gb),
                    get_json_number(json, "fleet_memory_gb"), 1e-6);
    }
    run_fails(2, "--by-window takes one value",
              "plan size %s --target 0.5 --machine-memory 8,9 --by-window 1h", trace);
}

/* Partition a's two tasks wait 0 s and 100 s on one node, and b's eight never wait. So the mean
 * wait on one node is 50 s in the worst partition, and only 10 s overall. */
TEST(search_figure_shows_the_worst_group) {
    run_ok("(echo arrival,duration,partition; echo 0,100,a; echo 0,100,a; seq 8 | sed "
           "'s/$/000,1,b/') >t.csv");
    write_file("f.csv", "count,cores,memory_gb\n1,1,1\n");
    run_ok("plan size t.csv --fleet f.csv --deadlines off --metric wait_mean --at-most 30s --per "
           "partition");
    assert_contains(run_report("--figures search"), "30 s in every partition: 2 nodes are enough");
    const char *figure = read_file("report-1-search.svg");
    assert_contains(figure, "Mean wait of the worst partition by number of nodes");
    assert_contains(figure, ">50 s</text>");
}

TEST(tables_omit_what_does_not_apply) {
    write_file("t.csv", "arrival,duration\n0,100\n0,100\n");
    write_file("f.csv", "count,cores,memory_gb\n1,1,1\n");
    run_ok("plan sweep t.csv --fleet f.csv --deadlines off --nodes 1,2");
    run_ok("plan replay t.csv --fleet f.csv --deadlines off");
    const char *text = run_report("--all");
    assert_not_contains(text, "replication");
    assert_not_contains(text, "GB-hours");
    assert_not_contains(text, "hit\\_rate");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(replay_report_has_findings_and_figures),
        IN_SCRATCH(group_table_lists_the_largest_groups_of_every_dimension),
        IN_SCRATCH(replay_report_omits_what_does_not_apply),
        IN_SCRATCH(late_tasks_are_not_counted_as_tasks_that_ran),
        IN_SCRATCH(sweep_report_finds_plateau),
        IN_SCRATCH(differences_are_paired),
        IN_SCRATCH(dependent_defaults_are_not_factors),
        IN_SCRATCH(effect_is_reported_where_largest),
        IN_SCRATCH(unfinished_configs_are_marked_and_never_best),
        IN_SCRATCH(size_report_has_answer_bottleneck_and_cost),
        IN_SCRATCH(search_limit_is_not_reported_as_infeasible),
        IN_SCRATCH(input_section_names_first_config_when_load_varies),
        IN_SCRATCH(experiments_are_chosen_by_number_or_name),
        IN_SCRATCH(intro_placeholders_are_filled_from_database),
        IN_SCRATCH(output_is_atomic_and_replaces_no_input),
        IN_SCRATCH(user_text_is_escaped),
        IN_SCRATCH(study_script_writes_no_local_paths),
        IN_SCRATCH(report_opens_with_question_verdict_and_caveats),
        IN_SCRATCH(idle_capacity_is_measured_from_use),
        IN_SCRATCH(size_distribution_has_cumulative_fractions),
        IN_SCRATCH(figures_show_the_answer_and_calendar_dates),
        IN_SCRATCH(figures_option_keeps_the_named_figures),
        IN_SCRATCH(html_report_is_one_escaped_page),
        IN_SCRATCH(search_figure_shows_the_worst_group),
        IN_SCRATCH(tables_omit_what_does_not_apply),
        IN_SCRATCH(machine_scale_is_sweepable),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
