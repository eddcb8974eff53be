#include "graph/run/options.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/cores.h"
#include "graph/passes/passes.h"
#include "protocol/trial.h"

#define MAX_THREADS 1024
#define MAX_ITERATIONS 10000000
#define OWN(option) [RUN_##option - OPTION_COUNT]
#define FIRST_REFUSED "check-dispatch"

const struct option_spec run_option_specs[] = {
	OWN(CPU) = { "cpu", NULL, "run on the CPU, as without --device", 0 },
	OWN(MULTITHREAD) = { "multithread", "N", "threads for each layer (1)", 0 },
	OWN(CORE_IDS) = { "multi-thread-core-ids", "LIST", "pin them to these cores, such as 0,2-3",
			  0 },
	OWN(THREAD) = { "thread", "N", "run N copies at once; their outputs must agree", 0 },
	OWN(ITER) = { "iter", "N", "timed iterations (10)", 0 },
	OWN(WARMUP_ITER) = { "warmup-iter", "N", "iterations before those (1)", 0 },
	OWN(INPUT) = { "input", "NAME=VALUE",
		       "a literal, or an npy, ppm, pgm, JSON or .pb file (random)", 0 },
	OWN(SHAPE) = { "shape", "NAME=SIZES",
		       "a symbolic size, or an input's shape: n=1 or x=1,3,32,32", 0 },
	OWN(FAST_RUN) = { "fast-run", NULL, "first tune the workloads that have no exact match",
			  0 },
	OWN(TUNE_ONLY) = { "tune-only", NULL, "do that, and nothing more", 0 },
	OWN(LIST_WORKLOADS) = { "list-workloads", NULL, "only print the distinct workloads", 0 },
	OWN(POLICY) = { "fast-run-algo-policy", "FILE",
			"a lock file to read, and with --fast-run to update", 0 },
	OWN(PROFILE) = { "profile", "FILE",
			 "each node's time by the device's clock, as a Chrome trace", 0 },
	OWN(PROFILE_HOST) = { "profile-host", "FILE", "the same by the host's clock", 0 },
	OWN(IO_DUMP) = { "io-dump", "FILE",
			 "write all tensors as text; FILE may be stdout or stderr", 0 },
	OWN(BIN_IO_DUMP) = { "bin-io-dump", "DIR", "write all tensors as npy", 0 },
	OWN(BIN_OUT_DUMP) = { "bin-out-dump", "DIR", "write the outputs as npy", 0 },
	OWN(GRAPH_BEFORE) = { "graph-before", "FILE",
			      "write the graph as it is loaded, for Graphviz", 0 },
	OWN(GRAPH_AFTER) = { "graph-after", "FILE", "the same after the passes", 0 },
	OWN(EXPECT) = { "expect", "[NAME=]FILE",
			"compare an output with a file, or all with a test_data_set", 0 },
	OWN(TOLERANCE) = { "tolerance", "X",
			   "for comparisons, as a share of the largest value (1e-4)", 0 },
	OWN(ONLY_WARN) = { "disable-assert-throw", NULL, "only warn when a comparison fails", 0 },
	OWN(RANGE) = { "range", "V", "name the first node that gives NaN, or a magnitude above V",
		       0 },
	OWN(CHECK_VALUES) = { "check-var-value", NULL,
			      "compare each node with its plain definition", 0 },
	OWN(NO_SANITY_CHECK) = { "no-sanity-check", NULL,
				 "do not check the guard bands in the first run", 0 },
	OWN(DISABLE_PASS) = { "disable-pass", "NAMES", "leave out these passes, or all", 0 },
	OWN(DISABLE_MEM_OPT) = { "disable-mem-opt", NULL, "give each tensor a buffer of its own",
				 0 },
	OWN(COPY_TO_HOST) = { "copy-to-host", NULL, "time reading the outputs back too", 0 },
	OWN(FAKE_FIRST) = { "fake-first", NULL,
			    "the first warm-up only prepares, and computes nothing", 0 },
	OWN(SHARE_PARAM_MEM) = { "share-param-mem", NULL,
				 "use weights from the mapped file, where they can be", 0 },
	OWN(RECORD) = { "record-comp-seq", NULL,
			"on CUDA, record the launches in a graph, and replay that", 0 },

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
	{ .name = "c-opr-lib", .value = "FILE" },
	{ .name = "enable-chwn4" },
	{ .name = "enable-nchw32" },
	{ .name = "enable-nchw4" },
	{ .name = "enable-nchw44" },
	{ .name = "enable-nchw44-dot" },
	{ .name = "enable-nchw64" },
	{ .name = "enable-nhwcd4" },
	{ .name = "tensorrt" },
	{ .name = "tensorrt-cache", .value = "FILE" },
};
const size_t run_option_count = ARRAY_SIZE(run_option_specs);

