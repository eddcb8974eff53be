/* Which answers the daemon remembers. */
#include "daemon/query/answer_cache.h"
#include "tests/support/harness.h"

#define RECURRING 3600

static void release_cache(void *answers)
{
	answer_cache_free(answers);
}

/* Asks as the daemon does, and says whether the answer was remembered. */
static bool ask(struct answer_cache *answers, size_t number, uint64_t version)
{
	autotext key = { 0 };
	autotext answer = { 0 };
	autotext cached = { 0 };
	enum match match = MATCH_DEFAULT;

	text_printf(&key, "n=%zu,batch=1", number);
	text_printf(&answer, "%zu in version %u", number, (unsigned)version);
	if (!answer_cache_get(answers, &key, version, &cached, &match)) {
		answer_cache_put(answers, &key, version, &answer, MATCH_MODEL);
		return false;
	}
	assert_string_equal(cached.data, answer.data);
	assert_int_equal(match, MATCH_MODEL);
	return true;
}

static void an_answer_lasts_until_the_version_changes(STATE)
{
	struct answer_cache *answers = keep_until_end(answer_cache_new(), release_cache);

	for (uint64_t version = 1; version <= 20; version++) {
		assert_false(ask(answers, 7, version));
		assert_true(ask(answers, 7, version));
	}
}

static void queries_that_come_once_leave_room_for_those_that_recur(STATE)
{
	struct answer_cache *answers = keep_until_end(answer_cache_new(), release_cache);
	size_t fresh = RECURRING, remembered = 0;

	for (int round = 0; round < 10; round++) {
		remembered = 0;
		for (size_t i = 0; i < RECURRING; i++) {
			remembered += ask(answers, i, 1);
			assert_false(ask(answers, fresh++, 1));
		}
	}
	assert_in_range(remembered, RECURRING * 9 / 10, RECURRING);
}

static void what_no_longer_recurs_gives_way(STATE)
{
	struct answer_cache *answers = keep_until_end(answer_cache_new(), release_cache);
	size_t remembered = 0;

	for (size_t i = RECURRING; i < 100000; i++)
		for (int again = 0; again < 5; again++)
			ask(answers, i, 1);
	for (int round = 0; round < 5; round++) {
		remembered = 0;
		for (size_t i = 0; i < RECURRING; i++)
			remembered += ask(answers, i, 1);
	}
	assert_in_range(remembered, RECURRING * 9 / 10, RECURRING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_answer_lasts_until_the_version_changes),
		TEST(queries_that_come_once_leave_room_for_those_that_recur),
		TEST(what_no_longer_recurs_gives_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
