#include "graph/compile/interface.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/paths.h"

#define MAX_NAME 40
/* The keywords of C and C++ that one might call a model, and libraries that it would hide. */
#define TAKEN_NAMES                                                                              \
	"@(auto|bool|case|char|class|const|default|do|double|enum|export|float|for|if|int|long|" \
	"new|private|public|short|static|struct|switch|template|this|try|union|void|c|m|gcc|"    \
	"pthread)"

void text_add_c_string(struct text *text, const char *string)
{
	text_add(text, "\"");
	for (const unsigned char *at = (const unsigned char *)string; *at; at++)
		text_printf(text, *at < ' ' || *at > '~' || strchr("\"\\?*", *at) ? "\\%03o" : "%c",
			    *at);
	text_add(text, "\"");
}

int model_check_name(const char *name, struct error *err)
{
	if (!is_identifier(name) || strlen(name) > MAX_NAME)
		return fail_input(
			err, "--name must be a C identifier of at most %d characters, not '%s'",
			MAX_NAME, name);
	if (pattern_matches(TAKEN_NAMES, name))
		return fail_input(err, "--name %s: C, C++ or the linker has a use for that name",
				  name);
	return 0;
}

int model_check_types(const struct compiled_model *model, struct error *err)
{
	const struct trace *first = model->forms.items->trace;

	for (size_t form = 1; form < model->forms.count; form++)
		for (size_t i = 0; i < first->port_count; i++)
			if (model->forms.items[form].trace->ports[i].array->type !=
			    first->ports[i].array->type)
				return fail_input(err, "the type of '%s' depends on the open sizes",
						  first->ports[i].name);
	return 0;
}

struct extent model_port_extent(const struct compiled_model *model, size_t index)
{
	struct extent extent = model->forms.items->trace->ports[index].array->extent;

	for (const struct form *form = model->forms.items;
	     form < model->forms.items + model->forms.count; form++) {
		const struct port *port = &form->trace->ports[index];
		const struct extent *own = &port->array->extent;
		bool has_same_rank = own->rank == extent.rank;

		extent.rank = MAX(extent.rank, own->rank);
		for (size_t axis = 0; axis < extent.rank; axis++)
			if (!has_same_rank || extent.dims[axis] != own->dims[axis] ||
			    form_column(form, port->address + 1 + axis)->values)
				extent.dims[axis] = -1;
	}
	return extent;
}

static void add_summary(struct text *text, const struct compiled_model *model)
{
	const struct trace *any = model->forms.items->trace;

	text_add(
		text,
		"/*\n * Made by `autotune compile`. A size of -1 depends on the open sizes.\n *\n");
	for (size_t i = 0; i < any->port_count; i++) {
		const struct extent extent = model_port_extent(model, i);
		bool is_input = i < any->input_count;

		text_printf(text, " * %s[%zu]: ", is_input ? "inputs" : "outputs",
			    is_input ? i : i - any->input_count);
		text_add_c_string(text, any->ports[i].name);
		text_printf(text, ", %s\n",
			    array_format(any->ports[i].array->type, &extent).string);
	}
	for (size_t i = 0; i < model->sizes.count; i++) {
		const struct open_size *size = &model->sizes.items[i];

		text_printf(text, " * sizes[%zu]: ", i);
		text_add_c_string(text, size->name);
		text_printf(text, ", from %" PRId64 " to %" PRId64 "\n", size->least, size->most);
	}
	text_add(text, " */\n");
}

/* Puts @name in place of the word "net", and of that start of a word such as net_run. */
static void add_renamed(struct text *text, const char *code, const char *name)
{
	while (*code) {
		size_t length = MAX(strspn(code, IDENTIFIER_CHARACTERS), 1);
		const char *rest = after_prefix(code, "net");

		if (rest && (rest == code + length || *rest == '_')) {
			text_add(text, name);
			length -= (size_t)(rest - code);
			code = rest;
		}
		text_add_bytes(text, code, length);
		code += length;
	}
}

int text_add_model_header(struct text *text, const struct compiled_model *model, struct error *err)
{
	const struct trace *any = model->forms.items->trace;
	const struct literal prefix = in_capitals(model->name);
	autofree char *tasks = NULL;
	autofree char *path = NULL;
	autotext template = { 0 };

	if (path_of_own(OWN_TASKS, &tasks, err) < 0)
		return failure(err);
	path = format_string("%s/library/net.h", tasks);
	if (file_read(path, SIZE_MAX, &template, err) < 0)
		return failure(err);
	add_summary(text, model);
	add_renamed(text, text_string(&template), model->name);
	text_printf(text, "\n#define %s_INPUT_COUNT %zu\n", prefix.string, any->input_count);
	text_printf(text, "#define %s_OUTPUT_COUNT %zu\n", prefix.string,
		    any->port_count - any->input_count);
	text_printf(text, "#define %s_SIZE_COUNT %zu\n", prefix.string, model->sizes.count);
	return 0;
}

static void add_tensors(struct text *text, const struct compiled_model *model, const char *table,
			size_t first, size_t end)
{
	text_printf(text, "const struct net_tensor %s[] = {\n", table);
	for (size_t i = first; i < end; i++) {
		const struct port *port = &model->forms.items->trace->ports[i];
		const struct extent extent = model_port_extent(model, i);

		text_add(text, "\t{ ");
		text_add_c_string(text, port->name);
		text_printf(text, ", \"%s\", %zu, %zu, { ", port->array->type->name,
			    element_bytes(port->array->type), extent.rank);
		for (size_t axis = 0; axis < extent.rank; axis++)
			text_printf(text, "%" PRId64 ", ", extent.dims[axis]);
		text_add(text, "} },\n");
	}
	text_add(text, "\t{ 0 },\n};\n\n");
}

void text_add_descriptions(struct text *text, const struct compiled_model *model)
{
	const struct trace *any = model->forms.items->trace;

	add_tensors(text, model, "net_inputs", 0, any->input_count);
	add_tensors(text, model, "net_outputs", any->input_count, any->port_count);
	text_add(text, "const struct net_size net_sizes[] = {\n");
	for (size_t i = 0; i < model->sizes.count; i++) {
		const struct open_size *size = &model->sizes.items[i];

		text_add(text, "\t{ ");
		text_add_c_string(text, size->name);
		text_printf(text, ", %" PRId64 ", %" PRId64 ", %zu, %zu },\n", size->least,
			    size->most, size->input, size->axis);
	}
	text_add(text, "\t{ 0 },\n};\n\n");
}
