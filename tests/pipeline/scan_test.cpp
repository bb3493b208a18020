// Which frames the tracker lets into a place or a picture, when they are lost, doubled or swapped.
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "pipeline/scan/planner.hpp"

namespace spectrad {
namespace {

/// Carries out the plans on frames' identities instead of their values.
class PlanFollower {
 public:
  using Place = std::vector<FrameIdentity>;
  using Volume = std::map<int, Place>;

  PlanFollower(int repeats, int volume_places)
      : tracker_({repeats, volume_places}), has_volumes_(volume_places > 0) {}

  void take(const FrameIdentity& frame) { carry_out(tracker_.next(frame), frame); }
  void take(std::initializer_list<std::uint64_t> numbers) {
    for (const std::uint64_t number : numbers) take(FrameIdentity{number});
  }
  void finish() { carry_out(tracker_.finish(), {}); }

  const ScanCounts& counts() const { return tracker_.counts(); }
  std::uint64_t lost(PlaceLoss why) const { return counts().lost_places[static_cast<int>(why)]; }
  std::uint64_t lost() const {
    return std::accumulate(counts().lost_places.begin(), counts().lost_places.end(),
                           std::uint64_t{0});
  }

  /// Each place by the number of its first frame.
  std::string place_list() const {
    std::string text;
    for (const Place& place : places) text += std::to_string(place.front().number) + " ";
    return text;
  }

  std::string volume_list() const {
    std::string text;
    for (const Volume& volume : volumes) {
      for (const auto& [row, place] : volume) text += std::to_string(place.front().number) + " ";
      text += "| ";
    }
    return text;
  }

  std::vector<Place> places;
  std::vector<Volume> volumes;

 private:
  void carry_out(const OutputPlan& plan, const FrameIdentity& frame) {
    EXPECT_FALSE(plan.flushes_picture && plan.ends_picture);
    if (plan.flushes_picture) volumes.push_back(picture_);
    if (plan.starts_picture) picture_.clear();
    if (plan.takes_frame && plan.repeat == 0) sums_.clear();
    if (plan.takes_frame) sums_.push_back(frame);
    if (plan.ends_place) places.push_back(sums_);
    if (plan.ends_place && has_volumes_) picture_[plan.place] = sums_;
    if (plan.ends_picture) volumes.push_back(picture_);
  }

