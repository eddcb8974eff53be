#include "graph/run/options.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/cores.h"
#include "base/memory.h"
#include "graph/passes/passes.h"
#include "protocol/trial.h"
#include "task/backend_kind.h"

#define MAX_THREADS 1024
#define MAX_ITERATIONS 10000000
#define FIRST_REFUSED "check-dispatch"

const struct option_spec run_option_specs[] = {
	[RUN_CPU] = { .name = "cpu", .help = "run on the CPU, as without --device" },
	[RUN_MULTITHREAD] = { .name = "multithread",
			      .value = "N",
			      .help = "threads for each layer (1)" },
	[RUN_CORE_IDS] = { .name = "multi-thread-core-ids",
			   .value = "LIST",
			   .help = "pin them to these cores, such as 0,2-3" },
	[RUN_THREAD] = { .name = "thread",
			 .value = "N",
			 .help = "run N copies at once; their outputs must agree" },
	[RUN_ITER] = { .name = "iter", .value = "N", .help = "timed iterations (10)" },
	[RUN_WARMUP_ITER] = { .name = "warmup-iter",
			      .value = "N",
			      .help = "iterations before those (1)" },
	[RUN_INPUT] = { .name = "input",
			.value = "NAME=VALUE",
			.help = "a literal, or an npy, ppm, pgm, JSON or .pb file (random)" },
	[RUN_SHAPE] = { .name = "shape",
			.value = "NAME=SIZES",
			.help = "a size or a shape: n=1, x=1,3,32,32, or to compile n=1..512" },
	[RUN_BFLOAT16] = { .name = "bfloat16",
			   .help = "multiply in bfloat16, if the CPU can; sums stay float32" },
	[RUN_FAST_RUN] = { .name = "fast-run",
			   .help = "first tune the workloads that have no exact match" },
	[RUN_TUNE_ONLY] = { .name = "tune-only", .help = "do that, and nothing more" },
	[RUN_LIST_WORKLOADS] = { .name = "list-workloads",
				 .help = "only print the distinct workloads" },
	[RUN_POLICY] = { .name = "fast-run-algo-policy",
			 .value = "FILE",
			 .help = "a lock file to read, and with --fast-run to update" },
	[RUN_PROFILE] = { .name = "profile",
			  .value = "FILE",
			  .help = "each node's time by the device's clock, as a Chrome trace" },
	[RUN_PROFILE_HOST] = { .name = "profile-host",
			       .value = "FILE",
			       .help = "the same by the host's clock" },
	[RUN_IO_DUMP] = { .name = "io-dump",
			  .value = "FILE",
			  .help = "write all tensors as text; FILE may be stdout or stderr" },
	[RUN_BIN_IO_DUMP] = { .name = "bin-io-dump",
			      .value = "DIR",
			      .help = "write all tensors as npy" },
	[RUN_BIN_OUT_DUMP] = { .name = "bin-out-dump",
			       .value = "DIR",
			       .help = "write the outputs as npy" },
	[RUN_GRAPH_BEFORE] = { .name = "graph-before",
			       .value = "FILE",
			       .help = "write the graph as it is loaded, for Graphviz" },
	[RUN_GRAPH_AFTER] = { .name = "graph-after",
			      .value = "FILE",
			      .help = "the same after the passes" },
	[RUN_EXPECT] = { .name = "expect",
			 .value = "[NAME=]FILE",
			 .help = "compare an output with a file, or all with a test_data_set" },
	[RUN_TOLERANCE] = { .name = "tolerance",
			    .value = "X",
			    .help = "for comparisons, as a share of the largest value (1e-4)" },
	[RUN_ONLY_WARN] = { .name = "disable-assert-throw",
			    .help = "only warn when a comparison fails" },
	[RUN_RANGE] = { .name = "range",
			.value = "V",
			.help = "name the first node that gives NaN, or a magnitude above V" },
	[RUN_CHECK_VALUES] = { .name = "check-var-value",
			       .help = "compare each node with its plain definition" },
	[RUN_NO_SANITY_CHECK] = { .name = "no-sanity-check",
				  .help = "do not check the guard bands in the first run" },
	[RUN_DISABLE_PASS] = { .name = "disable-pass",
			       .value = "NAMES",
			       .help = "leave out these passes, or all" },
	[RUN_DISABLE_MEM_OPT] = { .name = "disable-mem-opt",
				  .help = "give each tensor a buffer of its own" },
	[RUN_COPY_TO_HOST] = { .name = "copy-to-host",
			       .help = "time reading the outputs back too" },
	[RUN_FAKE_FIRST] = { .name = "fake-first",
			     .help = "the first warm-up only prepares, and computes nothing" },
	[RUN_SHARE_PARAM_MEM] = { .name = "share-param-mem",
				  .help = "use weights from the mapped file, where they can be" },
	[RUN_RECORD] = { .name = "record-comp-seq",
			 .help = "on CUDA, record the launches in a graph, and replay that" },
	[RUN_LIBRARY] = { .name = "c-opr-lib",
			  .value = "FILE",
			  .help = "a shared library that supplies operators" },
	[RUN_VERBOSE] = { .name = "verbose", .help = "also print each workload's config" },
	[RUN_WAIT_GDB] = { .name = "wait-gdb",
			   .help = "first print the process's id, and wait for Enter" },

	/* What these ask for is always done, or is chosen by tuning. */
	{ .name = "const-shape" },
	{ .name = "enable-fuse-conv-bias-nonlinearity" },
	{ .name = "enable-fuse-conv-bias-with-z" },
	{ .name = "enable-fuse-preprocess" },
	{ .name = "enable-jit" },
	{ .name = "enable-nchw88" },
	{ .name = "weight-preprocess" },
	{ .name = "winograd-transform" },

	{ .name = FIRST_REFUSED },
	{ .name = "enable-chwn4" },
	{ .name = "enable-nchw32" },
	{ .name = "enable-nchw4" },
	{ .name = "enable-nchw44" },
	{ .name = "enable-nchw44-dot" },
	{ .name = "enable-nchw64" },
	{ .name = "enable-nhwcd4" },
	{ .name = "tensorrt" },
	{ .name = "tensorrt-cache", .value = "FILE" },
	{ 0 },
};

