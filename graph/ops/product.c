#include "graph/ops/product.h"

double product_finish(const struct node *node, const struct array *inputs, double sum,
		      int64_t filter, int64_t index)
{
	const struct activation *activation = node->op->epilogue(node).activation;

	if (node->inputs[PRODUCT_BIAS])
		sum += array_real(&inputs[PRODUCT_BIAS], filter);
	if (node->inputs[PRODUCT_RESIDUAL])
		sum += array_real(&inputs[PRODUCT_RESIDUAL], index);
	if (activation->kind == ACTIVATION_RELU && sum < 0)
		sum = 0;
	if (activation->kind == ACTIVATION_CLIP)
		sum = sum < activation->low    ? activation->low
		      : sum > activation->high ? activation->high
					       : sum;
	return sum;
}

bool product_is_sound(const struct node *node)
{
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct epilogue epilogue = node->op->epilogue(node);
	const struct tensor *bias = node_input(node, PRODUCT_BIAS);
	const struct tensor *residual = node_input(node, PRODUCT_RESIDUAL);

	return node_keeps_type(node) && node->input_count == PRODUCT_INPUTS &&
	       (!bias || tensor_elements(bias) == extent->dims[epilogue.bias_axis]) &&
	       (!residual || extent_equal(&residual->array.extent, extent)) &&
	       (node_task(node) || (!residual && epilogue.activation->kind == ACTIVATION_NONE));
}

json_t *product_shape(const struct node *node, json_t *shape)
{
	static const char *const names[] = { "none", "relu", "clip" };
	const struct activation *activation = node->op->epilogue(node).activation;

	json_object_set_new(shape, "bias", json_boolean(node->inputs[PRODUCT_BIAS]));
	json_object_set_new(shape, "residual", json_boolean(node->inputs[PRODUCT_RESIDUAL]));
	json_object_set_new(shape, "activation", json_string(names[activation->kind]));
	if (activation->kind == ACTIVATION_CLIP) {
		json_object_set_new(shape, "clip_min", json_real(activation->low));
		json_object_set_new(shape, "clip_max", json_real(activation->high));
	}
	return shape;
}
