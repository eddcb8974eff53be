/* Lines on standard error. Under journald they carry a syslog level instead of our name. */
#pragma once

#include <syslog.h>

#include "base/util.h"

void log_line(int level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_error(...) log_line(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_INFO, __VA_ARGS__)
