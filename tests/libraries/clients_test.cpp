// Live clients of Asio, libcurl and SQLite. Each is one finding, at the user's own name for it.
#include <curl/curl.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <memory>

#include "support/reports.hpp"

namespace shipscan::test {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

TEST(Asio, SocketsStreamsAndTheirLoopAreNamed) {
  struct Client {
    asio::io_context loop;
    tcp::acceptor server{loop, {asio::ip::address_v4::loopback(), 0}};
    std::shared_ptr<tcp::socket> socket = std::make_shared<tcp::socket>(loop);
    asio::ssl::context settings{asio::ssl::context::tls_client};
    asio::ssl::stream<tcp::socket> stream{loop, settings};
    tcp::endpoint address = server.local_endpoint();
  } client;
  client.socket->connect(client.address);
  EXPECT_EQ(findings(client),
            "thread Client.loop; socket Client.server; socket Client.socket; tls-context Client.settings; "
            "tls-context Client.stream");
}

// CURL is a typedef of void, and a template argument keeps no typedef.
TEST(Curl, AHandleIsNamedHoweverItIsHeld) {
  struct Downloader {
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owned{curl_easy_init(), curl_easy_cleanup};
    CURL* raw = owned.get();
    CURL* unset = nullptr;
  } const downloader;
  EXPECT_EQ(findings(downloader), "opaque-pointer Downloader.owned; connection Downloader.raw");
}

TEST(Sqlite, ADatabaseAndItsStatementsAreConnections) {
  sqlite3* opened = nullptr;
  ASSERT_EQ(sqlite3_open(":memory:", &opened), SQLITE_OK);
  const std::shared_ptr<sqlite3> database(opened, sqlite3_close);
  sqlite3_stmt* query = nullptr;
  ASSERT_EQ(sqlite3_prepare_v2(opened, "select 1", -1, &query, nullptr), SQLITE_OK);
  EXPECT_EQ(findings([database, query] { return database && query != nullptr; }),
            "connection task.database; connection task.query");
  sqlite3_finalize(query);
}

}  // namespace
}  // namespace shipscan::test
