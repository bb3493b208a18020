#include <numeric>
#include <random>

#include "offline/files/arrays/readers.hpp"
#include "offline/files/arrays/reordered_array.hpp"
#include "offline/files/file_feed.hpp"
#include "tests/support/support.hpp"

namespace spectrad {
namespace {

/// The bytes of an array, in which each item is its own index once the axes are in this order.
std::string numbered_array(const ArrayInfo& info, const std::vector<std::size_t>& order) {
  const Shape& shape = info.shape;
  std::vector<std::uint32_t> stored(count_items(shape));
  for (std::size_t position = 0; position < stored.size(); ++position) {
    Shape indices(shape.size());
    for (std::size_t i = 0, rest = position; i < shape.size(); ++i) {
      const std::size_t axis = info.fortran_order ? i : shape.size() - 1 - i;
      indices[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    for (const std::size_t axis : order)
      stored[position] = stored[position] * shape[axis] + indices[axis];
  }
  return {reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof stored[0]};
}

void expect_order(const Shape& shape, bool fortran_order, const std::vector<std::size_t>& order,
                  std::size_t block_bytes, std::mt19937& random) {
  SCOPED_TRACE(format_shape(shape) + " in blocks of " + std::to_string(block_bytes));
  const ArrayInfo info{{'u', 4}, shape, fortran_order};
  const std::size_t count = count_items(shape);
  const test::Folder folder;
  InputFile file(folder.write("array", "odd" + numbered_array(info, order)));
  const auto array =
      reorder(std::make_unique<BareArray>(std::move(file), 3, info), order, block_bytes);
  for (const std::size_t first : {std::size_t{0}, std::size_t{random() % count}}) {
    std::vector<std::uint32_t> expected(count - first);
    std::iota(expected.begin(), expected.end(), first);
    std::vector<std::uint32_t> items(expected.size());
    array->read(first, items.size(), reinterpret_cast<std::byte*>(items.data()));
    ASSERT_EQ(items, expected);
  }
}

TEST(ReorderedArray, GivesAnyOrderWhateverPartOfTheArrayFitsInMemory) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Shape shape(1 + random() % 4);
    for (std::uint64_t& length : shape) length = 1 + random() % 6;
    std::vector<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    expect_order(shape, trial % 2 == 0, order, 1 + random() % 400, random);
  }
  expect_order({3000, 5}, true, {0, 1}, 1000, random);           // It skips the gaps between runs.
  expect_order({5, 3000}, false, {1, 0}, 20, random);            // Each run is a single item.
  expect_order({20, 70, 60}, true, {0, 1, 2}, 100'000, random);  // It needs several windows.
}

TEST(Npy, ReadsAHeaderHoweverPythonMightSpellIt) {
  const NpyArray array =
      parse_npy_header("{\"shape\":(3L,\n\t4L) , \"fortran_order\" :True,\"descr\":\t\">H\"}");
  EXPECT_EQ(array.dtype, ">u2");
  EXPECT_EQ(array.shape, (std::vector<std::uint64_t>{3, 4}));
  EXPECT_TRUE(array.fortran_order);
}

TEST(Npy, RefusesWhatIsPastItsLimits) {
  const auto error_of_shape = [](const std::string& shape) {
    const test::Folder folder;
    const std::string text = "{'descr': '<u2', 'fortran_order': True, 'shape': (" + shape + ")}";
    const std::string preamble{
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(text.size()), 0};
    return test::error_of([&] { FileFeed(folder.write("a.npy", preamble + text), {1, 2}, {}); });
  };
  std::string many_axes;
  for (int axis = 0; axis < 65; ++axis) many_axes += "1,";
  EXPECT_TRUE(test::mentions(error_of_shape(many_axes), {"more than 64 axes"}));
  EXPECT_TRUE(test::mentions(error_of_shape("4294967296, 4294967296, 1, 2"), {"2^53 items"}));
  EXPECT_TRUE(
      test::mentions(test::error_of([] { npy_header_bytes("\x93NUMPY\4......"); }), {"version 4"}));
}

TEST(Npy, ConvertsEveryKindOfHalf) {
  const std::array<std::uint16_t, 6> halves{0x0001, 0x0400, 0xbe00, 0x7bff, 0xfc00, 0x7e00};
  std::array<float, 6> floats{};
  convert_to_floats({'f', 2}, reinterpret_cast<const std::byte*>(halves.data()), halves.size(),
                    reinterpret_cast<std::byte*>(floats.data()));
  EXPECT_TRUE(std::isnan(std::exchange(floats.back(), 0.0F)));
  EXPECT_EQ(floats, (std::array<float, 6>{0x1p-24F, 0x1p-14F, -1.5F, 65504, -INFINITY, 0}));
}

}  // namespace
}  // namespace spectrad
