#include "task/t1/args.h"

#include <math.h>

#include "task/t1/content.h"

static const struct {
	const char *theirs, *ours;
} type_names[] = {
	{ "half", "float16" }, { "float", "float32" }, { "double", "float64" },
	{ "int", "int32" },    { "uint", "uint32" },
};

static const char *const access_types[] = { "ReadOnly", "WriteOnly", "ReadWrite" };
static const char *const float_lanes[] = { "", "2", "4", "8", "16" };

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
	return expr->uses ? fail_at(t1->err,
				    "it must be the same for every config, as max(PARAMETER) is")
			  : failure(t1->err);
}

static int put_size(struct t1 *t1, const struct t1_arg *arg, json_t *size)
{
	const char *file = json_string_value(json_object_get(arg->ours, "file")), *base64;
	const struct expr *expr;
	struct value value;
	double count;

	if (size) {
		if (t1_parse_expr(t1, size, &expr) < 0 || evaluate_size(t1, expr, &value) < 0)
			return failure(t1->err);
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
	return json_put(arg->ours, "size", json_integer((json_int_t)count), t1->err);
}

/* A T1 kernel may rely on what even a WriteOnly buffer was filled with, so that is restored too. */
static int translate_vector(struct t1 *t1, const struct t1_arg *arg, json_t *size)
{
	json_t *output = json_object_get(arg->given, "Output");
	const char *access_type = "ReadWrite", *access = "readwrite";
	const struct field field = { "AccessType", FIELD_STRING, &access_type, OPTIONAL };
	bool is_filled;

	if (t1_read_fields(arg->given, &field, 1, t1->err) < 0 ||
	    t1_put_content(t1, arg, &is_filled) < 0)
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
	if (put_size(t1, arg, size) < 0)
		return fail_at(t1->err, "Size");
	return t1_put_string(t1, arg->ours, "access", access);
}

static int translate_scalar(struct t1 *t1, const struct t1_arg *arg)
{
	json_t *value = json_object_get(arg->given, "FillValue");
	const struct expr *expr;

	if (arg->lanes > 1 || arg->is_opaque)
		return fail_input(t1->err, "a Scalar of this Type is not supported");
	if (t1_parse_expr(t1, value, &expr) < 0)
		return fail_at(t1->err, "FillValue");
	return json_put(arg->ours, "value", json_incref(value), t1->err);
}

static int add_shared_bytes(struct t1 *t1, const char *count, int64_t element_bytes)
{
	const char *before = json_get_string(t1->bundle, "shared_bytes");

	return json_put(t1->bundle, "shared_bytes",
			json_sprintf("%s%s(%s) * %lld", before, *before ? " + " : "", count,
				     (long long)element_bytes),
			t1->err);
}

static int translate_local(struct t1 *t1, const struct t1_arg *arg, json_t *size)
{
	const struct expr *expr;

	if (t1_parse_expr(t1, size, &expr) < 0)
		return fail_at(t1->err, "Size");
	if (json_object_update_new(
		    arg->ours,
		    json_pack("{s:s, s:b, s:o}", "access", "scratch", "local", true, "size",
			      json_sprintf("(%s) * %lld", expr->text, (long long)arg->lanes))) < 0)
		return fail_memory(t1->err);
	return add_shared_bytes(t1, expr->text, arg->lanes * arg->type->bits / 8);
}

/* Kernel Tuner passes its constant memory as well, and KTT does not pass a Symbol. */
static int translate_symbol(struct t1 *t1, const struct t1_arg *arg, bool is_also_passed)
{
	const char *name = json_get_string(arg->given, "Name");

	if (!backend_takes_name(t1->kind, name))
		return fail_input(t1->err, "Name: '%s' is not that of a variable to copy it to",
				  name);
	if (json_object_update_new(arg->ours, json_pack("{s:s, s:b}", "symbol", name, "also_passed",
							is_also_passed)) < 0)
		return fail_memory(t1->err);
	return json_object_get(arg->ours, "access") ? t1_put_string(t1, arg->ours, "access", "read")
						    : 0;
}

static int translate_memory(struct t1 *t1, const struct t1_arg *arg, const char *memory,
			    json_t *size)
{
	if (streq(memory, "Scalar") || (streq(memory, "Symbol") && !size))
		return translate_scalar(t1, arg);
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

	if (t1_read_fields(arg->given, fields, ARRAY_SIZE(fields), t1->err) < 0 ||
	    find_type(t1, arg, type) < 0 ||
	    t1_put_string(t1, arg->ours, "type", arg->type->name) < 0)
		return failure(t1->err);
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

static int name_arg(struct t1 *t1, const struct t1_arg *args, size_t index)
{
	const char *given = json_get_string(args[index].given, "Name");
	autotext name = { 0 };

	if (is_identifier(given))
		text_add(&name, given);
	else
		text_printf(&name, "arg%zu", index);
	while (!name.failed && is_taken(args, index, name.data))
		text_add(&name, "_");
	return text_check(&name, t1->err) < 0
		       ? failure(t1->err)
		       : t1_put_string(t1, args[index].ours, "name", name.data);
}

/* Names and types are the task's identity, so a faulty argument keeps them and its records match.
 */
static int reduce_to_identity(struct t1 *t1, json_t *ours)
{
	const char *type = json_get_string(ours, "type");
	autojson *reduced = json_pack("{s:s, s:s, s:i, s:s}", "name", json_get_string(ours, "name"),
				      "type", *type ? type : "uint8", "size", 1, "access", "read");

	json_object_clear(ours);
	return json_object_update(ours, reduced) < 0 ? fail_memory(t1->err) : 0;
}

static int add_arg(struct t1 *t1, struct t1_arg *args, size_t index)
{
	struct t1_arg *arg = &args[index];

	arg->ours = json_object();
	if (json_push(json_object_get(t1->bundle, "args"), arg->ours, t1->err) < 0 ||
	    name_arg(t1, args, index) < 0)
		return failure(t1->err);
	if (translate_arg(t1, arg) == 0)
		return 0;
	arg->type = NULL;
	if (t1_defer(t1, fail_at(t1->err, "Arguments[%zu] (%s)", index,
				 json_get_string(arg->ours, "name"))) < 0)
		return failure(t1->err);
	return reduce_to_identity(t1, arg->ours);
}

static int add_reference(struct t1 *t1, const struct t1_arg *args, size_t count, json_t *reference)
{
	const char *target = "";
	const struct field field = { "TargetName", FIELD_STRING, &target, REQUIRED };

	if (t1_read_fields(reference, &field, 1, t1->err) < 0)
		return failure(t1->err);
	for (size_t i = 0; i < count; i++)
		if (streq(json_get_string(args[i].given, "Name"), target))
			return args[i].type ? t1_put_expectation(t1, &args[i], reference) : 0;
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
	return json_put(t1->bundle, "dynamic_shared_bytes", json_incref(bytes), t1->err);
}

static int add_args(struct t1 *t1)
{
	struct t1_arg args[TASK_MAX_ARGS] = { 0 };
	json_t *list = NULL, *references = NULL, *json;
	const struct field fields[] = {
		{ "Arguments", FIELD_ARRAY, &list, OPTIONAL },
		{ "ReferenceArguments", FIELD_ARRAY, &references, OPTIONAL },
	};
	size_t i;

	if (t1_read_fields(t1->kernel, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	if (json_array_size(list) > TASK_MAX_ARGS)
		return fail_input(t1->err, "Arguments: more than %d", TASK_MAX_ARGS);
	json_array_foreach(list, i, json) {
		args[i].given = json;
		if (add_arg(t1, args, i) < 0)
			return failure(t1->err);
	}
	json_array_foreach(references, i, json)
		if (add_reference(t1, args, json_array_size(list), json) < 0)
			return fail_at(t1->err, "ReferenceArguments[%zu]", i);
	return put_shared_memory(t1);
}

int t1_translate_args(struct t1 *t1)
{
	if (json_put(t1->bundle, "args", json_array(), t1->err) < 0)
		return failure(t1->err);
	return t1_defer(t1, add_args(t1));
}
