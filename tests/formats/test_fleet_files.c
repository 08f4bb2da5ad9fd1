/* Fleet files, and Slurm's and Alibaba's descriptions of nodes. */
#include "formats/fleet/fleet_loader.h"

#include "support/support.h"

#include <stdlib.h>

/* Loads `path` with the "name=value" `options`. Returns its node types as "COUNTxCORES/MIB", each
 * followed by any "+GPUS", ":MODEL" and "@PARTITIONS" and by ';'. On failure, returns the message.
 */
static const char *describe_fleet(const char *path, const char *options) {
    struct fleet_spec spec = {};
    struct settings settings;
    struct error error;
    settings_init(&settings);
    assert_succeeds(settings_apply(&settings, options, FROM_WORKLOAD, &error));
    const bool ok = fleet_spec_load(&spec, path, &settings, "", &error);
    struct buffer text = {};
    for (const struct node_type *type = spec.types; ok && type < spec.types + spec.type_count;
         type++) {
        buffer_printf(&text, "%dx%g/%u", (int)type->count, type->millicores.low / 1000.0,
                      type->memory_mib.low);
        if (type->gpus > 0)
            buffer_printf(&text, "+%d", (int)type->gpus);
        if (type->gpu_model != NO_INDEX)
            buffer_printf(&text, ":%.*s",
                          STRING_VIEW_ARGS(string_table_get(&spec.names, type->gpu_model)));
        if (type->partition != NO_INDEX)
            buffer_printf(&text, "@%.*s",
                          STRING_VIEW_ARGS(string_table_get(&spec.names, type->partition)));
        buffer_add_byte(&text, ';');
    }
    const char *description = format_text("%s", ok ? buffer_string(&text) : error.message);
    buffer_destroy(&text);
    fleet_spec_destroy(&spec);
    return description;
}

static const char *describe_text(const char *text, const char *options) {
    write_file("f.txt", text);
    return describe_fleet("f.txt", options);
}

#define assert_fleet(text, expected) assert_string_equal(describe_text(text, ""), expected)
#define assert_fleet_rejected(text, message) assert_contains(describe_text(text, ""), message)

TEST(reads_gpus_partitions_and_units) {
    assert_fleet("count,cores,memory_gb,gpus,gpu_model,partition\n2,2x32,1.5TB,4,a100,gpu "
                 "debug\n1,500m,512Mi,,,\"a,b\"\n",
                 "2x64/1572864+4:a100@gpu debug;1x0.5/512@a b;");
    assert_fleet("vcpus,memory,ghz\n8,16GB,2400MHz\n", "1x8/16384;");
    assert_fleet("cpus,memory_mb\n8,4000\n", "1x8/4000;");
}

TEST(unread_resource_columns_are_errors) {
    assert_fleet_rejected(
        "cores,memory\n8,16\n",
        "f.txt:2: memory '16' has no unit; give --fleet-columns memory_gb=memory");
    assert_fleet_rejected("cores,memory_gb,num_gpu\n8,16,2\n", "--fleet-columns gpus=num_gpu");
    assert_fleet_rejected("cores,memory_gb,gpu_model\n8,16,t4\n", "no gpus");
    assert_fleet_rejected("threads,size\n8,16\n", "--fleet-columns");
}

TEST(fleet_columns_maps_names_and_factors) {
    const char *table = "n,sockets,per_socket,ram,num_gpu\n3,2,8,4096,1\n";
    assert_string_equal(
        describe_text(
            table,
            "fleet-columns=count=n,cores=sockets*per_socket,memory_gb=ram/1024,gpus=num_gpu"),
        "3x16/4096+1;");
    assert_string_equal(describe_text(table, "fleet-columns=cores=sockets,memory_gb=n,gpus=none"),
                        "1x2/3072;");
}

TEST(prices_and_clocks_are_in_all_rows_or_none) {
    assert_fleet_rejected("cores,memory_gb,ghz\n8,16,\n8,16,3\n", "f.txt:2: ghz is empty");
    assert_fleet_rejected("cores,memory_gb,price_per_hour\n8,16,1\n8,16,NA\n",
                          "f.txt:3: price_per_hour");
    assert_fleet_rejected("cores,memory_gb,purchase_price\n8,16,1\n8,16,\n",
                          "f.txt:3: purchase_price");
    assert_fleet("cores,memory_gb,ghz,price_per_hour\n8,16,,\n4,16,,\n", "1x8/16384;1x4/16384;");
}

