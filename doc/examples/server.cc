// A small search service to try nprof on. Worker threads answer queries from an inverted index
// through epoll, while client threads keep them busy over loopback. It stops once it has used two
// seconds of CPU time, or as many as its argument says. It calls nothing of nprof's.
#include <arpa/inet.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{

constexpr int kWorkers = 4;
constexpr int kClientsPerWorker = 1;
constexpr int kDocuments = 5000;
constexpr int kWordsPerDocument = 30;
constexpr int kVocabulary = 4000;
constexpr size_t kResults = 5;

// Passes a system call's result on, or ends the program if it failed.
template <typename Result> Result checked(Result result, const char *call)
{
    if (result < 0) {
        std::perror(call);
        std::_Exit(EXIT_FAILURE);
    }
    return result;
}

// As in real text, a few words are far more common than the rest.
std::string random_word(std::minstd_rand &random)
{
    double rank = std::pow(std::generate_canonical<double, 24>(random), 1.5) * kVocabulary;
    return "word" + std::to_string(static_cast<int>(rank));
}

void send_line(int socket, const std::string &line)
{
    checked(send(socket, line.data(), line.size(), MSG_NOSIGNAL), "send");
}

// Appends what has arrived. Returns false once the other end has closed.
bool receive(int socket, std::string &received)
{
    char buffer[4096];
    ssize_t size = checked(recv(socket, buffer, sizeof buffer, 0), "recv");
    received.append(buffer, size);
    return size > 0;
}

} // namespace

struct Hit {
    int document;
    double score;
};

class Index
{
  public:
    explicit Index(std::minstd_rand random)
    {
        for (int document = 0; document < kDocuments; document++)
            for (int i = 0; i < kWordsPerDocument; i++)
                postings_[random_word(random)].push_back(document);
    }

    // The best documents, where a rare word counts for more than a common one.
    std::vector<Hit> search(const std::vector<std::string> &words) const
    {
        std::vector<Hit> hits;
        for (const std::string &word : words)
            if (auto found = postings_.find(word); found != postings_.end())
                merge(found->second, hits);
        auto last = hits.begin() + std::min(kResults, hits.size());
        std::partial_sort(hits.begin(), last, hits.end(),
                          [](const Hit &a, const Hit &b) { return a.score > b.score; });
        hits.erase(last, hits.end());
        return hits;
    }

  private:
    static void merge(const std::vector<int> &documents, std::vector<Hit> &hits)
    {
        double weight = std::log(1.0 * kDocuments / documents.size());
        for (int document : documents) {
            auto hit = std::find_if(hits.begin(), hits.end(),
                                    [&](const Hit &known) { return known.document == document; });
            if (hit == hits.end())
                hits.push_back({document, weight});
            else
                hit->score += weight;
        }
    }

    std::unordered_map<std::string, std::vector<int>> postings_;
};

// Serves its connections, a line for a line, until all of them have closed.
class Worker
{
  public:
    explicit Worker(const Index &index)
        : index_(index), poller_(checked(epoll_create1(0), "epoll_create1"))
    {
    }

    void adopt(int socket)
    {
        epoll_event event{EPOLLIN, {}};
        event.data.fd = socket;
        checked(epoll_ctl(poller_, EPOLL_CTL_ADD, socket, &event), "epoll_ctl");
        unread_[socket] = "";
    }

    void run()
    {
        pthread_setname_np(pthread_self(), "worker");
        while (!unread_.empty()) {
            epoll_event events[kClientsPerWorker];
            int count = epoll_wait(poller_, events, kClientsPerWorker, -1);
            for (int i = 0; i < count; i++)
                serve(events[i].data.fd);
        }
        close(poller_);
    }

  private:
    void serve(int socket)
    {
        std::string &unread = unread_[socket];
        if (!receive(socket, unread)) {
            unread_.erase(socket);
            close(socket);
            return;
        }
        for (size_t end; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1))
            send_line(socket, to_json(index_.search(parse_query(unread.substr(0, end)))));
    }

    static std::vector<std::string> parse_query(const std::string &line)
    {
        std::vector<std::string> words;
        std::istringstream stream(line);
        for (std::string word; stream >> word;)
            words.push_back(word);
        return words;
    }

    static std::string to_json(const std::vector<Hit> &hits)
    {
        std::ostringstream json;
        json << '[';
        for (const Hit &hit : hits)
            json << (&hit == hits.data() ? "" : ",") << R"({"id":)" << hit.document
                 << R"(,"score":)" << hit.score << '}';
        json << "]\n";
        return json.str();
    }

    const Index &index_;
    int poller_;
    std::unordered_map<int, std::string> unread_;
};

std::atomic<bool> stopping;
std::atomic<long> answered;

void run_client(int socket)
{
    pthread_setname_np(pthread_self(), "client");
    std::minstd_rand random(socket);
    for (; !stopping; answered++) {
        send_line(socket, random_word(random) + ' ' + random_word(random) + ' ' +
                              random_word(random) + '\n');
        std::string reply;
        while (receive(socket, reply) && reply.back() != '\n')
            continue;
    }
    close(socket);
}

int main(int argc, char **argv)
{
    double cpu_seconds = argc > 1 ? std::atof(argv[1]) : 2;
    Index index{std::minstd_rand()};

    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto *any_address = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof address;
    int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
    checked(bind(listener, any_address, size), "bind");
    checked(listen(listener, SOMAXCONN), "listen");
    checked(getsockname(listener, any_address, &size), "getsockname");

    std::vector<std::thread> threads;
    for (int i = 0; i < kWorkers; i++) {
        Worker worker(index);
        for (int j = 0; j < kClientsPerWorker; j++) {
            int client = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
            checked(connect(client, any_address, size), "connect");
            worker.adopt(checked(accept(listener, nullptr, nullptr), "accept"));
            threads.emplace_back(run_client, client);
        }
        threads.emplace_back(&Worker::run, std::move(worker));
    }

    while (1.0 * std::clock() / CLOCKS_PER_SEC < cpu_seconds)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    stopping = true;
    for (std::thread &thread : threads)
        thread.join();
    std::printf("answered %ld queries\n", answered.load());
}
