#include "cli/commands/pull.h"
#include "cli/commands/query_words.h"
#include "cli/lock/confirm.h"
#include "cli/output/summary.h"
#include "task/autotvm.h"
#include "task/target/parse.h"

#define EXPLAIN_SECONDS 120

static void print_rank(struct invocation *invocation, const char *label, json_t *rank)
{
	const char *reason = json_get_string(rank, "reason");
	autotext line = { 0 };

	text_add_config(&line, json_object_get(rank, "config"));
	text_add(&line, ", at ");
	text_add_timing_summary(&line, timing_from_json(rank), 0);
	invocation_print(invocation, "      %s %s%s%s", label, text_string(&line),
			 *reason ? ": " : "", reason);
}

static void print_record(struct invocation *invocation, json_t *record)
{
	const char *package = json_get_string(record, "package"),
		   *verdict = json_get_string(record, "verdict");
	json_t *difference, *rank;
	size_t i;

	invocation_print(invocation, "  %s (%s, %s%s)", json_get_string(record, "target"),
			 json_get_string(record, "method"), *package ? "package " : "local",
			 package);
	if (*verdict)
		invocation_print(invocation, "      %s%s",
				 json_object_get(record, "best") ? "" : "skipped: ", verdict);
	json_array_foreach(json_object_get(record, "differences"), i, difference)
		invocation_print(invocation, "      %s: asked %s, stored %s",
				 json_get_string(difference, "field"),
				 json_get_string(difference, "asked"),
				 json_get_string(difference, "stored"));
	json_array_foreach(json_object_get(record, "skipped"), i, rank)
		print_rank(invocation, "not", rank);
	if (json_object_get(record, "best"))
		print_rank(invocation, "best", json_object_get(record, "best"));
}

static void print_answer(struct invocation *invocation, json_t *json)
{
	autoanswer answer = { 0 };
	struct error absent;

	if (answer_from_json(json, &answer, &absent) == 0)
		text_add_answer_summary(&invocation->output, &answer, 0);
}

static void print_explanation(struct invocation *invocation, json_t *explanation)
{
	json_t *answer = json_object_get(explanation, "answer"), *level, *record;
	json_t *locked = json_object_get(explanation, "locked");
	size_t i, j;

	invocation_print(invocation, "Asked as %s\n", json_get_string(explanation, "target"));
	json_array_foreach(json_object_get(explanation, "levels"), i, level) {
		json_t *records = json_object_get(level, "records");

		invocation_print(invocation, "%s %s:%s", json_get_string(level, "match"),
				 json_get_string(level, "name"),
				 json_array_size(records) > 0 ? "" : " no record");
		json_array_foreach(records, j, record)
			print_record(invocation, record);
	}
	json_array_foreach(json_object_get(explanation, "near"), i, record) {
		if (i == 0)
			invocation_print(invocation, "\nRecords that differ in little:");
		print_record(invocation, record);
	}
	text_add(&invocation->output, "\n");
	print_answer(invocation, answer);
	if (*json_get_string(explanation, "advice"))
		invocation_print(invocation, "\nTo improve it: %s",
				 json_get_string(explanation, "advice"));
	if (locked) {
		invocation_print(invocation,
				 "\nBut `get` takes this from %s, until `autotune lock` renews it:",
				 invocation_lock_path(invocation));
		print_answer(invocation, locked);
	}
}

static bool has_any_record(const json_t *explanation)
{
	const json_t *levels = json_object_get(explanation, "levels");

	return json_array_size(json_object_get(json_array_get(levels, json_array_size(levels) - 1),
					       "records")) > 0;
}

static bool is_installed(struct invocation *invocation, const char *name)
{
	autojson *reply = NULL;
	struct error ignored;

	return invocation_call(invocation, "GET", "/v1/packages", NULL, &reply, &ignored) == 0 &&
	       lists_package(json_object_get(reply, "packages"), name);
}

/* We cannot tune AutoTVM's workloads, only find records of them. */
static void advise_on_workload(struct text *advice, struct invocation *invocation,
			       const json_t *explanation)
{
	const struct tophub_package *package = NULL;
	autotarget *target = NULL;
	struct error ignored;
	bool can_pull;

	if (target_parse(json_get_string(explanation, "target"), &target, &ignored) == 0 &&
	    !has_any_record(explanation))
		package = tophub_select(target);
	can_pull = package && !is_installed(invocation, package->name);
	text_printf(advice, "autotune %s %s", can_pull ? "pull" : "import",
		    can_pull ? package->name : "LOG");
	text_add_given_options(advice, invocation, OPTIONS(&store_option, &socket_option));
	if (!can_pull)
		text_add(advice, "  # after tuning it with TVM on such a machine");
}

static void advise_on_task(struct text *advice, const struct invocation *invocation,
			   const struct query_request *request)
{
	text_add(advice, "autotune tune");
	for (size_t i = 0; i < invocation->word_count; i++) {
		text_add(advice, " ");
		text_add_shell_word(advice, invocation->words[i]);
	}
	text_add_given_options(advice, invocation,
			       OPTIONS(&device_option, &compiler_option, &cache_option));
	text_add_filter(advice, &request->filter);
	if (request->words.target_text)
		text_add(advice, "  # on such a machine");
	else
		text_add_given_options(advice, invocation, OPTIONS(&store_option, &socket_option));
}

static int add_locked(struct invocation *invocation, struct query_request request,
		      json_t *explanation, struct error *err)
{
	autolockfile lock = { 0 };
	autoreply reply = { 0 };
	int found;

	request.require = NULL;
	if (lockfile_read(&lock, invocation_lock_path(invocation), err) < 0)
		return failure(err);
	found = lock_confirmed_answer(&lock, &invocation->connection, &request, false, &reply, err);
	if (found > 0)
		json_object_set_new(explanation, "locked", answer_to_json(&reply.best));
	return MIN(found, 0);
}

static int run_explain(struct invocation *invocation, struct error *err)
{
	autoquerywords request = { 0 };
	autoreply reply = { 0 };
	autotext advice = { 0 };
	autojson *explanation = NULL;

	if (query_words_read(invocation, &request, err) < 0)
		return failure(err);
	request.timeout = EXPLAIN_SECONDS;
	if (ask_engine(&invocation->connection, "/v1/explain", &request, &reply, &explanation,
		       err) < 0 ||
	    add_locked(invocation, request, explanation, err) < 0)
		return failure(err);
	if (!json_get_bool(explanation, "exact")) {
		if (request.workload)
			advise_on_workload(&advice, invocation, explanation);
		else
			advise_on_task(&advice, invocation, &request);
	}
	json_object_set_new(explanation, "advice", json_text_or_null(advice.data));
	if (!invocation_print_json(invocation, explanation))
		print_explanation(invocation, explanation);
	return error_from_json(explanation, err);
}

const struct command explain_command = {
	.name = "explain",
	.synopsis = QUERY_SYNOPSIS,
	.summary = "Show how the answer is found, and what would improve it",
	.options = OPTIONS(QUERY_OPTION_GROUP, &lock_option),
	.max_words = SIZE_MAX,
	.run = run_explain,
};