TEST(three_slurm_descriptions_agree) {
    const char *sorted = "1x16/256000@cpu;6x16/64000@cpu;2x16/128000+4@gpu;";
    assert_string_equal(describe_fleet(PLAN_SOURCE "/tests/cases/slurm/sinfo.txt", ""), sorted);
    assert_string_equal(describe_fleet(PLAN_SOURCE "/tests/cases/slurm/scontrol-nodes.txt", ""),
                        sorted);
    assert_string_equal(describe_fleet(PLAN_SOURCE "/tests/cases/slurm/slurm.conf", ""),
                        "6x16/64000@cpu;1x16/256000@cpu;2x16/128000+4@gpu;");
}

TEST(slurm_conf_applies_defaults_ranges_and_sets) {
    assert_fleet(
        "PartitionName=all Nodes=ALL\r\n# NodeName=old CPUs=1\n"
        "nodename=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=1000\n"
        "NodeName=DEFAULT ThreadsPerCore=2\n"
        "NodeName=r[1-2]n[08-10,12] Feature=ib # 8 nodes\n"
        "NodeName=g1,g2 CPUs = 8 \\\n  Gres=\"gpu:a100:2,nvme:1,gpu:a100:1\" CoreSpecCount=1\n"
        "NodeName=later[1-9] State=FUTURE\n"
        "NodeSet=fast Feature=ib\nPartitionName=DEFAULT Nodes=fast\nPartitionName=mpi\n"
        "PartitionName=gpu Nodes=g[1-2],later1\n",
        "8x16/1000@all mpi;2x7/1000+3:a100@all gpu;");
    assert_fleet("NodeName=a,b CPUs=2 RealMemory=9\nPartitionName=p Nodes=a\n",
                 "1x2/9@p;1x2/9@(none);");
}

TEST(slurm_conf_supplies_priority_settings) {
    write_file("t.csv", "arrival,duration\n0,1\n");
    write_file("slurm.conf", "NodeName=a\nPriorityWeightAge=4294967295\nPriorityWeightQOS="
                             "5\nPriorityDecayHalfLife=2-12\nPriorityMaxAge=1\n");
    run_ok("plan replay t.csv --fleet slurm.conf --queue-order fairshare --qos-weight 6");
    assert_string_equal(
        run_ok("sqlite3 plan.db 'SELECT printf(\"%%d %%d %%d %%d %%d\", fairshare_weight, "
               "age_weight, qos_weight, fairshare_half_life, max_age) FROM runs'"),
        "0 4294967295 6 216000 1800\n");
}

TEST(slurm_conf_errors_name_the_line) {
    assert_fleet_rejected("NodeName=a \\\nCPUs=1\nNodeName=n[3-1]\n",
                          "f.txt:3: 'n[3-1]' is not a host list");
    assert_fleet_rejected("NodeName=\"a CPUs=8\"\n", "is not a host list");
    assert_fleet_rejected("NodeName=a CPUs=many\n", "f.txt:1: CPUs 'many'");
    assert_fleet_rejected("NodeName=a CPUs=1\nNodeName=a CPUs=2\n",
                          "f.txt:2: the node 'a' is listed twice");
    assert_fleet_rejected("NodeName=n[1-99999999999]\n", "limit of 1 million");
    assert_fleet_rejected("NodeName=a\nPartitionName=p Nodes=b\n",
                          "f.txt:2: the partition has the node 'b'");
}

TEST(blanks_in_slurm_conf_lose_no_node) {
    assert_fleet("NodeName=a\u00a0CPUs=4\u00a0RealMemory=9\n", "1x4/9;");
    assert_fleet_rejected("NodeName=a, b CPUs=4\n", "f.txt:1: 'b' is not Key=value");
    assert_fleet_rejected("NodeName=DEFAULT CPUs 4\nNodeName=a\n", "f.txt:1: 'CPUs' is not");
    assert_fleet_rejected("NodeName=a,b\nPartitionName=p Nodes=a, b\n", "f.txt:2: 'b' is not");
}

