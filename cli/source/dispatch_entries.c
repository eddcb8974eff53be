#include "cli/source/dispatch_entries.h"

#include <inttypes.h>

#include "base/memory.h"
#include "cli/source/calls.h"
#include "task/workload/launch.h"

#define LAUNCH_TYPE                                                                            \
	"#ifndef AUTOTUNE_LAUNCH\n#define AUTOTUNE_LAUNCH\n"                                   \
	"struct autotune_launch {\n\tconst char *kernel;\n"                                    \
	"\tsize_t dims, global[3], local[3]; /* in work-items; a local of 0 is left open */\n" \
	"\tsize_t shared_bytes;\n};\n#endif\n"

struct printer {
	struct text *text;
	const struct selection *selection;
	const struct task *task;
	const struct range *range;
	struct argument arguments[TASK_MAX_ARGS]; /* for their types, and which are absent */
	bool stands_alone;
	struct error *err;
};

/* Adds the statements for one variant. */
typedef int case_writer(const struct printer *p, size_t variant, const void *context);

static const char *axis_name(const struct printer *p, size_t axis)
{
	return p->task->dims[p->range->axes[axis].dim].name;
}

static bool is_open(const struct printer *p)
{
	return shape_is_open(p->selection->request->shape);
}

static const char *type_of(const struct printer *p, size_t arg)
{
	return p->stands_alone ? dtype_c_type(p->arguments[arg].type)
			       : argument_c_type(p->task, p->arguments[arg].type);
}

/* The scalar argument that is just the size on @axis, or -1. */
static int argument_for(const struct printer *p, size_t axis)
{
	for (size_t i = 0; i < p->task->arg_count; i++)
		if (p->task->args[i].value && !p->arguments[i].is_absent &&
		    streq(p->task->args[i].value->text, axis_name(p, axis)))
			return (int)i;
	return -1;
}

static void add_size_parameters(const struct printer *p, struct text *list, bool only_missing)
{
	for (size_t i = 0; i < p->range->axis_count; i++)
		if (!only_missing || argument_for(p, i) < 0)
			text_printf(list, "%ssize_t autotune_size%zu", list->length > 0 ? ", " : "",
				    i);
}

enum size_source {
	FROM_PARAMETERS,
	FROM_ARGUMENTS_TOO,
	ANY_SIZE, /* for what all the variants of an open shape do alike */
};

static void add_sizes(const struct printer *p, enum size_source source)
{
	const struct shape *some = &p->selection->variants[0]->shape;

	for (size_t i = 0; i < p->range->axis_count; i++) {
		text_printf(p->text, "\tconst long long autotune_%s = ", axis_name(p, i));
		if (source == ANY_SIZE)
			text_printf(p->text, "%" PRId64 ";\n",
				    some->values[p->range->axes[i].dim].integer);
		else if (source == FROM_ARGUMENTS_TOO && argument_for(p, i) >= 0)
			text_printf(p->text, "(long long)autotune_arg%d;\n", argument_for(p, i));
		else
			text_printf(p->text, "(long long)autotune_size%zu;\n", i);
	}
}

struct function {
	const char *result, *name;
	const char *parameters; /* after those for the sizes; may be NULL */
	enum size_source sizes;
	case_writer *write_case;
	const void *context;
};

static int add_function(const struct printer *p, const struct function *function)
{
	const struct selection *selection = p->selection;
	autotext list = { 0 };

	if (function->sizes != ANY_SIZE)
		add_size_parameters(p, &list, function->sizes == FROM_ARGUMENTS_TOO);
	if (function->parameters)
		text_add_item(&list, function->parameters);
	text_printf(p->text, "\n%s %s(%s)\n{\n", function->result, function->name,
		    list.data ? list.data : "void");
	add_sizes(p, function->sizes);
	text_printf(p->text, "\tint failed = 0;\n\n\t(void)failed;\n\tswitch (%s_pick(%s)) {\n",
		    selection->name, text_string(&selection->operands));
	for (size_t i = 0; i < selection->count; i++) {
		text_printf(p->text, "\tcase %zu:\n", i + 1);
		if (function->write_case(p, i, function->context) < 0)
			return fail_at(p->err, "%s", function->name);
	}
	text_printf(p->text,
		    "\tdefault:\n\t\tfputs(\"%s: no variant fits these sizes%s\\n\", stderr);\n"
		    "\t\tabort();\n\t}\n}\n",
		    function->name, selection->request->answer_count > 1 ? " on this CPU" : "");
	return 0;
}

