#include "config/curves/curve_text.hpp"

#include <random>

#include "config/curves/curve_cells.hpp"
#include "tests/support/support.hpp"

namespace spectrad::config {
namespace {

using test::mentions;

using namespace std::string_literals;

CurveRequest request_for(std::size_t count, const std::optional<std::string>& column = {}) {
  CurveRequest request{{count, count, "frame.samples is " + std::to_string(count)}};
  if (column) request.columns = {*column};
  return request;
}

/// These ask for three values.
Curve curve_in(const std::string& text, const std::optional<std::string>& column = {}) {
  return parse_curve_text(text, request_for(3, column)).at(0);
}

std::string refusal(const std::string& text, const std::optional<std::string>& column = {}) {
  return test::error_of([&] { curve_in(text, column); });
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
           ",a,b,c\n0,1.5,-2,300\n",
           ",850,851,852\n0,1.5,-2,300\n",
           "error\n1.5\n-2\n300\n",
       }) {
    EXPECT_EQ(curve_in(text), (Curve{1.5, -2, 300})) << text;
  }
}

TEST(CurveText, WholeNumbersBesideAnIndexNeedSomethingToTellThemFromDecimalCommas) {
  EXPECT_EQ(curve_in("index,value\n0,15\n1,25\n2,35"), (Curve{15, 25, 35}));
  EXPECT_EQ(curve_in("0, 15\n1, 25\n2, 35"), (Curve{15, 25, 35}));
  EXPECT_EQ(curve_in("0;15\n1;25\n2;35"), (Curve{15, 25, 35}));
  EXPECT_EQ(curve_in("0\n1\n2"), (Curve{0, 1, 2}));
}

TEST(CurveText, FindsTheTableInAMakersExport) {
  for (const std::string& text : {
           "Run 7\n++++\nPixels: 3\n>>>begin<<<\n1.5\n-2\n300\n>>>end<<<\n"s,
           "3\n[Data]\n1.5\n-2\n300\n[EndOfFile]\n"s,
           "3 pixels\n1.5\n-2\n300\n3 rows written\n"s,
           "Gain,4\nPixel count,3\n0,1.5\n1,-2\n2,300\nChecksum,17\n"s,
           "3\n0,1.5\n1,-2\n2,300\n2024-05-03\n"s,
           "pixel,nm,note\n0,1.5,checked\n1,-2,\n2,300,\"a, b; c\"\n"s,
           "0,1.5,first\n1,-2\n2,300\n"s,
           "1.5 good\n-2 not so good\n300 good\n"s,
           "name;value\na;1.5\nb;-2\nc;300\n"s,
           "Pixel;Wave\n;[nm]\n-----;-----\n0;1,5\n1;-2\n2;3,0E+02\n"s,
           "0\t1,50\n1\t-2,00\n2\t300,00\n"s,
           "1,5;\n-2;\n300;\n"s,
           "\"1,5\"\n\"-2\"\n\"300\"\n"s,
           "Pixels;3\n\n1,5;-2;300\nend\n"s,
           "pixel,0,1,2\nnm,1.5,-2,300\n"s,
           "Serial: A1\0\0\0\r\n1.5\0\r\n-2\r\n300\r\n\0\0"s,
           "Wellenl\xe4nge \xb5m\n1.5\n\xe2\x88\x92"
           "2\n300\n\x1a"s,
           "\xff\xfe\x0a\x03\n\0"
           "1\0.\0"
           "5\0\n\0-\0"
           "2\0\n\0"
           "3\0"
           "0\0"
           "0\0"s,
           "\xfe\xff\0"
           "1\0.\0"
           "5\0\t\0-\0"
           "2\0\t\0"
           "3\0"
           "0\0"
           "0"s,
       }) {
    EXPECT_EQ(refusal(text), "") << text;
    EXPECT_EQ(curve_in(text), (Curve{1.5, -2, 300})) << text;
  }
}

