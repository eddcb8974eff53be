#include "graph/onnx/support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "graph/ir/names.h"
#include "graph/onnx/lower/operators.h"
#include "graph/onnx/tensor.h"
#include "graph/ops/window.h"

#define NEWEST_OPSET 29
#define MAX_NAME_SHOWN 64
/* With more, the names are left out so that the list fits a message. */
#define MAX_LACKS_IN_FULL 25

/* Something that the model needs and that we do not have. */
struct lack {
	struct digest key;
	char what[160];
	const char *first_user;
	size_t count;
};

struct survey {
	struct hash_table lacks;
	struct hash_table used; /* the names that something reads */
};

static void survey_free(struct survey *survey)
{
	hash_table_free(&survey->lacks);
	hash_table_free(&survey->used);
}

static const char *or_empty(const char *string)
{
	return string ? string : "";
}

PRINTF_LIKE(3, 4)
static void lack(struct survey *survey, const char *user, const char *format, ...)
{
	struct lack *entry;
	char what[sizeof(entry->what)];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	entry = name_add(&survey->lacks, what);
	if (entry->count++ == 0) {
		memcpy(entry->what, what, sizeof(what));
		entry->first_user = or_empty(user);
	}
}

static void survey_type(struct survey *survey, const char *user, int64_t code)
{
	if (!onnx_element(code))
		lack(survey, user, "the type %s", onnx_type_name(code));
}

static void survey_rank(struct survey *survey, const char *user, size_t rank)
{
	if (rank > MAX_RANK)
		lack(survey, user, "tensors with over %d axes", MAX_RANK);
}

static void survey_tensor(struct survey *survey, const char *user, const Onnx__TensorProto *tensor)
{
	survey_type(survey, user, tensor->data_type);
	survey_rank(survey, user, tensor->n_dims);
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

static void survey_attribute(struct survey *survey, const char *user,
			     const struct onnx_operator *known,
			     const Onnx__AttributeProto *attribute)
{
	const char *name = or_empty(attribute->name);

	if (after_prefix(name, "value_string"))
		survey_type(survey, user, ONNX__TENSOR_PROTO__DATA_TYPE__STRING);
	else if (!operator_takes_attribute(known, name))
		lack(survey, user, "%s's attribute %s", known->name, name);
	else if (attribute->t)
		survey_tensor(survey, user, attribute->t);
	else if (streq(name, "to") && attribute->has_i)
		survey_type(survey, user, attribute->i);
	else if (streq(name, "training_mode") && attribute->i)
		lack(survey, user, "%s in training mode", known->name);
	else if (streq(name, "kernel_shape") && attribute->n_ints > SPATIAL_AXES)
		lack(survey, user, "%s over more than %d axes", known->name, SPATIAL_AXES);
}

static void survey_node(struct survey *survey, const Onnx__NodeProto *node)
{
	const char *type = or_empty(node->op_type);
	const char *user =
		*or_empty(node->name) || node->n_output == 0 ? node->name : node->output[0];
	const struct onnx_operator *known = operator_find(type);

	for (size_t i = 0; i < node->n_input; i++)
		name_add(&survey->used, node->input[i]);
	if (!is_standard_domain(node->domain)) {
		lack(survey, user, "the operator %s of the domain %s", type, node->domain);
		return;
	}
	if (!known) {
		lack(survey, user, "the operator %s", type);
		return;
	}
	for (size_t i = 0; i < node->n_attribute; i++)
		survey_attribute(survey, user, known, node->attribute[i]);
	if (streq(type, "BatchNormalization") && node->n_output > 1 && *node->output[1])
		lack(survey, user, "%s in training mode", type);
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
		if (name_find(&survey->used, or_empty(graph->initializer[i]->name)))
			survey_tensor(survey, graph->initializer[i]->name, graph->initializer[i]);
	for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
		const Onnx__TensorProto *values = graph->sparse_initializer[i]->values;

		lack(survey, values ? values->name : NULL, "sparse initializers");
	}
}

/* The end of a long name is what tells it from others. */
static void add_user(struct text *text, const char *user)
{
	autotext name = { 0 };
	const char *shown;

	text_add_utf8(&name, user);
	shown = name.data + MAX(name.length, MAX_NAME_SHOWN) - MAX_NAME_SHOWN;
	while ((*shown & 0xc0) == 0x80)
		shown++;
	text_printf(text, ", at '%s%s'", shown > name.data ? "..." : "", shown);
}

static void add_lacks(struct text *text, const struct hash_table *lacks)
{
	const struct lack *entries = lacks->items;

	for (size_t i = 0; i < lacks->count; i++) {
		text_printf(text, "\n  %s", entries[i].what);
		if (!*entries[i].first_user || lacks->count > MAX_LACKS_IN_FULL)
			continue;
		add_user(text, entries[i].first_user);
		if (entries[i].count > 1)
			text_printf(text, " and %zu more", entries[i].count - 1);
	}
}

int onnx_check_support(const Onnx__GraphProto *graph, int64_t opset, struct error *err)
{
	CLEANUP(survey_free)
	struct survey survey = { NAME_TABLE(struct lack), NAME_TABLE(struct digest) };
	autotext list = { 0 };

	if (opset > NEWEST_OPSET)
		lack(&survey, NULL, "opset %" PRId64 "; the newest that is known is %d", opset,
		     NEWEST_OPSET);
	survey_graph(&survey, graph);
	add_lacks(&list, &survey.lacks);
	if (survey.lacks.count > 0)
		return fail_input(err, "it needs what is not supported:%s", text_string(&list));
	return 0;
}
