/* Query requests and answers, to JSON and back. */
#include "protocol/answer.h"
#include "protocol/query_request.h"
#include "tests/support/harness.h"

#define NO_ORIGIN                                                                             \
	"'origin':{'target':null,'package':null,'shape':null,'method':null,'compiler':null,'" \
	"driver':null}}"

static const char *const answers[] = {
	"{'config':{'P':1},'match':'default','exact_shape':false,'stale':[],'seconds':null,"
	"'speedup':null,'workspace_bytes':0,'reproducible':true,'adapted':true,"
	"'skipped':'it \\\"failed\\\"\\n'," NO_ORIGIN,
	"{'config':{'P':'}{'},'match':'key','exact_shape':false,'stale':['source','driver'],"
	"'seconds':1.5e-06,'speedup':1.25,'workspace_bytes':64,'reproducible':false,"
	"'origin':{'target':'llvm','package':'p','version':'2','shape':{'n':8},'method':'cold',"
	"'compiler':'cc 1','driver':'d'}}",
	"{'config':{},'match':'model','exact_shape':true,'stale':[],'seconds':null,'figure':-3.0,"
	"'speedup':null,'reported':true," NO_ORIGIN,
};

static const char *written(const struct answer *answer)
{
	autotext text = { 0 };

	text_add_answer(&text, answer);
	return format("%s", text.data);
}

static void an_answer_that_was_read_is_written_byte_for_byte(STATE)
{
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		autoanswer answer = { 0 };

		assert_ok(answer_from_json(parse(answers[i]), &answer, &test_error));
		assert_string_equal(written(&answer), quotes(answers[i]));
		assert_int_equal(answer_is_exact(&answer), i == 2);
	}
}

static void printed_parts_give_the_same_bytes_as_typed_ones(STATE)
{
	autoanswer typed = { 0 };
	autotext timing = { 0 };
	struct answer printed;

	assert_ok(answer_from_json(parse(answers[1]), &typed, &test_error));
	text_add_timing(&timing, &typed.timing);
	printed = (struct answer){
		.match = typed.match,
		.stale = typed.stale,
		.origin = typed.origin,
		.printed = { quotes("{'P':'}{'}"), timing.data,
			     quotes(",'workspace_bytes':64,'reproducible':false"),
			     quotes("{'n':8}") },
	};
	printed.origin.shape = NULL;
	assert_string_equal(written(&printed), written(&typed));
	assert_json(keep_json(printed_timing_to_json(timing.data)),
		    "{'seconds': 1.5e-6, 'speedup': 1.25}");
}

static void an_answer_keeps_unknown_fields_and_gets_its_new_staleness(STATE)
{
	json_t *json = parse("{'config': {}, 'match': 'kind', 'stale': ['driver'], 'later': 1}");
	autoanswer answer = { 0 };

	assert_ok(answer_from_json(json, &answer, &test_error));
	answer.stale = STALE_SOURCE | STALE_COMPILER;
	assert_json(keep_json(answer_to_json(&answer)),
		    "{'config': {}, 'match': 'kind', 'stale': ['source', 'compiler'], 'later': 1}");
	assert_json(at(json, "stale"), "['driver']");
	assert_string_equal(answer.origin.target, "");
}

static void json_with_no_config_is_no_answer(STATE)
{
	static const char *const cases[] = { "{}", "[]", "{'config': 1, 'match': 'model'}" };
	autoanswer answer = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(answer_from_json(parse(cases[i]), &answer, &test_error),
				 ERR_INPUT);
	assert_null(answer.config);
}

static void a_request_that_was_read_is_written_alike(STATE)
{
	static const char *const cases[] = {
		"{}",
		"{'task': 't', 'shape': 'n=1', 'target': 'llvm', 'cache': 'warm', 'require': 'key',"
		" 'workspace_limit': 0, 'reproducible': true, 'compiler_version': 'cc 1'}",
		"{'task': {'name': 't'}, 'shape': {'n': 1}, 'target': {'kind': 'llvm'},"
		" 'environment': {'CPATH': '/x'}, 'reads_dependencies': true, 'source_hash': 'ab',"
		" 'answer': {'config': {}}}",
		"{'workload': '[1]', 'device': 'cpu'}",
		"{'workload': ['op', 1]}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct query_request request = { .compiler = "cc", .timeout = 1 };
		autojson *json = NULL;

		assert_ok(query_request_from_json(parse(cases[i]), &request, &test_error));
		assert_ok(query_request_to_json(&request, &json, &test_error));
		assert_json(json, cases[i]);
	}
}

/* The members of a fleet print what another has printed, and must give the same answers. */
static void a_printed_interval_is_printed_the_same_again(STATE)
{
	for (int i = 0; i < 2000; i++) {
		struct timing timing = { 1, 2, .speedup_interval = { 1 + i / 77.0, 2 + i / 71.0 } };
		autojson *json = NULL;
		autotext first = { 0 };
		autotext second = { 0 };

		text_add_timing(&first, &timing);
		json = printed_timing_to_json(first.data);
		timing = timing_from_json(json);
		text_add_timing(&second, &timing);
		assert_string_equal(first.data, second.data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_printed_interval_is_printed_the_same_again),
		TEST(an_answer_that_was_read_is_written_byte_for_byte),
		TEST(printed_parts_give_the_same_bytes_as_typed_ones),
		TEST(an_answer_keeps_unknown_fields_and_gets_its_new_staleness),
		TEST(json_with_no_config_is_no_answer),
		TEST(a_request_that_was_read_is_written_alike),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
