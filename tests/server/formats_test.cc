#include "server/engine/formats/csv.h"
#include "server/engine/formats/matrix_csv.h"
#include "server/engine/formats/nfg.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Returns the payoffs in the order of a .nfg file.
std::vector<double> FlattenPayoffs(const absl::StatusOr<Table>& table) {
  EXPECT_EQ(table.status(), absl::OkStatus());
  std::vector<double> payoffs;
  for (Index p = 0; table.ok() && p < table->profile_count(); ++p) {
    for (int i = 0; i < table->player_count(); ++i) payoffs.push_back(table->payoff(i, p));
  }
  return payoffs;
}

absl::StatusOr<Table> ParseNfgText(const std::string& text) { return ReadNfg({"g.nfg", text}); }
absl::StatusOr<Table> ParseMatrixText(const std::string& text) {
  return ReadMatrixCsv({"g.csv", text}, nullptr);
}
std::string GetTableError(const absl::StatusOr<Table>& table) {
  return std::string(table.status().message());
}

TEST(Nfg, AcceptsEveryCombinationOfHeaderAndBodyFormat) {
  for (const std::string header : {"{ 3 1 }", "{ { \"a\" \"\" \"a\" }\r\n{\"x\"}} \"a\nnote\""}) {
    for (const std::string body :
         {"5/2 .5 0 0 -1e-6 7", R"({ {"" -1e-6, 7} {"\"}" 5/2 .5,} } 2 0 1)"}) {
      EXPECT_THAT(FlattenPayoffs(
                      ParseNfgText("\xEF\xBB\xBFNFG 1 R \"t\" { \"p\" \"q\" } " + header + body)),
                  ElementsAre(2.5, 0.5, 0, 0, -1e-6, 7));
    }
  }
}

TEST(Nfg, TheFirstPlayerVariesFastest) {
  const Table table =
      ParseNfgText(R"(NFG 1 D "a \"b\"" {"" ""} {2 3} 1 2 3 4 5 6 7 8 9 10 11 12)").value();
  EXPECT_EQ(table.title(), "a \"b\"");
  EXPECT_THAT(std::vector(table.rows(0).begin(), table.rows(0).end()),
              ElementsAre(1, 3, 5, 7, 9, 11));
  EXPECT_THAT(std::vector(table.rows(1).begin(), table.rows(1).end()),
              ElementsAre(2, 6, 10, 4, 8, 12));
}

TEST(Nfg, ErrorsNameTheLineAndCause) {
  const std::string header = "NFG 1 R \"\" {\"a\" \"b\"}\n";
  EXPECT_EQ(
      GetTableError(ParseNfgText(header + "{2 1}\n1 2 3\n\n")),
      "g.nfg:3: expected payoff 4 of 4 in the table, found the end of the file; is it truncated?");
  EXPECT_THAT(GetTableError(ParseNfgText(header + "{1 1}\n1 2\n3")),
              HasSubstr("g.nfg:4: expected the end of the file after the table"));
  EXPECT_THAT(GetTableError(ParseNfgText(header + "{1 1}\n1 1/0")),
              HasSubstr("g.nfg:3: the payoff '1/0' must be a finite"));
  EXPECT_THAT(GetTableError(ParseNfgText(header + "{1 1} nan 1")), HasSubstr("must be a finite"));
  EXPECT_THAT(GetTableError(ParseNfgText(header + "{1 1} {{\"\" 1 2}} 2")),
              HasSubstr("an outcome number (at most 1)"));
  EXPECT_THAT(GetTableError(ParseNfgText(header + "{99999 99999}")),
              HasSubstr("would exceed the limit"));
  EXPECT_THAT(GetTableError(ParseNfgText("EFG 2 R")), HasSubstr("starts with NFG 1 R"));
}

TEST(Nfg, RejectsEveryTruncation) {
  const std::string text =
      R"(NFG 1 R "t" {"a" "b"} {{"x" "y"} {"z"}} "" {{"" 1, 2} {"" 3, 4}} 1 2)";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(ParseNfgText(text.substr(0, size)).ok()) << size;
  }
}

TEST(MatrixCsv, ReadsSpreadsheetExports) {
  for (const char* text :
       {"1.5,2\n3,-4\n", "\uFEFF1.5,2\r\n3,-4", "1.5;2\n3;-4\n", "1,5;2\n3;-4\n", "1.5\t2\n3\t-4\n",
        "My game,\n\n1.5,2\n,\n3,-4\n\n", "sep=;\n1.5;2\n3;-4", ",L,R\nU,1.5,2\nD,3,-4",
        "L,R\n1.5,2\n3,-4", ",0,1\n0,1.5,2\n1,3,-4", ",,\n,\"1.5\", 2 ,\n,3,-4,"}) {
    EXPECT_THAT(FlattenPayoffs(ParseMatrixText(text)), ElementsAre(1.5, -1.5, 3, -3, 2, -2, -4, 4))
        << text;
  }
}

