#include "task/t1/content.h"

#include <math.h>

/* How a buffer, or the reference for one, gets its content. */
struct filling {
	const char *type; /* NULL if it says nothing */
	json_t *value;
	const char *source;
};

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
	if (t1_read_fields(json, fields, ARRAY_SIZE(fields), t1->err) < 0)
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
	if (expr->uses)
		return fail_input(t1->err, "'%.200s' must be the same for every config", text);
	return t1_put_string(t1, object, "fill", text);
}

/* Puts "fill" or "file" in @object. */
static int put_fixed_data(struct t1 *t1, const struct t1_arg *arg, const struct filling *filling,
			  json_t *object)
{
	bool is_constant = streq(filling->type, "Constant");
	const char *base64;

	if (streq(filling->type, "BinaryRaw"))
		return t1_read_data(t1, filling->source, &base64) < 0
			       ? fail_at(t1->err, "DataSource")
			       : t1_put_string(t1, object, "file", filling->source);
	if (arg->is_opaque && (!is_constant || json_number_value(filling->value) != 0))
		return fail_input(t1->err,
				  "a custom Type can only be filled from a file or with 0");
	if (is_constant)
		return json_put(object, "fill",
				filling->value ? json_pack("[O]", filling->value)
					       : json_pack("[i]", 0),
				t1->err);
	if (streq(filling->type, "Generator"))
		return put_generator(t1, object, filling->source) < 0
			       ? fail_at(t1->err, "DataSource")
			       : 0;
	return fail_input(t1->err, "FillType: '%s' is not supported here", filling->type);
}

int t1_put_content(struct t1 *t1, const struct t1_arg *arg, bool *is_filled)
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
	if (bound == 0)
		return 0;
	return json_put(arg->ours, "range", json_pack("[f, f]", fmin(bound, 0), fmax(bound, 0)),
			t1->err);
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

	if (t1_read_fields(reference, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	found = name_index(validation_methods, ARRAY_SIZE(validation_methods), method);
	if (found < 0)
		return fail_input(t1->err, "ValidationMethod: '%s' is not one of T1's", method);
	if (threshold < 0)
		return fail_input(t1->err, "\"ValidationThreshold\" cannot be negative");
	if (isnan(threshold) || arg->type->class != DTYPE_FLOAT)
		return 0;
	if (json_put(arg->ours, "tolerance", json_real(threshold), t1->err) < 0)
		return failure(t1->err);
	return t1_put_string(t1, arg->ours, "error", error_measures[found]);
}

int t1_put_expectation(struct t1 *t1, const struct t1_arg *arg, json_t *reference)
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
	if (put_fixed_data(t1, arg, &filling, expect) < 0 ||
	    put_threshold(t1, arg, reference) < 0 ||
	    (streq(access, "read") && t1_put_string(t1, arg->ours, "access", "readwrite") < 0))
		return failure(t1->err);
	return json_put(arg->ours, "expect", STEAL(expect), t1->err);
}
