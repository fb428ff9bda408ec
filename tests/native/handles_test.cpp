#include <dirent.h>
#include <gtest/gtest.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>

#include <condition_variable>
#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <sstream>
#include <thread>
#include <vector>

#include "support/reports.hpp"
#include "support/resources.hpp"

namespace shipscan::test {
namespace {

TEST(Descriptors, ANameAndAnOpenNumberAreBothNeeded) {
  using socket_t = int;
  struct Server {
    int client_fd, listenSocket, fd_out, socket_count, max_fd, epochs, closed_fd, unset_fd;
    socket_t peer;
  };
  const Channel sockets(Channel::Kind::sockets);
  const Channel pipe(Channel::Kind::pipe);
  const int open = sockets[0];
  const int closed = dup(open);
  close(closed);
  EXPECT_EQ(findings(Server{open, open, pipe[1], open, open, open, closed, -1, open}),
            "socket Server.client_fd; socket Server.listenSocket; file-handle Server.fd_out; socket Server.peer");
}

TEST(Descriptors, TheNameSpeaksForWhatTheMemberHolds) {
  struct Owned {
    int value;
  };
  struct Pool {
    std::vector<int> client_fds;
    std::array<int, 2> pipe_fds;
    std::optional<int> log_fd;
    Owned control_fd;
    std::map<int, int> worker_fds;
    int sockets;
  };
  const Channel pipe(Channel::Kind::pipe);
  const int fd = pipe[0];
  EXPECT_EQ(findings(Pool{{-1, fd}, {fd, pipe[1]}, fd, {fd}, {{fd, -1}}, fd}),
            "file-handle Pool.client_fds[1]; file-handle Pool.pipe_fds[*] x2; file-handle Pool.log_fd; "
            "file-handle Pool.control_fd.value");
  int progress_fd = fd;
  EXPECT_EQ(findings([&progress_fd] { return progress_fd; }), "file-handle task.progress_fd");
}

TEST(Descriptors, AnInnocentAliasDoesNotHideThem) {
  struct Server {
    std::vector<int> client_fds;
    int port;
  };
  const Channel pipe(Channel::Kind::pipe);
  const Server server{{pipe[0]}, 1};
  const auto task = [&clients = server.client_fds, &server] { return clients.size() + server.client_fds.size(); };
  EXPECT_EQ(findings(task), "file-handle task.server.client_fds[0]");
}

TEST(Descriptors, ASetWithAComparatorOfItsOwnMayBeReachedTwice) {
  const Channel pipe(Channel::Kind::pipe);
  const std::set<int, bool (*)(int, int)> fds({pipe[0]}, [](int a, int b) { return a < b; });
  EXPECT_EQ(findings([&fds, &same_fds = fds] { return fds == same_fds; }), "file-handle task.fds[0]");
}

TEST(Descriptors, WordsWithOtherMeaningsAreNotBelievedForSmallNumbers) {
  struct Stages {
    int depth = 2;
  };
  struct Layout {
    int pipe = 2;
    int socket = 0;
    Stages data_pipe;
    std::map<int, long> bytes_by_fd{{900, 0}};
  };
  EXPECT_EQ(findings(Layout()), "");
}

TEST(Descriptors, AWrappersOwnNameCounts) {
  struct UniqueFd {
    int value;
  };
  struct Socket {
    int handle;
    bool owned;
  };
  const Channel ends(Channel::Kind::sockets);
  EXPECT_EQ(findings([log = UniqueFd{ends[0]}, peer = Socket{ends[1], true}] { return log.value + peer.handle; }),
            "socket task.log.value; socket task.peer.handle");
}

TEST(Tls, ContextsAndSessionsAreFoundBehindAnyPointer) {
  const std::shared_ptr<SSL_CTX> shared(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const std::unique_ptr<SSL, void (*)(SSL*)> session(SSL_new(shared.get()), SSL_free);
  const auto task = [raw = shared.get(), shared, &session,
                     erased = std::shared_ptr<void>(SSL_CTX_new(TLS_method()), SSL_CTX_free),
                     none = static_cast<SSL_CTX*>(nullptr)] { return raw && shared && session && erased && none; };
  EXPECT_EQ(findings(task),
            "tls-context task.raw; tls-context task.shared; tls-context task.session; tls-context task.erased");
}

TEST(Files, DirectoriesAreHandles) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("."), closedir);
  EXPECT_EQ(findings(folder), "file-handle object");
}

TEST(Files, AStreamIsAHandleWhileItIsOpen) {
  struct Journal : std::ofstream {
    std::ifstream in;
  };
  Journal journal;
  EXPECT_EQ(findings(journal.in), "");
  journal.open("/dev/null");
  journal.in.open("/dev/null");
  EXPECT_EQ(findings(journal), "file-handle Journal; file-handle Journal.in");
  journal.close();
  journal.in.close();
  EXPECT_EQ(findings(journal), "unsupported-type Journal");  // Closed, it would have to be constructed.
}

TEST(Files, AReferenceToAStreamLeadsToTheRealOne) {
  const auto task = [](std::ostream& out) { return [&out] { out << 1; }; };
  std::ofstream file("/dev/null");
  std::ostringstream memory;
  EXPECT_EQ(findings(task(std::cout)), "file-handle task.out");
  EXPECT_EQ(findings(task(file)), "file-handle task.out");
  EXPECT_EQ(findings(task(memory)), "");
}

template <typename Mutex, template <typename> typename Lock = std::unique_lock>
void expect_a_finding_only_while_held() {
  Mutex mutex;
  EXPECT_EQ(findings(mutex), "");
  Lock<Mutex> lock(mutex);
  EXPECT_EQ(findings(mutex), "lock object");
  EXPECT_EQ(findings(lock), "lock object");
  lock.unlock();
  EXPECT_EQ(findings(mutex), "");
}

TEST(Locks, Mutex) { expect_a_finding_only_while_held<std::mutex>(); }
TEST(Locks, RecursiveMutex) { expect_a_finding_only_while_held<std::recursive_timed_mutex>(); }
TEST(Locks, SharedMutexHeldByAWriter) { expect_a_finding_only_while_held<std::shared_mutex>(); }
TEST(Locks, SharedMutexHeldByAReader) { expect_a_finding_only_while_held<std::shared_mutex, std::shared_lock>(); }

TEST(Locks, PthreadMutex) {
  struct Guarded {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  } guarded;
  EXPECT_EQ(findings(guarded), "");
  pthread_mutex_lock(&guarded.mutex);
  EXPECT_EQ(findings(guarded), "lock Guarded.mutex");
  pthread_mutex_unlock(&guarded.mutex);
}

TEST(Locks, AConditionVariableIsAHandleWhileAThreadWaits) {
  std::mutex mutex;
  std::condition_variable changed;
  std::promise<void> started;
  bool done = false;
  std::thread waiter([&] {
    std::unique_lock lock(mutex);
    started.set_value();
    changed.wait(lock, [&] { return done; });
  });
  started.get_future().wait();
  {
    const std::scoped_lock lock(mutex);  // The waiter gives it up only by waiting.
    EXPECT_EQ(findings(changed), "lock object");
    done = true;
  }
  changed.notify_one();
  waiter.join();
  EXPECT_EQ(findings(changed), "");
}

TEST(Threads, EachKindIsAHandleUntilItIsJoined) {
  struct Workers {
    std::thread plain;
    std::jthread joining;
    pthread_t native{};
    std::future<int> result;
    std::thread::id owner = std::this_thread::get_id();
  } workers;
  EXPECT_EQ(findings(workers), "");

  std::promise<void> release;
  workers.plain = std::thread([&release] { release.get_future().wait(); });
  workers.native = workers.plain.native_handle();
  workers.joining = std::jthread([] {});
  workers.result = std::async(std::launch::deferred, [] { return 1; });
  EXPECT_EQ(findings(workers),
            "thread Workers.plain; thread Workers.joining; thread Workers.native; thread Workers.result");

  release.set_value();
  workers.plain.join();
  workers.joining.join();
  workers.result.get();
  EXPECT_EQ(findings(workers), "");
}

TEST(Libraries, ALibraryObjectIsOneFindingWithTheDeeperCausesAsNotes) {
  int state = 0;
  pollfd poll{fileno(open_file()), 0, 0};
  msghdr message{};
  message.msg_name = message.msg_control = &state;
  const Report report = scan([poll, message] { return poll.fd + message.msg_flags; });
  EXPECT_EQ(summary(report), "file-handle task.poll; opaque-pointer task.message");
  EXPECT_EQ(report.findings().at(1).notes, (std::vector<std::string>{"holds void* in msg_name (opaque-pointer)",
                                                                     "holds void* in msg_control (opaque-pointer)"}));
  EXPECT_EQ(findings(poll, {.user_folders = {"/"}}), "file-handle object.fd");
}

TEST(Descriptors, AnEnumThatIsAStrongTypedefIsOne) {
  enum class Fd : int { none = -1 };  // NOLINT(performance-enum-size)
  enum class Stream : std::uint8_t { input, output };
  struct Sink {
    Fd open = static_cast<Fd>(fileno(open_file()));
    Fd closed = Fd::none;
    Stream fd = Stream::output;
  };
  EXPECT_EQ(findings(Sink{}), "file-handle Sink.open");
}

}  // namespace
}  // namespace shipscan::test