static int add_number(const struct printer *p, size_t variant, const char *type,
		      const struct expr *expr)
{
	text_printf(p->text, "(%s)", type);
	return text_add_c_number(p->text, expr, selection_scope(p->selection, variant), p->err);
}

struct quantity {
	const char *type;
	const struct expr *expr;
};

static int write_quantity(const struct printer *p, size_t variant, const void *context)
{
	const struct quantity *quantity = context;

	text_add(p->text, "\t\treturn ");
	if (add_number(p, variant, quantity->type, quantity->expr) < 0)
		return failure(p->err);
	text_add(p->text, ";\n");
	return 0;
}

/* The caller cannot know it, since it does not know the variant. */
static bool is_set_by_config(const struct task_arg *arg)
{
	return params_needed(arg->value) > 0;
}

static int add_quantity(const struct printer *p, size_t index)
{
	const struct task_arg *arg = &p->task->args[index];
	const struct quantity quantity = { arg->value ? type_of(p, index) : "size_t",
					   arg->value ? arg->value : arg->size };
	autofree char *name = format_string("%s_%s_%s", p->selection->name, arg->name,
					    arg->value ? "value" : "size");

	if (params_needed(quantity.expr) == 0 || (arg->value && p->task->kind->is_host))
		return 0;
	return add_function(p, &(struct function){ quantity.type, name, NULL, FROM_PARAMETERS,
						   write_quantity, &quantity });
}

static void add_type(const struct printer *p, struct text *text, size_t index)
{
	enum access access = p->task->args[index].access;

	text_printf(text, "%s%s %s", access == ACCESS_READ ? "const " : "", type_of(p, index),
		    access == ACCESS_SCALAR ? "" : "*");
}

/* In C, the function may point to other types than the task names. */
static const char *pointer_cast(const struct printer *p)
{
	return p->task->source.language->has_cxx_names ? "" : "(void *)";
}

static void add_open_sizes(const struct printer *p, size_t variant)
{
	for (size_t i = 0; i < p->task->open_size_count; i++) {
		size_t slot = SLOT_DIMS + p->task->open_sizes[i];
		const struct c_scope scope = selection_scope(p->selection, variant);

		if (scope.unknown[slot])
			text_printf(p->text, "(size_t)%s, ", scope.unknown[slot]);
		else
			text_printf(p->text, "%" PRId64 ", ", scope.slots[slot].integer);
	}
}

static void declare(const struct printer *p, const char *function, const struct task_launch *launch)
{
	autotext list = { 0 };

	for (size_t i = 0; is_open(p) && i < p->task->open_size_count; i++)
		text_add_item(&list, "size_t");
	for (size_t i = 0; i < launch->arg_count; i++) {
		if (p->arguments[launch->args[i]].is_absent)
			continue;
		text_add(&list, list.length > 0 ? ", " : "");
		add_type(p, &list, launch->args[i]);
	}
	text_printf(p->text, "\t\t;\n\t\textern void %s(%s);\n", function,
		    list.data ? list.data : "void");
}

static int add_call(const struct printer *p, size_t variant, const char *entry,
		    const struct task_launch *launch)
{
	autofree char *function =
		format_string("%s%s", p->selection->variants[variant]->variant.prefix, entry);
	const char *separator = "";

	if (p->stands_alone)
		declare(p, function, launch);
	text_printf(p->text, "\t\t%s(", function);
	if (is_open(p))
		add_open_sizes(p, variant);
	for (const uint8_t *index = launch->args; index < launch->args + launch->arg_count;
	     index++) {
		const struct task_arg *arg = &p->task->args[*index];

		if (p->arguments[*index].is_absent)
			continue;
		text_add(p->text, separator);
		separator = ", ";
		if (!is_set_by_config(arg))
			text_printf(p->text, "%sautotune_arg%d", arg->value ? "" : pointer_cast(p),
				    *index);
		else if (add_number(p, variant, type_of(p, *index), arg->value) < 0)
			return failure(p->err);
	}
	text_add(p->text, ");\n");
	return 0;
}

