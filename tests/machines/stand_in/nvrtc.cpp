// A stand-in for libnvrtc.so.STAND_IN_MAJOR. Whatever it is given, its image is "stand-in", its
// version and the target. With STAND_IN_CRASH set, it crashes instead.

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

// No real NVRTC that hone takes knows sm_35, so the tests see the same whatever is installed.
constexpr std::array architectures =
    STAND_IN_MAJOR == 12 ? std::array{35, 70, 80, 90} : std::array{75, 80, 90, 100};
constexpr int minor_version = STAND_IN_MAJOR == 12 ? 4 : 1;

int size_of(const std::string& text, std::size_t* size) { return *size = text.size() + 1, 0; }
int fetch(const std::string& text, char* to) {
  return std::copy_n(text.c_str(), text.size() + 1, to), 0;
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  return *major = STAND_IN_MAJOR, *minor = minor_version, 0;
}
const char* nvrtcGetErrorString(int) { return "refused"; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = architectures.size(), 0; }
int nvrtcGetSupportedArchs(int* all) { return std::ranges::copy(architectures, all), 0; }
int nvrtcCreateProgram(std::string** image) { return *image = new std::string, 0; }
int nvrtcDestroyProgram(std::string** image) { return delete *image, 0; }

int nvrtcCompileProgram(std::string* image, int count, const char* const* options) {
  if (const char* signal = std::getenv("STAND_IN_CRASH")) std::raise(std::atoi(signal));
  *image = "stand-in " + std::to_string(STAND_IN_MAJOR);
  for (int i = 0; i < count; ++i) {
    if (const std::string option = options[i]; option.starts_with("--gpu-architecture"))
      *image += " " + option.substr(option.find('=') + 1);
  }
  return 0;
}

int nvrtcGetProgramLogSize(std::string*, std::size_t* size) { return size_of("", size); }
int nvrtcGetProgramLog(std::string*, char* to) { return fetch("", to); }
int nvrtcGetCUBINSize(std::string* image, std::size_t* size) { return size_of(*image, size); }
int nvrtcGetCUBIN(std::string* image, char* to) { return fetch(*image, to); }
int nvrtcGetPTXSize(std::string* image, std::size_t* size) { return size_of(*image, size); }
int nvrtcGetPTX(std::string* image, char* to) { return fetch(*image, to); }
int nvrtcAddNameExpression() { return 0; }
int nvrtcGetLoweredName() { return 1; }

}  // extern "C"
