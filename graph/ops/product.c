#include "graph/ops/product.h"

int64_t product_filters(const struct node *node)
{
	return node->outputs[0]->array.extent.dims[node->op->epilogue(node).bias_axis];
}

bool product_can_be_quantised(const struct node *node)
{
	return node_task(node) && node->op->epilogue(node).can_be_quantised;
}

static double number_or(const struct node *node, const struct array *inputs, size_t input,
			int64_t index, double otherwise)
{
	return node_input(node, input) ? array_real(&inputs[input], index) : otherwise;
}

static double quantised(double value, const struct array *zero, const struct array *scale)
{
	const struct scalar operands[] = { { .real = value, .is_real = true },
					   scalar_at(zero, 0),
					   scalar_at(scale, 0) };

	return function_value(&fn_quantize, UINT8, operands).real;
}

double product_data(const struct node *node, const struct array *inputs, int64_t index)
{
	double value = array_real(&inputs[PRODUCT_DATA], index);

	if (node->input_count < QUANTISED_INPUTS)
		return value;
	if (!node->inputs[PRODUCT_X_ZERO])
		return dtype_round(BFLOAT16, value);
	if (node->inputs[PRODUCT_X_SCALE])
		value = quantised(value, &inputs[PRODUCT_X_ZERO], &inputs[PRODUCT_X_SCALE]);
	return value - array_real(&inputs[PRODUCT_X_ZERO], 0);
}

double product_weight(const struct node *node, const struct array *inputs, int64_t index,
		      int64_t filter)
{
	return array_real(&inputs[PRODUCT_WEIGHTS], index) -
	       number_or(node, inputs, PRODUCT_WEIGHT_ZEROS, filter, 0);
}

double product_finish(const struct node *node, const struct array *inputs, double sum,
		      int64_t filter, int64_t index)
{
	const struct activation *activation = node->op->epilogue(node).activation;
	double residual = number_or(node, inputs, PRODUCT_RESIDUAL, index, 0);

	sum = sum * number_or(node, inputs, PRODUCT_SCALES, filter, 1) +
	      number_or(node, inputs, PRODUCT_BIAS, filter, 0);
	sum = activation->kind == ACTIVATION_GATE ? sum * residual
						  : activation_value(activation, sum + residual);
	return node_input(node, PRODUCT_Y_ZERO)
		       ? quantised(sum, &inputs[PRODUCT_Y_ZERO], &inputs[PRODUCT_Y_SCALE])
		       : sum;
}

static bool has_right_type(const struct node *node)
{
	const struct dtype *type = node->outputs[0]->array.type;

	if (!node_input(node, PRODUCT_X_ZERO))
		return node_keeps_type(node);
	return type == (node->inputs[PRODUCT_Y_ZERO]   ? UINT8
			: node->inputs[PRODUCT_SCALES] ? FLOAT32
						       : INT32);
}

bool product_is_sound(const struct node *node)
{
	const struct tensor *bias = node_input(node, PRODUCT_BIAS);
	const struct tensor *residual = node_input(node, PRODUCT_RESIDUAL);

	return (node->input_count == PRODUCT_INPUTS || product_is_quantised(node)) &&
	       has_right_type(node) && (!bias || tensor_elements(bias) == product_filters(node)) &&
	       (!residual ||
		extent_equal(&residual->array.extent, &node->outputs[0]->array.extent)) &&
	       (node_task(node) ||
		(!residual && node->op->epilogue(node).activation->kind == ACTIVATION_NONE));
}

json_t *product_shape(const struct node *node, json_t *shape)
{
	const struct activation *activation = node->op->epilogue(node).activation;

	if (product_is_quantised(node))
		json_object_update_new(
			shape, json_pack("{s:s, s:s, s:s, s:b}", "dtype",
					 node->inputs[PRODUCT_WEIGHTS]->array.type->name, "input",
					 node->inputs[PRODUCT_DATA]->array.type->name, "output",
					 node->outputs[0]->array.type->name, "asymmetric",
					 node->inputs[PRODUCT_WEIGHT_ZEROS] != NULL));
	json_object_set_new(shape, "bias", json_boolean(node->inputs[PRODUCT_BIAS]));
	json_object_set_new(shape, "residual", json_boolean(node->inputs[PRODUCT_RESIDUAL]));
	json_object_set_new(shape, "activation", json_string(activation_name(activation->kind)));
	if (activation->kind == ACTIVATION_CLIP) {
		json_object_set_new(shape, "clip_min", json_real(activation->low));
		json_object_set_new(shape, "clip_max", json_real(activation->high));
	}
	return shape;
}
