#pragma once

#include "support/files.hpp"
#include "tests/tuner/console.hpp"

namespace hone::test {

/// A headless Chromium with one page, driven through the DevTools protocol over a pipe. It resolves
/// no host name. If there is no Chromium, the test program reports itself skipped.
class Browser {
 public:
  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  /// Opens a file, waits until it is drawn, and returns the seconds that this took.
  double open(const std::string& path);
  /// The value of a JavaScript expression.
  Document evaluate(const std::string& expression);
  /// The text of each element that the selector finds.
  std::vector<std::string> texts(const std::string& selector);
  /// With the mouse, on the first such element that has this text, or any text if it is empty.
  void click(const std::string& selector, const std::string& text = "");
  /// Replaces the text of a field.
  void type(const std::string& selector, const std::string& text);
  void choose(const std::string& selector, const std::string& option);
  /// Clicks, and returns the file that the page saves.
  std::string download(const std::string& selector);
  Document call(const std::string& method, const Document& parameters = Document::object());

  /// Since the last `open`: console messages and exceptions; and the addresses that the
  /// page asked for, besides its own.
  std::vector<std::string> complaints, requests;

 private:
  Document receive();

  TempFolder folder_;
  detail::Descriptor channel_;
  int process_ = -1, last_id_ = 0;
  std::string session_, unread_, address_;
};

}  // namespace hone::test
