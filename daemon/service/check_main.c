/*
 * autotune-check PATH: checks what no engine has open, such as a backup or a store that was
 * refused. It prints the findings or an error, as JSON, for `autotune check`.
 */
#include <sodium.h>
#include <stdio.h>

#include "base/memory.h"
#include "store/check/check.h"

static int check(int argc, char **argv, json_t **report, struct error *err)
{
	autofindings findings = { 0 };

	if (argc != 2)
		return fail_input(err, "this is a part of `autotune check`");
	if (sodium_init() < 0)
		return fail(err, ERR_FAILED, "cannot start libsodium");
	if (check_path(argv[1], &findings, err) < 0)
		return failure(err);
	*report = findings_to_json(&findings);
	return 0;
}

int main(int argc, char **argv)
{
	autojson *report = NULL;
	struct error err;

	memory_exit_on_failure();
	if (check(argc, argv, &report, &err) < 0)
		report = error_to_json(&err);
	return json_dumpf(report, stdout, JSON_COMPACT) < 0;
}
