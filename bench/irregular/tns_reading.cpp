// The speed and memory of read_tns, and the time of sort_into_fibres, on unsorted tensors of order
// 3 with f32 values. Each size is written to the temporary folder and read in a new process.
//
//   tns_reading [NONZEROS]...      by default 1000000 and 10000000

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "hone/ttm.hpp"

namespace {

void write_tensor(const std::string& path, std::int64_t nonzeros) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  std::array<char, 128> line;
  for (std::int64_t i = 0; i < nonzeros; ++i) {
    char* next = line.data();
    for (const std::uint64_t size : {12'092, 9'184, 28'818}) {
      next = std::to_chars(next, next + 20, 1 + hone::random_bits(size, i) % size).ptr;
      *next++ = ' ';
    }
    const double value = double(hone::random_bits(0, i) % 10'000'000) / 1e6;
    next = std::to_chars(next, next + 20, value, std::chars_format::fixed, 6).ptr;
    *next++ = '\n';
    file.write(line.data(), next - line.data());
  }
}

struct Usage {
  double wall = 0, cpu = 0, peak_bytes = 0;

  static Usage now() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](timeval time) {
      return double(time.tv_sec) + double(time.tv_usec) / 1e6;
    };
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now().time_since_epoch();
    return {wall.count(), seconds(usage.ru_utime) + seconds(usage.ru_stime),
            1024 * double(usage.ru_maxrss)};
  }
};

void measure(const std::string& path) {
  const Usage start = Usage::now();
  const auto tensor = hone::read_tns<float>(path);
  const Usage read = Usage::now();
  const auto fibres = hone::sort_into_fibres(tensor, 2);
  const Usage sorted = Usage::now();
  const double file_bytes = double(std::filesystem::file_size(path));
  const double stored_bytes = 4 * double(tensor.indices.size() + tensor.values.size());
  fmt::print("{:10} {:8.0f} {:7.3f} {:7.3f} {:6.0f} {:10.0f} {:14.2f} {:7.3f} {:10}\n",
             tensor.values.size(), file_bytes / 1e6, read.wall - start.wall, read.cpu - start.cpu,
             file_bytes / 1e6 / (read.wall - start.wall), stored_bytes / 1e6,
             read.peak_bytes / stored_bytes, sorted.wall - read.wall, fibres.count());
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> sizes(argv + 1, argv + argc);
  if (sizes.empty()) sizes = {"1000000", "10000000"};
  const std::string path =
      std::filesystem::temp_directory_path() / fmt::format("hone-bench-{}.tns", getpid());
  fmt::print(
      " non-zeros  file MB  read s   CPU s   MB/s  stored MB  peak / stored  sort s     fibres\n");
  int status = 0;
  for (const std::string& size : sizes) {
    write_tensor(path, std::stoll(size));
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
      measure(path);
      return 0;
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) status = 1;
    std::filesystem::remove(path);
    if (status != 0) break;
  }
  return status == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