static int check_offered(const struct invocation *invocation, struct error *err)
{
	const struct option_spec *option = &run_option_specs[RUN_OPTION_END];

	while (!streq(option->name, FIRST_REFUSED))
		option++;
	for (; option->name; option++)
		if (option_given(invocation, option))
			return fail_input(err,
					  "--%s is not offered: there are no blocked layouts, no "
					  "TensorRT and no dispatch check",
					  option->name);
	return 0;
}

static int read_integer(const struct invocation *invocation, const struct option_spec *option,
			int64_t least, int64_t most, int64_t *out, struct error *err)
{
	const char *value = option_value(invocation, option);

	if (value && (!parse_integer(value, out) || *out < least || *out > most))
		return fail_input(err,
				  "--%s must be a whole number from %" PRId64 " to %" PRId64
				  ", not '%s'",
				  option->name, least, most, value);
	return 0;
}

static int read_count(const struct invocation *invocation, enum run_option option, int64_t least,
		      int64_t most, size_t *out, struct error *err)
{
	int64_t count = (int64_t)*out;
	int status = read_integer(invocation, &run_option_specs[option], least, most, &count, err);

	*out = (size_t)count;
	return status;
}

static int read_magnitude(const struct invocation *invocation, enum run_option option, double *out,
			  struct error *err)
{
	const char *value = run_option(invocation, option);

	if (value && (!parse_real(value, out) || !(*out >= 0)))
		return fail_input(err, "--%s must be a number of at least 0, not '%s'",
				  run_option_specs[option].name, value);
	return 0;
}

static int disable_pass(const char *name, unsigned *disabled, struct error *err)
{
	autotext names = { 0 };
	unsigned named = 0;

	for (size_t id = PASS_SHAPES + 1; id < PASS_COUNT; id++) {
		if (streq(name, "all") || streq(name, passes[id]->name))
			named |= 1U << id;
		text_add_item(&names, passes[id]->name);
	}
	*disabled |= named;
	return named ? 0
		     : fail_input(err, "'%s' is none of the passes that can be left out: %s", name,
				  text_string(&names));
}

static int read_passes(const struct invocation *invocation, unsigned *disabled, struct error *err)
{
	const char *list;

	if (run_option(invocation, RUN_DISABLE_MEM_OPT))
		*disabled |= 1U << PASS_CONCAT | 1U << PASS_MEMORY;
	for (size_t next = 0; (list = run_option_next(invocation, RUN_DISABLE_PASS, &next));) {
		autofree char *names = xstrdup(list);

		for (char *rest = names; rest && *rest;)
			if (disable_pass(strsep(&rest, ","), disabled, err) < 0)
				return failure(err);
	}
	return 0;
}

static int read_cores(const struct invocation *invocation, struct run_options *out,
		      struct error *err)
{
	const char *list = run_option(invocation, RUN_CORE_IDS);
	const char *name = run_option_specs[RUN_CORE_IDS].name;
	cpu_set_t allowed;
	size_t count;

