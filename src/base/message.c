#include "base/message.h"

#include "base/file.h"
#include "base/signal_set.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static struct file_identity original_stderr;

void message_init(void)
{
    struct stat status;
    if (!original_stderr.inode && file_status(STDERR_FILENO, &status))
        original_stderr = file_identity_of(&status);
}

static bool stderr_takes_messages(void)
{
    struct stat status;
    if (!file_status(STDERR_FILENO, &status))
        return false;
    long flags = system_call(SYS_fcntl, STDERR_FILENO, F_GETFL);
    bool is_log = (flags & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND);
    if (!is_log && !file_is(&status, original_stderr))
        return false;

    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec no_wait = {0};
    return system_call(SYS_ppoll, &output, 1, &no_wait) == 1 && output.revents == POLLOUT;
}

void message_strings(const char *const *strings)
{
    char line[768];
    struct text text = text_in(line, sizeof line);
    text_add(&text, "nprof: ");
    text_add_strings(&text, strings);
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)line[i] < ' ')
            line[i] = '?';
    line[text.length] = '\n';

    BLOCK_SIGNALS(saved);
    if (stderr_takes_messages())
        file_write(STDERR_FILENO, line, text.length + 1, FILE_STREAM);
}

const char *error_text(int number)
{
    const char *text = strerrordesc_np(number);
    return text ? text : "unknown error";
}
