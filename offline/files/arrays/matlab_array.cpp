// A variable of a .mat file. matio reads versions 5 to 7. It would follow the links of version 7.3
// into other files, so that is left to the reader of HDF5.
#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"
#include "common/base/text.hpp"
#include "offline/files/arrays/block_array.hpp"
#include "offline/files/arrays/readers.hpp"

namespace spectrad {
namespace {

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using MatVariable = std::shared_ptr<matvar_t>;

constexpr std::size_t kMatHeaderBytes = 128;
constexpr std::size_t kMatTagBytes = 8;

/// matio tells of most failures only through its log, of which the process has one.
thread_local std::array<char, 256> matio_complaint{};

/// The bytes of one variable. matio notices neither a file that is cut short nor a wrong checksum,
/// so both are checked here.
struct MatElement {
  std::uint64_t start;
  std::uint64_t bytes;
  bool is_compressed;
};

/// Two numbers of 32 bits, such as the type and the size with which each element begins.
std::array<std::uint32_t, 2> mat_words(const InputFile& file, std::uint64_t at, bool big_endian) {
  std::array<std::uint32_t, 2> words{};
  file.peek(at, sizeof words).copy(reinterpret_cast<char*>(words.data()), sizeof words);
  if (!big_endian) return words;
  return {boost::endian::endian_reverse(words[0]), boost::endian::endian_reverse(words[1])};
}

/// matio believes the sizes inside a variable, and would spend gigabytes and minutes on a damaged
/// cell or struct. A matrix holds its class, its shape and then other elements, matrices too.
void check_inner_sizes(const InputFile& file, const MatElement& variable, bool big_endian) {
  constexpr std::uint64_t kMostAxes = 64;
  const std::uint64_t end = variable.start + variable.bytes;
  bool has_members = false;
  int index = 0;  // It counts the elements since the last matrix began.
  for (std::uint64_t at = variable.start; at + kMatTagBytes <= end;) {
    const auto [type, size] = mat_words(file, at, big_endian);
    const std::uint64_t bytes = type >> 16 == 0 ? size : 0;  // A small element is all in its tag.
    at += kMatTagBytes;
    if (type == MAT_T_MATRIX) {
      index = 0;
      continue;
    }
    double members = 1;
    if (index == 0) has_members = (mat_words(file, at, big_endian)[0] & 0xff) <= MAT_C_OBJECT;
    if (index == 1 && has_members) {
      for (std::uint64_t axis = 0; axis < std::min(bytes / 4, kMostAxes); ++axis) {
        members *= mat_words(file, at + 4 * axis, big_endian)[0];
      }
    }
    // Structs with no fields take no bytes.
    if (bytes > end - at || members > static_cast<double>(variable.bytes + kMaxDatasets)) {
      throw bad_settings("it is damaged: the size at byte {} is too large for its variable", at);
    }
    at += round_up(bytes, kMatTagBytes);
    ++index;
  }
}

std::vector<MatElement> list_mat_elements(const InputFile& file) {
  const std::string header = file.peek(0, kMatHeaderBytes);
  const std::string order =
      header.size() == kMatHeaderBytes ? header.substr(kMatHeaderBytes - 2) : "";
  if (order != "IM" && order != "MI") {
    throw bad_settings(
        "it is no MATLAB file of version 5 to 7.3: it starts with {}. Save it with -v7",
        in_quotes(header.substr(0, 16)));
  }
  const std::uint64_t size = file.size().value_or(0);
  std::vector<MatElement> elements;
  for (std::uint64_t at = kMatHeaderBytes; at < size; at += elements.back().bytes) {
    const auto tag = mat_words(file, at, order == "MI");
    at += kMatTagBytes;
    if (at + tag[1] > size) {
      throw bad_settings("it is cut short: {} of at least {} bytes are there", size, at + tag[1]);
    }
    if (tag[0] != MAT_T_MATRIX && tag[0] != MAT_T_COMPRESSED) {
      throw bad_settings("it is damaged: no variable begins at byte {}", at - kMatTagBytes);
    }
    elements.push_back({at, tag[1], tag[0] == MAT_T_COMPRESSED});
    if (tag[0] == MAT_T_MATRIX) check_inner_sizes(file, elements.back(), order == "MI");
    if (elements.size() > kMaxDatasets)
      throw bad_settings("it has over {} variables", kMaxDatasets);
  }
  return elements;
}

/// Returns an element's size once it is unpacked, which tests its checksum.
std::uint64_t unpacked_bytes(const InputFile& file, const MatElement& element) {
  constexpr std::size_t kPieceBytes = 1 << 16;
  if (!element.is_compressed) return element.bytes;
  z_stream stream{};
  int status = inflateInit(&stream);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  std::string packed;
  std::vector<Bytef> unpacked(kPieceBytes);
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      packed = file.peek(element.start + stream.total_in,
                         std::min(kPieceBytes, element.bytes - stream.total_in));
      stream.next_in = reinterpret_cast<Bytef*>(packed.data());
      stream.avail_in = packed.size();
    }
    stream.next_out = unpacked.data();
    stream.avail_out = unpacked.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status == Z_STREAM_END) return stream.total_out;
  throw bad_settings("it is damaged: {}", stream.msg != nullptr ? stream.msg : zError(status));
}

/// The type of a variable's real or imaginary part, if it has numbers.
std::optional<NpyType> part_type_of(const matvar_t& variable) {
  constexpr std::array kClasses{"f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"};
  if (variable.class_type < MAT_C_DOUBLE || variable.class_type > MAT_C_UINT64 ||
      variable.isLogical != 0) {
    return std::nullopt;
  }
  return parse_npy_type(kClasses.at(variable.class_type - MAT_C_DOUBLE));
}

