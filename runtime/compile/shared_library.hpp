#pragma once

#include <dlfcn.h>

#include <string>

#include "hone/dsl/error.hpp"

namespace hone::detail {

/// A function of a library that was opened at run time.
template <class Signature>
class Symbol;

template <class Result, class... Arguments>
class Symbol<Result(Arguments...)> {
 public:
  Symbol(void* library, const char* symbol)
      : name(symbol),
        function_(reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, symbol))) {
    if (function_ == nullptr) {
      throw DeviceError(std::string("the installed CUDA is too old: it lacks ") + symbol);
    }
  }

  Result operator()(Arguments... arguments) const { return function_(arguments...); }

  const char* const name;

 private:
  Result (*function_)(Arguments...);
};

}  // namespace hone::detail
