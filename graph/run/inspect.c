/* The first run goes node by node, for guard bands, dumps, --range and --check-var-value. */
#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/replacement.h"
#include "graph/io/io.h"
#include "graph/ops/product.h"
#include "graph/run/dump.h"
#include "graph/run/run.h"

struct inspection {
	struct run *run;
	struct dump dump;
	struct replacement file;
	int text_fd;	   /* -1 for no dump as text */
	bool checks_range; /* until a node is outside it */
};

static void inspection_free(struct inspection *inspection)
{
	dump_free(&inspection->dump);
	replacement_discard(&inspection->file);
}

bool run_looks_at_values(const struct run *run)
{
	return given(run, RUN_IO_DUMP) || given(run, RUN_BIN_IO_DUMP) || given(run, RUN_RANGE) ||
	       given(run, RUN_CHECK_VALUES);
}

bool run_needs_inspection(const struct run *run)
{
	return run_looks_at_values(run) ||
	       (!given(run, RUN_NO_SANITY_CHECK) && !given(run, RUN_FAKE_FIRST));
}

static int dump_text(const struct inspection *inspection, const struct tensor *tensor,
		     const struct array *array, struct error *err)
{
	autotext text = { 0 };

	if (inspection->text_fd < 0)
		return 0;
	text_add_quoted(&text, tensor->name);
	text_printf(&text, " %s %s\n", tensor_format(tensor).string,
		    tensor->producer ? tensor->producer->type : "input");
	text_add_array(&text, array);
	text_add(&text, "\n");
	return write_all(inspection->text_fd, text.data, text.length) < 0
		       ? fail_errno(err, "cannot write %s", given(inspection->run, RUN_IO_DUMP))
		       : 0;
}

static int check_range(struct inspection *inspection, const struct tensor *tensor,
		       const struct array *array, struct error *err)
{
	double limit = inspection->run->options.range;
	int64_t count = is_real(array->type) ? extent_count(&array->extent) : 0;

	for (int64_t i = 0; inspection->checks_range && i < count; i++) {
		if (fabs(array_real(array, i)) <= limit)
			continue;
		inspection->checks_range = false;
		error_set(err, ERR_FAILED, "element %" PRId64 " of '%s' is %g, outside --range %g",
			  i, tensor->name, array_real(array, i), limit);
		if (tensor->producer)
			(void)fail_in_node(err, tensor->producer);
		return run_fail_check(inspection->run, err);
	}
	return 0;
}

static int look_at(struct inspection *inspection, const struct tensor *tensor, struct arena *arena,
		   struct array *array, struct error *err)
{
	if (instance_read(inspection->run->copies, tensor, arena, array, err) < 0 ||
	    dump_text(inspection, tensor, array, err) < 0 ||
	    dump_array(&inspection->dump, tensor->name, array, err) < 0)
		return failure(err);
	return check_range(inspection, tensor, array, err);
}

/* Where a product quantises its result, the last bit of a float can move a byte by one step. */
static void allow_one_step(struct array *plain, const struct array *actual)
{
	for (int64_t i = 0; i < extent_count(&plain->extent); i++)
		if (llabs(array_integer(plain, i) - array_integer(actual, i)) == 1)
			store_integer(UINT8, (void *)plain->data, i, array_integer(actual, i));
}

static int inspect_node(struct inspection *inspection, const struct node *node, size_t *step,
			struct error *err)
{
	struct run *run = inspection->run;
	struct array plain[MAX_OUTPUTS] = { 0 }, actual;
	autoarena arena = { 0 };
	double difference;

	/* Before the node runs, since it may write over its inputs. */
	if (given(run, RUN_CHECK_VALUES) && node->op->evaluate &&
	    instance_evaluate(run->copies, node, &arena, plain, err) < 0)
		return failure(err);
	for (; *step < run->schedule.step_count && run->schedule.steps[*step].node == node;
	     (*step)++)
		if (instance_run_step(run->copies, *step, !given(run, RUN_NO_SANITY_CHECK), err) <
		    0)
			return failure(err);
	for (size_t i = 0; run_looks_at_values(run) && i < MAX_OUTPUTS; i++) {
		if (!node->outputs[i])
			continue;
		if (look_at(inspection, node->outputs[i], &arena, &actual, err) < 0)
			return failure(err);
		if (plain[i].data && product_is_quantised(node) && actual.type == UINT8)
			allow_one_step(&plain[i], &actual);
		if (!plain[i].data ||
		    array_compare(&actual, &plain[i], run_tolerance(run, actual.type), &difference,
				  err) == 0)
			continue;
		error_prefix(err, "node '%s' (%s) differs from its plain definition", node->name,
			     node->type);
		if (run_fail_check(run, err) < 0)
			return failure(err);
	}
	return 0;
}

static int open_text(struct inspection *inspection, const char *path, struct error *err)
{
	if (!path)
		return 0;
	if (streq(path, "stdout") || streq(path, "-") || streq(path, "stderr")) {
		inspection->text_fd = streq(path, "stderr") ? STDERR_FILENO : STDOUT_FILENO;
		return 0;
	}
	if (replacement_open(&inspection->file, path, err) < 0)
		return failure(err);
	inspection->text_fd = inspection->file.fd;
	return 0;
}

static int inspect_all(struct inspection *inspection, struct error *err)
{
	const struct graph *graph = &inspection->run->graph;
	size_t step = 0;

	for (size_t i = 0; run_looks_at_values(inspection->run) && i < graph->input_count; i++) {
		autoarena arena = { 0 };
		struct array array;

		if (graph->inputs[i].tensor->role == INPUT &&
		    look_at(inspection, graph->inputs[i].tensor, &arena, &array, err) < 0)
			return failure(err);
	}
	FOR_EACH_NODE(node, graph)
		if (inspect_node(inspection, node, &step, err) < 0)
			return failure(err);
	return 0;
}

/* What was dumped before a check failed is what explains it, so that is kept. */
int run_inspect(struct run *run, struct error *err)
{
	CLEANUP(inspection_free)
	struct inspection inspection = { .run = run,
					 .dump = dump_in(given(run, RUN_BIN_IO_DUMP)),
					 .file.fd = -1,
					 .text_fd = -1,
					 .checks_range = given(run, RUN_RANGE) != NULL };
	struct error ignored;
	int status;

	if (open_text(&inspection, given(run, RUN_IO_DUMP), err) < 0)
		return failure(err);
	status = inspect_all(&inspection, err);
	if (inspection.file.fd >= 0 && (status == 0 || run->failed_checks > 0) &&
	    replacement_commit(&inspection.file, status < 0 ? &ignored : err) < 0)
		return failure(err);
	return status;
}
