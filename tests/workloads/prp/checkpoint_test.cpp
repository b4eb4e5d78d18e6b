#include <filesystem>

#include "support/hash.hpp"
#include "tests/workloads/prp/fixtures.hpp"

namespace hone::test {
namespace {

using mersenne::CheckpointFile;
using mersenne::State;

State state_after(std::int64_t iteration) { return {521, iteration, power_by_gmp(521, iteration)}; }

/// With a checksum that fits the change.
std::string rewritten(const std::string& from, const std::string& to) {
  std::string bytes = replaced(mersenne::encode_checkpoint(state_after(100)), from, to);
  bytes.resize(bytes.size() - 32);
  return bytes + detail::hash(std::as_bytes(std::span(bytes)));
}

TEST_SUITE("host") {
  TEST_CASE("the sample of version 1 reads, and is what is written today") {
    const std::string path = HONE_SOURCE_DIR "/tests/released/formats/prp-v1.checkpoint";
    const State state = state_in(path);
    CHECK(state.exponent == 521);
    CHECK(state.iteration == 100);
    CHECK(state.residue == power_by_gmp(521, 100));
    CHECK(mersenne::encode_checkpoint(state) == read_text(path));
  }

  TEST_CASE("a checkpoint with any bit flipped, or cut anywhere, is damaged") {
    const std::string whole = mersenne::encode_checkpoint(state_after(100));
    const auto is_damaged = [](const std::string& bytes) {
      return std::holds_alternative<std::string>(mersenne::decode_checkpoint(bytes));
    };
    for (std::size_t i = 0; i < 8 * whole.size(); ++i) {
      std::string bytes = whole;
      bytes[i / 8] = static_cast<char>(bytes[i / 8] ^ 1 << i % 8);
      CHECK(is_damaged(bytes));
      CHECK(is_damaged(whole.substr(0, i / 8)));
    }
    CHECK(is_damaged(rewritten("exponent 521", "exponent 607")));
    CHECK(is_damaged(rewritten("exponent 521", "exponent 513")));
    CHECK(is_damaged(rewritten("iteration 100", "iteration -1")));
  }

  TEST_CASE("a damaged checkpoint does not push out the good one before it") {
    const TempFolder folder;
    const std::string path = folder / "deep/state";
    CheckpointFile file(path, [](const std::string&) {});
    CHECK_FALSE(file.load(521));
    file.save(state_after(1));
    file.save(state_after(2));
    CHECK(file.load(521)->iteration == 2);
    write_text(path, "");
    CHECK(file.load(521)->iteration == 1);
    file.save(state_after(3));
    CHECK(state_in(path + ".previous").iteration == 1);
    // As after a crash between the two renames of a save.
    std::filesystem::remove(path);
    CHECK(file.load(521)->iteration == 1);
  }

  TEST_CASE("a save keeps the mode and the links, and takes the place of no other stored file") {
    namespace fs = std::filesystem;
    const TempFolder folder;
    fs::create_symlink("second", folder / "first");
    fs::create_symlink("state", folder / "second");
    CheckpointFile file(folder / "first", {});
    file.save(state_after(1));
    fs::permissions(folder / "state", fs::perms::owner_all);
    file.save(state_after(2));
    CHECK(fs::is_symlink(folder / "second"));
    CHECK(fs::status(folder / "state").permissions() == fs::perms::owner_all);
    CHECK(state_in(folder / "state.previous").iteration == 1);

    write_text(folder / "state.previous", R"({"format": "hone-journal", "version": 1})");
    check_holds(message_of<UsageError>([&] { CheckpointFile(folder / "state", {}); }),
                "state.previous: is a hone-journal file");
  }

  TEST_CASE("a file that cannot be used is refused with the reason, and left alone") {
    const TempFolder folder;
    const auto refusal = [&](const std::string& bytes) {
      write_text(folder / "state", bytes);
      std::string message =
          message_of<UsageError>([&] { CheckpointFile(folder / "state", {}).load(607); });
      CHECK(read_text(folder / "state") == bytes);
      return message;
    };
    check_holds(refusal("my notes\n"), "state: is damaged: it does not start as a checkpoint does");
    check_holds(refusal(rewritten("checkpoint 1", "checkpoint 2")),
                "state: it is a checkpoint of version 2");
    check_holds(refusal(mersenne::encode_checkpoint(state_after(1))), "of exponent 521, not 607");
    check_holds(message_of<UsageError>([&] { CheckpointFile(folder / "state/below", {}); }),
                "cannot be written");
  }
}

}  // namespace
}  // namespace hone::test
