/*
 * A step is a pattern that is filled in at random, and kept if shape inference takes it. What jumps
 * with its input, as a cast to an integer does, is only applied to values that no pass rounds.
 */
#include "tests/support/random_model.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/support/models.h"

#define MAX_VALUES 256
#define MAX_ELEMENTS 12000

enum subject {
	ANY,
	NUMBERS,
	INTEGERS,
	FLOATS,
	IMAGE,	     /* floats with four axes */
	FLOAT_INPUT, /* of the model */
};

/*
 * $X is the subject, of type $T and shape $E, with $C channels, of which $H is half, and a last
 * size of $L. $Y broadcasts with it, $D is a shape that does, and $V one with a value for each
 * channel. $J can join it along the axis $A, of size $N. $Z is a new name, and $K a size. $M
 * permutes the axes, $R is another shape, $I the shape within the first axis, and $W pads. Each $B
 * is 0 or 1, each $P 0 to 2, and each $S 1 to 3.
 */
/* clang-format off */
static const struct {
	enum subject subject;
	const char *pattern;
} steps[] = {
	{ NUMBERS, "$Z = Add $X $Y" },
	{ NUMBERS, "$Z = Sub $Y $X" },
	{ NUMBERS, "$Z = Mul $X $Y" },
	{ NUMBERS, "$Z = Add $T[$D] $X" },
	{ NUMBERS, "$Z = Div $X $T[$D]~1,3" },
	{ NUMBERS, "$Z = Relu $X" },
	{ NUMBERS, "$Z = Clip $X $T[]~-1,0 $T[]~0,1" },
	{ NUMBERS, "$Za = Add $X $T[]:1; $Zb = Add $X $T[]:1; $Z = Mul $Za $Zb" },
	{ NUMBERS, "$Za = Relu $T[$D]; $Z = Mul $X $Za" },
	{ NUMBERS, "$Z = ReduceMean $X axes=[$A] keepdims=$B" },
	{ NUMBERS, "$Z = MatMul $X $T[$L,$K]" },
	{ NUMBERS, "$Za = Transpose $X perm=[$M]; $Z = MatMul $Y $Za" },
	{ FLOATS, "$Z = Sum $X $Y $T[$D]" },
	{ FLOATS, "$Z = Tanh $X" },
	{ FLOATS, "$Z = Erf $X" },
	{ FLOATS, "$Z = Gelu $X" },
	{ FLOATS, "$Za = MatMul $X $T[$L,$K]; $Zb = Sigmoid $Za; $Z = Mul $Za $Zb" },
	{ FLOATS, "$Za = MatMul $X $T[$L,$K]; $Zb = Reshape $Za [-1]; $Z = Gelu $Zb" },
	{ IMAGE, "$Za = Transpose $X perm=[0,1,3,2]; $Zb = MatMul $X $Za; $Zc = Add $Zb $Y; $Zd = Softmax $Zc; $Z = MatMul $Zd $X" },
	{ IMAGE, "$Za = Transpose $Y perm=[0,1,3,2]; $Zb = MatMul $X $Za; $Zc = Div $Zb 3.0; $Zd = Softmax $Zc; $Z = MatMul $Zd $Y" },
	{ FLOAT_INPUT, "$Za = QuantizeLinear $X 0.01; $Zb = DequantizeLinear $Za 0.01; $Zc = Transpose $Zb; $Zd = QuantizeLinear $Zc 0.01; $Ze = Transpose $Zd; $Zf = DequantizeLinear $Ze 0.01; $Zg = DequantizeLinear int8[$L,$K]~-99,99 0.01; $Z = MatMul $Zf $Zg" },
	{ FLOATS, "$Za = Sigmoid $X; $Zb = Add $Za 0.5; $Zc = Sqrt $Zb; $Z = Pow $Zc $T[$D]" },
	{ FLOATS, "$Z = Mul $X $T[$V]" },
	{ FLOATS, "$Z = Sub $T[$V] $X" },
	{ FLOATS, "$Z = BatchNormalization $X $T[$C] $T[$C] $T[$C] $T[$C]~0.5,2" },
	{ FLOATS, "$Z = Softmax $X axis=$A" },
	{ FLOATS, "$Z = LRN $X size=$S alpha=0.5" },
	{ FLOATS, "$Z = GlobalAveragePool $X" },
	{ FLOATS, "$Z $Za = Dropout $X" },
	{ FLOATS, "$Z $Za $Zb = LayerNormalization $X $T[$L] $T[$L] axis=$A epsilon=0.25" },
	{ FLOATS, "$Za = ReduceMean $X axes=[$A]; $Zb = Sub $X $Za; $Zc = Pow $Zb 2.0;"
		  "$Zd = ReduceMean $Zc axes=[$A]; $Ze = Add $Zd 0.25; $Zf = Sqrt $Ze;"
		  "$Zg = Div $Zb $Zf; $Zh = Mul $Zg $T[$D]; $Z = Add $Zh $T[$D]" },
	{ FLOATS, "$Za = MatMul $X $T[$L,$L]; $Zb = Add $Za $T[$L]; $Zc = Add $Y $Zb; $Z = Relu $Zc" },
	{ FLOATS, "$Za = Flatten $X axis=-1; $Z = Gemm $Za $T[$K,$L] $T[$K] transB=1" },
	{ FLOATS, "$Za = Flatten $X axis=$A; $Z = Gemm $Za $Za $T[] transA=1 alpha=0.125 beta=2.0" },
	{ FLOATS, "$Z = Conv $X $T[$K,$C,$S] $T[$K] pads=[$P,$P] strides=[$S]" },
	{ FLOATS, "$Z = Conv $X $T[2,$C,$S,1,$S] pads=[$B,$B,$B,$B,$B,$B]" },
	{ IMAGE, "$Z = Conv $X $T[$K,$C,1,1]~-0.3,0.3" },
	{ IMAGE, "$Z = Conv $X $T[$K,$C,3,3]~-0.1,0.1 $T[$K] pads=[1,1,1,1]" },
	{ IMAGE, "$Z = Conv $X $T[$C,1,3,3] group=$C pads=[1,1,1,1] strides=[$S,$S]" },
	{ IMAGE, "$Z = Conv $X $T[4,$H,$S,$S]~-0.2,0.2 group=2 auto_pad=SAME_LOWER" },
	{ IMAGE, "$Z = Conv $X $T[$K,$C,$S,$S]~-0.2,0.2 pads=[$P,$P,$P,$P] strides=[$S,$S] "
		 "dilations=[$S,$S]" },
	{ IMAGE, "$Za = Tanh $X; $Zb = Mul $Za 0.125; $Z = Conv $X $Zb" },
	{ IMAGE, "$Za = Conv $X $T[$C,$C,3,3]~-0.1,0.1 pads=[1,1,1,1];"
		 "$Zb = BatchNormalization $Za $T[$C] $T[$C] $T[$C] $T[$C]~0.5,2;"
		 "$Zc = Add $Zb $Y; $Z = Relu $Zc" },
	{ IMAGE, "$Za = Conv $X $T[$K,$C,1,1]~-0.3,0.3; $Zb = Clip $Za 0.0 0.5;"
		 "$Zc = Conv $X $T[16,$C,3,3]~-0.1,0.1 pads=[1,1,1,1];"
		 "$Zd = Concat $Zb $Zc axis=1; $Z = Concat $X $Zd axis=1" },
	{ IMAGE, "$Z = MaxPool $X kernel_shape=[2,3] pads=[$B,$B,$B,$B] strides=[$S,$S] ceil_mode=$B" },
	{ IMAGE, "$Z = AveragePool $X kernel_shape=[3,2] pads=[$B,$B,$B,$B] strides=[$S,$S] "
		 "count_include_pad=$B" },
	{ FLOAT_INPUT, "$Z $Za = MaxPool $X kernel_shape=[2,2] storage_order=$B" },
	{ FLOAT_INPUT, "$Za = Mul $X 4.0; $Z = Cast $Za to=int32" },
	{ INTEGERS, "$Z = Cast $X to=int64" },
	{ INTEGERS, "$Za = Clip $X $T[]:-2 $T[]:2; $Z = Cast $Za to=float32" },
	{ INTEGERS, "$Za = Equal $X $Y; $Z = Where $Za float32[$D] 0.5" },
	{ INTEGERS, "$Za = Clip $X $T[]:-3 $T[]:2; $Z = Gather float32[3,$S] $Za" },
	{ ANY, "$Z = Where bool[$D]~0,1 $X $Y" },
	{ NUMBERS, "$Z = Max $X $Y $T[$D]" },
	{ NUMBERS, "$Za = Abs $X; $Z = PRelu $Za $T[$D]" },
	{ NUMBERS, "$Z = ReduceMin $X axes=[$A] keepdims=$B" },
	{ NUMBERS, "$Z = ReduceSum $X [$A] keepdims=$B" },
	{ NUMBERS, "$Z = CumSum $X $A exclusive=$B reverse=$B" },
	{ NUMBERS, "$Z = Einsum $X $T[$K,$L] equation=...i,ji->j..." },
	{ NUMBERS, "$Z = ScatterND $X int64[2,1]~-1,0 $T[2,$I] reduction=add" },
	{ FLOATS, "$Z = LogSoftmax $X axis=$A" },
	{ FLOATS, "$Za = HardSigmoid $X; $Zb = Mish $Za; $Z = LeakyRelu $Zb" },
	{ FLOATS, "$Z = InstanceNormalization $X $T[$C] $T[$C] epsilon=0.25" },
	{ FLOATS, "$Z = RMSNormalization $X $T[$L] axis=$A epsilon=0.25" },
	{ FLOATS, "$Z = Resize $X _ _ [$K] axes=[$A] mode=linear antialias=$B" },
	{ FLOATS, "$Z $Za = GRU $X $T[2,6,$L] $T[2,6,2] $T[2,12] direction=bidirectional "
		  "linear_before_reset=$B layout=$B" },
	{ IMAGE, "$Z = ConvTranspose $X $T[$C,$K,$S,$S]~-0.2,0.2 $T[$K] strides=[$S,$S] "
		 "pads=[$B,$B,$B,$B] dilations=[$S,1]" },
	{ IMAGE, "$Z = GridSample $X $T[1,2,3,2]~-1.5,1.5 align_corners=$B" },
	{ IMAGE, "$Z = DepthToSpace $X blocksize=2" },
	{ IMAGE, "$Z = Attention $X $X $X is_causal=$B" },
	{ FLOAT_INPUT, "$Z $Za = TopK $X [$S] axis=$A largest=$B" },
	{ FLOAT_INPUT, "$Za = QuantizeLinear $X 0.0078125 int8[]:1; $Z = MatMulInteger $Za int8[$L,$K]~-3,3" },
	{ FLOAT_INPUT, "$Za = Cast $X to=float16; $Zb = Neg $Za; $Z = Cast $Zb to=float32" },
	{ INTEGERS, "$Z = ArgMax $X axis=$A select_last_index=$B" },
	{ INTEGERS, "$Za = Less $X $Y; $Zb = Not $Za; $Z = Or $Za $Zb" },
	{ ANY, "$Z = GatherElements $X int64[$D]~-$N,0 axis=$A" },
	{ ANY, "$Z = GatherND $X int64[$S,2]~-1,0" },
	{ ANY, "$Z $Za = Split $X axis=$A" },
	{ ANY, "$Z = Trilu $X $B upper=$B" },
	{ ANY, "$Z = Resize $X _ _ [$K] axes=[$A]" },
	{ ANY, "$Z = Identity $X" },
	{ ANY, "$Z = Concat $X $J axis=$A" },
	{ ANY, "$Z = Concat $J $X $J axis=$A" },
	{ NUMBERS, "$Za = Relu $X; $Zb = Mul $J $J; $Z = Concat $Za $Zb axis=$A" },
	{ ANY, "$Z = Transpose $X perm=[$M]" },
	{ ANY, "$Z = Reshape $X [$R]" },
	{ ANY, "$Z = Unsqueeze $X [$A]" },
	{ ANY, "$Z = Squeeze $X" },
	{ ANY, "$Z = Expand $X [$S,$E]" },
	{ ANY, "$Z = Slice $X [$P] [$K] [$A] [$S]" },
	{ ANY, "$Z = Slice $X [-$S] [-99] [$A] [-$S]" },
	{ ANY, "$Z = Gather $X int64[$S]~-$N,0 axis=$A" },
	{ ANY, "$Z = Pad $X [$W] $T[]~0,1" },
	{ ANY, "$Z = Pad $X [$W] mode=reflect" },
	{ ANY, "$Z = Pad $X [$W] mode=edge" },
	{ ANY, "$Za = Shape $X; $Z = ConstantOfShape $Za value=float32[1]" },
};
/* clang-format on */

