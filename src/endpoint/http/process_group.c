#include "endpoint/http/process_group.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Anyone can take a name, so ask the kernel who did. Root's workers may be of any user. */
static bool is_member(int connection, pid_t process)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.pid == process && (peer.uid == 0 || geteuid() == 0 || peer.uid == geteuid());
}

static int connect_to(const struct endpoint *endpoint, pid_t process)
{
    struct sockaddr_un address;
    socklen_t length = process_socket_address(endpoint->group_key, process, &address);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return -errno;
    int error = connect(connection, (struct sockaddr *)&address, length) == 0 ? 0 : errno;
    if (!error && is_member(connection, process))
        return connection;
    close(connection);
    return error == EAGAIN ? -EAGAIN : -ESRCH; /* a stopped process's queue fills up */
}

static void insert_in_order(pid_t *processes, size_t count, pid_t process)
{
    for (; count && processes[count - 1] > process; count--)
        processes[count] = processes[count - 1];
    processes[count] = process;
}

/* Returns the new count. */
static size_t add_from_line(pid_t *members, size_t count, const char *line, const char *prefix)
{
    const char *name = strstr(line, prefix), *digits = name ? name + strlen(prefix) : "";
    uint64_t process;
    if (count == MAX_MEMBERS || !text_read_number(&digits, 10, &process))
        return count;
    for (size_t place = 0; place < count; place++)
        if (members[place] == (pid_t)process)
            return count;
    insert_in_order(members + 1, count - 1, process);
    return count + 1;
}

size_t process_group_list(const struct endpoint *endpoint, pid_t members[MAX_MEMBERS])
{
    char prefix[64], block[4096];
    struct text text = TEXT_IN(prefix);
    text_add(&text, " @" GROUP_SOCKET_PREFIX, endpoint->group_key, "/");
    size_t count = 0, kept = 0;
    members[count++] = getpid();
    /* Not stdio: exit, also in a forked child, seeks back over what a stream has read ahead, and in
     * the host's threads this number is another file's. */
    int sockets = file_open("/proc/net/unix", O_RDONLY);
    for (ssize_t size; (size = read(sockets, block + kept, sizeof block - kept)) > 0;) {
        char *line = block, *limit = block + kept + size;
        for (char *end; (end = memchr(line, '\n', limit - line)); line = end + 1) {
            *end = '\0';
            count = add_from_line(members, count, line, prefix);
        }
        kept = limit - line;
        memmove(block, line, kept);
    }
    file_close(sockets);
    return count;
}

bool process_group_has(const struct endpoint *endpoint, pid_t process)
{
    int connection = connect_to(endpoint, process);
    if (connection >= 0)
        close(connection);
    return connection != -ESRCH;
}

int process_group_send(const struct endpoint *endpoint, pid_t process,
                       const struct process_request *request)
{
    int connection = connect_to(endpoint, process);
    if (connection >= 0)
        send(connection, request, sizeof *request, MSG_NOSIGNAL);
    return connection;
}

int process_group_receive(int connection, struct process_reply *reply)
{
    struct process_reply received;
    struct live_name name;
    ssize_t size = recv(connection, &received, sizeof received, 0);
    if (size != sizeof received)
        return size < 0 && errno == EAGAIN ? EAGAIN : ESRCH;
    received.id[LIVE_NAME_SIZE - 1] = '\0';
    if (!received.error && !live_name_read(received.id, &name))
        return ESRCH;
    *reply = received;
    return 0;
}

struct proc_path proc_path(pid_t process, const char *name)
{
    struct proc_path path;
    struct text text = TEXT_IN(path.text);
    text_add(&text, "/proc/");
    text_add_decimal(&text, process);
    text_add(&text, "/", name);
    return path;
}

void program_of_process(pid_t process, char path[PATH_MAX])
{
    struct proc_path link = proc_path(process, "exe");
    ssize_t length = readlink(link.text, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
    if (access(path, R_OK) != 0) {
        struct text text = text_in(path, PATH_MAX);
        text_add(&text, access(link.text, R_OK) == 0 ? link.text : "");
    }
}
