#include <stdexcept>

#include "gramian/rows.hpp"
#include "pack/limits.hpp"
#include "pack/reader.hpp"
#include "parallel/team.hpp"

namespace gramian {

void copy_column(const Source& source, int column, std::span<double> out,
                 const Execution& execution) {
  using detail::Index;
  constexpr Index block_rows = 1024;
  const detail::Team team(execution);
  detail::Buffer<double> block(block_rows);
  detail::Reader reader(team.kernels(), {column}, {{block.data(), 1, -0.0, 0}}, block_rows);
  source.read([&](std::span<const Batch> batches) {
    for (const Batch& batch : batches) {
      if (column < 0 || column >= std::ssize(batch.columns) ||
          detail::end_of_rows(batch.first_row, batch.rows) > std::ssize(out)) {
        throw std::invalid_argument("the source has no such column, or more rows than the output");
      }
      if (batch.rows > 0) reader.open(batch);
      for (Index begin = 0; begin < batch.rows; begin += block_rows) {
        const Index rows = std::min(block_rows, batch.rows - begin);
        reader.read(begin, rows);
        std::copy_n(block.data(), rows, &out[batch.first_row + begin]);
      }
    }
  });
}

}  // namespace gramian
