// Downloads files from one folder of an HTTPS server.
#pragma once

#include <openssl/ssl.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>

class HttpsClient {
 public:
  /// `folder` is like "https://host:8443/fashion".
  explicit HttpsClient(std::string folder) : folder_(std::move(folder)) {
    SSL_CTX_set_default_verify_paths(context_.get());
    SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
  }

  void download(const std::string& name, const std::filesystem::path& to) const {
    const std::string url = folder_ + "/" + name;
    const std::size_t start = std::string("https://").size();
    if (!url.starts_with("https://")) throw std::runtime_error(to.string() + " is missing, and no --mirror is named");
    const std::string server = url.substr(start, url.find('/', start) - start);
    const std::string host = server.substr(0, server.find(':'));

    const std::unique_ptr<BIO, void (*)(BIO*)> connection(BIO_new_ssl_connect(context_.get()), BIO_free_all);
    SSL* session = nullptr;
    BIO_get_ssl(connection.get(), &session);
    SSL_set_tlsext_host_name(session, host.c_str());
    X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host.c_str(), 0);
    BIO_set_conn_hostname(connection.get(), (server == host ? host + ":443" : server).c_str());
    const std::string request =
        "GET " + url.substr(start + server.size()) + " HTTP/1.0\r\nHost: " + server + "\r\n\r\n";
    BIO_puts(connection.get(), request.c_str());

    std::string reply;
    std::array<char, 65536> buffer{};
    for (std::size_t size = 0; BIO_read_ex(connection.get(), buffer.data(), buffer.size(), &size) == 1;) {
      reply.append(buffer.data(), size);
    }
    const std::size_t body = reply.find("\r\n\r\n");
    if (body == std::string::npos || reply.compare(reply.find(' '), 4, " 200") != 0) {
      throw std::runtime_error("cannot download " + url);
    }
    std::filesystem::create_directories(to.parent_path());
    std::ofstream(to, std::ios::binary) << std::string_view(reply).substr(body + 4);
  }

 private:
  std::string folder_;
  std::shared_ptr<SSL_CTX> context_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
};
