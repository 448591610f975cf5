/* Usage: start_program FUNCTION [FOLDER] PROGRAM. Runs the program through that function of libc.
 */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words)
{
    const char *function = words[1], *program = words[count - 1];
    char **arguments = words + count - 1;
    if (strcmp(function, "execv") == 0)
        return execv(program, arguments);
    if (strcmp(function, "execlp") == 0)
        return execlp(program, program, NULL);
    if (strcmp(function, "fexecve") == 0)
        return fexecve(open(program, O_RDONLY), arguments, environ);
    if (strcmp(function, "execveat") == 0)
        return syscall(SYS_execveat, open("bin", O_PATH), program, arguments, environ, 0);
    pid_t child;
    int status;
    __typeof__(posix_spawn) *spawn = strcmp(function, "posix_spawn") ? posix_spawnp : posix_spawn;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (count > 3)
        posix_spawn_file_actions_addchdir_np(&actions, words[2]);
    return spawn(&child, program, &actions, NULL, arguments, environ) || wait(&status) < 0 ||
           status;
}
