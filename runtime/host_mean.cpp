#include "runtime/host_mean.hpp"

#include <iterator>
#include <numeric>

#include "runtime/host_numbers.hpp"

namespace shipscan::runtime {

void HostMean::start_collecting(MPI_Comm ranks) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(ranks, &size);
  rank_ = static_cast<std::size_t>(rank);
  for (int each = 0; each < size; ++each) blocks_.push_back((count_ / size) + (each < count_ % size ? 1 : 0));
  sent_ = blocks_;
  received_.assign(blocks_.size(), blocks_[rank_]);
  sent_[rank_] = received_[rank_] = 0;
  std::exclusive_scan(blocks_.begin(), blocks_.end(), std::back_inserter(offsets_), 0);
  std::exclusive_scan(received_.begin(), received_.end(), std::back_inserter(received_at_), 0);

  const HostNumber host = host_number(number_);
  others_ = std::make_unique_for_overwrite<std::byte[]>(  // NOLINT(modernize-avoid-c-arrays)
      static_cast<std::size_t>(blocks_[rank_]) * (blocks_.size() - 1) * host.size);
  MPI_Ialltoallv(values_.get(), sent_.data(), offsets_.data(), host.type, others_.get(), received_.data(),
                 received_at_.data(), host.type, ranks, &request_);
}

template <typename T>
void HostMean::average_own_block() {
  T* const own = static_cast<T*>(values_.get()) + offsets_[rank_];
  const T* other = reinterpret_cast<const T*>(others_.get());
  const auto count = static_cast<std::size_t>(blocks_[rank_]);
  for (std::size_t left = blocks_.size() - 1; left > 0; --left, other += count) {
    if (left > 1) {
      for (std::size_t i = 0; i < count; ++i) own[i] += other[i];
    } else {
      const auto size = static_cast<T>(blocks_.size());
      for (std::size_t i = 0; i < count; ++i) own[i] = (own[i] + other[i]) / size;
    }
  }
}

void HostMean::start_handing_back(MPI_Comm ranks) {
  if (number_ == detail::Number::f32) {
    average_own_block<float>();
  } else {
    average_own_block<double>();
  }
  others_.reset();
  MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values_.get(), blocks_.data(), offsets_.data(),
                  host_number(number_).type, ranks, &request_);
}

}  // namespace shipscan::runtime
