// A server in small: a few members at fault, which nearly every class leads to.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

namespace server {

struct Log {
  std::FILE* file;
};

// 2^Depth ways to one Log.
template <int Depth>
struct Layer {
  static_assert(alignof(Layer<Depth - 1>) > 0, "a pointer alone would not instantiate it");
  std::shared_ptr<Layer<Depth - 1>> left;
  std::shared_ptr<Layer<Depth - 1>> right;
};
template <>
struct Layer<0> {
  Log log;
};

template <typename Value>
struct Slot {
  Value value;
};

struct Store {
  virtual ~Store() = default;
};
struct Disk : Store {
  Log journal;
  int lock_fd = -1;
};

struct Packet {
  int length;
  char bytes[0];  // NOLINT(modernize-avoid-c-arrays)
};

struct Monitor {
  Layer<2> layers;
};

// Its members are in the opposite order to their findings.
struct Daemon {
  std::function<void()> hook;
  std::unique_ptr<Store> store;
  Layer<6> layers;
  Slot<Slot<Packet>> last;
};

struct Slots {
  Slot<std::FILE*> one;
  Slot<std::vector<std::FILE*>> many;
  Slot<std::function<void()>> hook;
  std::tuple<std::FILE*, std::FILE*> both;
};

struct Peer;
struct Session {
  std::FILE* trace;
  std::shared_ptr<Session> next;
  std::shared_ptr<Peer> peer;
};
struct Peer {
  std::shared_ptr<Session> session;
};
struct Cluster {
  Session session;
  Peer peer;
};

struct Stream {
  virtual ~Stream() = default;
  std::FILE* file = nullptr;
};
struct Tee : Stream {
  std::shared_ptr<Tee> copy;
};
struct Writer {
  std::unique_ptr<Stream> out;
};

}  // namespace server
