#include "bench/traffic.hpp"

#include <sys/socket.h>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <csignal>
#include <thread>

#include "io/endpoint.hpp"
#include "tests/support/support.hpp"

namespace spectrad::bench {
namespace {

/// A relay plays a slow daemon: it hands frames on only when their sender is known to have ended.
class TrafficTest : public testing::Test {
 protected:
  using Unix = asio::local::stream_protocol;

  Arrivals relay_all_but(int withheld) {
    const Child daemon([&] { relay(traffic.total() - withheld); });
    Receiver receiver("unix:" + out.local_endpoint().path());
    return run_traffic("unix:" + in.local_endpoint().path(), receiver, traffic,
                       Witness(traffic.frame.samples), false);
  }

  void relay(int frames) {
    Unix::socket client = out.accept();
    Unix::socket sender = in.accept();
    ucred peer{};
    socklen_t size = sizeof peer;
    ::getsockopt(sender.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);

    std::string bytes;
    boost::system::error_code end_of_stream;
    asio::read(sender, asio::dynamic_buffer(bytes), end_of_stream);
    sender.close();
    while (::kill(peer.pid, 0) == 0) std::this_thread::yield();  // until it has been reaped
    asio::write(client, asio::buffer(bytes, bytes.size() / traffic.total() * frames));
  }

  const Traffic traffic{{2, 16}, 3};
  test::Folder folder;
  asio::io_context io;
  Unix::acceptor in{io, Unix::endpoint(folder.path() / "in")};
  Unix::acceptor out{io, Unix::endpoint(folder.path() / "out")};
};

TEST_F(TrafficTest, FramesThatOutlastTheirSenderAreNotLost) {
  const Arrivals arrivals = relay_all_but(0);
  EXPECT_EQ(arrivals.lost, 0);
  ASSERT_EQ(arrivals.headers.size(), 3U);
  EXPECT_EQ(arrivals.headers.back().sequence, traffic.total() - 1U);
}

TEST_F(TrafficTest, AFrameThatNeverComesFailsTheRun) {
  EXPECT_TRUE(test::mentions(test::error_of([&] { relay_all_but(1); }), {"1 frames", "were lost"}));
}

}  // namespace
}  // namespace spectrad::bench
