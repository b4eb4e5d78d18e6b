#pragma once

#include <stdexcept>

namespace hone {

/// The base of every exception that hone throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for something invalid: an unknown name, a bad size, a bad input file.
/// The command line exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A kernel broke a rule of the DSL. The message starts with the user's file and line.
class TraceError : public Error {
 public:
  using Error::Error;
};

/// A device's compiler refused a kernel, or there is no compiler. The message holds the log.
class CompileError : public Error {
 public:
  using Error::Error;
};

/// A driver call failed, or a plan needs more than the device has.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// An output differs from the reference by more than the tolerance.
class WrongResult : public Error {
 public:
  using Error::Error;
};

/// A strict lookup found no config that was tuned for this very device and problem.
class NotTuned : public Error {
 public:
  using Error::Error;
};

/// A bug in hone itself.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace hone
