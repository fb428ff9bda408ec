// Protocol Buffers. A message travels in its wire format, unknown fields included, and arrives on the heap. Generated
// headers are usually included last, so this waits for the end of the file to see whether it has any.
#pragma once

#include <shipscan/codec.hpp>

#include <climits>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

namespace google::protobuf {
class Arena;
class DescriptorPool;
class Message;
class MessageFactory;
namespace io {
class CodedInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace shipscan::detail {

struct SavedMessage {
  std::string type;
  std::string bytes;
};

template <typename Message, typename Pool = google::protobuf::DescriptorPool,
          typename Factory = google::protobuf::MessageFactory, typename Input = google::protobuf::io::CodedInputStream>
struct MessageCodec {
  static const Message& prototype(const std::string& type) {
    const auto* descriptor = Pool::generated_pool()->FindMessageTypeByName(type);
    const Message* found = descriptor != nullptr ? Factory::generated_factory()->GetPrototype(descriptor) : nullptr;
    if (found == nullptr) throw std::invalid_argument("this program has no generated class for " + type);
    return *found;
  }

  static void parse(const SavedMessage& saved, Message& message) {
    Input input(reinterpret_cast<const std::uint8_t*>(saved.bytes.data()), static_cast<int>(saved.bytes.size()));
    input.SetRecursionLimit(INT_MAX);
    if (!message.MergePartialFromCodedStream(&input)) {
      throw std::invalid_argument(saved.type + " cannot be parsed again, as when a string field is not UTF-8");
    }
  }

  static SavedMessage save(const Message& message) {
    SavedMessage saved{std::string(message.GetDescriptor()->full_name()), {}};
    const Message& generated = prototype(saved.type);
    if (generated.GetReflection() != message.GetReflection()) {
      throw std::invalid_argument("this " + saved.type + " is not of the generated class");
    }
    if (!message.SerializePartialToString(&saved.bytes)) throw std::length_error(saved.type + " is over 2 GB");
    parse(saved, *std::unique_ptr<Message>(generated.New()));
    return saved;
  }

  // Nothing public constructs a message of a given type in place. An empty one points only at constants, so its bytes
  // can be moved there.
  static void load(SavedMessage&& saved, const Storage& storage) {
    void* empty = prototype(saved.type).New();
    std::memcpy(storage.at, empty, storage.size);
    ::operator delete(empty);
    parse(saved, *std::launder(static_cast<Message*>(storage.at)));
  }
};

// The messages on it travel by themselves.
template <typename Arena>
struct ArenaCodec {
  struct Nothing {};
  static Nothing save(const Arena& /*arena*/) { return {}; }
  static Arena load(Nothing /*saved*/) { return Arena(); }
};

template <typename Message, typename Arena = google::protobuf::Arena>
struct SupportMessages {
  static void add() {
    support_derived<Message, MessageCodec<Message>>();
    SupportCodec<Arena, ArenaCodec<Arena>>::add();
  }
};

/// The root's type puts the question off.
template <typename Root, typename Message = google::protobuf::Message>
void look_for_protobuf() {
  if constexpr (requires { sizeof(Message); }) register_and_refuse<SupportMessages<Message>>();
}

}  // namespace shipscan::detail