TEST(follows_include_lines) {
    run_ok("mkdir -p etc/sub; : >etc/empty.conf");
    write_file("etc/slurm.conf", "ClusterName = Site\nNodeName=DEFAULT CPUs=4\nInclude empty.conf\n"
                                 "include\tsub/%c.conf # nodes\nInclude more/*.conf\n"
                                 "PartitionName=p Nodes=a[1-2]\n");
    write_file("etc/sub/site.conf",
               "\xef\xbb\xbfNodeName=a[1-2] \\\r\n RealMemory=99\r\nInclude gpu.conf");
    write_file("etc/sub/gpu.conf", "NodeName=g RealMemory=9 Gres=gpu:2");
    assert_string_equal(describe_fleet("etc/slurm.conf", ""), "2x4/99@p;1x4/9+2@(none);");
    assert_string_equal(describe_text(run_ok("echo Include $PWD/etc/slurm.conf"), ""),
                        "2x4/99@p;1x4/9+2@(none);");

    write_file("jobs.csv", "arrival,duration\n0,1\n");
    const char *sweep = "plan sweep jobs.csv --fleet etc/slurm.conf --reps 1";
    assert_contains(run("%s", sweep).err, "slurm.conf:5: 'Include more/*.conf' is skipped");
    assert_contains(run("%s", sweep).err, " 1 reused");
    write_file("etc/sub/gpu.conf", "NodeName=g RealMemory=10 Gres=gpu:2");
    assert_contains(run("%s", sweep).err, " 0 reused");
    run_fails(2, "is an input",
              "plan replay jobs.csv --fleet etc/slurm.conf --nodes-out etc/sub/gpu.conf");
}

TEST(recognizes_a_config_of_only_include_lines) {
    write_file("a.conf", "NodeName=a CPUs=2 RealMemory=9\n");
    run_ok("mkdir sub; cp a.conf sub/nodes");
    assert_fleet("Include\ta.conf\n", "1x2/9;");
    assert_fleet("  include  a.conf # all nodes\r\n", "1x2/9;");
    assert_fleet("Include sub/nodes\r\n", "1x2/9;");
    assert_fleet("Include GPUs\ncores,memory_gb\n2,1\n", "1x2/1024;");
}

TEST(include_errors_name_their_file_and_line) {
    write_file("a.conf", "\nNodeName=a\nInclude b.conf\nNodeName=c CPUs=x\n");
    write_file("b.conf", "NodeName=b \\\n CPUs=2\n");
    assert_fleet_rejected("Include a.conf\n", "a.conf:4: CPUs 'x'");
    write_file("b.conf", "\nNodeName=b \\\n CPUs=y\n");
    assert_fleet_rejected("Include a.conf\n", "b.conf:2: CPUs 'y'");
    write_file("b.conf", "Include ./a.conf\n");
    assert_fleet_rejected("Include a.conf\n", "b.conf:1: including ./a.conf forms a cycle");
    assert_fleet_rejected("ClusterName=c\nInclude /absent/nodes.conf\n",
                          "f.txt:2: cannot read the included file /absent/nodes.conf: No such file "
                          "or directory. Copy it");
    assert_fleet_rejected("NodeName=a\nInclude a.conf b.conf\n",
                          "f.txt:2: expected 'Include PATH'");
    assert_fleet_rejected("NodeName=a\nInclude=b.conf\n", "f.txt:2: expected 'Include PATH'");
    assert_fleet_rejected("NodeName=a\nInclude # b.conf\n", "f.txt:2: expected 'Include PATH'");
    assert_fleet_rejected("Include %c.conf\n", "f.txt:1: 'Include %c.conf' has %c");
    assert_fleet_rejected("ClusterName=c\nInclude .\n", "name a regular file");
    run_ok(": >empty.conf; (echo NodeName=a; seq 1000 | sed 's/.*/Include empty.conf/') >at; "
           "(cat at; echo Include empty.conf) >past");
    assert_contains(describe_fleet("./at", ""), "1x1/");
    assert_contains(describe_fleet("./past", ""), "past:1002: the files have more Include lines");
}

TEST(reads_one_line_scontrol_and_aligned_sinfo) {
    assert_fleet("NodeName=a CPUEfctv=6 CPUTot=8 Gres=gpu:t4:2(S:0,1),mps:100 OS=Linux #1 "
                 "RealMemory=99 Partitions=p,q Reason=RealMemory=1\n",
                 "1x6/99+2:t4@p q;");
    assert_fleet(
        "Mon Mar 04 09:00:00 2024\nNODELIST NODES PARTITION STATE CPUS S:C:T MEMORY REASON\n"
        "n1 1 p* idle 8 2:4:1 100 none\nn1 1 q idle 8 2:4:1 100 none\nn2 1 q down 8 2:4:1 100 Not "
        "responding\n",
        "1x8/100@p q;1x8/100@q;");
    assert_fleet_rejected("NODELIST|CPUS|MEMORY\nn[1-4]|8+|100\n",
                          "minimum of several nodes; use: sinfo -N");
    assert_fleet("NodeName=a CPUTot=8\r RealMemory=9\rNodeName=b CPUTot=4\r RealMemory=9\r",
                 "1x8/9;1x4/9;");
    assert_fleet_rejected("NODELIST|CPUS|MEMORY\nn1|8|256.000\n", "thousands separator");
    assert_fleet_rejected("NODELIST CPUS GRES\nn1 8 gpu:tesla_v1\n", "may be truncated");
    assert_fleet_rejected("NODELIST NODES PARTITION STATE\nn1 1 p idle\n", "lacks the column CPUS");
}

