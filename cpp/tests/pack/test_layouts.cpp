#include <cstring>

#include "support/fenced.hpp"
#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

/// Whole numbers that every type can hold.
Sample small_numbers(Index rows, int predictors) {
  Sample sample = numeric_sample(rows, predictors);
  Random random(rows);
  for (Doubles& column : sample.columns) {
    for (double& value : column) value = random.below(128);
  }
  return sample;
}

/// Sums of these products are exact, so any value that is misread shows.
void check_reads(const Sample& sample, const Reference& expected, std::vector<Column> columns) {
  const Table table(sample.rows(), std::move(columns));
  const Fit fitted = fit(table, sample.design, {Method::precise});
  CHECK_CLOSE(fitted.xtx(), expected.xtx, 0);
  CHECK(same_bits(fitted.xty(), sample.fit({Method::precise}).xty()));
}

template <class T>
void check_every_order(const Sample& sample, const Reference& expected) {
  const Index n = sample.rows(), p = std::ssize(sample.columns);
  struct Order {
    Index first, row_step, column_step;
  };
  for (const auto [first, row_step, column_step] : {Order{0, p, 1},
                                                    {0, 1, n},
                                                    {(n - 1) * p, -p, 1},
                                                    {n * p - 1, -1, -n},
                                                    {0, 2 * p, 2},
                                                    {0, p + 1, 1},
                                                    {0, 2, 2 * n},
                                                    {0, 3, 3 * n},
                                                    {0, 4, 4 * n}}) {
    const Context context("type", int(type_of<T>()), "steps", row_step, column_step);
    std::vector<T> cells(1 + (n - 1) * std::abs(row_step) + (p - 1) * std::abs(column_step));
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < p; ++j) {
        cells[first + i * row_step + j * column_step] = static_cast<T>(sample.columns[j][i]);
      }
    }
    for (const Fence fence : {Fence::before, Fence::after}) {
      const Fenced<T> memory(cells, fence);
      check_reads(sample, expected,
                  matrix_columns(memory.data() + first, p, row_step, column_step));
    }
  }
}

template <class T>
void check_extremes() {
  const std::vector<T> values{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
  std::vector<T> column;
  Doubles expected, read(19);
  for (int i = 0; i < 19; ++i) expected.push_back(double(column.emplace_back(values[i % 2])));
  copy_column(Table(19, {Column::of(column.data())}), 0, read);
  CHECK(same_bits(read, expected));
}

template <class... T>
struct Types {
  static void check_orders(const Sample& sample, const Reference& expected) {
    (check_every_order<T>(sample, expected), ...);
  }
  static void check_ranges() { (check_extremes<T>(), ...); }
};

using EveryType = Types<double, float, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                        std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;

}  // namespace

TEST(every_type_and_order_is_read_within_its_bounds) {
  for (const auto& [rows, predictors] : {std::pair{7, 1},
                                         {8, 1},
                                         {16, 2},
                                         {24, 3},
                                         {8, 4},
                                         {40, 11},
                                         {8, 2},
                                         {9, 3},
                                         {16, 6},
                                         {15, 7},
                                         {24, 8},
                                         {17, 10},
                                         {264, 4}}) {
    const Context context(rows, "x", predictors);
    const Sample sample = small_numbers(rows, predictors);
    const Reference expected(sample);
    on_each_isa([&] { EveryType::check_orders(sample, expected); });
  }
}

TEST(every_type_keeps_its_sign_and_range) { on_each_isa(EveryType::check_ranges); }

TEST(halves_and_booleans_are_read_within_their_bounds) {
  std::vector<std::uint16_t> halves;
  std::vector<std::uint8_t> booleans;
  Doubles as_halves, as_booleans;
  for (Index rows = 1; rows <= 17; ++rows) {
    halves.push_back(rows % 2 ? 0x0001 : 0xfbff);
    as_halves.push_back(rows % 2 ? 0x1p-24 : -65504);
    as_booleans.push_back(booleans.emplace_back(rows % 3 * 127) != 0);
    const Fenced<std::uint16_t> first(halves, Fence::after);
    const Fenced<std::uint8_t> second(booleans, Fence::after);
    const Table table(rows,
                      {{{first.data(), Type::float16, 2}}, {{second.data(), Type::boolean, 1}}});
    on_each_isa([&] {
      Doubles read(rows);
      copy_column(table, 0, read);
      CHECK(read == as_halves);
      copy_column(table, 1, read);
      CHECK(read == as_booleans);
    });
  }
}

TEST(values_need_no_alignment) {
  const Sample sample = small_numbers(40, 9);
  const Reference expected(sample);
  constexpr Index stride = 10 * sizeof(double) + 3;
  std::vector<char> records(40 * stride - 2);
  for (Index i = 0; i < 40; ++i) {
    for (Index j = 0; j < 10; ++j) {
      std::memcpy(&records[1 + i * stride + j * 8], &sample.columns[j][i], 8);
    }
  }
  const Fenced<char> memory(records, Fence::after);
  on_each_isa([&] {
    check_reads(sample, expected,
                matrix_columns({memory.data() + 1, Type::float64, stride}, 10, 8));
  });
}

TEST(bits_are_read_from_any_place_as_values_and_as_masks) {
  for (Index first_bit = 0; first_bit < 10; ++first_bit) {
    for (const Index rows : {1, 7, 8, 9, 16, 23}) {
      const Context context(rows, "bits from", first_bit);
      Random random(rows + first_bit);
      std::vector<std::uint8_t> bytes((first_bit + rows + 7) / 8);
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.below(256));
      const Fenced<std::uint8_t> memory(bytes, Fence::after);
      const Values bits{memory.data(), Type::bit, 0, first_bit};
      const double seven = 7;
      const Values sevens = Column::of(&seven, 0).values;
      const Table table(rows, {{bits}, {sevens, bits, true}, {sevens, bits, false}});
      on_each_isa([&] {
        std::vector read(3, Doubles(rows));
        for (int j = 0; j < 3; ++j) copy_column(table, j, read[j]);
        for (Index i = 0; i < rows; ++i) {
          const bool set = bytes[(first_bit + i) / 8] >> (first_bit + i) % 8 & 1;
          CHECK(read[0][i] == set);
          CHECK_CLOSE(read[1][i], set ? missing : 7, 0);
          CHECK_CLOSE(read[2][i], set ? 7 : missing, 0);
        }
      });
    }
  }
}

TEST(columns_may_be_cut_in_different_places) {
  const Sample sample = mixed_sample(700);
  std::vector<std::vector<Chunk>> chunks;
  for (const Doubles& values : sample.columns) {
    const Column column = Column::of(values.data());
    const Index cut = 1 + 97 * std::ssize(chunks);
    chunks.push_back({{column, cut}, {Column{}, 0}, {column.skip(cut), 700 - cut}});
  }
  const Reference expected(sample);
  on_each_route([&](const Options& options) {
    check_fit(fit(Table(chunks), sample.design, options), expected);
  });
  chunks[2].pop_back();
  CHECK_THROWS(DataError, "differ in length", Table(chunks));
}
