/* One direction of a recurrent layer, for one sequence. graph/ops/recurrent.h has y's rows. */
#include "functions.h"

#define EACH_UNIT for (offset j = 0; j < UNITS; j++)
#define ROW(number, unit) y[Y_AT(0) + (number)*Y_ROW_STEP + (unit)*Y_STEP]
#define HIDDEN ROW(HIDDEN_ROW, j)
#define CELL ROW(CELL_ROW, j)
#define PRODUCT(gate) ROW(GATE_ROW + (gate), j)
#define GIVEN(gate) x[X_AT(0) + time * X_ROW_STEP + ((gate)*UNITS + j) * X_STEP]
#define GATE(gate) (GIVEN(gate) + PRODUCT(gate))

#ifdef EXTRA_AT
#define EXTRA(part) extra[EXTRA_AT(0) + ((part)*UNITS + j) * EXTRA_STEP]
#define PEEP(part) (EXTRA(part) * CELL)
#else
#define PEEP(part) 0
#endif

#define WEIGHT(k) w[W_AT(0) + (k)*W_ROW_STEP + (gate * UNITS + j) * W_STEP]

/* The gates from @first to @end are to get the products of their weights with the row @from. */
struct product {
	offset plane, row, column;
	offset step, from, first, end;
};

/* Several rows of the weights at once, so that a sum goes to memory once for all. */
FUNCTION void add_rows(PARAMETERS, struct product p, offset left, offset right, offset k,
		       const int count)
{
	const offset plane = p.plane, row = p.row, column = p.column;
	Y_TYPE states[8];

	for (int i = 0; i < count; i++)
		states[i] = ROW(p.from, k + i);
	for (offset gate = p.first; gate < p.end; gate++) {
		for (offset j = left; j < right; j++) {
			Y_TYPE sum = PRODUCT(gate);

			for (int i = 0; i < count; i++)
				sum = sizeof(sum) == sizeof(float)
					      ? MULTIPLY_ADD((float)states[i], (float)WEIGHT(k + i),
							     (float)sum)
					      : sum + states[i] * WEIGHT(k + i);
			PRODUCT(gate) = sum;
		}
	}
}

/*
 * For one of TEAM shares of the units. Every other step goes through the weights backwards, and so
 * starts with those that are still in the cache.
 */
FUNCTION void multiply(PARAMETERS, struct product p, int part)
{
	const offset plane = p.plane, row = p.row, column = p.column;
	const offset share = (UNITS + 16 * TEAM - 1) / (16 * TEAM) * 16;
	const offset left = part * share, right = AT_MOST(left + share, UNITS);

	for (offset gate = p.first; gate < p.end; gate++)
		for (offset j = left; j < right; j++)
			PRODUCT(gate) = 0;
	for (offset done = 0; done < UNITS / 8; done++)
		add_rows(ARGUMENTS, p, left, right, 8 * (p.step % 2 ? UNITS / 8 - 1 - done : done),
			 8);
	for (offset k = UNITS - UNITS % 8; k < UNITS; k++)
		add_rows(ARGUMENTS, p, left, right, k, 1);
}

#ifdef WORK_ITEM

#define MULTIPLY(from, first, end)                                                       \
	do {                                                                             \
		const struct product p = { plane, row, column, step, from, first, end }; \
                                                                                         \
		multiply(ARGUMENTS, p, 0);                                               \
	} while (0)

#else

void autotune_run_parts(void (*function)(void *context, int part), void *context, int count)
	__attribute__((weak, visibility("default")));

struct shared_product {
	void **pointers;
	struct product product;
};

static void multiply_part(void *context, int part)
{
	const struct shared_product *shared = context;

	multiply(UNPACKED(shared->pointers), shared->product, part);
}

#define MULTIPLY(from, first, end)                                                                 \
	do {                                                                                       \
		struct shared_product shared = { (void **)(const void *[]){ ARGUMENTS },           \
						 { plane, row, column, step, from, first, end } }; \
                                                                                                   \
		if (TEAM == 1)                                                                     \
			multiply(ARGUMENTS, shared.product, 0);                                    \
		else                                                                               \
			autotune_run_parts(multiply_part, &shared, TEAM);                          \
	} while (0)

#endif

FUNCTION Y_TYPE bounded(Y_TYPE value)
{
	return CLIPPED(value, -BOUND, BOUND);
}

#define ACTIVATION(number)                                                      \
	FUNCTION Y_TYPE activation_##number(Y_TYPE value)                       \
	{                                                                       \
		return FUNCTION_##number(value, ALPHA_##number, BETA_##number); \
	}
ACTIVATIONS(ACTIVATION)

COMPUTE
{
#ifdef LENGTHS_AT
	const offset length = (offset)CLIPPED(lengths[LENGTHS_AT(0)], 0, STEPS);
#else
	const offset length = STEPS;
#endif

	(void)lanes;
	EACH_UNIT {
		HIDDEN = hidden[HIDDEN_AT(0) + j * HIDDEN_STEP];
		CELL = cell[CELL_AT(0) + j * CELL_STEP];
	}
	for (offset step = 0; step < length; step++) {
		const offset time = IS_REVERSED ? length - 1 - step : step;

#if defined(KIND_LSTM)
		MULTIPLY(HIDDEN_ROW, 0, 4);
		EACH_UNIT {
			Y_TYPE input = activation_0(bounded(GATE(0) + PEEP(0)));
			Y_TYPE forget = COUPLES_GATES ? 1 - input
						      : activation_0(bounded(GATE(2) + PEEP(2)));

			CELL = forget * CELL + input * activation_1(bounded(GATE(3)));
			HIDDEN = activation_0(bounded(GATE(1) + PEEP(1))) * activation_2(CELL);
		}
#elif defined(KIND_GRU)
		MULTIPLY(HIDDEN_ROW, 0, RESETS_PRODUCT ? 3 : 2);
		EACH_UNIT
			CELL = activation_0(bounded(GATE(1))) *
			       (RESETS_PRODUCT ? PRODUCT(2) + EXTRA(0) : HIDDEN);
		if (!RESETS_PRODUCT)
			MULTIPLY(CELL_ROW, 2, 3);
		EACH_UNIT {
			Y_TYPE kept = activation_0(bounded(GATE(0)));
			Y_TYPE past = RESETS_PRODUCT ? CELL : PRODUCT(2) + EXTRA(0);

			HIDDEN =
				(1 - kept) * activation_1(bounded(GIVEN(2) + past)) + kept * HIDDEN;
		}
#else
		MULTIPLY(HIDDEN_ROW, 0, 1);
		EACH_UNIT
			HIDDEN = activation_0(bounded(GATE(0)));
#endif
		EACH_UNIT
			ROW(STEP_ROW + time, j) = HIDDEN;
	}
	for (offset number = GATE_ROW; number < STEP_ROW + STEPS; number++)
		if (number < STEP_ROW || number >= STEP_ROW + length)
			EACH_UNIT
				ROW(number, j) = 0;
}
