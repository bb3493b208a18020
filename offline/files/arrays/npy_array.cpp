#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "offline/files/arrays/readers.hpp"

namespace spectrad {
namespace {

class NpyFile final : public BareArray {
 public:
  using BareArray::BareArray;

  /// What is left of a plain array can still be read as bytes, so the Error says how.
  void check_is_whole() override {
    const Shape& shape = info().shape;
    if (items_held() >= items() || info().fortran_order || shape.size() < 2) {
      return BareArray::check_is_whole();
    }
    throw bad_settings(
        "it is cut short: {} of its {} {} are there. To read those, give it another ending than "
        ".npy and an offset of {}",
        items_held() / (items() / shape.front()), shape.front(),
        shape.size() == 2 ? "lines" : "frames", start());
  }
};

}  // namespace

std::unique_ptr<ArrayFile> open_npy(const ArrayAddress& address) {
  InputFile file(address.path, address.progress);
  const std::size_t header_bytes = npy_header_bytes(file.peek(address.offset, kNpyPreambleBytes));
  const NpyArray array = parse_npy_header(file.peek(address.offset, header_bytes));
  const std::optional<NpyType> type = parse_npy_type(array.dtype);
  if (!type) {
    const bool is_text = array.dtype.find_first_of("US") == 1;
    throw bad_settings("its type is {}{}; expected integers, floats or complex numbers",
                       in_quotes(array.dtype), is_text ? ", which is text" : "");
  }
  return std::make_unique<NpyFile>(std::move(file), address.offset + header_bytes,
                                   ArrayInfo{*type, array.shape, array.fortran_order});
}

}  // namespace spectrad
