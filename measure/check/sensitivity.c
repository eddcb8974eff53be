#include "measure/check/sensitivity.h"

#include <fcntl.h>
#include <math.h>

#include "base/clock.h"
#include "base/random.h"
#include "protocol/race.h"

/* A slow kernel, or a large one, gets fewer runs. */
#define WANTED_SECONDS 0.2
#define FEWEST_SCATTERED_RUNS 2
/* A random element is near zero by chance, and moves as if it were this share of the largest. */
#define LEAST_SIZE (1.0 / 128)
#define LEAST_STEP 5e-4
#define WIDEST_MOVE (1.0 / 8)	       /* of an input's range */
#define RUN_STRIDE 0x2545f4914f6cdd1dU /* odd and large, so that runs share no draws */

enum perturbation {
	PERTURB_NONE,
	PERTURB_TO_ZERO,
	PERTURB_SCATTERED,
	PERTURB_OPPOSITE, /* to the scattered one of the same run number */
};

/* Moves stay within the values that an input has, which may be all that the kernel takes. */
struct input {
	struct buffer *buffer; /* NULL if it is not moved */
	const void *content;
	double low, high;
	bool is_random;
};

struct experiment {
	struct sensitivity *sensitivity;
	struct candidate *candidate;
	struct input inputs[TASK_MAX_ARGS];
	void *outputs[TASK_MAX_ARGS]; /* with the inputs as they are */
	struct error *err;
};

void sensitivity_free(struct sensitivity *sensitivity)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++) {
		free(sensitivity->inputs[i]);
		free(sensitivity->responses[i]);
	}
}

static void experiment_free(struct experiment *e)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++)
		free(e->outputs[i]);
}

/* A 16-bit type needs a few units in its last place. */
static double step_of(const struct dtype *type)
{
	return fmax(LEAST_STEP, ldexp(4, -(int)type->digits));
}

static double largest_of(const struct input *input)
{
	return MAX(-input->low, input->high);
}

/* Whole numbers may be indices or masks. CUDA's symbols are copied only once. */
static bool scan_input(struct input *input, const struct buffer *buffer,
		       const struct task_arg *spec, bool is_from_init)
{
	bool is_whole = true;

	input->low = INFINITY;
	input->high = -INFINITY;
	input->is_random = !fixed_data_is_given(&spec->input) && !is_from_init;
	for (size_t i = 0; i < buffer->count; i++) {
		double value = dtype_value(buffer->type, input->content, i);

		if (isfinite(value)) {
			input->low = MIN(input->low, value);
			input->high = MAX(input->high, value);
			is_whole = is_whole && value == floor(value);
		}
	}
	return !spec->symbol && input->low < input->high && (input->is_random || !is_whole);
}

static int read_argument(struct experiment *e, size_t index, bool is_wanted, bool may_perturb)
{
	struct sensitivity *s = e->sensitivity;
	struct workload_buffers *buffers = e->candidate->buffers;
	struct buffer *input = workload_buffers_input(buffers, index),
		      *buffer = &buffers->args[index];

	if (buffer->memory && buffer->type->class == DTYPE_FLOAT)
		s->step = MAX(s->step, step_of(buffer->type));
	if (input && input->type->class == DTYPE_FLOAT) {
		if (buffer_download(input, &s->inputs[index], e->err) < 0)
			return failure(e->err);
		e->inputs[index].content = s->inputs[index];
		if (may_perturb &&
		    scan_input(&e->inputs[index], input, workload_buffers_arg(buffers, index),
			       buffers->is_from_init[index])) {
			e->inputs[index].buffer = input;
			s->largest_input = MAX(s->largest_input, largest_of(&e->inputs[index]));
		}
	}
	s->is_partial |= input && !e->inputs[index].buffer;
	if (!is_wanted)
		return 0;
	s->responses[index] = calloc(buffer->count, sizeof(struct response));
	return s->responses[index] ? buffer_download(buffer, &e->outputs[index], e->err)
				   : fail_memory(e->err);
}

/*
 * The move depends on the value and not on its position, so that equal elements stay equal, and a
 * symmetric matrix symmetric. A move and its opposite are exact mirrors.
 */
static double perturbed(const struct input *input, double value, double step, enum perturbation how,
			uint64_t run)
{
	double size = fabs(value), away, back;
	uint64_t bits, draw;

	memcpy(&bits, &value, sizeof(bits));
	draw = random_next(&(struct random){ bits + run * RUN_STRIDE });
	if (input->is_random)
		size = MAX(size, LEAST_SIZE * largest_of(input));
	size = MIN(step * size, WIDEST_MOVE * (input->high - input->low));
	size *= 0.5 + 0x1p-32 * (double)(draw >> 32);
	away = dtype_round(input->buffer->type, value + copysign(size, value));
	back = value - (away - value);
	if (MIN(away, back) < input->low || MAX(away, back) > input->high ||
	    signbit(back) != signbit(value)) {
		/* There is room on one side at most, and so no mirror. */
		double inwards = away < input->low || away > input->high ? back : away;

		return run > 0 && inwards >= input->low && inwards <= input->high ? inwards : value;
	}
	/* A branch here would be mispredicted for every other element. */
	return (double[]){
		away, back
	}[how == PERTURB_TO_ZERO || (draw & 1) == (how == PERTURB_OPPOSITE)];
}

