/* Prints what the kernel knows of its threads, descriptors, signals and timers. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r"), *timers = fopen("/proc/self/timers", "r");
    while (fgets(line, sizeof line, status))
        if (strstr(line, "Threads") || (strstr(line, "Sig") && !strstr(line, "SigQ")))
            fputs(line, stdout);
    while (timers && fgets(line, sizeof line, timers))
        fputs(line, stdout);
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(descriptors));)
        puts(entry->d_name);
    stack_t alternate;
    sigaltstack(NULL, &alternate);
    printf("alternate stack: %zu\n", alternate.ss_size);
    return 0;
}
