// A dataset of an HDF5 file, which a .mat of version 7.3 also is. No other file is ever opened.
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/errors.hpp"
#include "common/base/names.hpp"
#include "offline/files/arrays/block_array.hpp"
#include "offline/files/arrays/readers.hpp"

#ifndef H5_HAVE_THREADSAFE
#error "A reload reads curves while the source reads frames, so HDF5 must be built thread-safe"
#endif

namespace spectrad {
namespace {

/// Keeps the library from printing its errors. Each thread has its own setting.
void silence_hdf5() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

/// Throws an Error with the library's innermost complaint, if a call has failed.
template <class Result>
Result require_of_hdf5(Result result) {
  if (result >= 0) return result;
  std::array<char, 256> cause{};
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) {
      std::string_view(error->desc).copy(static_cast<char*>(text), 255);
    }
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, cause.data());
  throw bad_settings("it is damaged, cut short or no HDF5 file: {}", cause.data());
}

/// Owns any of the library's identifiers.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(require_of_hdf5(id)) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Hdf5Id& operator=(Hdf5Id&&) = delete;
  ~Hdf5Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

std::string hdf5_member_name(hid_t compound, unsigned index) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(compound, index),
                                                             H5free_memory);
  return name ? name.get() : "";
}

/// Returns the index of a complex number's real member, as h5py and MATLAB name the two.
std::optional<unsigned> hdf5_real_member(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return std::nullopt;
  for (const unsigned real : {0U, 1U}) {
    const std::string names =
        lower_case(hdf5_member_name(type, real) + " " + hdf5_member_name(type, 1 - real));
    if (names == "r i" || names == "re im" || names == "real imag") return real;
  }
  return std::nullopt;
}

/// Returns the type in memory that the library is to convert numbers to.
std::pair<NpyType, Hdf5Id> hdf5_type_in_memory(hid_t stored) {
  if (const auto real = hdf5_real_member(stored)) {
    const bool is_double = H5Tget_size(stored) > 8;
    const hid_t part = is_double ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
    const NpyType type{'c', is_double ? 16U : 8U};
    Hdf5Id pair(H5Tcreate(H5T_COMPOUND, type.bytes));
    H5Tinsert(*pair, hdf5_member_name(stored, *real).c_str(), 0, part);
    H5Tinsert(*pair, hdf5_member_name(stored, 1 - *real).c_str(), type.bytes / 2, part);
    return {type, std::move(pair)};
  }
  Hdf5Id native(H5Tget_native_type(stored, H5T_DIR_ASCEND));
  const char kind = H5Tget_class(stored) == H5T_FLOAT     ? 'f'
                    : H5Tget_sign(stored) == H5T_SGN_NONE ? 'u'
                                                          : 'i';
  return {NpyType{kind, H5Tget_size(*native)}, std::move(native)};
}

/// MATLAB stores text, flags and objects as integers, and names their class in an attribute.
std::string matlab_obstacle(hid_t dataset) {
  if (H5Aexists(dataset, "MATLAB_empty") > 0) return "empty";
  if (H5Aexists(dataset, "MATLAB_class") <= 0) return "";
  const Hdf5Id attribute(H5Aopen(dataset, "MATLAB_class", H5P_DEFAULT));
  const Hdf5Id type(H5Aget_type(*attribute));
  std::array<char, 64> name{};
  if (H5Tget_class(*type) != H5T_STRING || H5Tis_variable_str(*type) != 0 ||
      H5Aget_storage_size(*attribute) >= name.size()) {
    return "";
  }
  require_of_hdf5(H5Aread(*attribute, *type, name.data()));
  const std::string word = name.data();
  if (word == "char" || word == "string") return "text";
  return parse_npy_type(word) ? "" : "not numbers";
}

Shape hdf5_shape(hid_t dataset) {
  const Hdf5Id space(H5Dget_space(dataset));
  std::vector<hsize_t> lengths(require_of_hdf5(H5Sget_simple_extent_ndims(*space)));
  H5Sget_simple_extent_dims(*space, lengths.data(), nullptr);
  return {lengths.begin(), lengths.end()};
}

std::string hdf5_obstacle(hid_t object) {
  if (H5Iget_type(object) != H5I_DATASET) return "a group";
  const Hdf5Id creation(H5Dget_create_plist(object));
  // This comes first, since even asking for a virtual dataset's shape may open other files.
  if (H5Pget_layout(*creation) == H5D_VIRTUAL) return "virtual, with its values in other files";
  if (H5Pget_external_count(*creation) != 0) return "stored in other files";
  const Hdf5Id type(H5Dget_type(object));
  const H5T_class_t kind = H5Tget_class(*type);
  if (kind == H5T_STRING) return "text";
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && !hdf5_real_member(*type)) return "not numbers";
  return matlab_obstacle(object);
}

/// Returns the items in one layer of chunks. A block of whole layers unpacks each chunk only once.
std::uint64_t hdf5_layer_items(hid_t dataset, Shape shape, std::size_t item_bytes) {
  const Hdf5Id creation(H5Dget_create_plist(dataset));
  if (shape.empty() || H5Pget_layout(*creation) != H5D_CHUNKED) return 1;
  std::vector<hsize_t> chunk(shape.size());
  require_of_hdf5(H5Pget_chunk(*creation, static_cast<int>(chunk.size()), chunk.data()));
  for (int filter = 0; filter < H5Pget_nfilters(*creation); ++filter) {
    std::array<char, 64> name{};
    const H5Z_filter_t id = H5Pget_filter2(*creation, filter, nullptr, nullptr, nullptr,
                                           name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(id) <= 0) {
      throw bad_settings("it is compressed with filter {} ({}), which this libhdf5 lacks; use gzip",
                         id, name.data());
    }
    check_piece_size("chunk", count_items({chunk.begin(), chunk.end()}), item_bytes);
  }
  // A layer is cut across the first axis on which a chunk has several indices.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = std::min<std::uint64_t>(shape[axis], chunk[axis]);
    if (shape[axis] > 1) break;
  }
  return count_items(shape);
}

