#include "files/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/units.hpp"
#include "files/names.hpp"
#include "files/refusals.hpp"

namespace shipscan::files {
namespace {

constexpr std::size_t kLengthBytes = 8;

struct Tensor {
  std::string name;
  std::uint64_t position = 0;
  std::string dtype;
  std::vector<std::uint64_t> shape;
  std::vector<std::uint64_t> offsets;
};

// Event by event, since a document takes many times the header's size in memory.
class JsonHeader final : public nlohmann::json::json_sax_t {
 public:
  std::vector<Tensor> tensors;

  bool key(std::string& name) override {
    if (depth_ == 2) field_ = name;
    if (depth_ != 1) return true;
    in_tensor_ = name != "__metadata__";
    if (in_tensor_) tensors.push_back({std::move(name), tensors.size(), {}, {}, {}});
    return true;
  }

  bool string(std::string& text) override {
    if (in_tensor_ && depth_ == 2 && field_ == "dtype") tensors.back().dtype = std::move(text);
    return not_a_size();
  }

  bool number_unsigned(std::uint64_t number) override {
    if (not_a_size()) return true;
    std::vector<std::uint64_t>& list = field_ == "shape" ? tensors.back().shape : tensors.back().offsets;
    if (list.size() == kMostDimensions) throw OverLimit(kMostDimensions, "dimensions");
    list.push_back(number);
    return true;
  }

  bool null() override { return not_a_size(); }
  bool boolean(bool /*value*/) override { return not_a_size(); }
  bool number_integer(std::int64_t /*number*/) override { return not_a_size(); }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return not_a_size(); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return nest(); }
  bool start_array(std::size_t /*size*/) override { return nest(); }
  bool end_object() override { return unnest(); }
  bool end_array() override { return unnest(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const nlohmann::json::exception&) override {
    return false;
  }

 private:
  [[nodiscard]] bool not_a_size() const {
    return !in_tensor_ || depth_ != 3 || (field_ != "shape" && field_ != "data_offsets");
  }

  bool nest() {
    if (++depth_ > kDeepestNesting) throw OverLimit(kDeepestNesting, "levels of nesting");
    return true;
  }

  bool unnest() {
    --depth_;
    return true;
  }

  std::size_t depth_ = 0;
  bool in_tensor_ = false;
  std::string field_;
};

std::vector<Tensor> read_header(Stream& stream) {
  const std::uint64_t length = stream.take_number(kLengthBytes);
  if (length > kLongestHeader) throw OverLimit(kLongestHeader, "bytes in a header");
  JsonHeader header;
  if (!nlohmann::json::sax_parse(stream.take(length), &header)) throw Damaged("its safetensors header is not valid");
  for (const Tensor& tensor : header.tensors) {
    if (tensor.dtype.empty() || tensor.offsets.size() != 2 || tensor.offsets[0] > tensor.offsets[1]) {
      throw Damaged("a tensor in its safetensors header has no dtype or no valid data_offsets");
    }
  }
  std::ranges::sort(header.tensors, {}, [](const Tensor& each) { return std::pair(each.offsets[0], each.offsets[1]); });
  return std::move(header.tensors);
}

// "BF16" is "bfloat16", as in the other formats.
std::string dtype_name(std::string code) {
  for (char& c : code) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const std::size_t digits = std::min(code.find_first_of("0123456789"), code.size());
  const std::string_view kind = std::string_view(code).substr(0, digits);
  for (const auto& [letters, word] :
       {std::pair{"f", "float"}, {"bf", "bfloat"}, {"i", "int"}, {"u", "uint"}, {"c", "complex"}}) {
    if (kind == letters) return word + code.substr(digits);
  }
  return code;
}

}  // namespace

// There is no magic number: a length under 4 GB, then the start of a JSON object.
bool is_safetensors(std::string_view head) {
  if (head.size() < kLengthBytes + 2 || little_endian(head.substr(4, 4)) != 0) return false;
  return head[kLengthBytes] == '{' &&
         std::string_view("\"} \t\r\n").find(head[kLengthBytes + 1]) != std::string_view::npos;
}

void read_safetensors(Stream& stream, Breakdown& breakdown) {
  core::Recorder& recorder = breakdown.recorder();
  const std::uint64_t start = stream.offset();
  const std::vector<Tensor> tensors = read_header(stream);
  recorder.set_type(breakdown.type("safetensors"));
  recorder.set_detail(core::format_count(tensors.size(), "tensor"));
  breakdown.add("[header]", "JSON", stream.offset() - start);

  const bool named = breakdown.may_name(tensors.size());
  std::uint64_t end = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.offsets[0] != end) throw Damaged("its tensors overlap, or leave gaps");
    end = tensor.offsets[1];
    const std::uint64_t bytes = stream.skip(end - tensor.offsets[0]);
    const Breakdown::Row row = breakdown.open_array({tensor.position, tensor.name}, "tensor", named);
    recorder.set_detail(array_detail(dtype_name(tensor.dtype), tensor.shape));
    recorder.add_bytes(bytes);
  }
  if (!stream.at_end()) throw Damaged("it goes on after its last tensor, which safetensors does not allow");
}

}  // namespace shipscan::files