  ScanTracker tracker_;
  bool has_volumes_;
  Place sums_;
  Volume picture_;
};

TEST(ScanTracker, LeavesOutAPlaceWithALostFrame) {
  PlanFollower scan(2, 3);
  scan.take({0, 1, 2, 4, 5, 7, 8, 9, 10});
  EXPECT_EQ(scan.volume_list(), "0 4 | ");
  scan.take({24, 25});
  EXPECT_EQ(scan.place_list(), "0 4 8 24 ");
  EXPECT_EQ(scan.volume_list(), "0 4 | 8 | ");
  EXPECT_EQ(scan.lost(PlaceLoss::missing), 9U);
}

TEST(ScanTracker, LosesOnlyThePlaceWhoseFramesAreDoubledOrSwapped) {
  PlanFollower scan(3, 0);
  scan.take({0, 1, 1, 2, 3, 5, 4, 6, 7, 8, 8, 9, 10, 12, 11, 13, 14, 16, 15, 17});
  EXPECT_EQ(scan.place_list(), "6 12 ");
  EXPECT_EQ(std::pair(scan.lost(), scan.counts().late_frames),
            std::pair(std::uint64_t{4}, std::uint64_t{5}));
}

TEST(ScanTracker, GivesAVolumeOnceWhenItsEdgesAreSwapped) {
  PlanFollower scan(1, 3);
  scan.take({0, 1, 3, 2, 4, 5, 7, 6, 8});
  EXPECT_EQ(scan.volume_list(), "0 1 | 3 4 5 | 7 8 | ");
}

TEST(ScanTracker, FollowsASenderThatNumbersEachVolumeFromZero) {
  PlanFollower scan(1, 3);
  scan.take({0, 1, 2, 0, 1, 2, 0, 1, 2});
  EXPECT_EQ(scan.volume_list(), "0 1 2 | 0 1 2 | 0 1 2 | ");
}

TEST(ScanTracker, TellsAStrayFirstFrameFromANewCount) {
  PlanFollower stray(2, 3);
  stray.take({0, 1, 2, 3, 0, 4, 5, 6, 7, 8, 9, 6, 7, 10, 11});
  EXPECT_EQ(stray.volume_list(), "0 2 4 | 6 8 10 | ");
  EXPECT_EQ(std::pair(stray.lost(), stray.counts().late_frames),
            std::pair(std::uint64_t{0}, std::uint64_t{3}));

  PlanFollower anew(2, 3);
  anew.take({0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 1000, 1001, 302, 303, 304, 305});
  EXPECT_EQ(anew.volume_list(), "0 2 | 2 4 | 1000 | 304 | ");
}

TEST(ScanTracker, SeesANewCountWhateverItsStartAndOffset) {
  const auto volumes_of = [](std::int64_t offset, std::initializer_list<std::uint64_t> numbers) {
    PlanFollower scan(2, 3);
    for (const std::uint64_t number : numbers) scan.take(FrameIdentity{number, offset});
    scan.finish();
    return scan.volume_list();
  };
  EXPECT_EQ(volumes_of(-2, {0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5}), "2 | 2 4 | ");
  EXPECT_EQ(volumes_of(-1, {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6}), "1 3 5 | 1 3 5 | ");
  EXPECT_EQ(volumes_of(2, {0, 1, 2, 3, 0, 1, 2, 3}), "0 2 | 0 2 | ");
  EXPECT_EQ(volumes_of(0, {0, 1, 2, 3, 4, 1, 2, 3, 4, 5}), "0 2 | 4 | ");
}

TEST(ScanTracker, GivesAPlaceOnceWhenItComesTwice) {
  PlanFollower scan(2, 0);
  scan.take({0, 1, 2, 3, 2, 3, 4, 2, 5, 6, 7});
  EXPECT_EQ(scan.place_list(), "0 2 4 6 ");
  EXPECT_EQ(std::pair(scan.lost(), scan.counts().late_frames),
            std::pair(std::uint64_t{0}, std::uint64_t{3}));
}

TEST(ScanTracker, HoldsAPictureBackWhenAFrameWouldBringTwo) {
  PlanFollower scan(1, 2);
  scan.take({0, 3});
  EXPECT_EQ(scan.volume_list(), "0 | ");
  scan.take({4});
  scan.finish();
  EXPECT_EQ(scan.volume_list(), "0 | 3 | 4 | ");
}

TEST(ScanTracker, NamesWhatEndedAPlace) {
  PlanFollower scan(2, 4);
  for (const FrameIdentity& frame : std::initializer_list<FrameIdentity>{{0, 0, 1, 1},
                                                                         {1, 0, 1, 2},
                                                                         {2, 0, 1, 2},
                                                                         {3, 0, 1, 2},
                                                                         {4, 0, 1, 3},
                                                                         {5, 0, 1, 3},
                                                                         {6, 0, 1, 3},
                                                                         {0, 0, 2, 3},
                                                                         {1, 0, 2, 3},
                                                                         {2, 0, 2, 3}}) {
    scan.take(frame);
  }
  scan.finish();
  EXPECT_EQ(scan.volume_list(), "2 4 | 0 | ");
  for (const PlaceLoss why : {PlaceLoss::reload, PlaceLoss::sender, PlaceLoss::stop})
    EXPECT_EQ(scan.lost(why), 1U);
  EXPECT_EQ(scan.counts().partial_volumes, 2U);
}

TEST(ScanTracker, SkipsFramesBeforeANegativeOffsetIsUsedUp) {
  PlanFollower scan(2, 0);
  for (std::uint64_t number = 0; number < 7; ++number) scan.take(FrameIdentity{number, -3});
  EXPECT_EQ(scan.place_list(), "3 5 ");
  EXPECT_EQ(scan.lost(), 0U);
}

TEST(ScanTracker, NeverMixesFramesOrShowsAStaleRow) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    const std::uint64_t repeats = 1 + random() % 4;
    const std::uint64_t places = (repeats == 1) + random() % 4;
    const bool only_loses = seed % 3 == 0;
    PlanFollower scan(static_cast<int>(repeats), static_cast<int>(places));
    FrameIdentity frame;
    std::map<std::uint64_t, std::uint64_t> frames_of_place;
    for (int i = 0; i < 200; ++i, ++frame.number) {
      switch (i == 0 ? 99 : random() % 40 + (only_loses ? 4 : 0)) {
        case 0: frame.number -= std::min<std::uint64_t>(frame.number, 1 + random() % 6); break;
        case 1: frame = {random() % 9, frame.offset, frame.sender + 1, frame.generation}; break;
        case 2: ++frame.generation; break;
        case 3: frame = {frame.number, frame.offset + 1, frame.sender, frame.generation + 1}; break;
        case 4:
        case 5: frame.number += 1 + random() % 9; break;
        default: break;
      }
      scan.take(frame);
      ++frames_of_place[frame.number / repeats];
    }
    scan.finish();

