#include "graph/compile/program.h"

#include <inttypes.h>

#include "graph/compile/interface.h"
#include "graph/ops/product.h"

/* Scratch space has the weights that are packed in each run, and then the kernel's own. */
static size_t packing_room(const struct site *site)
{
	return site->packed_address ? 0 : roundup(site->packed_bytes, GUARD_BYTES);
}

static size_t scratch_bytes(const struct compiled_model *model)
{
	size_t most = 0;

	for (const struct site *site = model->sites; site < model->sites + model->site_count;
	     site++)
		for (size_t i = 0; i < site->variant_count; i++) {
			const struct call *call = site->variants[i].call;

			for (size_t j = 0; j < call->operand_count; j++)
				most = MAX(most,
					   packing_room(site) + (call->operands[j].is_scratch
									 ? call->operands[j].bytes
									 : 0));
		}
	return most;
}

static struct literal code_of(const struct site *site, const char *name)
{
	return form_code(site->form, step_number(site->step, name));
}

static void add_address(struct text *text, const struct site *site,
			const struct traced_operand *operand)
{
	switch (operand->place) {
	case FAULT_FLAG:
		text_add(text, "&fault");
		return;
	case VARYING_NUMBERS:
		text_add(text, "(void *)" OPEN_SIZES);
		return;
	case YET_TO_PACK:
		text_printf(text, "net->weights + %zu", site->packed_address);
		return;
	default:
		text_printf(text, "net->%s + %s", operand->place == IN_ARENA ? "arena" : "weights",
			    form_code(site->form, operand->address).string);
	}
}

static void add_image_offset(struct text *text, const struct site *site, const char *operand)
{
	bool is_x = streq(operand, "x");

	if (is_x || streq(operand, "y") || streq(operand, "residual"))
		text_printf(text, " + image * sizeof(float) * %s * %s * %s",
			    code_of(site, is_x ? "h" : "y_h").string,
			    code_of(site, is_x ? "w" : "y_w").string,
			    code_of(site, is_x ? "x_pitch" : "y_pitch").string);
}

static void add_task_argument(struct text *text, const struct site *site,
			      const struct operand *operand)
{
	const struct traced_operand *traced = site->step->operands;

	if (operand->is_scratch) {
		text_printf(text, "net->scratch + %zu", packing_room(site));
	} else if (!operand->is_buffer) {
		text_printf(text, "&(uint64_t){ %s }", code_of(site, operand->name).string);
	} else if (streq(operand->name, OPEN_SIZES)) {
		text_add(text, "(void *)" OPEN_SIZES);
	} else if (packing_room(site) > 0 && streq(operand->name, traced[PRODUCT_WEIGHTS].name)) {
		text_add(text, "net->scratch");
	} else {
		while (!streq(traced->name, operand->name))
			traced++;
		add_address(text, site, traced);
		if (site->kind == SITE_TASK_EACH_IMAGE)
			add_image_offset(text, site, operand->name);
	}
}

static void add_call(struct text *text, const struct compiled_model *model, const struct site *site,
		     const struct variant *variant)
{
	if (site->kind == SITE_TASK_EACH_IMAGE)
		text_printf(text, "for (int64_t image = 0; image < %s; image++) ",
			    code_of(site, "n").string);
	text_printf(text, KERNEL_SYMBOL "[%zu]((void *[]){ ", model->name, variant->binary,
		    variant->call->index);
	for (size_t i = 0; i < variant->call->operand_count; i++) {
		if (site->step->task)
			add_task_argument(text, site, &variant->call->operands[i]);
		else
			add_address(text, site, &site->step->operands[i]);
		text_add(text, ", ");
	}
	text_add(text, "});\n");
}

static void add_fault_check(struct text *text, const struct node *node)
{
	autofree char *message =
		format_string("node '%s' (%s): '%s' has an index that is out of range", node->name,
			      node->type, node->inputs[node->op->indexing(node).input]->name);

	text_add(text, "\tif (fault)\n\t\treturn ");
	text_add_c_string(text, message);
	text_add(text, ";\n");
}

static void add_site(struct text *text, const struct compiled_model *model, const struct site *site)
{
	if (packing_room(site) > 0) {
		text_printf(text, "\t" KERNEL_SYMBOL "[0]((void *[]){ ", model->name,
			    site->variants->binary);
		add_address(text, site, &site->step->operands[PRODUCT_WEIGHTS]);
		text_add(text, ", net->scratch });\n");
	}
	for (size_t i = 0; i < site->variant_count; i++) {
		const struct variant *variant = &site->variants[i];

		text_add(text, i > 0 ? "\telse " : "\t");
		if (i + 1 < site->variant_count) {
			text_printf(text, "if (%s",
				    variant->is_split ? "net->pool.count > 0" : "1");
			if (variant->most_rows > 0)
				text_printf(text, " && %s <= %" PRId64, code_of(site, "m").string,
					    variant->most_rows);
			text_add(text, ") ");
		}
		add_call(text, model, site, variant);
	}
	if (site->step->node->op->indexing)
		add_fault_check(text, site->step->node);
}