static bool was_used[ARRAY_SIZE(steps)];

struct known {
	char name[16];
	const struct dtype *type;
	struct extent extent;
	bool is_input, is_read;
};

struct grower {
	struct random *random;
	struct known values[MAX_VALUES];
	size_t count;
	/* Of the step in hand. */
	const struct known *x;
	size_t number, axis;
	int64_t size;
};

static int64_t below(const struct grower *grower, int64_t count)
{
	return (int64_t)random_below(grower->random, (uint64_t)count);
}

static int64_t some_size(const struct grower *grower)
{
	static const int64_t sizes[] = { 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 13, 16, 16, 19 };

	return below(grower, 60) == 0 ? 0 : sizes[below(grower, ARRAY_SIZE(sizes))];
}

static bool is_subject(const struct known *value, enum subject subject)
{
	switch (subject) {
	case ANY:
		return true;
	case NUMBERS:
		return value->type != BOOLEAN;
	case INTEGERS:
		return value->type == INT32 || value->type == INT64;
	default:
		return value->type == FLOAT32 && (subject != IMAGE || value->extent.rank == 4) &&
		       (subject != FLOAT_INPUT || value->is_input);
	}
}

static const struct known *some_value(const struct grower *grower)
{
	return &grower->values[below(grower, (int64_t)grower->count)];
}