	if (!list)
		return 0;
	if (cores_parse(list, &out->cores, err) < 0)
		return fail_at(err, "--%s", name);
	count = (size_t)CPU_COUNT(&out->cores);
	if (!run_option(invocation, RUN_MULTITHREAD))
		out->threads = MAX(count / out->copies, 1);
	if (count != out->threads && count != out->threads * out->copies)
		return fail_input(err, "--%s names %zu cores for %zu threads", name, count,
				  out->threads * out->copies);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int core = 0; core < CPU_SETSIZE; core++)
		if (CPU_ISSET(core, &out->cores) && !CPU_ISSET(core, &allowed))
			return fail_input(err,
					  "--%s: there is no core %d that this process may use",
					  name, core);
	return 0;
}

static int read_tuning(const struct invocation *invocation, struct run_options *out,
		       struct error *err)
{
	const struct option_spec *for_tuning = option_first_given(
		invocation, OPTIONS(&budget_option, &trials_option, &retune_option));
	const char *budget = option_value(invocation, &budget_option);
	const char *cache = option_value(invocation, &cache_option);
	enum cache_mode mode;

	out->tunes = run_option(invocation, RUN_FAST_RUN) || run_option(invocation, RUN_TUNE_ONLY);
	if (for_tuning && !out->tunes)
		return fail_input(err, "--%s is for tuning; add --fast-run", for_tuning->name);
	if (budget && duration_parse(budget, &out->budget, err) < 0)
		return fail_at(err, "--budget");
	if ((cache && cache_mode_parse(cache, &mode, err) < 0) ||
	    read_integer(invocation, &trials_option, 1, INT32_MAX, &out->trials, err) < 0)
		return failure(err);
	return invocation_filter(invocation, &out->filter, err);
}

static bool is_check_schedule(const char *word)
{
	return pattern_matches("+([0-9])?(:+([0-9]))", word);
}

/* These flags of load-and-run mean here what they do without their endings. */
static void drop_ending(char *word)
{
	static const char *const flags[][2] = {
		{ "--cpu", "-default" },
		{ "--multithread", "-default" },
		{ "--record-comp-seq", "2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		const char *ending = after_prefix(word, flags[i][0]);
		const char *rest = ending ? after_prefix(ending, flags[i][1]) : NULL;

		if (rest && (!*rest || *rest == '='))
			memmove(word + strlen(flags[i][0]), rest, strlen(rest) + 1);
	}
}

/* A value of --check-var-value says which tensors to check when. Here the first run checks all. */
int run_arguments_adapt(int argc, char **argv)
{
	static const char flag[] = "--check-var-value";
	int kept = 0;

	for (int i = 0; i < argc; i++) {
		const char *rest = after_prefix(argv[i], flag);

		drop_ending(argv[i]);
		argv[kept++] = argv[i];
		if (rest && *rest == '=' && is_check_schedule(rest + 1))
			argv[i][strlen(flag)] = '\0';
		else if (rest && !*rest && is_check_schedule(argv[i + 1]))
			i++;
	}
	argv[kept] = NULL;
	return kept;
}

int run_options_read(const struct invocation *invocation, struct run_options *out,
		     struct error *err)
{
	const char *device = option_value(invocation, &device_option);
	const struct backend_kind *kind = device ? backend_kind_of_device(device) : HOST_KIND;

	*out = (struct run_options){ .device = device ? device : HOST_KIND->name,
				     .threads = 1,
				     .copies = 1,
				     .iterations = 10,
				     .warm_ups = 1,
				     .tolerance = NAN,
				     .range = INFINITY };
	if (check_offered(invocation, err) < 0 ||
	    read_count(invocation, RUN_MULTITHREAD, 1, MAX_THREADS, &out->threads, err) < 0 ||
	    read_count(invocation, RUN_THREAD, 1, MAX_THREADS, &out->copies, err) < 0 ||
	    read_count(invocation, RUN_ITER, 0, MAX_ITERATIONS, &out->iterations, err) < 0 ||
	    read_count(invocation, RUN_WARMUP_ITER, 0, MAX_ITERATIONS, &out->warm_ups, err) < 0 ||
	    read_integer(invocation, &seed_option, 0, INT64_MAX, &out->seed, err) < 0 ||
	    read_magnitude(invocation, RUN_TOLERANCE, &out->tolerance, err) < 0 ||
	    read_magnitude(invocation, RUN_RANGE, &out->range, err) < 0 ||
	    read_passes(invocation, &out->disabled_passes, err) < 0 ||
	    read_cores(invocation, out, err) < 0 || read_tuning(invocation, out, err) < 0)
		return failure(err);
	if (kind && kind->is_host)
		return 0;
	if (run_option(invocation, RUN_CPU))
		return fail_input(err, "give --cpu or --device %s, not both", device);
	if (out->threads > 1 || CPU_COUNT(&out->cores) > 0)
		return fail_input(err, "--multithread and its cores are for the CPU, not for %s",
				  device);
	return 0;
}
