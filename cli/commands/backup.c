#include "base/replacement.h"
#include "cli/call.h"
#include "cli/command.h"

static int run_backup(struct invocation *invocation, struct error *err)
{
	const char *path = invocation->words[0];
	autoreplacement file = { .fd = -1, .is_backup = true };
	autojson *summary = NULL;
	off_t bytes;

	if (streq(path, "-"))
		return isatty(STDOUT_FILENO)
			       ? fail_input(err, "a backup is not text; name a file")
			       : download(invocation, "/v1/backup", STDOUT_FILENO, err);
	if (replacement_open(&file, path, err) < 0 ||
	    download(invocation, "/v1/backup", file.fd, err) < 0)
		return failure(err);
	if (!file.temporary)
		return replacement_commit(&file, err);
	bytes = lseek(file.fd, 0, SEEK_END);
	if (replacement_commit_durably(&file, err) < 0)
		return failure(err);
	summary = json_pack("{s:o, s:I}", "file", json_text(path), "bytes", (json_int_t)bytes);
	if (!invocation_print_json(invocation, summary))
		invocation_print(invocation, "Wrote %s, of %.1f MB", path, (double)bytes / 1e6);
	return 0;
}

const struct command backup_command = {
	.name = "backup",
	.synopsis = "FILE",
	.summary = "Write a compact copy of the store, while it is in use",
	.min_words = 1,
	.max_words = 1,
	.run = run_backup,
};