TEST(CurveText, ChoosesAColumnByAnyHeadingOrByNumber) {
  const std::string table = "0,1.5,N/A\n1,-2,8\n2,300,\n";
  for (const char* above :
       {"Model,X\n\nPixel #, Wave ,Raw #1\n,nm,counts\n", "# Pixel,Wave,Raw\n# -,nm,-\n",
        "\"Pixel\",\"Wave\",\"a, b\",\nnone,nm,1\n"}) {
    for (const char* column : {"Wave", "WAVE", "nm", "1"}) {
      EXPECT_EQ(curve_in(above + table, column), (Curve{1.5, -2, 300})) << above << column;
    }
  }
  EXPECT_EQ(curve_in("n 850 1300\n\n# -\nn a b\n0 4 7\n1 5 8\n2 6 9", "1300"), (Curve{7, 8, 9}));
  EXPECT_EQ(curve_in("10,15\n11,25\n12,35", "1"), (Curve{15, 25, 35}));
  EXPECT_TRUE(mentions(refusal("n,a,b\n" + table, "b"), {"line 2", "'N/A'"}));
  EXPECT_TRUE(mentions(refusal("n,a,b\n" + table, "3"), {"no column '3'", "1 ('a'"}));
  EXPECT_TRUE(mentions(refusal("Wave,1\nn,a,b\n" + table, "Wave"), {"no column 'Wave'"}));
  EXPECT_TRUE(mentions(refusal("n,a,a\n" + table, "a"), {"several columns are headed 'a'"}));
  EXPECT_TRUE(mentions(refusal("n;nm;counts\n0;800;5\n1;801;6\n2;802;7"),
                       {"1 ('nm', from '800')", "2 ('counts'", "{path: FILE, column: 1}"}));
}

TEST(CurveText, NeverGuessesAtDecimalCommas) {
  for (const char* text :
       {"0,15\n1,25\n2,35", "position\n0,15\n1,25\n2,35", "Sample position\n0,5\n1,4\n2,3",
        "Position, px\n0,5\n1,4\n2,3", "0\n1,5\n2", "1,5e3\n2,5e3\n3,5e3", "0,5 1,5 2,5",
        "0,5,1,5,2,5", "0,1,5\n1,2,5\n2,3,5", "7,5 10\n8,5 20\n9,5 30", "0;1,5\n1;2.5\n2;3,5",
        "0\t987\n1\t1,234\n2\t2,988"}) {
    EXPECT_TRUE(mentions(refusal(text), {"decimal comma"})) << text;
  }
  EXPECT_TRUE(mentions(refusal("7.5\t1,100\n8.5\t1,234\n9.5\t2,988", "1"), {"thousands"}));
  EXPECT_TRUE(mentions(refusal("7,5;1.100\n8,5;1.234\n9,5;2.988", "1"), {"thousands"}));
  EXPECT_TRUE(mentions(refusal("1.007,5;1.100\n1.008,5;1.234\n1.009,5;2.988", "1"), {"thousands"}));
  EXPECT_TRUE(mentions(refusal("7;987\n8;1.234\n9;2.988", "1"), {"line 2", "thousands"}));
  EXPECT_TRUE(mentions(refusal("0;999,5\n1;1.000,5\n2;998,5"), {"line 2", "thousands"}));
  EXPECT_EQ(curve_in("0\t800,125\n1\t800,250\n2\t801,000"), (Curve{800.125, 800.25, 801}));
}

TEST(CurveText, AdviceOnACommaAllowsForThousands) {
  EXPECT_TRUE(mentions(refusal("2,048\n2,049\n2,050"),
                       {"'2,048'", "or a thousands separator", "with no thousands separator"}));
}

TEST(CurveText, AnIndexDoesNotSettleThousands) {
  EXPECT_TRUE(mentions(refusal("0;987\n1;1.234\n2;2.988"), {"line 2", "thousands"}));
}

TEST(CurveText, AWholeRowIsPreferredToFactsThatWouldFitACrop) {
  EXPECT_EQ(parse_curve_text("Gain,4\nRun,7\n5.5,6,7,8", {{4, 2, ""}}).at(0),
            (Curve{5.5, 6, 7, 8}));
}

TEST(CurveText, AChosenColumnIsNeverHalfOfANumber) {
  for (const char* column : {"0", "1"}) {
    EXPECT_TRUE(mentions(refusal("17,25\n-12,05\n15,5", column), {"line 2", "'-12,05'"}));
  }
  EXPECT_TRUE(mentions(refusal("nm,dark\n760,25,9,5\n760,75,8,5\n761,05,7,5", "1"), {"'761,05'"}));
  EXPECT_TRUE(mentions(refusal("0,1,174.5\n1,1,074.5\n2,2,100.0", "1"), {"'1,074.5'"}));
  EXPECT_EQ(curve_in("a,b\n17,025\n12,005\n15,500", "1"), (Curve{25, 5, 500}));
  EXPECT_EQ(curve_in("0,025\n1,005\n2,500", "1"), (Curve{25, 5, 500}));
  EXPECT_EQ(curve_in("7.5,025\n8.5,005\n9.5,500", "1"), (Curve{25, 5, 500}));
  EXPECT_EQ(curve_in("17,0.5\n12,0\n15,50", "1"), (Curve{0.5, 0, 50}));
}

