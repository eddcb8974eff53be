/* The last number in a command's last line. */
#include "cli/external/last_number.h"
#include "tests/support/harness.h"

static void a_number_is_read_whole(STATE)
{
	static const struct {
		const char *line;
		double value;
	} cases[] = {
		{ "1.5D+03", 1500 },
		{ " 0.15d-1 s", 0.015 },
		{ "1'234", 1234 },
		{ "1\u2019234.5", 1234.5 },
		{ "1\u202f234\u202f567", 1234567 },
		{ "1_000_000", 1e6 },
		{ "1,234.5e3", 1234500 },
		{ "x=-1,234,567.5", -1234567.5 },
		{ "loss \u22122.5", -2.5 },
		{ "1e\u22123", 1e-3 },
		{ "\033[31m-\033[0m2\033[2m.5\033[0m", -2.5 },
		{ "time\033[1m7", 7 },
		{ "0x1d", 29 },
		{ "1.5k ops", 1500 },
		{ "It took 12.", 12 },
		{ ".5", 0.5 },
		{ "9.8 m/s^2", 9.8 },
		{ "4 mm\u00b2", 4 },
		{ "1024,0.53", 0.53 },
		{ "16,1024,5", 5 },
		{ "0.25,7", 7 },
		{ "gemm,64,12", 12 },
		{ "gemm,64,128.5", 128.5 },
		{ "\"a b\",,64,128", 128 },
		{ "64,128,ok", 128 },
		{ "1,234, done", 1234 },
		{ "gemm,\"1,234\"", 1234 },
		{ "[64,12]", 12 },
		{ "{\"ms\":[1,200]}", 200 },
		{ "1.5Q+03", 1500 },
		{ "n=4 128", 128 },
		{ "a=1,b=5", 5 },
		{ "4 128", 128 },
		{ "12:30 3", 3 },
		{ "3 ms 5 ms", 5 },
		{ "2 info", 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct quantity number;

		expect(last_number_parse(cases[i].line, false, &number, &test_error) == 0 &&
			       number.value == cases[i].value,
		       "%s", cases[i].line);
	}
}

static void a_unit_gives_its_scale(STATE)
{
	static const struct {
		const char *line;
		double scale;
	} cases[] = {
		{ "900 ms", 1e-3 },	   { "940 Mbits/sec", 1e6 },
		{ "1.2 GBytes/sec", 1e9 }, { "bytes_per_second=1.2Gi/s", 0x1p30 },
		{ "3 Kelem/s", 1e3 },	   { "900 elem/s", 1 },
		{ "3 Tiles", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct quantity number;

		assert_ok(last_number_parse(cases[i].line, false, &number, &test_error));
		expect(number.scale == cases[i].scale, "%s", cases[i].line);
	}
}

static void a_part_of_a_number_is_never_taken(STATE)
{
	static const char *const lines[] = {
		"1,5",
		"0,125",
		"1024,512 ms",
		"1.234,5",
		"1 234,5",
		"1,23,456",
		"1,5e3",
		"12'34",
		"1 000",
		"time: 1 234 ms",
		"t = 12 345.6",
		"time: ,5",
		"gemm;64;0,5",
		"1.5 E+03",
		"1.5 e-3",
		"1.5+103",
		"1.5\u00d710\u00b3",
		"1.5 x 10^3",
		"2**10",
		"1/2",
		"1\u00bd",
		"1\u00b75",
		"1.2.3",
		"3-5",
		"1:23.5",
		"0m1.5s",
		"1d2h",
		"1 min 30 s",
		"2s 500ms",
		"1.5\u00b10.1",
		"1.5 ms \u00b1 0.1 ms",
		"1.5 +/- 0.1",
		"1.#INF",
		"3 nan",
		"1e999",
		"fp32",
		"",
	};
	struct quantity number;

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		expect(last_number_parse(lines[i], false, &number, &test_error) == ERR_INPUT,
		       "%s gave %g", lines[i], number.value);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_number_is_read_whole),
		TEST(a_unit_gives_its_scale),
		TEST(a_part_of_a_number_is_never_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
