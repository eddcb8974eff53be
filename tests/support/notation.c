#include "tests/support/notation.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "graph/onnx/tensor.h"

#define MAX_SEEDED_ELEMENTS (1 << 16)
#define USUAL_OPSET 17

struct writer {
	struct arena arena;
	Onnx__ModelProto model;
	Onnx__GraphProto main, *graph; /* the latter is what statements add to */
	Onnx__FunctionProto *function; /* whose body that is, or NULL */
	struct {
		Onnx__GraphProto **graph;
		size_t n_graph;
	} subgraphs;
	size_t constant_count;
	Onnx__OperatorSetIdProto opset;
	struct random random;
	struct error *err;
};

static void writer_free(struct writer *writer)
{
	arena_free(&writer->arena);
}

static void *room(struct writer *writer, size_t count, size_t size)
{
	void *memory = arena_alloc(&writer->arena, count + 1, size);

	if (!memory)
		abort();
	return memory;
}

/* A list is full whenever its length is a power of two. */
static void *grown(struct writer *writer, void *items, size_t count, size_t size)
{
	if (count == 0)
		return room(writer, 1, size);
	return powerof2(count) ? memcpy(room(writer, 2 * count, size), items, count * size) : items;
}

#define APPEND(writer, message, field, item)                                      \
	((message)->field = grown(writer, (message)->field, (message)->n_##field, \
				  sizeof(__typeof__(*(message)->field))),         \
	 (message)->field[(message)->n_##field++] = (item))

static void *new_message(struct writer *writer, const ProtobufCMessageDescriptor *descriptor)
{
	void *message = room(writer, 1, descriptor->sizeof_message);

	protobuf_c_message_init(descriptor, message);
	return message;
}

#define NEW(writer, kind) new_message(writer, &onnx__##kind##__descriptor)

static char *next_word(char **rest, const char *separators)
{
	char *word;

	while ((word = strsep(rest, separators)) && !*word)
		;
	return word;
}

static char *name_of(char *word)
{
	char *to = word;

	for (const char *at = streq(word, "_") ? "" : word; *at; at++) {
		bool is_byte = *at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);

		*to++ = (char)(is_byte ? strtol((char[]){ at[1], at[2], '\0' }, NULL, 16) : *at);
		at += is_byte ? 2 : 0;
	}
	*to = '\0';
	return word;
}

/* ONNX's number for the type that @word starts with, or 0. */
static int32_t type_code(const char *word)
{
	for (int32_t code = 1; !streq(onnx_type_name(code), "unknown"); code++) {
		const char *rest = after_prefix(word, onnx_type_name(code));

		if (rest && (!*rest || *rest == '['))
			return code;
	}
	return 0;
}

static bool is_numbers(const char *word)
{
	return *word && strchr("[-0123456789", *word);
}

static bool is_tensor(const char *word)
{
	return is_numbers(word) || (type_code(word) && strchr(word, '['));
}

/* Types that we do not compute with are written as int64, which is enough to be refused. */
static const struct dtype *element_of(const Onnx__TensorProto *tensor)
{
	return onnx_element(tensor->data_type) ? onnx_element(tensor->data_type) : INT64;
}

static void allocate_values(struct writer *writer, Onnx__TensorProto *tensor, size_t count)
{
	tensor->has_raw_data = true;
	tensor->raw_data.data = room(writer, count, sizeof(int64_t));
}

static void add_value(Onnx__TensorProto *tensor, double real, int64_t integer)
{
	const struct dtype *type = element_of(tensor);
	uint8_t *end = tensor->raw_data.data + tensor->raw_data.len;

	if (is_real(type))
		store_real(type, end, 0, real);
	else
		store_integer(type, end, 0, integer);
	tensor->raw_data.len += element_bytes(type);
}

static void read_values(struct writer *writer, Onnx__TensorProto *tensor, char *list)
{
	allocate_values(writer, tensor, strlen(list));
	for (const char *word; (word = next_word(&list, "[,]"));)
		add_value(tensor, strtod(word, NULL), strtoll(word, NULL, 10));
}

static int seed_values(struct writer *writer, Onnx__TensorProto *tensor, const char *range)
{
	double low = -1, high = 1, count = 1;
	char *rest;

	if (*range == '~') {
		low = strtod(range + 1, &rest);
		high = strtod(rest + (*rest == ','), NULL);
	}
	for (size_t axis = 0; axis < tensor->n_dims; axis++)
		count *= (double)tensor->dims[axis];
	if (!(count >= 0 && count <= MAX_SEEDED_ELEMENTS))
		return fail_input(writer->err, "%g values cannot be seeded", count);
	allocate_values(writer, tensor, (size_t)count);
	for (size_t i = 0; i < (size_t)count; i++) {
		double value =
			low + (high - low) * (double)random_below(&writer->random, 4097) / 4096;

		add_value(tensor, value, integer_of_real(round(value)));
	}
	return 0;
}

static int read_tensor(struct writer *writer, char *word, Onnx__TensorProto **out)
{
	Onnx__TensorProto *tensor = *out = NEW(writer, tensor_proto);
	char *sizes;

	if (!word || !is_tensor(word))
		return fail_input(writer->err, "a tensor is missing");
	tensor->has_data_type = true;
	if (is_numbers(word)) {
		bool is_list = *word == '[';

		tensor->data_type = type_code(strchr(word, '.') ? "float32" : "int64");
		read_values(writer, tensor, word);
		if (is_list)
			APPEND(writer, tensor, dims,
			       (int64_t)(tensor->raw_data.len / element_bytes(element_of(tensor))));
		return 0;
	}
	tensor->data_type = type_code(word);
	strsep(&word, "[");
	sizes = strsep(&word, "]");
	for (const char *size; (size = next_word(&sizes, ","));)
		APPEND(writer, tensor, dims, strtoll(size, NULL, 10));
	if (!word || *word != ':')
		return seed_values(writer, tensor, word ? word : "");
	read_values(writer, tensor, word + 1);
	return 0;
}

static void list_values(struct writer *writer, Onnx__TensorProto *tensor)
{
	const struct array array = { .type = element_of(tensor), .data = tensor->raw_data.data };

	for (int64_t i = 0; i < (int64_t)(tensor->raw_data.len / element_bytes(array.type)); i++) {
		if (array.type == FLOAT32)
			APPEND(writer, tensor, float_data, array_float(&array, i));
		else if (array.type == INT64)
			APPEND(writer, tensor, int64_data, array_integer(&array, i));
		else
			APPEND(writer, tensor, int32_data, (int32_t)array_integer(&array, i));
	}
	tensor->has_raw_data = false;
}

static int read_constant(struct writer *writer, char *name, char *rest)
{
	Onnx__TensorProto *tensor;

	if (read_tensor(writer, next_word(&rest, " "), &tensor) < 0)
		return failure(writer->err);
	tensor->name = name;
	for (char *word; (word = next_word(&rest, " "));) {
		Onnx__StringStringEntryProto *entry = NEW(writer, string_string_entry_proto);

		if (streq(word, "listed")) {
			list_values(writer, tensor);
			continue;
		}
		entry->key = strsep(&word, "=");
		entry->value = word;
		APPEND(writer, tensor, external_data, entry);
		tensor->has_raw_data = false;
		tensor->has_data_location = true;
		tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
	}
	APPEND(writer, writer->graph, initializer, tensor);
	return 0;
}

static Onnx__TensorShapeProto *read_shape(struct writer *writer, char *sizes)
{
	Onnx__TensorShapeProto *shape = NEW(writer, tensor_shape_proto);

	for (char *size; (size = next_word(&sizes, "[,]"));) {
		Onnx__TensorShapeProto__Dimension *dim = NEW(writer, tensor_shape_proto__dimension);

		if (is_numbers(size)) {
			dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
			dim->dim_value = strtoll(size, NULL, 10);
		} else if (!streq(size, "?")) {
			dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
			dim->dim_param = name_of(size);
		}
		APPEND(writer, shape, dim, dim);
	}
	return shape;
}

static Onnx__ValueInfoProto *value_named(struct writer *writer, char *name, char *form)
{
	Onnx__ValueInfoProto *value = NEW(writer, value_info_proto);
	Onnx__TypeProto__Tensor *type = NEW(writer, type_proto__tensor);

	value->name = name_of(name);
	if (!form)
		return value;
	type->has_elem_type = true;
	type->elem_type = type_code(form);
	type->shape = strchr(form, '[') ? read_shape(writer, strchr(form, '[')) : NULL;
	value->type = NEW(writer, type_proto);
	value->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
	value->type->tensor_type = type;
	return value;
}

#define ATTRIBUTE(kind) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##kind

static int read_attribute(struct writer *writer, Onnx__NodeProto *node, char *value)
{
	Onnx__AttributeProto *attribute = NEW(writer, attribute_proto);

	attribute->name = strsep(&value, "=");
	if (streq(attribute->name, "name")) {
		node->name = name_of(value);
		return 0;
	}
	APPEND(writer, node, attribute, attribute);
	attribute->has_type = true;
	if (*value == '@') {
		attribute->ref_attr_name = value + 1;
	} else if (after_prefix(value, "graph:")) {
		attribute->type = ATTRIBUTE(GRAPH);
		for (size_t i = 0; i < writer->subgraphs.n_graph; i++)
			if (streq(writer->subgraphs.graph[i]->name, strchr(value, ':') + 1))
				attribute->g = writer->subgraphs.graph[i];
	} else if (*value == '[') {
		attribute->type = ATTRIBUTE(INTS);
		for (const char *word; (word = next_word(&value, "[,]"));)
			APPEND(writer, attribute, ints, strtoll(word, NULL, 10));
	} else if (is_numbers(value) && strchr(value, '.')) {
		attribute->type = ATTRIBUTE(FLOAT);
		attribute->has_f = true;
		attribute->f = strtof(value, NULL);
	} else if (is_numbers(value) || (type_code(value) && !is_tensor(value))) {
		attribute->type = ATTRIBUTE(INT);
		attribute->has_i = true;
		attribute->i = is_numbers(value) ? strtoll(value, NULL, 10) : type_code(value);
	} else if (is_tensor(value)) {
		attribute->type = ATTRIBUTE(TENSOR);
		return read_tensor(writer, value, &attribute->t);
	} else {
		attribute->type = ATTRIBUTE(STRING);
		attribute->has_s = true;
		attribute->s = (ProtobufCBinaryData){ strlen(value), (uint8_t *)value };
	}
	return 0;
}

static int read_operand(struct writer *writer, Onnx__NodeProto *node, char *word)
{
	char *name;

	if (strchr(word, '='))
		return read_attribute(writer, node, word);
	if (!is_tensor(word)) {
		APPEND(writer, node, input, name_of(word));
		return 0;
	}
	name = room(writer, 32, 1);
	snprintf(name, 32, "#%zu", writer->constant_count++);
	APPEND(writer, node, input, name);
	return read_constant(writer, name, word);
}

static int read_node(struct writer *writer, char *word, char *rest)
{
	Onnx__NodeProto *node = NEW(writer, node_proto);
	char *dot;

	for (; word && !streq(word, "="); word = next_word(&rest, " "))
		APPEND(writer, node, output, name_of(word));
	node->op_type = next_word(&rest, " ");
	if (!node->op_type)
		return fail_input(writer->err, "a node has no operator");
	dot = strrchr(node->op_type, '.');
	if (dot) {
		*dot = '\0';
		node->domain = node->op_type;
		node->op_type = dot + 1;
	}
	while ((word = next_word(&rest, " ")))
		if (read_operand(writer, node, word) < 0)
			return failure(writer->err);
	APPEND(writer, writer->graph, node, node);
	return 0;
}

static int begin_function(struct writer *writer, char *name, char *rest)
{
	Onnx__FunctionProto *function = writer->function = NEW(writer, function_proto);
	Onnx__NodeProto *defaults = NEW(writer, node_proto);
	bool is_output = false;

	function->domain = strsep(&name, ".");
	function->name = name;
	for (char *word; (word = next_word(&rest, " "));) {
		if (strchr(word, '=') && read_attribute(writer, defaults, word) < 0)
			return failure(writer->err);
		if (defaults->n_attribute > 0)
			continue;
		if (streq(word, "->"))
			is_output = true;
		else if (is_output)
			APPEND(writer, function, output, word);
		else
			APPEND(writer, function, input, word);
	}
	function->attribute_proto = defaults->attribute;
	function->n_attribute_proto = defaults->n_attribute;
	APPEND(writer, &writer->model, functions, function);
	return 0;
}

/* Only the main graph may use a subgraph, so that none contains itself. */
static void end_block(struct writer *writer)
{
	Onnx__GraphProto *body = writer->graph;

	for (size_t i = 0; body != &writer->main && i < body->n_node; i++)
		for (size_t j = 0; j < body->node[i]->n_attribute; j++)
			body->node[i]->attribute[j]->g = NULL;
	if (writer->function) {
		writer->function->node = body->node;
		writer->function->n_node = body->n_node;
	} else if (body != &writer->main) {
		APPEND(writer, &writer->subgraphs, graph, body);
	}
	writer->function = NULL;
	writer->graph = &writer->main;
}

static int read_statement(struct writer *writer, char *rest)
{
	static const char *const keywords[] = { "opset", "input", "const",   "output",
						"value", "graph", "function" };
	char *first = next_word(&rest, " "), *word;

	if (first && streq(first, "end")) {
		end_block(writer);
		return 0;
	}
	if (name_index(keywords, ARRAY_SIZE(keywords), first) < 0)
		return first ? read_node(writer, first, rest) : 0;
	word = next_word(&rest, " ");
	if (!word)
		return fail_input(writer->err, "nothing follows '%s'", first);
	if (streq(first, "const"))
		return read_constant(writer, name_of(word), rest);
	if (streq(first, "graph") || streq(first, "function")) {
		end_block(writer);
		writer->graph = NEW(writer, graph_proto);
		writer->graph->name = word;
		return streq(first, "graph") ? 0 : begin_function(writer, word, rest);
	}
	if (streq(first, "value"))
		APPEND(writer, writer->graph, value_info,
		       value_named(writer, word, next_word(&rest, " ")));
	if (streq(first, "opset"))
		writer->opset.version = strtoll(word, NULL, 10);
	if (streq(first, "input"))
		APPEND(writer, writer->graph, input,
		       value_named(writer, word, next_word(&rest, " ")));
	for (; word && streq(first, "output"); word = next_word(&rest, " "))
		APPEND(writer, writer->graph, output, value_named(writer, word, NULL));
	return 0;
}

int notation_compile(const char *notation, struct text *out, struct error *err)
{
	CLEANUP(writer_free)
	struct writer writer = { .model = ONNX__MODEL_PROTO__INIT,
				 .main = ONNX__GRAPH_PROTO__INIT,
				 .opset = ONNX__OPERATOR_SET_ID_PROTO__INIT,
				 .err = err };
	Onnx__ModelProto *model = &writer.model;
	char *rest = arena_strdup(&writer.arena, notation);
	uint8_t *bytes;

	writer.graph = &writer.main;
	writer.opset.has_version = true;
	writer.opset.version = USUAL_OPSET;
	for (char *statement; (statement = next_word(&rest, ";\n"));)
		if (read_statement(&writer, statement) < 0)
			return failure(err);
	model->has_ir_version = true;
	model->ir_version = ONNX__VERSION__IR_VERSION;
	model->graph = &writer.main;
	APPEND(&writer, model, opset_import, &writer.opset);
	bytes = room(&writer, onnx__model_proto__get_packed_size(model), 1);
	text_add_bytes(out, bytes, onnx__model_proto__pack(model, bytes));
	return text_check(out, err);
}