/* The subject itself, if there is no other. */
static const struct known *some_partner(const struct grower *grower, bool joins)
{
	for (int tries = 0; tries < 20; tries++) {
		const struct known *other = some_value(grower);
		struct extent extent = other->extent;

		if (joins)
			extent.dims[grower->axis] = grower->x->extent.dims[grower->axis];
		if (other != grower->x && other->type == grower->x->type &&
		    (joins ? extent_equal(&extent, &grower->x->extent)
			   : extent_broadcast(&extent, &grower->x->extent)))
			return other;
	}
	return grower->x;
}

static void add_list(struct text *text, const int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		text_printf(text, "%s%" PRId64, i > 0 ? "," : "", numbers[i]);
}

static void shuffle(const struct grower *grower, int64_t *numbers, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		int64_t other = below(grower, (int64_t)i + 1), moved = numbers[other];

		numbers[other] = numbers[i];
		numbers[i] = moved;
	}
}

static void add_sizes(struct text *text, const struct grower *grower, char letter)
{
	const struct extent *extent = &grower->x->extent;
	size_t count = letter == 'W' ? 2 * extent->rank : extent->rank, first = 0;
	int64_t numbers[2 * MAX_RANK] = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (letter == 'W')
			numbers[i] = below(grower, 2) ? 0 : below(grower, 4) - 1;
		else if (letter == 'M')
			numbers[i] = (int64_t)i;
		else if ((letter == 'D' && below(grower, 2)) || (letter == 'V' && i != 1))
			numbers[i] = 1;
		else
			numbers[i] = extent->dims[i];
	}
	if (letter == 'M' || (letter == 'R' && below(grower, 2)))
		shuffle(grower, numbers, count);
	if (letter == 'D' || letter == 'R')
		first = (size_t)below(grower, (int64_t)count);
	if (letter == 'I')
		first = MIN(count, 1);
	if (letter == 'R')
		numbers[first] = -1;
	add_list(text, numbers + first, count - first);
}

