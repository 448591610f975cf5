#include "sample/wall/wait_site.h"

#include "base/file.h"
#include "base/kernel/proc_ids.h"
#include "base/text.h"
#include "sample/sampler.h"
#include "unwind/stack_reader.h"

#include <string.h>

static int directory, memory;

void wait_site_prepare(bool may_keep_files)
{
    directory = may_keep_files ? file_open("/proc/self/task", O_RDONLY | O_DIRECTORY) : -1;
    memory = may_keep_files ? file_open("/proc/self/mem", O_RDONLY) : -1;
}

static int open_memory(void)
{
    return memory >= 0 ? memory : file_open("/proc/self/mem", O_RDONLY);
}

static void close_memory(int file)
{
    if (file >= 0 && file != memory)
        file_close(file);
}

size_t wait_site_count_threads(void)
{
    struct stat status;
    return file_status(directory, &status) || path_status("/proc/self/task", &status)
               ? task_directory_threads(&status)
               : 0;
}

static size_t read_file(pid_t thread, const char *name, char *buffer, size_t capacity)
{
    if (directory < 0)
        return thread_file_read(thread, name, buffer, capacity);
    char path[32];
    struct text text = TEXT_IN(path);
    text_add_decimal(&text, proc_id_of(thread));
    text_add(&text, "/", name);
    return file_read_start_at(directory, path, buffer, capacity);
}

/* "running", or the call's number and arguments and then the stack pointer and the instruction. */
enum wait_site wait_site_find(pid_t thread, struct registers *registers, struct waiting_call *call)
{
    char line[256];
    if (!read_file(thread, "syscall", line, sizeof line))
        return SITE_HIDDEN;
    if (!strchr(line, 'x'))
        return SITE_RUNNING;
    const char *cursor = line;
    uint64_t number;
    *call =
        (struct waiting_call){.number = text_read_number(&cursor, 10, &number) ? (long)number : -1};
    for (size_t i = 0; (cursor = strchr(cursor, 'x')); i++) {
        cursor++;
        text_read_number(&cursor, 16, &number);
        call->stack_pointer = call->instruction;
        call->instruction = number;
        if (i < ARRAY_SIZE(call->arguments))
            call->arguments[i] = number;
    }
    *registers =
        (struct registers){.known = REGISTER_BIT(REGISTER_STACK) | REGISTER_BIT(REGISTER_PC)};
    registers->values[REGISTER_STACK] = call->stack_pointer;
    registers->values[REGISTER_PC] = call->instruction;
    return call->stack_pointer ? SITE_FOUND : SITE_ENDED;
}

bool wait_site_read(uintptr_t address, void *into, size_t size)
{
    int file = open_memory();
    bool is_read = file >= 0 && system_call(SYS_pread64, file, into, size, address) == (long)size;
    close_memory(file);
    return is_read;
}

void wait_site_gather(struct thread *thread, const struct registers *registers,
                      struct sample_space *space, struct sample *sample)
{
    int file = open_memory();
    stack_reader_read_through(file);
    sampler_gather_other(thread, registers, space, sample);
    stack_reader_read_through(-1);
    close_memory(file);
}

int64_t wait_site_queued_time(pid_t thread)
{
    char line[96];
    read_file(thread, "schedstat", line, sizeof line);
    const char *cursor = strchr(line, ' ');
    uint64_t time;
    return cursor && (cursor++, text_read_number(&cursor, 10, &time)) ? time : 0;
}