TEST(CurveText, AHeadingMayBeInAMatlabComment) {
  EXPECT_EQ(curve_in("% nm dark\n7.5 1\n8.5 5\n9.5 3", "dark"), (Curve{1, 5, 3}));
  EXPECT_EQ(curve_in("%,nm\n1,7.5\n5,8.5\n3,9.5", "%"), (Curve{1, 5, 3}));
}

TEST(CurveText, NamesWhatIsWrongAndWhere) {
  EXPECT_TRUE(mentions(refusal("NaN\n1\n2"), {"line 1", "NaN"}));
  EXPECT_TRUE(mentions(refusal("# c\r\n1\r\n-inf\r\n2"), {"line 3", "infinite"}));
  EXPECT_TRUE(mentions(refusal("1\n2\nthree"), {"line 3", "'three'"}));
  EXPECT_TRUE(mentions(refusal("one\n2\n3"), {"line 1", "'one'"}));
  EXPECT_TRUE(mentions(refusal("1\n2\n#N/A\n4"), {"line 3", "#N/A"}));
  EXPECT_TRUE(mentions(refusal("#DIV/0!\n2\n3"), {"line 1", "#DIV/0!"}));
  EXPECT_TRUE(mentions(refusal("Number;Value\n0;\n1;\n2;"), {"'Value' is empty"}));
  EXPECT_TRUE(mentions(refusal("0;8 nm\n1;9 nm\n2;10 nm"), {"line 1", "'8 nm'"}));
  EXPECT_TRUE(mentions(refusal("1,2,x,4"), {"line 1", "'x'"}));
  EXPECT_TRUE(mentions(refusal("1;;3"), {"line 1", "''"}));
  EXPECT_TRUE(mentions(refusal("0;1\n1\n2;3"), {"line 2 has 1"}));
  EXPECT_TRUE(mentions(refusal("5\n6\n7\n8"), {"4 values", "frame.samples is 3"}));
  EXPECT_TRUE(mentions(refusal("dark\n5\n6\n7\nlamp\n8\n9\n10"), {"two tables", "2 and 6"}));
  EXPECT_TRUE(mentions(refusal("5,6,7.5\n8,9,10.5"), {"2 rows"}));
  EXPECT_TRUE(mentions(refusal("# only this\n"), {"no numbers"}));
}

TEST(CurveText, RefusesWhatIsPastItsLimits) {
  std::size_t cells = kMaxCurveCells - 1;
  EXPECT_TRUE(mentions(test::error_of([&] { split_cells("1;2", ';', cells); }), {"1048576 cells"}));
  std::string lines = "1\n";
  while (lines.size() <= 2 * kMaxCurveCells) lines += lines;
  EXPECT_TRUE(mentions(refusal(lines), {"1048576 lines"}));
}

/// With a crop, what a bad row leaves of a table may have just the kept number of rows.
TEST(CurveText, ABadCellAnywhereIsNamedEvenIfTheRestWouldFitACrop) {
  std::mt19937 random(1);
  constexpr std::size_t kRows = 9;
  for (const std::string bad : {"N/A", "8O1.5", "#VALUE!", "nan"}) {
    for (std::size_t at = 0; at < kRows; ++at) {
      for (const bool has_index : {false, true}) {
        const std::string separator(1, ",;\t "[random() % 4]);
        std::string text = has_index ? "pixel" + separator + "nm\n" : "nm\n";
        for (std::size_t row = 0; row < kRows; ++row) {
          if (has_index) text += std::to_string(row) + separator;
          text += (row == at ? bad : std::to_string(800 + row) + ".5") + "\n";
        }
        const CurveRequest request{{kRows, std::max(at, kRows - 1 - at), ""}};
        const std::string line = "line " + std::to_string(at + 2) + ":";
        EXPECT_TRUE(mentions(test::error_of([&] { parse_curve_text(text, request); }),
                             {line.c_str(), bad.c_str()}))
            << text;
      }
    }
  }
}

}  // namespace
}  // namespace spectrad::config