static int write_calls(const struct printer *p, size_t variant, const void *context)
{
	const struct task *task = p->task;
	const struct task_launch all = launch_with_all_arguments(task);
	autofree char *wrapper = wrapper_of_all_calls(task);
	struct launch launch;

	(void)context;
	if ((is_open(p) || wrapper) &&
	    add_call(p, variant, is_open(p) ? task->open_entry : wrapper, &all) < 0)
		return failure(p->err);
	for (size_t i = 0; !is_open(p) && !wrapper && i < task->launch_count; i++)
		if (launch_evaluate(&task->launches[i], p->selection->variants[variant]->slots,
				    &launch, p->err) < 0 ||
		    (launch.entry && add_call(p, variant, launch.entry, &task->launches[i]) < 0))
			return failure(p->err);
	text_add(p->text, "\t\tbreak;\n");
	return 0;
}

static int add_entry(const struct printer *p)
{
	autotext list = { 0 };

	for (size_t i = 0; i < p->task->arg_count; i++) {
		if (p->arguments[i].is_absent || is_set_by_config(&p->task->args[i]))
			continue;
		text_add(&list, list.length > 0 ? ", " : "");
		add_type(p, &list, i);
		text_printf(&list, "autotune_arg%zu", i);
	}
	return add_function(p, &(struct function){ "void", p->selection->name, list.data,
						   FROM_ARGUMENTS_TOO, write_calls, NULL });
}

/* 1 if the variant prepares the argument. */
static int prepares(const struct printer *p, size_t variant, const struct task_arg *arg)
{
	struct launch launch;

	if (launch_evaluate(&arg->prepare, p->selection->variants[variant]->slots, &launch,
			    p->err) < 0)
		return failure(p->err);
	return launch.entry != NULL;
}

static int write_prepared_size(const struct printer *p, size_t variant, const void *context)
{
	const struct task_arg *arg = context;
	int does = prepares(p, variant, arg);

	return does < 0 ? does
			: write_quantity(p, variant,
					 &(struct quantity){ "size_t", does ? arg->prepared_size
									    : arg->size });
}

static int write_preparation(const struct printer *p, size_t variant, const void *context)
{
	const struct task_arg *arg = context;
	const char *prefix = p->selection->variants[variant]->variant.prefix;
	const char *type = type_of(p, (size_t)(arg - p->task->args));
	autofree char *entry = entry_c_name(arg->prepare.entry);
	int does = prepares(p, variant, arg);

	if (does > 0 && p->stands_alone)
		text_printf(p->text, "\t\t;\n\t\textern void %s%s(const %s *, %s *);\n", prefix,
			    entry, type, type);
	if (does > 0) {
		text_printf(p->text, "\t\t%s%s(%sautotune_in, %sautotune_out);\n\t\tbreak;\n",
			    prefix, entry, pointer_cast(p), pointer_cast(p));
		return 0;
	}
	text_add(p->text,
		 "\t\t__builtin_memcpy(autotune_out, autotune_in, sizeof(*autotune_in) * ");
	if (does < 0 || add_number(p, variant, "size_t", arg->size) < 0)
		return failure(p->err);
	text_add(p->text, ");\n\t\tbreak;\n");
	return 0;
}

static int add_preparation(const struct printer *p, size_t index)
{
	const struct task_arg *arg = &p->task->args[index];
	const char *prefix = p->selection->request->prefix ? p->selection->request->prefix : "";
	enum size_source sizes = is_open(p) ? ANY_SIZE : FROM_PARAMETERS;
	autofree char *entry = NULL, *name = NULL, *size_name = NULL, *parameters = NULL;
	int does = 0;

	for (size_t i = 0; arg->prepare.entry && does == 0 && i < p->selection->count; i++)
		does = prepares(p, i, arg);
	if (does <= 0)
		return does;
	if (!p->task->kind->is_host)
		return fail_input(p->err, "a dispatcher cannot prepare %s on a device", arg->name);
	entry = entry_c_name(arg->prepare.entry);
	name = format_string("%s%s", prefix, entry);
	size_name = arg->size_entry ? format_string("%s%s", prefix, arg->size_entry)
				    : format_string("%s_size", name);
	parameters = format_string("const %s *autotune_in, %s *autotune_out", type_of(p, index),
				   type_of(p, index));
	if (add_function(p, &(struct function){ "size_t", size_name, NULL, sizes,
						write_prepared_size, arg }) < 0)
		return failure(p->err);
	return add_function(
		p, &(struct function){ "void", name, parameters, sizes, write_preparation, arg });
}

