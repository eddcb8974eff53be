#include "formats/recordings/values.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/memory.h"
#include "base/statistics.h"

#define NOT_TRIED (-1)
/* What early versions of Kernel Tuner gave as the time of a failure. */
#define FAILED_TIME 1e20

/* Kernel Tuner's words for an outcome, then T4's. Converted files mix them. */
static const struct status_word {
	const char *word;
	int status;
	const char *reason;
} status_words[] = {
	{ "CompilationFailedConfig", TRIAL_COMPILE, "it did not compile" },
	{ "RuntimeFailedConfig", TRIAL_LAUNCH, "it did not run" },
	{ "InvalidConfig", NOT_TRIED, "" },
	{ "correct", TRIAL_OK, "" },
	{ "compile", TRIAL_COMPILE, "it did not compile" },
	{ "runtime", TRIAL_LAUNCH, "it did not run" },
	{ "correctness", TRIAL_WRONG, "its output was wrong" },
	{ "timeout", TRIAL_TIMEOUT, "it ran out of time" },
	{ "constraints", NOT_TRIED, "" },
};

void add_string(struct text *text, const struct py_node *node)
{
	if (py_is(node, PY_STRING))
		text_add_py_string(text, node);
}

json_t *py_string_to_json(const struct py_node *string)
{
	autotext text = { 0 };

	add_string(&text, string);
	return json_text(text_string(&text));
}

bool is_word(const struct py_node *node, const char *word)
{
	const char *at = py_is(node, PY_STRING) ? node->text + 1 : NULL;
	size_t length = strlen(word);

	if (!at || strncasecmp(at += strspn(at, " "), word, length) != 0)
		return false;
	return at + length + strspn(at + length, " ") == node->text + node->length - 1;
}

double number_in(const struct py_node *node)
{
	double number;
	char *end;

	if (!py_is(node, PY_STRING))
		return py_is(node, PY_NUMBER) ? py_number(node) : NAN;
	number = read_real(node->text + 1, &end);
	return end > node->text + 1 && end == node->text + node->length - 1 ? number : NAN;
}

bool is_size(double number)
{
	return number >= 1 && number < 0x1p53 && number == floor(number);
}

void add_dim(struct recording_facts *facts, const char *name, double value, bool may_vary)
{
	json_object_set_new(facts->shape, name, json_integer((json_int_t)value));
	if (may_vary)
		json_array_append_new(facts->sizes, json_text(name));
}

static const struct status_word *find_status_word(const struct py_node *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(status_words); i++)
		if (is_word(word, status_words[i].word))
			return &status_words[i];
	return NULL;
}

bool names_failure(const struct py_node *node)
{
	return py_is(node, PY_STRING) && node->length > 2 && isnan(number_in(node)) &&
	       !isdigit((unsigned char)node->text[1]) && !is_word(node, "nan");
}

bool is_invalid(const struct py_node *word)
{
	const struct status_word *known = find_status_word(word);

	return known ? known->status != TRIAL_OK : names_failure(word);
}

bool tells_failure(const struct py_node *result)
{
	double number = number_in(result);

	return names_failure(result) || (isfinite(number) && fabs(number) >= FAILED_TIME);
}

int read_failure(const struct py_node *word, struct outcome *out)
{
	const struct status_word *known = find_status_word(word);

	if (known && known->status == NOT_TRIED)
		return 0;
	if (known && known->status != TRIAL_OK)
		outcome_fail(out, (enum trial_status)known->status, "%s", known->reason);
	else
		outcome_fail(out, TRIAL_LAUNCH, "its tuner gave %.*s", (int)MIN(word->length, 200),
			     word->text);
	return 1;
}

/* Sets the count and the spread, and gives the mean, unless one of them is no time. */
static void read_samples(const struct py_node *times, struct outcome *out, double *mean)
{
	size_t count = py_is(times, PY_ARRAY) ? times->count : 0;
	autofree double *samples = xcalloc(count, sizeof(*samples));
	const struct py_node *time = count > 0 ? times + 1 : NULL;
	double sum = 0;

	for (size_t i = 0; i < count; i++, time = py_next(time)) {
		samples[i] = number_in(time);
		if (!(samples[i] > 1 / FAILED_TIME && samples[i] < FAILED_TIME))
			return;
		sum += samples[i];
	}
	if (count > 0) {
		*mean = sum / (double)count;
		out->samples = (unsigned)count;
		out->spread = relative_spread(samples, count);
	}
}

static int read_time(const struct py_node *time, const struct py_node *times, double per_second,
		     struct outcome *out, struct error *err)
{
	double number = number_in(time), mean = NAN;

	*out = (struct outcome){ .status = TRIAL_OK };
	read_samples(times, out, &mean);
	out->seconds = (time ? number : mean) / per_second;
	if (out->seconds > 0 && isnormal(out->seconds))
		return 1;
	if (!time)
		return fail_input(err, "it has no time");
	return fail_input(err, "it succeeded, but %.*s is no time above zero",
			  (int)MIN(time->length, 40), time->text);
}

int read_result(const struct recording_facts *facts, const struct py_node *value,
		const struct py_node *run_times, double per_second, struct outcome *out,
		struct error *err)
{
	const char *objective = facts->objective.data;

	if (tells_failure(value))
		return read_failure(value, out);
	if (facts->goal == GOAL_TIME)
		return read_time(value, is_run_time(objective) ? run_times : NULL, per_second, out,
				 err);
	*out = (struct outcome){ .status = TRIAL_OK,
				 .has_figure = true,
				 .figure = number_in(value) };
	return isfinite(out->figure)
		       ? 1
		       : fail_input(err, "it succeeded, but has no finite %.100s", objective);
}

const struct py_node *first_of(const struct py_node *node)
{
	return py_is(node, PY_ARRAY) ? py_item(node, 0) : node;
}

const char *read_goal(const struct py_node *header)
{
	const struct py_node *higher = first_of(py_member(header, "objective_higher_is_better"));

	if (py_is(higher, PY_BOOL))
		return goal_name(py_number(higher) != 0 ? GOAL_MAXIMISE : GOAL_MINIMISE);
	for (enum goal goal = GOAL_MINIMISE; goal <= GOAL_MAXIMISE; goal++)
		if (is_word(py_member(header, "goal"), goal_name(goal)))
			return goal_name(goal);
	return NULL;
}