TEST(MatrixCsv, ReadsPairsLabelsAndASecondFile) {
  const auto pairs = ParseMatrixText("x,L,R\nU,\"3,1\",0 5\nD,\"(5, 0)\",1|2");
  EXPECT_THAT(FlattenPayoffs(pairs), ElementsAre(3, 1, 5, 0, 0, 5, 1, 2));
  EXPECT_THAT(pairs->roles()[0].labels, ElementsAre("U", "D"));
  EXPECT_THAT(pairs->roles()[1].labels, ElementsAre("L", "R"));
  const InputFile columns{"h.csv", "3,4"};
  EXPECT_THAT(FlattenPayoffs(ReadMatrixCsv({"g.csv", "1,2"}, &columns)), ElementsAre(1, 3, 2, 4));
}

TEST(MatrixCsv, RejectsAmbiguousOrMalformedInput) {
  EXPECT_THAT(GetTableError(ParseMatrixText("3,3;0,5\n5,0;1,1")),
              HasSubstr("g.csv:1: '0,5' could be a pair"));
  EXPECT_THAT(GetTableError(ParseMatrixText("1,2\n3,4\n\n5,6\n7,8")),
              HasSubstr("g.csv:4: a blank row splits"));
  EXPECT_THAT(GetTableError(ParseMatrixText("1,2\r\n\r\n3")),
              HasSubstr("g.csv:3: this row has 1 cell"));
  EXPECT_THAT(GetTableError(ParseMatrixText("1,2\n3,inf")),
              HasSubstr("g.csv:2: column 2: 'inf' must be a finite"));
  EXPECT_THAT(GetTableError(ParseMatrixText("1,2\nx,4")),
              HasSubstr("column 1: 'x' is not a payoff"));
  EXPECT_THAT(GetTableError(ParseMatrixText("1,\"2,5\"")), HasSubstr("holds 2 payoffs"));
  EXPECT_THAT(GetTableError(ParseMatrixText("\"1,000\",\"2,000\"")),
              HasSubstr("thousands separator"));
  EXPECT_THAT(GetTableError(ParseMatrixText(",-1.5,7\n1.5,0,-1\n-2,1,0")),
              HasSubstr("g.csv:1: the first cell is empty"));
  EXPECT_THAT(GetTableError(ParseMatrixText("a,1,2\nb,3,4\nTotal,4,6")),
              HasSubstr("g.csv:3: 'Total' looks like"));
  EXPECT_THAT(GetTableError(ParseMatrixText("")), HasSubstr("holds no payoffs"));
}

TEST(MatrixCsv, RejectsPairsSplitAcrossTwoCells) {
  for (const char* text :
       {",C,D\nC,3,3,0,5\nD,5,0,1,1", ",C,,D,\nC,3,3,0,5\nD,5,0,1,1", "x,C,D\nC,3,3,0,5\nD,5,0,1,1",
        "C,D\n3,3,0,5\n5,0,1,1", ",C,D\nC,3;3,0;5\nD,5;0,1;1"}) {
    EXPECT_THAT(GetTableError(ParseMatrixText(text)), HasSubstr("g.csv:1: these labels do not fit"))
        << text;
  }
  EXPECT_THAT(GetTableError(ParseMatrixText("3 0\n5 1")),
              HasSubstr("g.csv:1: '3 0' could be two cells"));
  EXPECT_THAT(FlattenPayoffs(ParseMatrixText("U,3 0\nD,5 1")), ElementsAre(3, 0, 5, 1));
}

TEST(MatrixCsv, ARowOfInvalidPayoffsIsNotAHeading) {
  EXPECT_THAT(GetTableError(ParseMatrixText(",C,D\nC,(3),(4)\nD,5,1")),
              HasSubstr("g.csv:2: column 2: '(3)' is not"));
  EXPECT_THAT(GetTableError(ParseMatrixText(",C,D\nC,3%,0%\nD,5,1")),
              HasSubstr("g.csv:2: column 2: '3%' is not"));
  EXPECT_THAT(ParseMatrixText("Taxes\n,10%,20%\nC,3,0")->roles()[1].labels,
              ElementsAre("10%", "20%"));
}

TEST(EscapeCsvCell, EscapesFormulasAndQuotes) {
  EXPECT_EQ(EscapeCsvCell("=1+1"), "'=1+1");
  EXPECT_EQ(EscapeCsvCell("a,\"b\""), "\"a,\"\"b\"\"\"");
}

}  // namespace
}  // namespace hannan
