#include "common/wire/network.hpp"

#include "tests/support/support.hpp"

namespace spectrad {
namespace {

bool contains(const std::string& network, const std::string& address) {
  return Network::parse(network).contains(IpAddress::parse(address).value());
}

TEST(Network, EndsExactlyAtItsPrefix) {
  for (int bits = 0; bits <= 128; ++bits) {
    const Network network = Network::parse("fd12:3456::789a/" + std::to_string(bits));
    for (int flipped = 0; flipped < 128; ++flipped) {
      IpAddress other = network.address;
      other.bytes[flipped / 8] ^= 0x80 >> flipped % 8;
      ASSERT_EQ(network.contains(other), flipped >= bits) << bits << ", " << flipped;
    }
  }
}

TEST(Network, KeepsTheFamiliesApartButForMappedAddresses) {
  EXPECT_TRUE(contains("192.168.1.77/24", "192.168.1.5"));
  EXPECT_TRUE(contains("192.168.1.0/24", "::ffff:192.168.1.5"));
  EXPECT_TRUE(contains("::ffff:192.168.1.0/120", "192.168.1.5"));
  EXPECT_FALSE(contains("::ffff:192.168.1.0/120", "192.168.2.5"));
  EXPECT_FALSE(contains("192.168.1.4", "192.168.1.5"));
  EXPECT_FALSE(contains("0.0.0.0/0", "::1"));
  EXPECT_FALSE(contains("::/0", "127.0.0.1"));
}

TEST(Network, RefusesWhatIsNone) {
  for (const char* text : {"", "localhost", "10.0.0/8", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1",
                           "10.0.0.0/8x", "::/129", "::ffff:10.0.0.0/8"}) {
    EXPECT_TRUE(test::mentions(test::error_of([&] { Network::parse(text); }), {text, "is not a"}));
  }
}

}  // namespace
}  // namespace spectrad