const char *run_option_next(const struct invocation *invocation, enum run_option option,
			    size_t *next)
{
	while (*next < invocation->repeated_count)
		if (invocation->repeated[(*next)++].option == option)
			return invocation->repeated[*next - 1].value;
	return NULL;
}

const char *run_option(const struct invocation *invocation, enum run_option option)
{
	const char *last = NULL, *value;

	for (size_t next = 0; (value = run_option_next(invocation, option, &next));)
		last = value;
	return last;
}

static const char *name_of(size_t option)
{
	return option < OPTION_COUNT ? option_name((enum option)option)
				     : run_option_specs[option - OPTION_COUNT].name;
}

static const char *value_of(const struct invocation *invocation, size_t option)
{
	return option < OPTION_COUNT ? invocation->options[option]
				     : run_option(invocation, (enum run_option)option);
}

static int check_offered(const struct invocation *invocation, struct error *err)
{
	size_t option = RUN_OPTION_END;

	while (!streq(name_of(option), FIRST_REFUSED))
		option++;
	for (; option < OPTION_COUNT + run_option_count; option++)
		if (value_of(invocation, option))
			return fail_input(
				err,
				"--%s is not offered: there are no Arm or int8 layouts, no "
				"TensorRT, no dispatch check and no operator libraries",
				name_of(option));
	return 0;
}

static int read_integer(const struct invocation *invocation, size_t option, int64_t least,
			int64_t most, int64_t *out, struct error *err)
{
	const char *value = value_of(invocation, option);

	if (value && (!parse_integer(value, out) || *out < least || *out > most))
		return fail_input(err,
				  "--%s must be a whole number from %" PRId64 " to %" PRId64
				  ", not '%s'",
				  name_of(option), least, most, value);
	return 0;
}

static int read_count(const struct invocation *invocation, size_t option, int64_t least,
		      int64_t most, size_t *out, struct error *err)
{
	int64_t count = (int64_t)*out;
	int status = read_integer(invocation, option, least, most, &count, err);

	*out = (size_t)count;
	return status;
}

static int read_magnitude(const struct invocation *invocation, size_t option, double *out,
			  struct error *err)
{
	const char *value = value_of(invocation, option);

	if (value && (!parse_real(value, out) || !(*out >= 0)))
		return fail_input(err, "--%s must be a number of at least 0, not '%s'",
				  name_of(option), value);
	return 0;
}

static int disable_pass(const char *name, size_t length, unsigned *disabled, struct error *err)
{
	bool is_all = length == strlen("all") && after_prefix(name, "all"), is_known = is_all;
	autotext names = { 0 };

	for (size_t id = PASS_SHAPES + 1; id < PASS_COUNT; id++) {
		if (is_all ||
		    (length == strlen(passes[id]->name) && after_prefix(name, passes[id]->name))) {
			*disabled |= 1U << id;
			is_known = true;
		}
		text_add_item(&names, passes[id]->name);
	}
	return is_known ? 0
			: fail_input(err, "'%.*s' is none of the passes that can be left out: %s",
				     (int)length, name, text_string(&names));
}

static int read_passes(const struct invocation *invocation, unsigned *disabled, struct error *err)
{
	const char *list;

	if (run_option(invocation, RUN_DISABLE_MEM_OPT))
		*disabled |= 1U << PASS_CONCAT | 1U << PASS_MEMORY;
	for (size_t next = 0; (list = run_option_next(invocation, RUN_DISABLE_PASS, &next));)
		for (size_t length; *list; list += length + (list[length] == ','))
			if (disable_pass(list, length = strcspn(list, ","), disabled, err) < 0)
				return failure(err);
	return 0;
}

