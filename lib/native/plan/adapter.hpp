// How an opt-in library, such as LibTorch, teaches the walker the types that must not be read member by member.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/labels.hpp"
#include "core/recorder.hpp"
#include "host/memory_probe.hpp"
#include "native/plan/plan.hpp"
#include "native/plan/reached_by.hpp"

namespace shipscan::native {

class Reader;
class Writer;

/// What is known of the processes that will unpack.
struct Receiver {
  bool lacks_gpu = false;
  std::string name = "the receiver";
};

/// Something inside an adapted value that the walker goes on to. It must stay in place for the whole inspection.
struct AdaptedPart {
  const Plan* plan;
  const void* object;
  const core::Edge* edge;
  std::optional<core::Element> element{};
  std::uint64_t extra_bytes = 0;  ///< Charged to the part, for its key.
};

struct AdaptedValue {
  std::size_t type_index;  ///< Into AdapterRule::types.
  const void* object;
  const void* holder;  ///< The object that it is a member of; may be null.
  const Plan* plan;
  std::span<const LazyPlan* const> arguments;
};

struct AdapterTools {
  core::Recorder* recorder;
  host::MemoryProbe* memory;
  const Receiver* receiver;

  /// Makes pointers into a buffer fine, and gives the bytes of it that nobody has been charged for yet.
  std::function<std::uint64_t(abi::Range, ReachedBy)> claim_bytes;
};

/// One adapter object serves one inspection.
class Adapter {
 public:
  Adapter() = default;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  virtual ~Adapter() = default;

  /// Records the value's own bytes and problems, and returns its parts.
  virtual std::vector<AdaptedPart> visit(const AdaptedValue& value, const AdapterTools& tools) = 0;

  /// Reports what only the whole graph shows. Returns true if another pass would be better for what this one found.
  virtual bool finish_pass(core::Recorder& recorder) = 0;
};

/// One of these serves one pack(). For each value it writes as many bytes as the Adapter recorded.
class AdapterWriter {
 public:
  AdapterWriter() = default;
  AdapterWriter(const AdapterWriter&) = delete;
  AdapterWriter& operator=(const AdapterWriter&) = delete;
  virtual ~AdapterWriter() = default;

  virtual void write(const shape::Adapted& type, const void* object, Writer& writer) = 0;
};

/// One of these serves one unpack().
class AdapterReader {
 public:
  AdapterReader() = default;
  AdapterReader(const AdapterReader&) = delete;
  AdapterReader& operator=(const AdapterReader&) = delete;
  virtual ~AdapterReader() = default;

  /// Constructs the value.
  virtual void read(const shape::Adapted& type, void* object, Reader& reader) = 0;

  /// Called once every value has been read and every pointer set.
  virtual void finish() = 0;
};

struct AdapterRule {
  /// A library's member that paths show as if it were the user's, under `shown`; or pass through, if that is empty.
  struct OpenMember {
    std::string_view type;
    std::string_view member;
    std::string_view shown;
  };

  std::vector<std::string_view> types;  ///< How their tidy, qualified names start.
  std::vector<OpenMember> open_members;
  std::unique_ptr<Adapter> (*make)();
  std::unique_ptr<AdapterWriter> (*make_writer)();
  std::unique_ptr<AdapterReader> (*make_reader)();
  void (*destroy)(std::size_t type_index, void* object);
};

/// `rule` must live as long as the process.
void register_adapter(const AdapterRule& rule);

}  // namespace shipscan::native