static int perturb_input(struct experiment *e, const struct input *input, enum perturbation how,
			 uint64_t run)
{
	const struct dtype *type = input->buffer->type;
	autofree void *bytes = NULL;

	if (how == PERTURB_NONE)
		return buffer_upload(input->buffer, input->content, e->err);
	bytes = malloc(input->buffer->bytes);
	if (!bytes)
		return fail_memory(e->err);
	memcpy(bytes, input->content, input->buffer->bytes);
	for (size_t i = 0; i < input->buffer->count; i++) {
		double value = dtype_value(type, bytes, i);

		if (isfinite(value))
			dtype_set_float(type, bytes, i,
					perturbed(input, value, e->sensitivity->step, how, run));
	}
	return buffer_upload(input->buffer, bytes, e->err);
}

static int perturb_inputs(struct experiment *e, enum perturbation how, uint64_t run)
{
	for (size_t i = 0; i < TASK_MAX_ARGS; i++)
		if (e->inputs[i].buffer && perturb_input(e, &e->inputs[i], how, run) < 0)
			return failure(e->err);
	return candidate_prepare(e->candidate, e->err);
}

/* An element that turns NaN or infinite may be off by anything, as far as we can tell. */
static void note_change(struct response *response, double change, enum perturbation how,
			uint64_t run)
{
	double size = isfinite(change) ? fabs(change) : INFINITY;

	if (how == PERTURB_TO_ZERO)
		response->coherent = size;
	else if (how == PERTURB_OPPOSITE)
		response->rounding = fabs(response->rounding + change);
	else
		response->scattered = MAX(response->scattered, size);
	if (how == PERTURB_SCATTERED && run == 0)
		response->rounding = change;
}

static int observe(struct experiment *e, enum perturbation how, uint64_t run)
{
	double seconds;

	if (perturb_inputs(e, how, run) < 0 ||
	    candidate_call(e->candidate, 0, &seconds, e->err) < 0)
		return failure(e->err);
	for (size_t index = 0; index < TASK_MAX_ARGS; index++) {
		const struct buffer *buffer = &e->candidate->buffers->args[index];
		struct response *responses = e->sensitivity->responses[index];
		autofree void *got = NULL;

		if (responses && buffer_download(buffer, &got, e->err) < 0)
			return failure(e->err);
		for (size_t i = 0; responses && i < buffer->count; i++)
			note_change(&responses[i],
				    dtype_value(buffer->type, got, i) -
					    dtype_value(buffer->type, e->outputs[index], i),
				    how, run);
	}
	return 0;
}

static int run_experiment(struct experiment *e)
{
	double deadline = clock_now() + WANTED_SECONDS;
	unsigned *runs = &e->sensitivity->scattered;

	if (observe(e, PERTURB_SCATTERED, (*runs)++) < 0 || observe(e, PERTURB_OPPOSITE, 0) < 0 ||
	    observe(e, PERTURB_TO_ZERO, MOST_SCATTERED_RUNS) < 0)
		return failure(e->err);
	while (*runs < FEWEST_SCATTERED_RUNS ||
	       (*runs < MOST_SCATTERED_RUNS && clock_now() < deadline))
		if (observe(e, PERTURB_SCATTERED, (*runs)++) < 0)
			return failure(e->err);
	/* That an overrun shows here is the one sign that the moves did harm. */
	return perturb_inputs(e, PERTURB_NONE, 0) < 0
		       ? failure(e->err)
		       : candidate_check_bounds(e->candidate, e->err);
}

int sensitivity_measure(struct sensitivity *out, struct candidate *candidate, const bool *is_wanted,
			struct error *err)
{
	CLEANUP(experiment_free) struct experiment e = { out, candidate, .err = err };
	autoclose int dir = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	bool may_perturb = access(PERTURBED_INPUTS_MARK, F_OK) < 0, moves = false;
	autoclose int mark = -1;

	*out = (struct sensitivity){ 0 };
	for (size_t i = 0; i < workload_buffers_arg_count(candidate->buffers); i++) {
		if (read_argument(&e, i, is_wanted[i], may_perturb) < 0)
			return failure(err);
		moves |= e.inputs[i].buffer != NULL;
	}
	out->is_partial |= !moves;
	if (!moves)
		return 0;
	mark = openat(dir, PERTURBED_INPUTS_MARK, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	if (mark < 0)
		return fail_errno(err, "cannot create " PERTURBED_INPUTS_MARK);
	if (run_experiment(&e) < 0) {
		candidate->buffers->is_corrupt = true;
		return failure(err);
	}
	unlinkat(dir, PERTURBED_INPUTS_MARK, 0);
	return 0;
}
