// Protocol Buffers. A message travels in its wire format, unknown fields included, and arrives on the heap. Generated
// headers are usually included last, so this waits for the end of the file to see whether it has any.
#pragma once

#include <shipscan/codec.hpp>

#include <climits>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

namespace google::protobuf {
class Arena;
class Message;
class MessageFactory;
class MessageLite;
namespace io {
class CodedInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace shipscan::detail {

struct SavedMessage {
  const char* virtual_table;  // It lies in constant memory, so it travels as a place in the program.
  std::string bytes;
};

template <typename Lite, typename Input = google::protobuf::io::CodedInputStream>
struct LiteMessageCodec {
  static void parse(const SavedMessage& saved, Lite& message) {
    Input input(reinterpret_cast<const std::uint8_t*>(saved.bytes.data()), static_cast<int>(saved.bytes.size()));
    input.SetRecursionLimit(INT_MAX);
    if (!message.MergePartialFromCodedStream(&input)) {
      fail(std::string(message.GetTypeName()) + " cannot be parsed again, as when a string field is not UTF-8");
    }
  }

  static SavedMessage save(const Lite& message) {
    SavedMessage saved{};
    std::memcpy(static_cast<void*>(&saved.virtual_table), static_cast<const void*>(&message), sizeof(void*));
    if (!message.SerializePartialToString(&saved.bytes)) {
      fail(std::string(message.GetTypeName()) + " is over 2 GB");
    }
    parse(saved, *std::unique_ptr<Lite>(message.New()));
    return saved;
  }

  // Nothing public constructs a message of a given class in place. But New() of a generated class needs only the
  // virtual table, and an empty message points only at constants, so its bytes can be moved.
  static void load(SavedMessage&& saved, const Storage& storage) {
    std::memset(storage.at, 0, storage.size);
    std::memcpy(storage.at, static_cast<const void*>(&saved.virtual_table), sizeof(void*));
    void* empty = std::launder(static_cast<Lite*>(storage.at))->New();
    std::memcpy(storage.at, empty, storage.size);
    ::operator delete(empty);
    parse(saved, *std::launder(static_cast<Lite*>(storage.at)));
  }
};

template <typename Message, typename Lite, typename Factory = google::protobuf::MessageFactory>
struct MessageCodec : LiteMessageCodec<Lite> {
  static SavedMessage save(const Message& message) {
    if (message.GetReflection()->GetMessageFactory() != Factory::generated_factory()) {
      fail("this " + std::string(message.GetTypeName()) + " is not of a generated class");
    }
    return LiteMessageCodec<Lite>::save(message);
  }
};

// The messages on it travel by themselves.
template <typename Arena>
struct ArenaCodec {
  struct Nothing {};
  static Nothing save(const Arena& /*arena*/) { return {}; }
  static Arena load(Nothing /*saved*/) { return Arena(); }
};

template <typename Lite, typename Arena = google::protobuf::Arena>
struct SupportLiteMessages {
  static void add() {
    support_derived<Lite, LiteMessageCodec<Lite>>();
    SupportCodec<Arena, ArenaCodec<Arena>>::add();
  }
};

template <typename Message, typename Lite>
struct SupportMessages {
  static void add() { support_derived<Message, MessageCodec<Message, Lite>>(); }
};

/// The root's type puts the question off.
template <typename Root, typename Message = google::protobuf::Message, typename Lite = google::protobuf::MessageLite>
void look_for_protobuf() {
  if constexpr (requires { sizeof(Lite); }) register_and_refuse<SupportLiteMessages<Lite>>();
  if constexpr (requires { sizeof(Message); }) register_and_refuse<SupportMessages<Message, Lite>>();
}

}  // namespace shipscan::detail