static void add_form(struct text *text, const struct compiled_model *model, size_t index)
{
	const struct form *form = &model->forms.items[index];

	text_printf(text,
		    "static const char *run_%zu(struct net *net, const int64_t *" OPEN_SIZES ")\n"
		    "{\n\tint fault = 0;\n\n",
		    index);
	for (size_t i = 0; i < model->site_count; i++)
		if (model->sites[i].form == form)
			add_site(text, model, &model->sites[i]);
	text_printf(text,
		    "\treturn NULL;\n}\n\n"
		    "static struct port port_%zu(size_t index, const int64_t *" OPEN_SIZES ")\n"
		    "{\n\tswitch (index) {\n",
		    index);
	for (size_t i = 0; i < form->trace->port_count; i++) {
		const struct port *port = &form->trace->ports[i];

		text_printf(text, "\tcase %zu: return (struct port){ %s, %zu, { ", i,
			    form_code(form, port->address).string, port->array->extent.rank);
		for (size_t axis = 0; axis < port->array->extent.rank; axis++)
			text_printf(text, "%s, ", form_code(form, port->address + 1 + axis).string);
		text_add(text, "} };\n");
	}
	text_add(text, "\t}\n\treturn (struct port){ 0 };\n}\n\n");
}

static void add_row(struct text *text, const struct form *form, size_t row)
{
	for (size_t i = 0; i < form->column_count; i++)
		if (form->columns[i].values)
			text_printf(text, " [%zu] = %" PRId64 ",", form->columns[i].position,
				    form->columns[i].values[row]);
}

static void add_numbers(struct text *text, const struct forms *forms)
{
	size_t rows[MAX_FORMS] = { 0 }, width = 1;

	for (size_t i = 0; i < forms->count; i++)
		width = MAX(width, 1 + forms->items[i].varying_count);
	text_printf(text, "static const int64_t numbers[][%zu] = {\n", width);
	for (size_t i = 0; i < forms->trace_count; i++) {
		size_t form = forms->form_of[i];

		text_printf(text, "\t{ %zu,", form);
		add_row(text, &forms->items[form], rows[form]++);
		text_add(text, " },\n");
	}
	text_add(text, "};\n\n");
}

static void add_range_errors(struct text *text, const struct open_sizes *sizes)
{
	text_add(text, "static const char *const range_errors[] = {\n");
	for (const struct open_size *size = sizes->items; size < sizes->items + sizes->count;
	     size++) {
		autofree char *message = format_string("%s must be from %" PRId64 " to %" PRId64,
						       size->name, size->least, size->most);

		text_add_c_string(text, message);
		text_add(text, ",\n");
	}
	text_add(text, "NULL };\n\n");
}

void text_add_model_program(struct text *text, const struct compiled_model *model)
{
	const struct trace *any = model->forms.items->trace;

	for (size_t i = 0; i < model->binaries.count; i++)
		text_printf(text, "extern HIDDEN kernel_entry *const " KERNEL_SYMBOL "[];\n",
			    model->name, i);
	for (size_t i = 0; i < model->forms.count; i++)
		add_form(text, model, i);
	text_add(text, "static const struct form forms[] = {\n");
	for (size_t i = 0; i < model->forms.count; i++)
		text_printf(text, "\t{ run_%zu, port_%zu },\n", i, i);
	text_add(text, "};\n\n");
	add_numbers(text, &model->forms);
	add_range_errors(text, &model->sizes);
	text_add_descriptions(text, model);
	text_printf(text,
		    "static const struct model model = {\n"
		    "\t.mark = \"%s\",\n\t.checksum = %" PRIu64 "u,\n"
		    "\t.weight_bytes = %zu,\n\t.arena_bytes = %zu,\n"
		    "\t.scratch_bytes = %zu,\n\t.input_count = %zu,\n\t.output_count = %zu,\n"
		    "\t.most_threads = %zu,\n\t.forms = forms,\n\t.numbers = numbers[0],\n"
		    "\t.row_length = sizeof(numbers[0]) / sizeof(int64_t),\n"
		    "\t.range_errors = range_errors,\n};\n",
		    model->weights.mark, model->weights.checksum, model->weights.bytes,
		    model->forms.arena_bytes, scratch_bytes(model), any->input_count,
		    any->port_count - any->input_count, model->most_threads);
}
