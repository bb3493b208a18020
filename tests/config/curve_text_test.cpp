#include "config/curve_text.hpp"

#include "tests/support/support.hpp"

namespace spectrad::config {
namespace {

using test::mentions;

std::string refusal(const std::string& text) {
  return test::error_of([&] { parse_curve_text(text); });
}

TEST(CurveText, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "1.5\n-2\n300\n",
           "1.5\r\n-2\r\n300\r\n\r\n\r\n",
           "1.5\r-2\r300",
           "\xef\xbb\xbf+1.5\n-2.\n3E+02",
           "1.5,-2,300",
           "1.5, -2, 300,\n",
           "1.5;-2;300;\n;;;\n",
           "1.5\t-2\t300\t\n",
           "1.5,\t-2,\t300;",
           "   1.5000000e+00  -2.0000000e+00   3.0000000e+02\n",
           "1.5,\n-2,\n300,\n",
           "\"1.5\",\"-2\",\"300\"",
           "\t1.5\n\t-2\n\t300\n",
           "# saved by numpy\n1.5\n-2 # a note\n\n300\n# end",
           "wavelength (nm)\n1.5\n-2\n300",
           "\xce\xbb\n1.5\n-2\n300",
           "Run 7, on 3 May\n\nvalue\n1.5\n-2\n300",
           "Sample Number;Sample Value\r\n0;1.5\r\n1;-2\r\n2;300\r\n",
           "0,1.5\n1,-2\n2,300",
           "1 1.5\n2 -2\n3 300",
           ",0\n0,1.5\n1,-2\n2,300\n",
           "\t0\n0\t1.5\n1\t-2\n2\t300\n",
           ",0,1,2\n0,1.5,-2,300\n",
           "0,1,2\n1.5,-2,300\n",
       }) {
    EXPECT_EQ(parse_curve_text(text), (Curve{1.5, -2, 300})) << text;
  }
}

TEST(CurveText, WholeNumbersBesideAnIndexNeedSomethingToTellThemFromDecimalCommas) {
  EXPECT_EQ(parse_curve_text("index,value\n0,15\n1,25\n2,35"), (Curve{15, 25, 35}));
  EXPECT_EQ(parse_curve_text("0, 15\n1, 25\n2, 35"), (Curve{15, 25, 35}));
  EXPECT_EQ(parse_curve_text("0;15\n1;25\n2;35"), (Curve{15, 25, 35}));
  EXPECT_EQ(parse_curve_text("0\n1\n2"), (Curve{0, 1, 2}));
}

TEST(CurveText, NeverGuessesAtDecimalCommas) {
  for (const char* text :
       {"0,15\n1,25\n2,35", "position\n0,15\n1,25\n2,35", "Sample position\n0,5\n1,4",
        "Position, px\n0,5\n1,4", "0\n1,5\n2", "1,5e3\n2,5e3", "0,5;1,5;2,5", "0;1,5\n1;2,5",
        "0,5\t1,5", "0,5 1,5 2,5", "\"1,5\"\n\"2,5\"", "0,1,5\n1,2,5\n2,3,5"}) {
    EXPECT_TRUE(mentions(refusal(text), {"decimal comma"})) << text;
  }
}

TEST(CurveText, NamesWhatIsWrongAndWhere) {
  EXPECT_TRUE(mentions(refusal("NaN\n1\n2"), {"line 1", "NaN"}));
  EXPECT_TRUE(mentions(refusal("# c\r\n1\r\n-inf"), {"line 3", "infinite"}));
  EXPECT_TRUE(mentions(refusal("1\n2\nthree"), {"line 3", "'three'"}));
  EXPECT_TRUE(mentions(refusal("1\n2\n#N/A\n4"), {"line 3", "#N/A"}));
  EXPECT_TRUE(mentions(refusal("#DIV/0!\n2"), {"line 1", "#DIV/0!"}));
  EXPECT_TRUE(mentions(refusal("Number;Value\n0;\n1;\n2;"), {"'Value' is empty"}));
  EXPECT_TRUE(mentions(refusal("1,2,x,4"), {"line 1", "'x'"}));
  EXPECT_TRUE(mentions(refusal("1;;3"), {"line 1", "''"}));
  EXPECT_TRUE(mentions(refusal("0;1\n1\n2;3"), {"line 2 has 1"}));
  EXPECT_TRUE(mentions(refusal("800;1\n801;2\n802;3"), {"3 x 2"}));
  EXPECT_TRUE(mentions(refusal("# only this\n"), {"no numbers"}));
  EXPECT_TRUE(mentions(refusal(std::string("\xff\xfe"
                                           "1\0",
                                           4)),
                       {"UTF-16"}));
}

}  // namespace
}  // namespace spectrad::config
