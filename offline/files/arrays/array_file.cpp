#include "offline/files/arrays/array_file.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "offline/files/arrays/readers.hpp"

namespace spectrad {
namespace {

struct ArrayReader {
  const char* suffix;
  std::unique_ptr<ArrayFile> (*open)(const ArrayAddress&);
  bool has_datasets = false;
};

constexpr std::array<ArrayReader, 10> kArrayReaders{{
    {".npy", open_npy},
    {".h5", open_hdf5, true},
    {".hdf5", open_hdf5, true},
    {".mat", open_matlab, true},
    {".tif", open_tiff},
    {".tiff", open_tiff},
    {".wav", open_wav},
    {".rf64", open_wav},
    {".sigmf-meta", open_sigmf},
    {".sigmf-data", open_sigmf},
}};

const ArrayReader* reader_of(const std::string& path) {
  for (const ArrayReader& reader : kArrayReaders) {
    if (boost::iends_with(path, reader.suffix)) return &reader;
  }
  return nullptr;
}

bool is_real_array(const Dataset& dataset) {
  const Shape& shape = dataset.shape;
  return dataset.obstacle.empty() && std::count(shape.begin(), shape.end(), 0) == 0 &&
         std::any_of(shape.begin(), shape.end(), [](std::uint64_t length) { return length > 1; });
}

std::string list_datasets(const std::vector<Dataset>& all) {
  constexpr std::size_t kMostListed = 40;
  std::vector<Dataset> datasets;
  std::copy_if(all.begin(), all.end(), std::back_inserter(datasets), is_real_array);
  std::remove_copy_if(all.begin(), all.end(), std::back_inserter(datasets), is_real_array);
  std::vector<std::string> entries;
  for (const auto& [name, shape, obstacle] : datasets) {
    if (entries.size() == kMostListed) {
      entries.push_back(fmt::format("and {} more", datasets.size() - kMostListed));
      break;
    }
    std::string shown;
    append_as_one_line(name.substr(0, 256), std::back_inserter(shown));
    entries.push_back(shown + " " +
                      (obstacle.empty() ? format_shape(shape) : "(" + obstacle + ")"));
  }
  return entries.empty() ? "nothing" : fmt::format("{}", fmt::join(entries, ", "));
}

}  // namespace

std::uint64_t count_items(const Shape& shape) {
  constexpr std::uint64_t kMaxItems = std::uint64_t{1} << 53;
  std::uint64_t items = 1;
  // An axis of no length must not hide the others from the limit.
  for (const std::uint64_t length : shape) {
    if (length != 0 && items > kMaxItems / length) {
      throw bad_settings("its shape {} has over 2^53 items", format_shape(shape));
    }
    items *= std::max<std::uint64_t>(length, 1);
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : items;
}

std::string ArrayInfo::describe() const {
  return in_quotes(type.dtype()) + " " + format_shape(shape);
}

bool has_array_suffix(const std::string& path) {
  return reader_of(path) != nullptr;
}

std::unique_ptr<ArrayFile> open_array(const ArrayAddress& address) {
  const ArrayReader* const reader = reader_of(address.path);
  if (reader == nullptr) throw bad_settings("its name is not that of an array file");
  if (!InputFile(address.path, address.progress).size()) {
    throw bad_settings("a pipe or a device cannot be {}", reader->suffix);
  }
  if (!address.dataset.empty() && !reader->has_datasets) {
    throw bad_settings("{}dataset is {}, but only a .mat or a .h5 has named arrays",
                       address.key_prefix, in_quotes(address.dataset));
  }
  return reader->open(address);
}

std::uint64_t BareArray::items_held() const {
  return (std::max(file_.size().value_or(0), start_) - start_) / info().type.bytes;
}

void BareArray::check_is_whole() {
  if (items_held() >= items()) return;
  throw bad_settings("it is cut short: {} of its {} values are there", items_held(), items());
}

void BareArray::read(std::uint64_t first, std::size_t count, std::byte* items) {
  file_.read_all(start_ + first * info().type.bytes, items, count * info().type.bytes);
}

std::size_t choose_dataset(const std::vector<Dataset>& datasets, const ArrayAddress& address) {
  const std::string& wanted = address.dataset;
  const auto is_wanted = [&](const Dataset& dataset) {
    return wanted.empty() ? is_real_array(dataset) : dataset.name == wanted;
  };
  const auto found = std::find_if(datasets.begin(), datasets.end(), is_wanted);
  if (found == datasets.end()) {
    throw bad_settings("{}. It holds {}",
                       wanted.empty() ? "it has no array of numbers"
                                      : fmt::format("{}dataset is {}, which it does not have",
                                                    address.key_prefix, in_quotes(wanted)),
                       list_datasets(datasets));
  }
  if (!found->obstacle.empty()) {
    throw bad_settings("{} is {}; expected an array of numbers in this file", in_quotes(wanted),
                       found->obstacle);
  }
  if (std::any_of(found + 1, datasets.end(), is_wanted)) {
    throw bad_settings("it has several arrays, so set {}dataset to one of {}", address.key_prefix,
                       list_datasets(datasets));
  }
  return found - datasets.begin();
}

void check_piece_size(const char* piece, std::uint64_t items, std::size_t item_bytes) {
  constexpr std::uint64_t kMaxPieceBytes = 256 << 20;
  if (items <= kMaxPieceBytes / item_bytes) return;
  throw bad_settings("each {} has {} values of {} bytes, and is read whole; the limit is 256 MiB",
                     piece, items, item_bytes);
}

}  // namespace spectrad