static int read_cores(const struct invocation *invocation, struct run_options *out,
		      struct error *err)
{
	const char *list = run_option(invocation, RUN_CORE_IDS);
	cpu_set_t allowed;
	size_t count;

	if (!list)
		return 0;
	if (cores_parse(list, &out->cores, err) < 0)
		return fail_at(err, "--%s", name_of(RUN_CORE_IDS));
	count = (size_t)CPU_COUNT(&out->cores);
	if (!run_option(invocation, RUN_MULTITHREAD))
		out->threads = MAX(count / out->copies, 1);
	if (count != out->threads && count != out->threads * out->copies)
		return fail_input(err, "--%s names %zu cores for %zu threads",
				  name_of(RUN_CORE_IDS), count, out->threads * out->copies);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int core = 0; core < CPU_SETSIZE; core++)
		if (CPU_ISSET(core, &out->cores) && !CPU_ISSET(core, &allowed))
			return fail_input(err,
					  "--%s: there is no core %d that this process may use",
					  name_of(RUN_CORE_IDS), core);
	return 0;
}

static int read_tuning(const struct invocation *invocation, struct run_options *out,
		       struct error *err)
{
	static const enum option for_tuning[] = { OPTION_BUDGET, OPTION_TRIALS, OPTION_RETUNE };
	const char *const *given = invocation->options;
	enum cache_mode mode;

	out->tunes = run_option(invocation, RUN_FAST_RUN) || run_option(invocation, RUN_TUNE_ONLY);
	for (size_t i = 0; i < ARRAY_SIZE(for_tuning); i++)
		if (given[for_tuning[i]] && !out->tunes)
			return fail_input(err, "--%s is for tuning; add --fast-run",
					  name_of(for_tuning[i]));
	if (given[OPTION_BUDGET] && duration_parse(given[OPTION_BUDGET], &out->budget, err) < 0)
		return fail_at(err, "--budget");
	if ((given[OPTION_CACHE] && cache_mode_parse(given[OPTION_CACHE], &mode, err) < 0) ||
	    read_integer(invocation, OPTION_TRIALS, 1, INT32_MAX, &out->trials, err) < 0)
		return failure(err);
	return invocation_filter(invocation, &out->filter, err);
}

int run_options_read(const struct invocation *invocation, struct run_options *out,
		     struct error *err)
{
	const char *device = invocation->options[OPTION_DEVICE];

	*out = (struct run_options){ .device = device ? device : "cpu",
				     .threads = 1,
				     .copies = 1,
				     .iterations = 10,
				     .warm_ups = 1,
				     .tolerance = 1e-4,
				     .range = INFINITY };
	if (check_offered(invocation, err) < 0 ||
	    read_count(invocation, RUN_MULTITHREAD, 1, MAX_THREADS, &out->threads, err) < 0 ||
	    read_count(invocation, RUN_THREAD, 1, MAX_THREADS, &out->copies, err) < 0 ||
	    read_count(invocation, RUN_ITER, 0, MAX_ITERATIONS, &out->iterations, err) < 0 ||
	    read_count(invocation, RUN_WARMUP_ITER, 0, MAX_ITERATIONS, &out->warm_ups, err) < 0 ||
	    read_integer(invocation, OPTION_SEED, 0, INT64_MAX, &out->seed, err) < 0 ||
	    read_magnitude(invocation, RUN_TOLERANCE, &out->tolerance, err) < 0 ||
	    read_magnitude(invocation, RUN_RANGE, &out->range, err) < 0 ||
	    read_passes(invocation, &out->disabled_passes, err) < 0 ||
	    read_cores(invocation, out, err) < 0 || read_tuning(invocation, out, err) < 0)
		return failure(err);
	if (after_prefix(out->device, "cpu"))
		return 0;
	if (run_option(invocation, RUN_CPU))
		return fail_input(err, "give --cpu or --device %s, not both", device);
	if (out->threads > 1 || CPU_COUNT(&out->cores) > 0)
		return fail_input(err, "--multithread and its cores are for the CPU, not for %s",
				  device);
	return 0;
}
