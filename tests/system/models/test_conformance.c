/* ONNX's own test cases, through the command. Which of them must pass is read from each model. */
#include <glob.h>
#include <math.h>

#include "base/file.h"
#include "graph/io/io.h"
#include "graph/onnx/tensor.h"
#include "tests/support/models.h"

#define TEST_DATA "/usr/share/libonnx-testdata/data"
/* What ONNX's own runner allows each element. */
#define RELATIVE_TOLERANCE 1e-3
#define ABSOLUTE_TOLERANCE 1e-7

static const char *const promised[] = {
	"Add",
	"AveragePool",
	"BatchNormalization",
	"Cast",
	"Clip",
	"Concat",
	"Constant",
	"ConstantOfShape",
	"Conv",
	"Div",
	"Dropout",
	"Equal",
	"Erf",
	"Expand",
	"Flatten",
	"Gather",
	"Gelu",
	"Gemm",
	"GlobalAveragePool",
	"Identity",
	"LRN",
	"LayerNormalization",
	"MatMul",
	"MaxPool",
	"Mod",
	"Mul",
	"Pad",
	"Pow",
	"ReduceMean",
	"Relu",
	"Reshape",
	"Shape",
	"Sigmoid",
	"Slice",
	"Softmax",
	"Sqrt",
	"Squeeze",
	"Sub",
	"Sum",
	"Tanh",
	"Transpose",
	"Unsqueeze",
	"Where",
};

/* Debian's data is older than the second, and has the first only for other types. */
static const char *const may_lack_cases[] = { "Cast", "Gelu" };

static void release_message(void *message)
{
	protobuf_c_message_free_unpacked(message, NULL);
}

/* By protobuf-c alone, and not by the loader that is on trial. */
static const void *unpack(const ProtobufCMessageDescriptor *descriptor, const char *path)
{
	autotext bytes = { 0 };

	assert_ok(file_read(path, SIZE_MAX, &bytes, &test_error));
	return keep_until_end(
		protobuf_c_message_unpack(descriptor, NULL, bytes.length, (uint8_t *)bytes.data),
		release_message);
}

static int operator_number(const Onnx__NodeProto *node)
{
	return node->domain && *node->domain
		       ? -1
		       : name_index(promised, ARRAY_SIZE(promised), node->op_type);
}

static bool has_only_our_operators(const Onnx__GraphProto *graph)
{
	for (size_t i = 0; i < graph->n_node; i++)
		if (operator_number(graph->node[i]) < 0)
			return false;
	return true;
}

/* These return why a case is excluded, or NULL. */
static const char *other_type(int64_t code)
{
	return code == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT ||
			       code == ONNX__TENSOR_PROTO__DATA_TYPE__INT32 ||
			       code == ONNX__TENSOR_PROTO__DATA_TYPE__INT64 ||
			       code == ONNX__TENSOR_PROTO__DATA_TYPE__BOOL
		       ? NULL
		       : format("the type %s", onnx_type_name(code));
}

static const char *other_value(Onnx__ValueInfoProto *const *values, size_t count)
{
	const char *reason = NULL;

	for (size_t i = 0; i < count && !reason; i++)
		reason = values[i]->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE
				 ? other_type(values[i]->type->tensor_type->elem_type)
				 : "sequences, maps, optional values";
	return reason;
}

static bool input_is_nonzero(const char *dir, const Onnx__GraphProto *graph, const char *name)
{
	for (size_t i = 0; i < graph->n_input; i++) {
		const Onnx__TensorProto *value;

		if (!streq(graph->input[i]->name, name))
			continue;
		value = unpack(&onnx__tensor_proto__descriptor,
			       format("%s/test_data_set_0/input_%zu.pb", dir, i));
		for (size_t j = 0; j < value->raw_data.len; j++)
			if (value->raw_data.data[j])
				return true;
	}
	return false;
}

/* A Dropout that trains with a ratio of 0 drops nothing, so it is held to its result. */
static const char *other_node(const char *dir, const Onnx__GraphProto *graph,
			      const Onnx__NodeProto *node)
{
	const char *reason = NULL;

	if (streq(node->op_type, "Dropout") && node->n_input == 3 &&
	    input_is_nonzero(dir, graph, node->input[1]) &&
	    input_is_nonzero(dir, graph, node->input[2]))
		return "training mode";
	for (size_t i = 0; i < node->n_attribute && !reason; i++) {
		const Onnx__AttributeProto *attribute = node->attribute[i];

		if (attribute->t)
			reason = other_type(attribute->t->data_type);
		else if (streq(attribute->name, "to"))
			reason = other_type(attribute->i);
		else if (streq(attribute->name, "training_mode") && attribute->i)
			reason = "training mode";
	}
	return reason;
}

