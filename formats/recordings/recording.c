#include "formats/recordings/recording.h"

void recording_free(struct recording *recording)
{
	json_decref(recording->task);
	json_decref(recording->trials);
	json_decref(recording->problems);
	free(recording->target);
	free(recording->objective);
	*recording = (struct recording){ 0 };
}