    ASSERT_GT(scan.places.size(), 10U);
    for (const auto& place : scan.places) {
      ASSERT_EQ(place.size(), repeats);
      for (std::uint64_t r = 0; r < repeats; ++r) {
        EXPECT_EQ(*place[r].index(), *place[0].index() / repeats * repeats + r);
        EXPECT_EQ(std::pair(place[r].sender, place[r].generation),
                  std::pair(place[0].sender, place[0].generation));
      }
    }
    std::size_t rows = 0;
    for (const auto& volume : scan.volumes) {
      const FrameIdentity& first = volume.begin()->second[0];
      for (const auto& [row, place] : volume) {
        EXPECT_EQ(*place[0].index() / repeats, *first.index() / repeats / places * places + row);
        EXPECT_EQ(std::pair(place[0].sender, place[0].offset),
                  std::pair(first.sender, first.offset));
      }
      rows += volume.size();
    }
    // Every whole place is in exactly one picture.
    EXPECT_EQ(rows, places > 0 ? scan.places.size() : 0);
    EXPECT_EQ(scan.counts().whole_places, scan.places.size());
    EXPECT_EQ(scan.counts().whole_volumes + scan.counts().partial_volumes, scan.volumes.size());
    if (!only_loses) continue;
    const auto is_whole = [&](const auto& entry) { return entry.second == repeats; };
    EXPECT_EQ(scan.places.size(), static_cast<std::size_t>(std::count_if(
                                      frames_of_place.begin(), frames_of_place.end(), is_whole)));
    EXPECT_EQ(scan.places.size() + scan.lost(), frames_of_place.rbegin()->first + 1);
  }
}

TEST(ScanPlanner, StartsAnOutputAfreshWhenItIsWantedAgain) {
  Layout layout = Layout::plain({2, 4});
  layout.scan.repeats = 2;
  layout.outputs[0].repeats = Repeats::mean;
  ScanPlanner planner(layout);
  std::string results;
  for (std::uint64_t number = 0; number < 8; ++number) {
    const bool wanted = number != 1 && number != 2;
    results += planner.plan({number}, wanted ? 1 : 0).gives_result(layout, 0) ? 'x' : '.';
  }
  EXPECT_EQ(results, ".....x.x");
  EXPECT_EQ(planner.counts().whole_places, 4U);
}

}  // namespace
}  // namespace spectrad
