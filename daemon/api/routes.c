#include "daemon/api/routes.h"

#include "daemon/api/handlers.h"

const struct route api_routes[] = {
	{ "GET", "/v1/best",
	  " task shape workload target device cache require workspace_limit reproducible "
	  "compiler_version ",
	  FOR_ANYONE, api_get_best },
	{ "POST", "/v1/best", " ", FOR_ANYONE, api_post_best },
	{ "POST", "/v1/explain", " ", FOR_ANYONE, api_explain },
	{ "GET", "/v1/misses", " ", FOR_ANYONE, api_list_misses },
	{ "DELETE", "/v1/misses", " ", FOR_TUNING, api_clear_misses },
	{ "POST", "/v1/jobs", " ", FOR_TUNING, api_submit_job },
	{ "GET", "/v1/jobs", " limit ", FOR_ANYONE, api_list_jobs },
	{ "GET", "/v1/jobs/", " after wait ", FOR_ANYONE, api_get_job },
	{ "DELETE", "/v1/jobs/", " ", FOR_TUNING, api_cancel_job },
	{ "POST", "/v1/leases", " ", FOR_TUNING, api_ask },
	{ "POST", "/v1/leases/", " ", FOR_TUNING, api_tell },
	{ "POST", "/v1/replays", " trials seed strategy name target file goal ", FOR_TUNING_FILES,
	  api_replay },
	{ "POST", "/v1/import", " strict name target file goal ", FOR_TUNING_FILES, api_import },
	{ "GET", "/v1/export", " format target name version task shape ", FOR_TUNING, api_export },
	{ "GET", "/v1/report", " task shape target ", FOR_ANYONE, api_report },
	{ "GET", "/v1/packages", " ", FOR_ANYONE, api_list_packages },
	{ "POST", "/v1/packages", " file ", FOR_TUNING_FILES, api_install_package },
	{ "DELETE", "/v1/packages/", " ", FOR_TUNING, api_remove_package },
	{ "GET", "/v1/backup", " ", FOR_ADMINS, api_backup },
	{ "GET", "/v1/check", " ", FOR_ADMINS, api_check },
	{ "POST", "/v1/prune", " older_than keep dry_run ", FOR_ADMINS, api_prune },
	{ "GET", "/v1/tasks", " ", FOR_ANYONE, api_list_tasks },
	{ "GET", "/v1/tasks/", " backend ", FOR_ANYONE, api_get_task },
	{ "GET", "/v1/devices", " ", FOR_ANYONE, api_get_devices },
	{ "POST", "/v1/doctor", " ", FOR_TUNING, api_doctor },
	{ "GET", "/v1/health", " ", FOR_MONITORING, api_get_health },
	{ "GET", "/metrics", " ", FOR_MONITORING, api_metrics },
	{ 0 },
};