static int set_launch_field(const struct printer *p, size_t variant, const char *field,
			    const struct expr *expr)
{
	text_printf(p->text, "\t\t\tautotune_at->%s = ", field);
	if (!expr)
		text_add(p->text, "0");
	else if (add_number(p, variant, "size_t", expr) < 0)
		return failure(p->err);
	text_add(p->text, ";\n");
	return 0;
}

static int write_launch(const struct printer *p, size_t variant, const struct task_launch *launch)
{
	static const char *const fields[][3] = { { "global[0]", "global[1]", "global[2]" },
						 { "local[0]", "local[1]", "local[2]" } };
	const struct exprs *const lists[] = { &launch->global, &launch->local };

	text_add(p->text, launch->when ? "\t\tif (" : "\t\tif (1");
	if (launch->when && text_add_c_truth(p->text, launch->when,
					     selection_scope(p->selection, variant), p->err) < 0)
		return failure(p->err);
	text_printf(p->text, ") {\n\t\t\tautotune_at->kernel = \"%s%s\";\n",
		    p->selection->variants[variant]->variant.prefix, launch->entry);
	text_printf(p->text, "\t\t\tautotune_at->dims = %zu;\n", launch->global.count);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (size_t dim = 0; dim < launch->global.count; dim++)
			if (set_launch_field(p, variant, fields[i][dim],
					     dim < lists[i]->count ? lists[i]->items[dim] : NULL) <
			    0)
				return failure(p->err);
	if (set_launch_field(p, variant, "shared_bytes", launch->dynamic_shared_bytes) < 0)
		return failure(p->err);
	text_add(p->text, "\t\t\tautotune_at++;\n\t\t}\n");
	return 0;
}

static int write_launches(const struct printer *p, size_t variant, const void *context)
{
	(void)context;
	text_add(p->text, "\t{\n\t\tstruct autotune_launch *autotune_at = autotune_out;\n\n");
	for (size_t i = 0; i < p->task->launch_count; i++) {
		if (!is_identifier(p->task->launches[i].entry))
			return fail_input(p->err,
					  "the name %s would differ by variant; give the "
					  "kernel an extern \"C\" entry",
					  p->task->launches[i].entry);
		if (write_launch(p, variant, &p->task->launches[i]) < 0)
			return failure(p->err);
	}
	text_add(p->text, "\t\treturn (size_t)(autotune_at - autotune_out);\n\t}\n");
	return 0;
}

static int add_launches(const struct printer *p)
{
	autofree char *name = format_string("%s_launches", p->selection->name);

	text_add(p->text, "\n" LAUNCH_TYPE);
	return add_function(p, &(struct function){ "size_t", name,
						   "struct autotune_launch *autotune_out",
						   FROM_PARAMETERS, write_launches, NULL });
}

static int find_types(struct printer *p)
{
	const struct selected_variant *first = p->selection->variants[0];
	const struct workload workload = { .task = p->task, .shape = first->shape };

	for (size_t i = 0; i < p->task->arg_count; i++)
		if (argument_evaluate(&workload, i, first->slots, &p->arguments[i], p->err) < 0)
			return failure(p->err);
	return 0;
}

int text_add_dispatch_entries(struct text *text, const struct selection *selection,
			      bool stand_alone, struct error *err)
{
	struct printer p = { text,
			     selection,
			     selection->request->shape->task,
			     selection->request->range,
			     .stands_alone = stand_alone,
			     .err = err };

	if (find_types(&p) < 0)
		return failure(err);
	text_printf(text,
		    "#include <stdio.h>\n#include <stdlib.h>\n\n%s\n"
		    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n",
		    selection->code.data);
	for (size_t i = 0; i < p.task->arg_count; i++)
		if (!p.arguments[i].is_absent &&
		    (add_quantity(&p, i) < 0 || add_preparation(&p, i) < 0))
			return failure(err);
	if ((p.task->kind->is_host ? add_entry(&p) : add_launches(&p)) < 0)
		return failure(err);
	text_add(text, "\n#ifdef __cplusplus\n}\n#endif\n");
	return 0;
}
