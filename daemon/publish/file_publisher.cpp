#include <spdlog/spdlog.h>

#include <filesystem>

#include "base/errors.hpp"
#include "daemon/publish/publisher.hpp"
#include "files/arrays.hpp"
#include "files/recording.hpp"

namespace spectrad {
namespace {

Overwrite overwrite_of(const PublisherSettings& settings) {
  return {settings.overwrite,
          "set " + settings.key + ".overwrite to true; or put {time} in the file's name"};
}

std::unique_ptr<Recording> open_recording(const PublisherSettings& settings, const Layout& layout) {
  const std::string path = expand_time(settings.url.path);
  auto recording = std::make_unique<Recording>(
      path, overwrite_of(settings), settings.framing,
      settings.data == Data::spectra ? spectra_array(layout.frame)
                                     : magnitudes_array(layout.output_extents(), layout.type));
  spdlog::info("{}: recording to {}", settings.key, path);
  if (settings.on_full == OnFull::drop_oldest) {
    spdlog::warn(
        "{}.on_full is drop_oldest, so the recording will lose frames whenever the disk falls "
        "behind; block keeps them all",
        settings.key);
  }
  return recording;
}

class FilePublisher final : public Publisher {
 public:
  FilePublisher(const Outlet::Context& shared, const Layout& layout,
                std::function<void(const std::string&)> on_failure)
      : Publisher(shared),
        outlet_(make_stream_outlet(
            context(), open_recording(shared.settings, layout),
            [on_failure = std::move(on_failure)](const std::optional<std::string>& failure) {
              if (failure) on_failure(*failure);
            })) {}

  void finish() override { outlet_->finish(); }
  bool finished() const override { return outlet_->closed(); }

 private:
  void distribute(const Parcel& parcel) override { outlet_->offer(parcel); }

  std::unique_ptr<Outlet> outlet_;
};

}  // namespace

std::unique_ptr<Publisher> make_file_publisher(const Outlet::Context& context, const Layout& layout,
                                               std::function<void(const std::string&)> on_failure) {
  return std::make_unique<FilePublisher>(context, layout, std::move(on_failure));
}

void check_file_publisher(const PublisherSettings& settings, const SourceSettings& source) {
  try {
    std::error_code missing;
    if (std::filesystem::equivalent(settings.url.path, source.url.path, missing)) {
      throw bad_settings("{} is the source's own file", settings.url.path);
    }
    check_can_create(expand_time(settings.url.path), overwrite_of(settings));
  } catch (const Error& error) {
    throw bad_settings("{}.url: {}", settings.key, error.what());
  }
}

}  // namespace spectrad
