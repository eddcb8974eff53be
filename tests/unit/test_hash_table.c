#include <stdio.h>

#include "base/hash_table.h"
#include "base/random.h"
#include "tests/support/harness.h"

#define KEYS 700

/* Eleven bytes: a whole word and a part of one. */
struct key {
	char digits[11];
};

struct item {
	struct key key;
	uint64_t value;
};

static struct key key_of(uint64_t number)
{
	struct key key = { 0 };

	snprintf(key.digits, sizeof(key.digits), "%010u", (unsigned)number);
	return key;
}

static void a_table_agrees_with_an_array(STATE)
{
	struct hash_table table = HASH_TABLE(struct key, struct item);
	struct random random = { 1 };
	uint64_t values[KEYS] = { 0 };
	size_t count = 0;

	for (uint64_t step = 1; step <= 100000; step++) {
		uint64_t number = random_below(&random, KEYS);
		struct key key = key_of(number);
		struct item *item = hash_table_find(&table, &key);

		assert_int_equal(item ? item->value : 0, values[number]);
		count -= item != NULL;
		if (random_below(&random, 3) == 0) {
			hash_table_remove(&table, &key);
			values[number] = 0;
		} else {
			item = hash_table_add(&table, &key);
			assert_int_equal(item->value, values[number]);
			item->value = values[number] = step;
			count++;
		}
		assert_int_equal(table.count, count);
	}
	hash_table_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_table_agrees_with_an_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
