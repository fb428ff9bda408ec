#include "arrivals/trips.hpp"

// Generated headers usually come after shipscan's.
#include <google/protobuf/any.pb.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/wrappers.pb.h>

#include "shard.pb.h"

namespace shipscan::test {
namespace {

namespace pb = google::protobuf;

void fill(pb::Struct& config) {
  (*config.mutable_fields())["optimizer"].set_string_value(kLong);
  (*config.mutable_fields())["layers"].mutable_list_value()->add_values()->set_number_value(64);
}

std::string use(pb::Struct& config) {
  auto& fields = *config.mutable_fields();
  for (int i = 0; i < 50; ++i) fields[std::to_string(i)].set_bool_value(true);
  return text(fields.size(), fields.at("optimizer").string_value(),
              fields.at("layers").list_value().values(0).number_value());
}

pb::Struct config() {
  pb::Struct made;
  fill(made);
  return made;
}

TEST(Protobuf, MessagesArriveWithMapsAndUnknownFields) {
  arrives(config, [](pb::Struct& message) { return use(message); });
  const auto from_newer_peer = [] {
    pb::Timestamp when;
    EXPECT_TRUE(when.ParseFromString("\x08\x04\x78\x05"));
    return when;
  };
  const auto wire = [](auto& message) { return message.SerializePartialAsString(); };
  arrives(from_newer_peer, wire);
  const auto file = [] {
    pb::FileDescriptorProto made;
    pb::Struct::descriptor()->file()->CopyTo(&made);
    made.mutable_options()->add_uninterpreted_option()->add_name();  // It lacks required fields.
    return made;
  };
  arrives(file, wire);
  arrives([] { return std::vector(3, config()); }, [](auto& configs) { return use(configs[2]); });
}

TEST(Protobuf, AMessageArrivesAsItsOwnClassBehindABase) {
  arrives([] { return std::unique_ptr<pb::Message>(new pb::Struct(config())); },
          [](auto& message) { return use(*pb::DynamicCastMessage<pb::Struct>(message.get())); });
  arrives([] { return std::make_shared<pb::Struct>(config()); }, [](auto& message) { return use(*message); });
}

TEST(Protobuf, ALiteMessageArrives) {
  const auto shard = [] {
    arrivals::Shard made;
    made.set_path(kLong);
    made.mutable_weights()->Resize(100, 0.5);
    (*made.mutable_counts())["cat"] = 3;
    return made;
  };
  arrives(shard, [](auto& one) { return text(one.path(), one.weights(99), ++(*one.mutable_counts())["cat"]); });
}

TEST(Protobuf, AMessageOnAnArenaArrives) {
  const auto on_arena = [] {
    auto arena = std::make_shared<pb::Arena>();
    auto* message = pb::Arena::Create<pb::Struct>(arena.get());
    fill(*message);
    return std::pair(arena, message);
  };
  arrives(on_arena, [](auto& both) {
    auto* copy = pb::Arena::Create<pb::Struct>(both.first.get(), *both.second);
    return use(*both.second) + use(*copy);
  });
}

TEST(Protobuf, NestingIsNotLimitedToTheParsersDefault) {
  const auto deep = [] {
    pb::Value root;
    pb::Value* inner = &root;
    for (int level = 0; level < 150; ++level) inner = inner->mutable_list_value()->add_values();
    return root;
  };
  arrives(deep, [](auto& value) { return text(value.ByteSizeLong()); });
}

TEST(Protobuf, WhatCannotBeRebuiltIsRefused) {
  const pb::Struct message = config();
  is_refused(message.fields());
  is_refused(message.fields().at("layers").list_value().values());
  pb::DynamicMessageFactory factory;
  is_refused(std::unique_ptr<pb::Message>(factory.GetPrototype(pb::Struct::descriptor())->New()), "compile");
  pb::StringValue not_utf8;
  not_utf8.set_value("\xff");
  is_refused(not_utf8, "fix");
}

}  // namespace
}  // namespace shipscan::test
