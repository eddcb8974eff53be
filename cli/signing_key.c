#include "cli/signing_key.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/log.h"
#include "base/overwrite.h"

#define MAX_KEY_FILE_BYTES ((size_t)4 << 20)

int signing_key_create(const char *path, struct error *err)
{
	autofree char *public_path = format_string("%s.pub", path);
	autotext secret = { 0 };
	autotext public = { 0 };
	autoclose int fd = -1;
	int status;

	if (overwrite_check(path, false, err) < 0 || key_pair_generate(&secret, &public, err) < 0)
		return failure(err);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(err, "cannot create the key %s", path);
	status = write_all(fd, secret.data, secret.length) < 0 || fsync(fd) < 0
			 ? fail_errno(err, "cannot write the key %s", path)
			 : file_update(public_path, &public, err);
	if (status < 0) {
		/* Or the next try would take half of a pair for a key. */
		unlink(path);
		return status;
	}
	log_info("made a new key; hosts that pull need the last line of %s in their config file",
		 public_path);
	return 0;
}

int signing_key_load(const char *path, struct secret_key *out, struct error *err)
{
	autotext file = { 0 };
	int status;

	if (file_read_text(path, MAX_KEY_FILE_BYTES, &file, err) < 0)
		return failure(err);
	overwrite_forbid(path);
	status = secret_key_parse(text_string(&file), getenv("AUTOTUNE_KEY_PASSWORD"), out, err);
	if (status == ERR_FORBIDDEN && isatty(STDIN_FILENO))
		status = secret_key_parse(text_string(&file), getpass("Password: "), out, err);
	else if (status == ERR_FORBIDDEN)
		status = fail_input(err, "it needs its password, in AUTOTUNE_KEY_PASSWORD");
	return status < 0 ? fail_at(err, "%s", path) : 0;
}
