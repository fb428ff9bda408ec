// Prints inspect()'s report on a task in which every handle is open, for the static check to be compared with.
#include <sys/socket.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <shipscan/shipscan.hpp>
#include <string>
#include <variant>
#include <vector>

namespace {

struct Sink {
  virtual ~Sink() = default;
};
struct Console : Sink {};
struct Buffered : virtual Sink {
  std::FILE* spill = stderr;
};
struct Remote : Buffered {
  int sock = socket(AF_UNIX, SOCK_DGRAM, 0);
};

struct Shard {
  std::string name;
  std::optional<std::ifstream> reader{std::in_place, "/dev/null"};
};

struct Link {
  std::unique_ptr<Link> next;
  std::variant<int, std::FILE*> source = stdin;
};

struct Token {
  int number = 1;
};

struct Job {
  std::map<int, std::vector<Shard>> shards;
  std::unique_ptr<Sink> sink = std::make_unique<Remote>();
  Link chain;
  Token token;
};

struct NeverShipped {
  std::FILE* file;
};

}  // namespace

int main() {
  shipscan::register_handle<Token>(shipscan::Code::unsupported_type);
  shipscan::declare_single<NeverShipped>();
  const Console console;
  Job job;
  job.shards[0].resize(2);
  job.shards[1].resize(2);
  // Two closure types with one name and one size.
  const auto log = [inner = [file = stdout] { return file; }] { return inner(); };
  const auto task = [&job, log] { return job.sink && log(); };
  std::cout << shipscan::inspect(task).to_json();  // unchecked here: the test checks the JSON
}
