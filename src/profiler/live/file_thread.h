/* The thread that writes the files of always-on profiling; see record/background.h. Its descriptors
 * are its own, where the kernel allows, so the host's fork and exec have none of them to close. */
#pragma once

/* Not signal-safe. Without the thread, the host's threads write. `task` runs after each round. */
void file_thread_start(void (*task)(void));
void file_thread_stop(void);
