/*
 * An operator for `autotune run`: com.example.Scale multiplies floats by its attribute "factor".
 *
 *     cc -shared -fPIC -O2 scale.c -o scale.so
 *     autotune run model.onnx --c-opr-lib scale.so
 */
#include <autotune_operator.h>
#include <string.h>

static float factor_of(const struct autotune_node *node)
{
	for (size_t i = 0; i < node->attribute_count; i++) {
		const struct autotune_attribute *attribute = &node->attributes[i];

		if (strcmp(attribute->name, "factor") == 0 &&
		    attribute->value.type == AUTOTUNE_FLOAT32 && attribute->value.rank == 0)
			return *(const float *)attribute->value.data;
	}
	return 1;
}

static const char *shape(struct autotune_node *node)
{
	if (node->input_count != 1 || node->output_count != 1 ||
	    node->inputs[0].type != AUTOTUNE_FLOAT32)
		return "it takes one tensor of float32, and gives one";
	node->outputs[0] = node->inputs[0];
	return NULL;
}

static const char *run(const struct autotune_node *node)
{
	const float *x = node->inputs[0].data, factor = factor_of(node);
	float *y = node->outputs[0].data;
	int64_t count = 1;

	for (size_t axis = 0; axis < node->inputs[0].rank; axis++)
		count *= node->inputs[0].dims[axis];
	for (int64_t i = 0; i < count; i++)
		y[i] = x[i] * factor;
	return NULL;
}

const struct autotune_operator autotune_operators_1[] = {
	{ "com.example", "Scale", shape, run },
	{ 0 },
};
