#include <stdexcept>

#include "gramian/errors.hpp"
#include "gramian/parts.hpp"
#include "numeric/matrix.hpp"

namespace gramian {

KeyedSource::KeyedSource(const Source& rows, std::vector<std::span<const std::int32_t>> keys,
                         std::vector<std::int64_t> counts, std::int64_t first_row)
    : rows_(rows), keys_(std::move(keys)), counts_(std::move(counts)), first_row_(first_row) {
  if (counts_.empty()) {
    for (const auto& codes : keys_) counts_.push_back(detail::code_count(codes));
  }
  if (counts_.size() != keys_.size()) throw std::invalid_argument("each key needs its count");
}

void KeyedSource::read(const Visitor& visit) const {
  rows_.read([&](std::span<const Batch> batches) {
    std::vector<Batch> keyed(batches.begin(), batches.end());
    for (Batch& batch : keyed) {
      batch.keys.clear();
      for (const auto& codes : keys_) {
        const std::int64_t begin = batch.first_row - first_row_;
        if (begin < 0 || batch.rows > std::ssize(codes) - begin) throw StaleDataError();
        batch.keys.push_back(codes.data() + begin);
      }
    }
    visit(keyed);
  });
}

}  // namespace gramian