class Hdf5Array final : public BlockArray {
 public:
  Hdf5Array(Hdf5Id dataset, Hdf5Id type, const ArrayInfo& info, std::uint64_t layer_items,
            const ArrayAddress& address)
      : BlockArray(info, block_items_for(layer_items, info.type.bytes), &address),
        dataset_(std::move(dataset)),
        type_(std::move(type)) {}

  void check_is_whole() override {
    if (items() > 0 && H5Dget_storage_size(*dataset_) == 0) {
      throw bad_settings("it is damaged, or none of its values was ever written");
    }
    BlockArray::check_is_whole();
  }

 private:
  void load(const Block& block, std::byte* items) override {
    silence_hdf5();
    const std::vector<hsize_t> start(block.start.begin(), block.start.end());
    const std::vector<hsize_t> lengths(block.lengths.begin(), block.lengths.end());
    const Hdf5Id to(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
    const Hdf5Id from(H5Dget_space(*dataset_));
    require_of_hdf5(
        H5Sselect_hyperslab(*from, H5S_SELECT_SET, start.data(), nullptr, lengths.data(), nullptr));
    require_of_hdf5(H5Dread(*dataset_, *type_, *to, *from, H5P_DEFAULT, items));
  }

  Hdf5Id dataset_;  // It keeps its file open.
  Hdf5Id type_;
};

class Hdf5File {
 public:
  Hdf5File(const ArrayAddress& address, bool is_matlab)
      : address_(address),
        is_matlab_(is_matlab),
        file_(H5Fopen(address.path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)),
        access_(H5Pcreate(H5P_LINK_ACCESS)) {
    const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                           void* met) {
      *static_cast<bool*>(met) = true;
      return -1;
    };
    require_of_hdf5(H5Pset_elink_cb(*access_, refuse, &met_external_link_));
  }

  std::unique_ptr<ArrayFile> open() {
    // A name may lead through soft links, which the list leaves out.
    std::optional<Dataset> named;
    if (!address_.dataset.empty()) named = describe(address_.dataset);
    const std::vector<Dataset> datasets =
        named && named->obstacle != "a group" ? std::vector{*named} : list();
    const Dataset& chosen = datasets[choose_dataset(datasets, address_)];
    Hdf5Id dataset(open_object(chosen.name));
    auto [type, in_memory] = hdf5_type_in_memory(*Hdf5Id(H5Dget_type(*dataset)));
    const std::uint64_t layer = hdf5_layer_items(*dataset, hdf5_shape(*dataset), type.bytes);
    const ArrayInfo info{type, chosen.shape, is_matlab_,
                         is_matlab_ ? ArrayInfo::Convention::matlab : ArrayInfo::Convention::numpy};
    return std::make_unique<Hdf5Array>(std::move(dataset), std::move(in_memory), info, layer,
                                       address_);
  }

 private:
  /// The field of a MATLAB struct is written s.field.
  hid_t open_object(std::string name) {
    if (is_matlab_) std::replace(name.begin(), name.end(), '.', '/');
    met_external_link_ = false;
    return H5Oopen(*file_, name.c_str(), *access_);
  }

  /// Returns nothing if the name leads nowhere.
  std::optional<Dataset> describe(const std::string& name) {
    const hid_t id = open_object(name);
    if (id < 0 && met_external_link_) return Dataset{name, {}, "a link to another file"};
    if (id < 0) return std::nullopt;
    const Hdf5Id object(id);
    Dataset dataset{name, {}, hdf5_obstacle(id)};
    if (dataset.obstacle.empty()) dataset.shape = hdf5_shape(id);
    if (is_matlab_) std::reverse(dataset.shape.begin(), dataset.shape.end());
    return dataset;
  }

  std::vector<Dataset> list() {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
      auto& all = *static_cast<std::vector<std::string>*>(list);
      try {
        if (link->type != H5L_TYPE_SOFT) all.emplace_back(name);
      } catch (const std::bad_alloc&) {
        return -1;  // An exception must not pass through the library.
      }
      return all.size() > kMaxDatasets ? 1 : 0;
    };
    if (require_of_hdf5(H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, add, &names)) > 0) {
      throw bad_settings("it has over {} objects, so {}dataset must name one", kMaxDatasets,
                         address_.key_prefix);
    }
    std::vector<Dataset> datasets;
    for (std::string& name : names) {
      // MATLAB keeps the insides of cells and objects in groups such as #refs#.
      if (is_matlab_ && name.front() == '#') continue;
      if (is_matlab_) std::replace(name.begin(), name.end(), '/', '.');
      const std::optional<Dataset> dataset = describe(name);
      require_of_hdf5(dataset ? 0 : -1);
      if (dataset && dataset->obstacle != "a group") datasets.push_back(*dataset);
    }
    return datasets;
  }

  const ArrayAddress& address_;
  bool is_matlab_;
  Hdf5Id file_;
  Hdf5Id access_;
  bool met_external_link_ = false;
};

}  // namespace

std::unique_ptr<ArrayFile> open_hdf5(const ArrayAddress& address) {
  silence_hdf5();
  return Hdf5File(address, false).open();
}

std::unique_ptr<ArrayFile> open_matlab_hdf5(const ArrayAddress& address) {
  silence_hdf5();
  return H5Fis_hdf5(address.path.c_str()) > 0 ? Hdf5File(address, true).open() : nullptr;
}

}  // namespace spectrad