static int64_t number_for(const struct grower *grower, char letter)
{
	const struct extent *extent = &grower->x->extent;

	switch (letter) {
	case 'A':
		return (int64_t)grower->axis;
	case 'N':
		return extent->dims[grower->axis];
	case 'C':
		return extent->dims[1];
	case 'H':
		return extent->dims[1] / 2;
	case 'L':
		return extent->dims[MAX(extent->rank, 1) - 1];
	case 'K':
		return grower->size;
	case 'B':
		return below(grower, 2);
	default:
		return below(grower, 3) + (letter == 'S');
	}
}

static void add_step(struct text *text, const struct grower *grower, const char *pattern)
{
	for (const char *at = pattern; *at; at++) {
		if (*at != '$')
			text_add_bytes(text, at, 1);
		else if (*++at == 'X')
			text_add(text, grower->x->name);
		else if (*at == 'Y' || *at == 'J')
			text_add(text, some_partner(grower, *at == 'J')->name);
		else if (*at == 'Z')
			text_printf(text, "t%zu", grower->number);
		else if (*at == 'T')
			text_add(text, grower->x->type->name);
		else if (strchr("DEIMRVW", *at))
			add_sizes(text, grower, *at);
		else
			text_printf(text, "%" PRId64, number_for(grower, *at));
	}
	text_add(text, "\n");
}

