/* Names the files that people try to import and that we do not read. */
#pragma once

#include "base/error.h"

/*
 * For a file that was refused as none of our formats. If its start shows what it is, @err says that
 * in place of the first fault. Returns the error either way.
 */
int explain_foreign_file(int fd, struct error *err);
