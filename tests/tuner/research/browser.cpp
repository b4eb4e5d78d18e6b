#include "tests/tuner/research/browser.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/text.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

constexpr int patience_ms = 120'000;

std::string literal(const std::string& text) { return Document(text).dump(); }

}  // namespace

Browser::Browser() {
  const std::string program(detail::trim(
      shell("command -v chromium || command -v chromium-browser || command -v google-chrome").out));
  if (program.empty()) skip("there is no Chromium");
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  channel_ = detail::Descriptor(ends[0]);
  const detail::Descriptor theirs(ends[1]);

  // Its sandbox does not start as root or in a container, and it opens only the tests' own pages.
  std::vector<std::string> words{program,
                                 "--headless",
                                 "--no-sandbox",
                                 "--disable-gpu",
                                 "--remote-debugging-pipe",
                                 "--disable-dev-shm-usage",
                                 "--disable-background-networking",
                                 "--no-proxy-server",
                                 "--host-resolver-rules=MAP * ~NOTFOUND",
                                 "--window-size=1280,900",
                                 "--user-data-dir=" + folder_ / "profile",
                                 "about:blank"};
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int pipe : {3, 4}) posix_spawn_file_actions_adddup2(&actions, theirs.get(), pipe);
  posix_spawn_file_actions_addopen(&actions, 2, (folder_ / "log").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  const int error = posix_spawn(&process_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(error == 0);

  call("Browser.setDownloadBehavior",
       {{"behavior", "allowAndName"}, {"downloadPath", folder_.path()}, {"eventsEnabled", true}});
  const Document page = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
  session_ = call("Target.attachToTarget", {{"targetId", page}, {"flatten", true}})["sessionId"];
  for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
}

Browser::~Browser() {
  // It ends, with its helper processes, when its pipe closes.
  channel_ = detail::Descriptor();
  waitpid(process_, nullptr, 0);
}

Document Browser::receive() {
  while (unread_.find('\0') == std::string::npos) {
    pollfd waiting{channel_.get(), POLLIN, 0};
    std::array<char, 65536> chunk{};
    const ssize_t got =
        poll(&waiting, 1, patience_ms) > 0 ? read(channel_.get(), chunk.data(), chunk.size()) : 0;
    if (got <= 0) FAIL("Chromium does not answer: ", read_text(folder_ / "log"));
    unread_.append(chunk.data(), got);
  }
  Document message = Document::parse(unread_.c_str());
  unread_.erase(0, unread_.find('\0') + 1);
  const std::string event = message.value("method", "");
  if (event == "Runtime.consoleAPICalled" || event == "Runtime.exceptionThrown" ||
      event == "Log.entryAdded") {
    complaints.push_back(message.dump());
  }
  if (event == "Network.requestWillBeSent") {
    const std::string address = message["params"]["request"]["url"];
    if (address != address_ && address != "data:,") requests.push_back(address);
  }
  return message;
}

Document Browser::call(const std::string& method, const Document& parameters) {
  Document request{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request["sessionId"] = session_;
  REQUIRE(detail::write_all(channel_.get(), request.dump() + '\0'));
  Document reply = receive();
  while (reply.value("id", 0) != last_id_) reply = receive();
  if (!reply.contains("result")) FAIL(method, ": ", reply.dump());
  return reply["result"];
}

double Browser::open(const std::string& path) {
  complaints.clear();
  requests.clear();
  address_ = "file://" + path;
  call("Page.navigate", {{"url", address_}});
  while (receive().value("method", "") != "Page.loadEventFired") continue;
  return evaluate(
      "new Promise(done => requestAnimationFrame(() => requestAnimationFrame("
      "() => done(performance.now() / 1000))))");
}

Document Browser::evaluate(const std::string& expression) {
  Document reply =
      call("Runtime.evaluate",
           {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (reply.contains("exceptionDetails")) FAIL(expression, ": ", reply.dump());
  return reply["result"]["value"];
}

std::vector<std::string> Browser::texts(const std::string& selector) {
  return evaluate("[...document.querySelectorAll(" + literal(selector) +
                  ")].map(e => e.textContent)");
}

void Browser::click(const std::string& selector, const std::string& text) {
  Document event =
      evaluate("{ const e = [...document.querySelectorAll(" + literal(selector) +
               ")].find(e => ['', e.textContent].includes(" + literal(text) +
               ")); e.scrollIntoView({block: 'center', inline: 'center'});"
               "const r = e.getBoundingClientRect();"
               "({x: r.x + r.width / 2, y: r.y + r.height / 2, button: 'left', clickCount: 1}) }");
  for (const char* kind : {"mousePressed", "mouseReleased"}) {
    event["type"] = kind;
    call("Input.dispatchMouseEvent", event);
  }
}

void Browser::type(const std::string& selector, const std::string& text) {
  evaluate("{ const e = document.querySelector(" + literal(selector) +
           "); e.focus(); e.select() }");
  call("Input.insertText", {{"text", text}});
}

void Browser::choose(const std::string& selector, const std::string& option) {
  evaluate("{ const e = document.querySelector(" + literal(selector) +
           "); e.value = " + literal(option) + "; e.dispatchEvent(new Event('change')) }");
}

std::string Browser::download(const std::string& selector) {
  // From a timer, so that no event of the download comes ahead of the reply.
  evaluate("setTimeout(() => document.querySelector(" + literal(selector) + ").click(), 50)");
  while (true) {
    Document message = receive();
    if (message["method"] == "Browser.downloadProgress" &&
        message["params"]["state"] == "completed")
      return read_text(folder_ / message["params"]["guid"].get<std::string>());
  }
}

}  // namespace hone::test