/* With others, rounding or wrapping around would be more than the checks allow for. */
static bool is_usual(const struct dtype *type)
{
	return type == FLOAT32 || type == INT32 || type == INT64 || type == BOOLEAN;
}

/* Only the tensors that the notation names can be read by later steps. */
static void note_value(struct grower *grower, const struct tensor *tensor)
{
	struct known *value = &grower->values[grower->count];

	if (!tensor || strchr(tensor->name, ':') || grower->count == MAX_VALUES ||
	    !is_usual(tensor->array.type))
		return;
	*value = (struct known){ .type = tensor->array.type,
				 .extent = tensor->array.extent,
				 .is_input = tensor->role == INPUT,
				 .is_read = tensor->uses > 0 };
	snprintf(value->name, sizeof(value->name), "%s", tensor->name);
	grower->count++;
}

/* False if its last step is not valid. Lowering drops such a node, since no output needs it. */
static bool take_model(struct grower *grower, const char *statements)
{
	autofree char *notation = format_string("%soutput x0", statements);
	autograph graph = { 0 };

	if (model_read(notation, &graph, &test_error) < 0) {
		expect(test_error.kind == ERR_INPUT, "%s\n%s", notation, test_error.message);
		return false;
	}
	FOR_EACH_NODE(node, &graph)
		if (tensor_elements(node->outputs[0]) > MAX_ELEMENTS)
			return false;
	if (!graph.first && strchr(statements, '='))
		return false;
	graph_count_uses(&graph);
	grower->count = 0;
	for (size_t i = graph.input_count; i-- > 0;)
		note_value(grower, graph.inputs[i].tensor);
	FOR_EACH_NODE(node, &graph)
		for (size_t i = MAX_OUTPUTS; i-- > 0;)
			note_value(grower, node->outputs[i]);
	return true;
}

static bool try_step(struct grower *grower, struct text *model)
{
	size_t step = (size_t)below(grower, ARRAY_SIZE(steps));
	autotext longer = { 0 };

	grower->x = below(grower, 2) ? &grower->values[grower->count - 1] : some_value(grower);
	expect(grower->x->type, "the model has no value to grow from");
	if (!is_subject(grower->x, steps[step].subject))
		return false;
	grower->axis = below(grower, 2) && grower->x->extent.rank > 1
			       ? 1
			       : (size_t)below(grower, (int64_t)grower->x->extent.rank);
	grower->size = some_size(grower);
	text_add(&longer, text_string(model));
	add_step(&longer, grower, steps[step].pattern);
	if (!take_model(grower, text_string(&longer)))
		return false;
	text_add(model, text_string(&longer) + model->length);
	return was_used[step] = true;
}

/* The first is an image, and the others have sizes in common with it. */
static void add_inputs(struct text *model, const struct grower *grower)
{
	static const char *const types[] = { "float32", "int32", "int64", "bool" };
	int64_t sizes[] = { 1 + below(grower, 3) / 2, some_size(grower), some_size(grower),
			    some_size(grower), 2 };

	for (int64_t i = 0, count = 1 + below(grower, 3); i < count; i++) {
		size_t first = i > 0 ? (size_t)below(grower, 5) : 0;

		text_printf(model, "input x%" PRId64 " %s[", i,
			    types[i > 0 ? below(grower, 4) : 0]);
		add_list(model, sizes + first, 4 - first + (i > 0 && below(grower, 4) == 0));
		text_add(model, "]\n");
	}
}

void text_add_random_model(struct text *out, size_t step_count, struct random *random)
{
	struct grower grower = { .random = random };
	autotext model = { 0 };

	add_inputs(&model, &grower);
	assert_true(take_model(&grower, text_string(&model)));
	while (grower.number < step_count)
		grower.number += try_step(&grower, &model);
	text_printf(out, "%soutput", text_string(&model));
	for (size_t i = 0; i < grower.count; i++)
		if (i + 1 == grower.count ||
		    below(&grower, 16) < (grower.values[i].is_read ? 1 : 14))
			text_printf(out, " %s", grower.values[i].name);
}

const char *random_model_unused_step(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (!was_used[i])
			return steps[i].pattern;
	return NULL;
}