static const char *exclusion(const char *dir, const Onnx__GraphProto *graph)
{
	const char *reason = other_value(graph->input, graph->n_input);

	if (!reason)
		reason = other_value(graph->output, graph->n_output);
	for (size_t i = 0; i < graph->n_node && !reason; i++)
		reason = other_node(dir, graph, graph->node[i]);
	return reason;
}

/* These two return what is wrong, or NULL. */
static const char *compare_elements(const char *path, const char *expected_path)
{
	const struct expectation floats = { .type = FLOAT32 };
	struct array actual, expected;
	autoarena arena = { 0 };

	assert_ok(array_read(path, &floats, &arena, &actual, &test_error));
	assert_ok(array_read(expected_path, &floats, &arena, &expected, &test_error));
	assert_true(extent_equal(&actual.extent, &expected.extent));
	for (int64_t i = 0; i < extent_count(&expected.extent); i++) {
		double a = array_float(&actual, i), b = array_float(&expected, i);

		if (a != b && !(isnan(a) && isnan(b)) &&
		    !(fabs(a - b) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * fabs(b)))
			return format("element %lld of %s is %.9g, not %.9g", (long long)i, path, a,
				      b);
	}
	return NULL;
}

static const char *try_case(const char *dir, const Onnx__GraphProto *graph, const char *excluded)
{
	struct ran ran = run("autotune run %s/model.onnx --expect %s/test_data_set_0 --iter 1 "
			     "--bin-out-dump out --json",
			     dir, dir);
	const char *fault = NULL;

	if (ran.status != (excluded ? 2 : 0) || (excluded && !strstr(ran.err, excluded)))
		return format("status %d: %s", ran.status, ran.err);
	for (size_t i = 0; !excluded && !fault && i < graph->n_output; i++) {
		assert_true(json_is_true(at(ran.json, format("outputs.%zu.matches", i))));
		fault = compare_elements(format("out/%s.npy", graph->output[i]->name),
					 format("%s/test_data_set_0/output_%zu.pb", dir, i));
	}
	return fault;
}

static void release_glob(void *found)
{
	globfree(found);
}

static void every_case_for_our_operators_passes_or_is_refused_for_its_reason(STATE)
{
	static glob_t cases;
	size_t passed = 0, excluded = 0, failed = 0;
	bool was_tried[ARRAY_SIZE(promised)] = { 0 };

	if (glob(TEST_DATA "/{node,pytorch-converted,pytorch-operator,simple}/*", GLOB_BRACE, NULL,
		 &cases) != 0)
		skip();
	keep_until_end(&cases, release_glob);
	for (size_t i = 0; i < cases.gl_pathc; i++) {
		const char *dir = cases.gl_pathv[i], *name = dir + sizeof(TEST_DATA), *reason,
			   *fault;
		const Onnx__ModelProto *model =
			unpack(&onnx__model_proto__descriptor, format("%s/model.onnx", dir));

		if (!has_only_our_operators(model->graph))
			continue;
		reason = exclusion(dir, model->graph);
		fault = try_case(dir, model->graph, reason);
		if (fault || reason)
			print_message("%s %s: %s\n", fault ? "FAILED" : "excluded", name,
				      fault ? fault : reason);
		*(fault ? &failed : reason ? &excluded : &passed) += 1;
		for (size_t j = 0; !reason && j < model->graph->n_node; j++)
			was_tried[operator_number(model->graph->node[j])] = true;
	}
	print_message("%zu cases passed, %zu were excluded, %zu failed\n", passed, excluded,
		      failed);
	assert_int_equal(failed, 0);
	for (size_t i = 0; i < ARRAY_SIZE(promised); i++)
		expect(was_tried[i] || name_index(may_lack_cases, ARRAY_SIZE(may_lack_cases),
						  promised[i]) >= 0,
		       "no case has %s", promised[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(every_case_for_our_operators_passes_or_is_refused_for_its_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
