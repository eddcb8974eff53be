#include "task/t1/args.h"

#include <math.h>

#include "task/dtype.h"

struct t1_arg {
	json_t *given; /* in Arguments */
	json_t *ours;  /* in the definition */
	const struct dtype *type;
	int64_t lanes;	/* our elements in one of T1's: 4 for float4 */
	bool is_opaque; /* a custom type, which we take as bytes */
};

/* How a buffer, or the reference for one, gets its content. */
struct filling {
	const char *type; /* NULL if it says nothing */
	json_t *value;
	const char *source;
};

static const struct {
	const char *theirs, *ours;
} type_names[] = {
	{ "half", "float16" }, { "float", "float32" }, { "double", "float64" },
	{ "int", "int32" },    { "uint", "uint32" },
};

static const char *const access_types[] = { "ReadOnly", "WriteOnly", "ReadWrite" };
static const char *const float_lanes[] = { "", "2", "4", "8", "16" };
static const char *const validation_methods[] = { "SideBySideComparison",
						  "SideBySideRelativeComparison",
						  "AbsoluteDifference" };
static const char *const error_measures[] = { "absolute", "relative", "total" };

static int read_filling(struct t1 *t1, json_t *json, struct filling *out)
{
	const struct field fields[] = {
		{ "FillType", FIELD_STRING, &out->type, OPTIONAL },
		{ "FillValue", FIELD_ANY, &out->value, OPTIONAL },
		{ "DataSource", FIELD_STRING, &out->source, OPTIONAL },
	};

	*out = (struct filling){ .source = "" };
	if (json_pick_fields(json, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	if (out->value && !json_is_number(out->value) && !json_is_boolean(out->value))
		return fail_input(t1->err, "\"FillValue\" must be a number");
	if (out->value && !out->type)
		out->type = "Constant";
	return 0;
}

static int put_generator(struct t1 *t1, json_t *object, const char *text)
{
	struct expr_name names[ARRAY_SIZE(t1->names) + 1] = { { .name = "i", .slot = SLOT_INDEX } };
	const struct expr_scope scope = { names, t1->name_count + 1 };
	const struct expr *expr;

	memcpy(names + 1, t1->names, sizeof(t1->names));
	if (expr_parse(&t1->arena, text, &scope, &expr, t1->err) < 0)
		return failure(t1->err);
	if (params_needed(expr) > 0)
		return fail_input(t1->err, "'%.200s' must be the same for every config", text);
	t1_put(t1, object, "fill", json_string(text));
	return 0;
}

/* Puts "fill" or "file" in @object. */
static int put_fixed_data(struct t1 *t1, const struct t1_arg *arg, const struct filling *filling,
			  json_t *object)
{
	bool is_constant = streq(filling->type, "Constant");
	const char *base64;

	if (streq(filling->type, "BinaryRaw")) {
		if (t1_read_data(t1, filling->source, &base64) < 0)
			return fail_at(t1->err, "DataSource");
		t1_put(t1, object, "file", json_string(filling->source));
		return 0;
	}
	if (arg->is_opaque && (!is_constant || json_number_value(filling->value) != 0))
		return fail_input(t1->err,
				  "a custom Type can only be filled from a file or with 0");
	if (is_constant)
		t1_put(t1, object, "fill",
		       filling->value ? json_pack("[O]", filling->value) : json_pack("[i]", 0));
	else if (!streq(filling->type, "Generator"))
		return fail_input(t1->err, "FillType: '%s' is not supported here", filling->type);
	else if (put_generator(t1, object, filling->source) < 0)
		return fail_at(t1->err, "DataSource");
	return 0;
}

static int put_content(struct t1 *t1, const struct t1_arg *arg, bool *is_filled)
{
	struct filling filling;
	double bound;

	if (read_filling(t1, arg->given, &filling) < 0)
		return failure(t1->err);
	*is_filled = filling.type;
	if (!filling.type)
		return 0;
	if (!streq(filling.type, "Random") || arg->is_opaque)
		return put_fixed_data(t1, arg, &filling, arg->ours);
	bound = json_number_value(filling.value);
	if (bound != 0)
		t1_put(t1, arg->ours, "range", json_pack("[f, f]", fmin(bound, 0), fmax(bound, 0)));
	return 0;
}

/* Whole numbers must be equal, whatever the threshold. */
static int put_threshold(struct t1 *t1, const struct t1_arg *arg, json_t *reference)
{
	const char *method = validation_methods[0];
	double threshold = NAN;
	const struct field fields[] = {
		{ "ValidationMethod", FIELD_STRING, &method, OPTIONAL },
		{ "ValidationThreshold", FIELD_NUMBER, &threshold, OPTIONAL },
	};
	int found;

	if (json_pick_fields(reference, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	found = name_index(validation_methods, ARRAY_SIZE(validation_methods), method);
	if (found < 0)
		return fail_input(t1->err, "ValidationMethod: '%s' is not one of T1's", method);
	if (threshold < 0)
		return fail_input(t1->err, "\"ValidationThreshold\" cannot be negative");
	if (isnan(threshold) || arg->type->class != DTYPE_FLOAT)
		return 0;
	t1_put(t1, arg->ours, "tolerance", json_real(threshold));
	t1_put(t1, arg->ours, "error", json_string(error_measures[found]));
	return 0;
}

static int put_expectation(struct t1 *t1, const struct t1_arg *arg, json_t *reference)
{
	const char *access = json_get_string(arg->ours, "access");
	autojson *expect = json_object();
	struct filling filling;

	if (!*access || streq(access, "scratch"))
		return fail_input(t1->err, "its target is no Vector");
	if (json_object_get(arg->ours, "expect"))
		return fail_input(t1->err, "its target has a reference already");
	if (read_filling(t1, reference, &filling) < 0)
		return failure(t1->err);
	if (!filling.type)
		return fail_input(t1->err, "\"FillType\" is missing");
	if (put_fixed_data(t1, arg, &filling, expect) < 0 || put_threshold(t1, arg, reference) < 0)
		return failure(t1->err);
	if (streq(access, "read"))
		t1_put(t1, arg->ours, "access", json_string("readwrite"));
	t1_put(t1, arg->ours, "expect", STEAL(expect));
	return 0;
}

/* In T1, float16 is sixteen floats. */
static int find_type(struct t1 *t1, struct t1_arg *arg, const char *name)
{
	const struct dtype *type;

	for (size_t i = 0; i < ARRAY_SIZE(type_names); i++) {
		int width = name_index(float_lanes, ARRAY_SIZE(float_lanes),
				       after_prefix(name, type_names[i].theirs));

		type = dtype_find(type_names[i].ours, t1->err);
		if (width == 0 || (width > 0 && type->class == DTYPE_FLOAT)) {
			arg->type = type;
			arg->lanes = (int64_t)1 << width;
			return 0;
		}
	}
	arg->is_opaque = streq(name, "custom");
	type = dtype_find(arg->is_opaque ? "uint8" : name, t1->err);
	if (!type || type->bits < 8)
		return fail_input(t1->err, "Type: '%s' is not one of T1's", name);
	arg->type = type;
	arg->lanes = arg->is_opaque ? json_get_integer(arg->given, "TypeSize") : 1;
	if (arg->lanes < 1 || arg->lanes > INT32_MAX)
		return fail_input(t1->err, "a custom Type needs a TypeSize that fits 32 bits");
	return 0;
}

/* A parameter stands for the list of its values, or else for its sole one. */
static int evaluate_size(struct t1 *t1, const struct expr *expr, struct value *out)
{
	struct value slots[SLOT_COUNT] = { [SLOT_SHORTHANDS] = { .kind = VALUE_UNKNOWN } };

	memcpy(slots + SLOT_PARAMS, t1->values, sizeof(t1->values));
	if (expr_number(expr, slots, out, t1->err) == 0)
		return 0;
	for (size_t i = 0; i < t1->param_count; i++)
		if (t1->values[i].count == 1)
			slots[SLOT_PARAMS + i] = t1->values[i].items[0];
	if (expr_number(expr, slots, out, t1->err) == 0)
		return 0;
	return params_needed(expr) > 0
		       ? fail_at(t1->err,
				 "it must be the same for every config, as max(PARAMETER) is")
		       : failure(t1->err);
}

static void put_size_expression(struct t1 *t1, const struct t1_arg *arg, const struct expr *expr)
{
	t1_put(t1, arg->ours, "size",
	       json_sprintf("(%s) * %lld", expr->text, (long long)arg->lanes));
}

/* If it @may_vary, and has no one value, it stays an expression over the parameters. */
static int put_size(struct t1 *t1, const struct t1_arg *arg, json_t *size, bool may_vary)
{
	const char *file = json_string_value(json_object_get(arg->ours, "file")), *base64;
	const struct expr *expr;
	struct value value;
	double count;

	if (size) {
		if (t1_parse_expr(t1, size, &expr) < 0)
			return failure(t1->err);
		if (evaluate_size(t1, expr, &value) < 0) {
			if (!may_vary || params_needed(expr) == 0)
				return failure(t1->err);
			put_size_expression(t1, arg, expr);
			return 0;
		}
		count = trunc(value_number(value)) * (double)arg->lanes;
	} else if (!file) {
		return fail_input(t1->err, "it is missing");
	} else {
		if (t1_read_data(t1, file, &base64) < 0)
			return failure(t1->err);
		count = trunc((double)base64_decoded_bytes(base64) * 8 / arg->type->bits);
	}
	if (!(count >= 1 && count < 0x1p53))
		return fail_input(t1->err, "a buffer cannot have %.15g elements", count);
	t1_put(t1, arg->ours, "size", json_integer((json_int_t)count));
	return 0;
}

/* A T1 kernel may rely on what even a WriteOnly buffer was filled with, so that is restored too. */
static int translate_vector(struct t1 *t1, const struct t1_arg *arg, json_t *size)
{
	json_t *output = json_object_get(arg->given, "Output");
	const char *access_type = "ReadWrite", *access = "readwrite";
	const struct field field = { "AccessType", FIELD_STRING, &access_type, OPTIONAL };
	bool is_filled;

	if (json_pick_fields(arg->given, &field, 1, t1->err) < 0 ||
	    put_content(t1, arg, &is_filled) < 0)
		return failure(t1->err);
	if (name_index(access_types, ARRAY_SIZE(access_types), access_type) < 0)
		return fail_input(t1->err,
				  "AccessType: '%s' is none of ReadOnly, WriteOnly and ReadWrite",
				  access_type);
	if (streq(access_type, "ReadOnly") && !json_is_true(output) &&
	    json_number_value(output) == 0)
		access = "read";
	else if (streq(access_type, "WriteOnly") && !is_filled)
		access = "write";
	if (put_size(t1, arg, size,
		     !streq(access, "read") && json_object_get(t1->definition, "verify")) < 0)
		return fail_at(t1->err, "Size");
	t1_put(t1, arg->ours, "access", json_string(access));
	if (json_get_bool(arg->given, "constant"))
		t1_put(t1, arg->ours, "constant", json_true());
	return 0;
}

/* T1 has no such kind of Vector, so a file marks it as our own task files do. */
static int translate_scratch(struct t1 *t1, const struct t1_arg *arg, json_t *size)
{
	t1_put(t1, arg->ours, "access", json_string("scratch"));
	return put_size(t1, arg, size, true) < 0 ? fail_at(t1->err, "Size") : 0;
}

static int translate_scalar(struct t1 *t1, const struct t1_arg *arg)
{
	json_t *value = json_object_get(arg->given, "FillValue");
	const struct expr *expr;

	if (arg->lanes > 1 || arg->is_opaque)
		return fail_input(t1->err, "a Scalar of this Type is not supported");
	if (t1_parse_expr(t1, value, &expr) < 0)
		return fail_at(t1->err, "FillValue");
	t1_put(t1, arg->ours, "value", json_incref(value));
	return 0;
}

static int translate_local(struct t1 *t1, const struct t1_arg *arg, json_t *size)
{
	const char *shared = json_get_string(t1->definition, "shared_bytes");
	long long lanes = arg->lanes;
	const struct expr *expr;

	if (t1_parse_expr(t1, size, &expr) < 0)
		return fail_at(t1->err, "Size");
	t1_put(t1, arg->ours, "access", json_string("scratch"));
	t1_put(t1, arg->ours, "local", json_true());
	put_size_expression(t1, arg, expr);
	t1_put(t1, t1->definition, "shared_bytes",
	       json_sprintf("%s%s(%s) * %lld", shared, *shared ? " + " : "", expr->text,
			    lanes * arg->type->bits / 8));
	return 0;
}

/* Kernel Tuner passes its constant memory as well, and KTT does not pass a Symbol. */
static int translate_symbol(struct t1 *t1, const struct t1_arg *arg, bool is_also_passed)
{
	const char *name = json_get_string(arg->given, "Name");

	if (!backend_takes_name(t1->kind, name))
		return fail_input(t1->err, "Name: '%s' is not that of a variable to copy it to",
				  name);
	t1_put(t1, arg->ours, "symbol", json_string(name));
	t1_put(t1, arg->ours, "also_passed", json_boolean(is_also_passed));
	if (json_object_get(arg->ours, "access"))
		t1_put(t1, arg->ours, "access", json_string("read"));
	return 0;
}

static int translate_memory(struct t1 *t1, const struct t1_arg *arg, const char *memory,
			    json_t *size)
{
	if (streq(memory, "Scalar") || (streq(memory, "Symbol") && !size))
		return translate_scalar(t1, arg);
	if (streq(memory, "Vector") && streq(json_get_string(arg->given, "access"), "scratch"))
		return translate_scratch(t1, arg, size);
	if (streq(memory, "Vector") || streq(memory, "Symbol"))
		return translate_vector(t1, arg, size);
	if (streq(memory, "Local"))
		return translate_local(t1, arg, size);
	return fail_input(t1->err, "MemoryType: '%s' is none of Scalar, Vector, Local and Symbol",
			  memory);
}

static int translate_arg(struct t1 *t1, struct t1_arg *arg)
{
	const char *type = "", *memory = "", *placement = "";
	json_t *size = NULL;
	const struct field fields[] = {
		{ "Type", FIELD_STRING, &type, REQUIRED },
		{ "MemoryType", FIELD_STRING, &memory, REQUIRED },
		{ "MemType", FIELD_STRING, &placement, OPTIONAL },
		{ "Size", FIELD_ANY, &size, OPTIONAL },
	};

	if (json_pick_fields(arg->given, fields, ARRAY_SIZE(fields), t1->err) < 0 ||
	    find_type(t1, arg, type) < 0)
		return failure(t1->err);
	t1_put(t1, arg->ours, "type", json_string(arg->type->name));
	if (streq(placement, "Local") || streq(placement, "Symbol"))
		memory = placement;
	if (translate_memory(t1, arg, memory, size) < 0)
		return failure(t1->err);
	/* Without symbols, constant memory is a buffer like any other. */
	if (t1->kind->has_symbols && (streq(memory, "Symbol") || streq(placement, "Constant")))
		return translate_symbol(t1, arg, !streq(memory, "Symbol"));
	return 0;
}

static bool is_taken(const struct t1_arg *args, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (streq(json_get_string(args[i].ours, "name"), name))
			return true;
	return false;
}

static json_t *unique_name(const struct t1_arg *args, size_t index)
{
	const char *given = json_get_string(args[index].given, "Name");
	autotext name = { 0 };

	if (is_identifier(given))
		text_add(&name, given);
	else
		text_printf(&name, "arg%zu", index);
	while (!name.failed && is_taken(args, index, name.data))
		text_add(&name, "_");
	return json_of_text(&name);
}

static void add_arg(struct t1 *t1, json_t *list, struct t1_arg *args, size_t index)
{
	struct t1_arg *arg = &args[index];
	autojson *ours = json_object();
	const char *name, *type;

	arg->ours = ours;
	t1_put(t1, ours, "name", unique_name(args, index));
	if (translate_arg(t1, arg) == 0) {
		t1_push(t1, list, STEAL(ours));
	} else {
		/* Names and types are the task's identity. They stay, so that its records match. */
		name = json_get_string(ours, "name");
		type = json_get_string(ours, "type");
		arg->type = NULL;
		t1_defer(t1, fail_at(t1->err, "Arguments[%zu] (%s)", index, name));
		t1_push(t1, list,
			json_pack("{s:s, s:s, s:i, s:s}", "name", name, "type",
				  *type ? type : "uint8", "size", 1, "access", "read"));
	}
	arg->ours = json_array_get(list, index);
}

static int add_reference(struct t1 *t1, const struct t1_arg *args, size_t count, json_t *reference)
{
	const char *target = "";
	const struct field field = { "TargetName", FIELD_STRING, &target, REQUIRED };

	if (json_pick_fields(reference, &field, 1, t1->err) < 0)
		return failure(t1->err);
	for (size_t i = 0; i < count; i++)
		if (streq(json_get_string(args[i].given, "Name"), target))
			return args[i].type ? put_expectation(t1, &args[i], reference) : 0;
	return fail_input(t1->err, "TargetName: no argument is called '%s'", target);
}

static int put_shared_memory(struct t1 *t1)
{
	json_t *bytes = json_object_get(t1->kernel, "SharedMemory");
	const struct expr *expr;

	if (!t1->kind->has_dynamic_shared_memory ||
	    !(json_is_string(bytes) || json_number_value(bytes) > 0))
		return 0;
	if (t1_parse_expr(t1, bytes, &expr) < 0)
		return fail_at(t1->err, "SharedMemory");
	t1_put(t1, t1->definition, "dynamic_shared_bytes", json_incref(bytes));
	return 0;
}

int t1_translate_args(struct t1 *t1)
{
	struct t1_arg args[TASK_MAX_ARGS] = { 0 };
	json_t *list = NULL, *references = NULL, *json;
	const struct field fields[] = {
		{ "Arguments", FIELD_ARRAY, &list, OPTIONAL },
		{ "ReferenceArguments", FIELD_ARRAY, &references, OPTIONAL },
	};
	size_t i;

	t1_put(t1, t1->definition, "args", json_array());
	if (json_pick_fields(t1->kernel, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	if (json_array_size(list) > TASK_MAX_ARGS)
		return fail_input(t1->err, "Arguments: more than %d", TASK_MAX_ARGS);
	json_array_foreach(list, i, json) {
		args[i].given = json;
		add_arg(t1, json_object_get(t1->definition, "args"), args, i);
	}
	json_array_foreach(references, i, json)
		if (add_reference(t1, args, json_array_size(list), json) < 0)
			return fail_at(t1->err, "ReferenceArguments[%zu]", i);
	return put_shared_memory(t1);
}
