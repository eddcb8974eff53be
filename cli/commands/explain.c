#include "cli/commands/pull.h"
#include "cli/commands/query_words.h"
#include "cli/output/summary.h"
#include "lib/lock/confirm.h"
#include "protocol/explanation.h"
#include "task/autotvm.h"
#include "task/target/parse.h"

#define EXPLAIN_SECONDS 120

static void print_config(struct invocation *invocation, const char *label,
			 const struct explained_config *config)
{
	autotext line = { 0 };

	text_add_config(&line, config->config);
	if (config->timing.seconds > 0 || config->timing.has_figure) {
		text_add(&line, ", at ");
		text_add_timing_summary(&line, config->timing, 0);
	}
	if (config->reason)
		text_printf(&line, ": %s", config->reason);
	invocation_print(invocation, "      %s %s", label, text_string(&line));
}

static void print_record(struct invocation *invocation, const struct explained_record *record)
{
	invocation_print(invocation, "  %s (%s, %s%s)", record->target, record->method,
			 record->package ? "package " : "local",
			 record->package ? record->package : "");
	if (record->verdict)
		invocation_print(invocation, "      %s%s",
				 record->best.config ? "" : "skipped: ", record->verdict);
	for (size_t i = 0; i < record->difference_count; i++)
		invocation_print(invocation, "      %s: asked %s, stored %s",
				 record->differences[i].field, record->differences[i].asked,
				 record->differences[i].stored);
	for (size_t i = 0; i < record->skipped_count; i++)
		print_config(invocation, "not", &record->skipped[i]);
	if (record->best.config)
		print_config(invocation, "best", &record->best);
}

static void print_records(struct invocation *invocation, const struct explained_records *records)
{
	for (size_t i = 0; i < records->count; i++)
		print_record(invocation, records->items[i]);
}

static void print_donors(struct invocation *invocation, const struct explanation *explanation)
{
	invocation_print(invocation,
			 "\nThe answer does best across these donors. A share is its speed "
			 "over the donor's best.\n  weight   share  donor");
	for (size_t i = 0; i < explanation->donor_count; i++) {
		const struct explained_donor *donor = &explanation->donors[i];
		autofree char *share =
			donor->share > 0 ? format_string("%.3f", donor->share) : NULL;

		invocation_print(invocation, "  %6.3f  %6s  %s%s", donor->weight,
				 share ? share : "failed", donor->target,
				 donor->is_estimate ? " (the share is an estimate)" : "");
	}
}

static void print_explanation(struct invocation *invocation, const struct explanation *explanation)
{
	invocation_print(invocation, "Asked as %s\n", explanation->target);
	for (size_t i = 0; i < explanation->level_count; i++) {
		const struct explained_level *level = &explanation->levels[i];

		invocation_print(invocation, "%s %s:%s", match_name(level->match), level->name,
				 level->records.count > 0 ? "" : " no record");
		print_records(invocation, &level->records);
	}
	if (explanation->donor_count > 0)
		print_donors(invocation, explanation);
	if (explanation->near.count > 0)
		invocation_print(invocation, "\nRecords that differ in little:");
	print_records(invocation, &explanation->near);
	text_add(&invocation->output, "\n");
	if (explanation->has_answer)
		text_add_answer_summary(&invocation->output, &explanation->answer, 0);
	if (explanation->advice)
		invocation_print(invocation, "\nTo improve it: %s", explanation->advice);
	if (explanation->locked) {
		invocation_print(invocation,
				 "\nBut `get` takes this from %s, until `autotune lock` renews it:",
				 invocation_lock_path(invocation));
		text_add_answer_summary(&invocation->output, explanation->locked, 0);
	}
}

static bool has_any_record(const struct explanation *explanation)
{
	return explanation->level_count > 0 &&
	       explanation->levels[explanation->level_count - 1].records.count > 0;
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
			       const struct explanation *explanation)
{
	const struct tophub_package *package = NULL;
	autotarget *target = NULL;
	struct error ignored;
	bool can_pull;

	if (target_parse(explanation->target, &target, &ignored) == 0 &&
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

/* 1 with what the lock file would have `get` answer, or 0. */
static int find_locked(struct invocation *invocation, struct query_request request,
		       struct lockfile *lock, struct reply *out, struct error *err)
{
	request.require = NULL;
	if (lockfile_read(lock, invocation_lock_path(invocation), err) < 0)
		return failure(err);
	return lock_confirmed_answer(lock, &invocation->connection, &request, false, out, err);
}

static int show(struct invocation *invocation, const struct query_request *request,
		struct explanation *explanation, struct error *err)
{
	autotext advice = { 0 };
	autojson *json = NULL;

	if (!explanation->has_answer || !answer_is_exact(&explanation->answer)) {
		if (request->workload)
			advise_on_workload(&advice, invocation, explanation);
		else
			advise_on_task(&advice, invocation, request);
	}
	explanation->advice = explanation_keep(explanation, advice.data);
	json = explanation_to_advised_json(explanation);
	if (!invocation_print_json(invocation, json))
		print_explanation(invocation, explanation);
	*err = explanation->error;
	return err->kind;
}

static int run_explain(struct invocation *invocation, struct error *err)
{
	autoquerywords request = { 0 };
	autoreply reply = { 0 };
	autolockfile lock = { 0 };
	autoreply locked = { 0 };
	autoexplanation explanation = { 0 };
	autojson *json = NULL;
	int is_locked;

	if (query_words_read(invocation, &request, err) < 0)
		return failure(err);
	request.timeout = EXPLAIN_SECONDS;
	if (ask_engine(&invocation->connection, "/v1/explain", &request, &reply, &json, err) < 0 ||
	    (is_locked = find_locked(invocation, request, &lock, &locked, err)) < 0)
		return failure(err);
	explanation_from_json(json, &explanation);
	explanation.locked = is_locked ? &locked.best : NULL;
	return show(invocation, &request, &explanation, err);
}

const struct command explain_command = {
	.name = "explain",
	.synopsis = QUERY_SYNOPSIS,
	.summary = "Show how the answer is found, and what would improve it",
	.options = OPTIONS(QUERY_OPTION_GROUP, &lock_option),
	.max_words = SIZE_MAX,
	.run = run_explain,
};