class MatlabArray final : public BlockArray {
 public:
  /// matio can unpack only from a variable's start, so a compressed one is a single block.
  MatlabArray(MatFile mat, MatVariable variable, const MatElement& element, const ArrayInfo& info,
              const ArrayAddress& address)
      : BlockArray(
            info,
            element.is_compressed ? count_items(info.shape) : block_items_for(1, info.type.bytes),
            &address),
        mat_(std::move(mat)),
        variable_(std::move(variable)),
        element_(element),
        bytes_(address.path, address.progress) {}

  void check_is_whole() override {
    constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 31;
    if (const std::uint64_t bytes = items() * parts_ * part_.bytes; bytes >= kMaxBytes) {
      throw bad_settings("its array has {}; the limit is 2 GiB, unless it is saved with -v7.3",
                         format_bytes(bytes));
    }
    const std::uint64_t held = unpacked_bytes(bytes_, element_);
    if (items() == 0) return;
    // Whole numbers may be stored in a smaller type than their class, which a first read reveals.
    std::array<double, 1> first{};
    load({{}, {}, 0, 1}, reinterpret_cast<std::byte*>(first.data()));
    if (held < items() * parts_ * std::max<std::size_t>(Mat_SizeOf(variable_->data_type), 1)) {
      throw bad_settings("it is damaged: it has too few bytes for {}", info().describe());
    }
  }

 private:
  void load(const Block& block, std::byte* items) override {
    if (parts_ == 1) return read_into(items, block);
    const Buffer parts = allocate_host(2 * block.items * part_.bytes);
    const std::array<std::byte*, 2> starts{parts.get(), parts.get() + block.items * part_.bytes};
    mat_complex_split_t split{starts[0], starts[1]};
    read_into(&split, block);
    std::vector<float> floats(1 << 12);
    auto* const pairs = reinterpret_cast<float*>(items);
    for (std::size_t done = 0; done < block.items; done += floats.size()) {
      const std::size_t count = std::min(floats.size(), block.items - done);
      for (const std::size_t part : {0, 1}) {
        convert_to_floats(part_, starts.at(part) + done * part_.bytes, count,
                          reinterpret_cast<std::byte*>(floats.data()));
        for (std::size_t i = 0; i < count; ++i) pairs[2 * (done + i) + part] = floats[i];
      }
    }
  }

  void read_into(void* data, const Block& block) {
    matio_complaint = {};
    if (Mat_VarReadDataLinear(mat_.get(), variable_.get(), data, static_cast<int>(block.first), 1,
                              static_cast<int>(block.items)) != 0 ||
        matio_complaint.front() != 0) {
      throw bad_settings("it is damaged, and matio cannot read it: {}", matio_complaint.data());
    }
  }

  MatFile mat_;
  MatVariable variable_;
  MatElement element_;
  InputFile bytes_;
  NpyType part_ = part_type_of(*variable_).value_or(NpyType{});
  std::size_t parts_ = info().type.is_complex() ? 2 : 1;
};

/// A file's variables, and the fields of its single structs, as s.field.
struct MatContents {
  void add(const std::string& name, const MatVariable& variable, const MatElement& element) {
    const Shape shape(variable->dims, variable->dims + (variable->dims ? variable->rank : 0));
    if (variable->class_type == MAT_C_STRUCT && shape == Shape{1, 1} && variable->data != nullptr) {
      char* const* const names = Mat_VarGetStructFieldnames(variable.get());
      for (unsigned i = 0; names != nullptr && i < Mat_VarGetNumberOfFields(variable.get()); ++i) {
        matvar_t* const field = Mat_VarGetStructFieldByIndex(variable.get(), i, 0);
        if (field != nullptr && names[i] != nullptr)
          add(name + "." + names[i], {variable, field}, element);
      }
      return;
    }
    const char* const obstacle = part_type_of(*variable)              ? ""
                                 : variable->class_type == MAT_C_CHAR ? "text"
                                                                      : "not numbers";
    datasets.push_back({name, shape, obstacle});
    variables.emplace_back(variable, element);
  }

  std::vector<Dataset> datasets;
  std::vector<std::pair<MatVariable, MatElement>> variables;
};

}  // namespace

std::unique_ptr<ArrayFile> open_matlab(const ArrayAddress& address) {
  if (auto array = open_matlab_hdf5(address)) return array;
  const auto elements = list_mat_elements(InputFile(address.path, address.progress));
  Mat_LogInitFunc("spectrad", [](int level, auto* message) {
    constexpr int kErrorOrCritical = 3;
    if ((level & kErrorOrCritical) == 0) return;
    matio_complaint = {};
    std::string_view(message).copy(matio_complaint.data(), matio_complaint.size() - 1);
  });
  matio_complaint = {};
  MatFile mat(Mat_Open(address.path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!mat)
    throw bad_settings("it is damaged, and matio cannot open it: {}", matio_complaint.data());

  MatContents contents;
  for (const MatElement& element : elements) {
    const MatVariable variable(Mat_VarReadNextInfo(mat.get()), Mat_VarFree);
    if (!variable) {
      throw bad_settings("it is damaged, and matio cannot list it: {}", matio_complaint.data());
    }
    // MATLAB keeps the insides of its objects in a variable with no name.
    if (variable->name != nullptr && *variable->name != 0)
      contents.add(variable->name, variable, element);
  }
  const std::size_t chosen = choose_dataset(contents.datasets, address);
  const auto& [variable, element] = contents.variables[chosen];
  const ArrayInfo info{
      variable->isComplex != 0 ? NpyType{'c', 8} : part_type_of(*variable).value_or(NpyType{}),
      contents.datasets[chosen].shape, true, ArrayInfo::Convention::matlab};
  return std::make_unique<MatlabArray>(std::move(mat), variable, element, info, address);
}

}  // namespace spectrad