TEST(reads_alibaba_node_lists) {
    assert_fleet("sn,cpu_milli,memory_mib,gpu,model\na,32000,1024,0,\nb,64000,2048,2,P100\n",
                 "1x32/1024;1x64/2048+2:P100;");
    assert_fleet("m_1,0,219,17,96,100,USING\nm_1,148,219,17,96,100,USING\nm_2,0,1,2,96,50,USING\n",
                 "1x96/65536;1x96/32768;");
}

static void assert_real_fleet_totals(const char *file, int64_t nodes, int64_t cores, int64_t gpus) {
    struct fleet_spec spec = {};
    struct settings settings;
    struct error error;
    settings_init(&settings);
    assert_succeeds(fleet_spec_load(&spec, format_text("%s/%s", getenv("PLAN_TRACES"), file),
                                    &settings, "", &error));
    assert_int_equal(spec.fixed_nodes, nodes);
    for (const struct node_type *type = spec.types; type < spec.types + spec.type_count; type++) {
        cores -= type->count * type->millicores.low / CORE_MILLI;
        gpus -= type->count * MAX(type->gpus, 0);
    }
    assert_int_equal(cores, 0);
    assert_int_equal(gpus, 0);
    fleet_spec_destroy(&spec);
}

TEST(real_fleets_match_known_totals) {
    require_real_traces();
    assert_real_fleet_totals("slurm/medium_cluster.conf", 217, 7968, 20);
    assert_real_fleet_totals("alibaba/openb_node_list_gpu_node.csv", 1213, 107018, 6212);
    assert_real_fleet_totals("alibaba/machine_meta_2018.csv.gz", 4034, INT64_C(4034) * 96, 0);
    assert_real_fleet_totals("prices/aws_us_east_1.csv", 1345, 82922, 190);
}

TEST(future_nodes_are_left_out) {
    assert_fleet("NodeName=a CPUTot=4 RealMemory=100 State=FUTURE+CLOUD\nNodeName=b CPUTot=8 "
                 "RealMemory=100 State=IDLE+CLOUD\n",
                 "1x8/100;");
    assert_fleet("NODELIST|CPUS|MEMORY|STATE\na|4|100|future\nb|4|100|futr*\nc|8|100|idle\n",
                 "1x8/100;");
}

TEST(cpu_spec_list_is_subtracted) {
    assert_fleet("NodeName=a CPUs=32 RealMemory=100 CpuSpecList=0-3,2,8\n", "1x27/100;");
    assert_fleet("NodeName=a CoresPerSocket=8 ThreadsPerCore=2 RealMemory=100 CpuSpecList=0-2\n",
                 "1x12/100;");
    assert_fleet("NodeName=a CPUTot=32 RealMemory=100 CoreSpecCount=4 CPUSpecList=0-3\n",
                 "1x28/100;");
    assert_fleet_rejected("NodeName=a CPUs=32 CpuSpecList=3-1\n", "f.txt:1: CpuSpecList '3-1'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(reads_gpus_partitions_and_units),
        IN_SCRATCH(unread_resource_columns_are_errors),
        IN_SCRATCH(fleet_columns_maps_names_and_factors),
        IN_SCRATCH(prices_and_clocks_are_in_all_rows_or_none),
        IN_SCRATCH(three_slurm_descriptions_agree),
        IN_SCRATCH(slurm_conf_applies_defaults_ranges_and_sets),
        IN_SCRATCH(slurm_conf_supplies_priority_settings),
        IN_SCRATCH(slurm_conf_errors_name_the_line),
        IN_SCRATCH(blanks_in_slurm_conf_lose_no_node),
        IN_SCRATCH(follows_include_lines),
        IN_SCRATCH(recognizes_a_config_of_only_include_lines),
        IN_SCRATCH(include_errors_name_their_file_and_line),
        IN_SCRATCH(reads_one_line_scontrol_and_aligned_sinfo),
        IN_SCRATCH(reads_alibaba_node_lists),
        IN_SCRATCH(real_fleets_match_known_totals),
        IN_SCRATCH(future_nodes_are_left_out),
        IN_SCRATCH(cpu_spec_list_is_subtracted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
