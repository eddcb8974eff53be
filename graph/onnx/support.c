#include "graph/onnx/support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/json.h"
#include "graph/onnx/tensor.h"
#include "graph/operators/operators.h"

#define MAX_NAME_SHOWN 64
/* With more, the places are left out so that the list fits a message. */
#define MAX_LACKS_IN_FULL 25

struct survey {
	json_t *lacks; /* what is lacked, to [count, first place] */
	json_t *used;  /* the names that something reads */
	bool failed;
};

static const char *or_empty(const char *string)
{
	return string ? string : "";
}

PRINTF_LIKE(3, 4)
static void lack(struct survey *survey, const char *place, const char *format, ...)
{
	char what[160];
	json_t *entry;
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	entry = json_object_get(survey->lacks, what);
	if (entry)
		json_integer_set(json_array_get(entry, 0),
				 json_integer_value(json_array_get(entry, 0)) + 1);
	else
		survey->failed |= json_object_set_new_nocheck(
					  survey->lacks, what,
					  json_pack("[i, o]", 1, json_text(or_empty(place)))) < 0;
}

static void survey_type(struct survey *survey, const char *place, int64_t code)
{
	enum element unused;

	if (!onnx_element(code, &unused))
		lack(survey, place, "the type %s", onnx_type_name(code));
}

static void survey_rank(struct survey *survey, const char *place, size_t rank)
{
	if (rank > MAX_RANK)
		lack(survey, place, "tensors with over %d axes", MAX_RANK);
}

static void survey_tensor(struct survey *survey, const char *place, const Onnx__TensorProto *tensor)
{
	survey_type(survey, place, tensor->data_type);
	survey_rank(survey, place, tensor->n_dims);
}

static void survey_value(struct survey *survey, const Onnx__ValueInfoProto *value)
{
	const Onnx__TypeProto *type = value->type;

	if (!type || type->value_case == ONNX__TYPE_PROTO__VALUE__NOT_SET)
		return;
	if (type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
		lack(survey, value->name, "sequences, maps, optional values and sparse tensors");
		return;
	}
	if (type->tensor_type->elem_type != ONNX__TENSOR_PROTO__DATA_TYPE__UNDEFINED)
		survey_type(survey, value->name, type->tensor_type->elem_type);
	if (type->tensor_type->shape)
		survey_rank(survey, value->name, type->tensor_type->shape->n_dim);
}

static void survey_attribute(struct survey *survey, const char *place,
			     const struct onnx_operator *known,
			     const Onnx__AttributeProto *attribute)
{
	const char *name = or_empty(attribute->name);

	if (after_prefix(name, "value_string"))
		survey_type(survey, place, ONNX__TENSOR_PROTO__DATA_TYPE__STRING);
	else if (!operator_takes_attribute(known, name))
		lack(survey, place, "%s's attribute %s", known->name, name);
	else if (attribute->t)
		survey_tensor(survey, place, attribute->t);
	else if (streq(name, "to") && attribute->has_i)
		survey_type(survey, place, attribute->i);
	else if (streq(name, "training_mode") && attribute->i)
		lack(survey, place, "%s in training mode", known->name);
	else if (streq(name, "kernel_shape") && attribute->n_ints > SPATIAL_AXES)
		lack(survey, place, "%s over more than %d axes", known->name, SPATIAL_AXES);
}

static void survey_node(struct survey *survey, const Onnx__NodeProto *node)
{
	const char *type = or_empty(node->op_type);
	const char *place =
		*or_empty(node->name) || node->n_output == 0 ? node->name : node->output[0];
	const struct onnx_operator *known = operator_find(type);

	for (size_t i = 0; i < node->n_input; i++)
		survey->failed |=
			json_object_set_new_nocheck(survey->used, node->input[i], json_true()) < 0;
	if (!is_standard_domain(node->domain)) {
		lack(survey, place, "the operator %s of the domain %s", type, node->domain);
		return;
	}
	if (!known) {
		lack(survey, place, "the operator %s", type);
		return;
	}
	for (size_t i = 0; i < node->n_attribute; i++)
		survey_attribute(survey, place, known, node->attribute[i]);
	if (streq(type, "BatchNormalization") && node->n_output > 1 && *node->output[1])
		lack(survey, place, "%s in training mode", type);
}

static void survey_graph(struct survey *survey, const Onnx__GraphProto *graph)
{
	for (size_t i = 0; i < graph->n_node; i++)
		survey_node(survey, graph->node[i]);
	for (size_t i = 0; i < graph->n_input; i++)
		survey_value(survey, graph->input[i]);
	for (size_t i = 0; i < graph->n_output; i++)
		survey_value(survey, graph->output[i]);
	for (size_t i = 0; i < graph->n_initializer; i++)
		if (json_object_get(survey->used, or_empty(graph->initializer[i]->name)))
			survey_tensor(survey, graph->initializer[i]->name, graph->initializer[i]);
	for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
		const Onnx__TensorProto *values = graph->sparse_initializer[i]->values;

		lack(survey, values ? values->name : NULL, "sparse initializers");
	}
}

/* The end of a long name is what tells it from others. */
static void add_place(struct text *text, const char *place)
{
	const char *shown = place + MAX(strlen(place), MAX_NAME_SHOWN) - MAX_NAME_SHOWN;

	while ((*shown & 0xc0) == 0x80)
		shown++;
	text_printf(text, ", at '%s%s'", shown > place ? "..." : "", shown);
}

static void add_lacks(struct text *text, json_t *lacks)
{
	const char *what;
	json_t *entry;

	json_object_foreach(lacks, what, entry) {
		json_int_t count = json_integer_value(json_array_get(entry, 0));
		const char *place = json_string_value(json_array_get(entry, 1));

		text_printf(text, "\n  %s", what);
		if (!*place || json_object_size(lacks) > MAX_LACKS_IN_FULL)
			continue;
		add_place(text, place);
		if (count > 1)
			text_printf(text, " and %" JSON_INTEGER_FORMAT " more", count - 1);
	}
}

int onnx_check_support(const Onnx__GraphProto *graph, int64_t opset, struct error *err)
{
	autojson *lacks = json_object();
	autojson *used = json_object();
	struct survey survey = { lacks, used, false };
	autotext list = { 0 };

	if (opset > NEWEST_OPSET)
		lack(&survey, NULL, "opset %" PRId64 "; the newest that is known is %d", opset,
		     NEWEST_OPSET);
	survey_graph(&survey, graph);
	if (survey.failed)
		return fail_memory(err);
	add_lacks(&list, lacks);
	if (json_object_size(lacks) > 0)
		return fail_input(err, "it needs what is not supported:%s", text_string(&list));
	return 0;
}
