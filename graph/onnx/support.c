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

static const char *or_empty(const char *string)
{
	return string ? string : "";
}

PRINTF_LIKE(3, 4)
static void lack(struct hash_table *lacks, const char *user, const char *format, ...)
{
	struct lack *entry;
	char what[sizeof(entry->what)];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	entry = name_add(lacks, what);
	if (entry->count++ == 0) {
		memcpy(entry->what, what, sizeof(what));
		entry->first_user = or_empty(user);
	}
}

static void survey_type(struct hash_table *lacks, const char *user, int64_t code)
{
	if (!onnx_element(code))
		lack(lacks, user, "the type %s", onnx_type_name(code));
}

static void survey_rank(struct hash_table *lacks, const char *user, size_t rank)
{
	if (rank > MAX_RANK)
		lack(lacks, user, "tensors with over %d axes", MAX_RANK);
}

static void survey_tensor(struct hash_table *lacks, const char *user,
			  const Onnx__TensorProto *tensor)
{
	survey_type(lacks, user, tensor->data_type);
	survey_rank(lacks, user, tensor->n_dims);
}

static void survey_value(struct hash_table *lacks, const Onnx__ValueInfoProto *value)
{
	const Onnx__TypeProto *type = value->type;

	if (!type || type->value_case == ONNX__TYPE_PROTO__VALUE__NOT_SET)
		return;
	if (type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
		lack(lacks, value->name, "sequences, maps, optional values and sparse tensors");
		return;
	}
	if (type->tensor_type->elem_type != ONNX__TENSOR_PROTO__DATA_TYPE__UNDEFINED)
		survey_type(lacks, value->name, type->tensor_type->elem_type);
	if (type->tensor_type->shape)
		survey_rank(lacks, value->name, type->tensor_type->shape->n_dim);
}

static void survey_attribute(struct hash_table *lacks, const char *user,
			     const struct onnx_operator *known,
			     const Onnx__AttributeProto *attribute)
{
	const char *name = or_empty(attribute->name);

	if (after_prefix(name, "value_string"))
		survey_type(lacks, user, ONNX__TENSOR_PROTO__DATA_TYPE__STRING);
	else if (!operator_takes_attribute(known, name))
		lack(lacks, user, "%s's attribute %s", known->name, name);
	else if (attribute->t)
		survey_tensor(lacks, user, attribute->t);
	else if (streq(name, "to") && attribute->has_i)
		survey_type(lacks, user, attribute->i);
	else if (streq(name, "training_mode") && attribute->i)
		lack(lacks, user, "%s in training mode", known->name);
	else if (streq(name, "kernel_shape") && attribute->n_ints > SPATIAL_AXES)
		lack(lacks, user, "%s over more than %d axes", known->name, SPATIAL_AXES);
}

static void survey_node(struct hash_table *lacks, const Onnx__NodeProto *node)
{
	const char *type = or_empty(node->op_type);
	const char *user =
		*or_empty(node->name) || node->n_output == 0 ? node->name : node->output[0];
	const struct onnx_operator *known = operator_find(type);

	if (!is_standard_domain(node->domain)) {
		lack(lacks, user, "the operator %s of the domain %s", type, node->domain);
		return;
	}
	if (!known) {
		lack(lacks, user, "the operator %s", type);
		return;
	}
	for (size_t i = 0; i < node->n_attribute; i++)
		survey_attribute(lacks, user, known, node->attribute[i]);
	if (streq(type, "BatchNormalization") && node->n_output > 1 && *node->output[1])
		lack(lacks, user, "%s in training mode", type);
}

static void survey_graph(struct hash_table *lacks, const Onnx__GraphProto *graph)
{
	autotable used = NAME_TABLE(struct digest);

	for (size_t i = 0; i < graph->n_node; i++) {
		survey_node(lacks, graph->node[i]);
		for (size_t j = 0; j < graph->node[i]->n_input; j++)
			name_add(&used, graph->node[i]->input[j]);
	}
	for (size_t i = 0; i < graph->n_input; i++)
		survey_value(lacks, graph->input[i]);
	for (size_t i = 0; i < graph->n_output; i++)
		survey_value(lacks, graph->output[i]);
	for (size_t i = 0; i < graph->n_initializer; i++)
		if (name_find(&used, or_empty(graph->initializer[i]->name)))
			survey_tensor(lacks, graph->initializer[i]->name, graph->initializer[i]);
	for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
		const Onnx__TensorProto *values = graph->sparse_initializer[i]->values;

		lack(lacks, values ? values->name : NULL, "sparse initializers");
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
	autotable lacks = NAME_TABLE(struct lack);
	autotext list = { 0 };

	if (opset > NEWEST_OPSET)
		lack(&lacks, NULL, "opset %" PRId64 "; the newest that is known is %d", opset,
		     NEWEST_OPSET);
	survey_graph(&lacks, graph);
	add_lacks(&list, &lacks);
	if (lacks.count > 0)
		return fail_input(err, "it needs what is not supported:%s", text_string(&list));
	return 0;
}
