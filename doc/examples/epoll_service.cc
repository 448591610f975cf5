// An HTTP service to try live profiling on. It answers /primes?N, /words?N and /remember on
// loopback, and labels each request's samples with its route.
//
//   c++ -O2 -g epoll_service.cc -o epoll_service -lprofiler
//   NPROF_LISTEN=6060 NPROF_TOKEN=secret ./epoll_service 8080
#include <arpa/inet.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <unordered_map>

#include <nprof.h>

namespace
{

constexpr long kLargestJob = 10'000'000;
constexpr size_t kLongestRequest = 8192;

[[gnu::noinline]] size_t count_primes(long limit)
{
    size_t count = 0;
    for (long number = 2; number < limit; number++) {
        long divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        count += divisor * divisor > number;
    }
    return count;
}

// The planted leak: a cache that forgets nothing.
[[gnu::noinline]] void remember(const std::string &word)
{
    static std::map<size_t, std::string> history;
    history.emplace(history.size(), word + std::string(64 << 10, ' '));
}

[[gnu::noinline]] size_t count_words(long length)
{
    std::map<std::string, int> counts;
    for (long i = 0; i < length; i++)
        counts["a word numbered " + std::to_string(i * i % 1009)]++;
    return counts.size();
}

std::string answer(const std::string &request)
{
    char route[32] = "";
    long size = 1000;
    std::sscanf(request.c_str(), "GET %31[^? ]?%8ld", route, &size);
    size = std::clamp(size, 0L, kLargestJob);
    nprof::scoped_label label("route", route);

    std::string status = "200 OK", body, path = route;
    if (path == "/primes")
        body = std::to_string(count_primes(size)) + "\n";
    else if (path == "/words")
        body = std::to_string(count_words(size)) + "\n";
    else if (path == "/remember")
        remember(request);
    else
        status = "404 Not Found";
    return "HTTP/1.1 " + status + "\r\nContent-Length: " + std::to_string(body.size()) +
           "\r\n\r\n" + body;
}

// Returns false once the connection is done with.
bool serve(int connection, std::string &input)
{
    char block[4096];
    ssize_t size = read(connection, block, sizeof block);
    if (size <= 0)
        return size < 0 && errno == EAGAIN;
    input.append(block, size);
    for (size_t end; (end = input.find("\r\n\r\n")) != std::string::npos; input.erase(0, end + 4)) {
        std::string output = answer(input.substr(0, end));
        if (send(connection, output.data(), output.size(), MSG_NOSIGNAL) != ssize_t(output.size()))
            return false;
    }
    return input.size() < kLongestRequest;
}

int listen_on(int port)
{
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    auto *any = reinterpret_cast<sockaddr *>(&address);
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(listener, any, length) || listen(listener, SOMAXCONN) ||
        getsockname(listener, any, &length)) {
        std::perror("cannot listen");
        std::exit(EXIT_FAILURE);
    }
    std::printf("http://127.0.0.1:%d\n", ntohs(address.sin_port));
    std::fflush(stdout);
    return listener;
}

void watch(int poller, int file)
{
    epoll_event event{EPOLLIN, {}};
    event.data.fd = file;
    epoll_ctl(poller, EPOLL_CTL_ADD, file, &event);
}

} // namespace

int main(int count, char **arguments)
{
    int listener = listen_on(count > 1 ? std::atoi(arguments[1]) : 0), poller = epoll_create1(0);
    watch(poller, listener);
    std::unordered_map<int, std::string> inputs;
    for (;;) {
        epoll_event events[64];
        int ready = epoll_wait(poller, events, std::size(events), -1);
        for (int i = 0; i < ready; i++) {
            int file = events[i].data.fd;
            if (file == listener) {
                watch(poller, accept4(listener, nullptr, nullptr, SOCK_NONBLOCK));
            } else if (!serve(file, inputs[file])) {
                inputs.erase(file);
                close(file);
            }
        }
    }
}
