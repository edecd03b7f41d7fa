#include "server/service/web/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "server/service/matches/access_control.h"

namespace hannan {
namespace {

// Formats an address as the host of a URL: IPv6 is in brackets.
std::string FormatIpAddress(int family, const void* bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, bytes, text.data(), text.size());
  return family == AF_INET ? text.data() : "[" + std::string(text.data()) + "]";
}

// Returns the interface of the default route, or "" if there is none.
std::string FindDefaultInterface() {
  std::ifstream routes("/proc/net/route");
  for (std::string name, destination, rest; std::getline(routes >> name >> destination, rest);) {
    if (destination == "00000000") return name;
  }
  return "";
}

// Prefers IPv4 to IPv6, and the default route's interface to others, such as container bridges.
std::string FindLocalIpAddress(bool allow_ipv6) {
  ifaddrs* interfaces = nullptr;
  getifaddrs(&interfaces);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(interfaces, freeifaddrs);
  const std::string default_interface = FindDefaultInterface();
  std::pair<int, std::string> best = {0, "127.0.0.1"};
  for (const ifaddrs* i = interfaces; i != nullptr; i = i->ifa_next) {
    if (i->ifa_addr == nullptr || (i->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    const int family = i->ifa_addr->sa_family;
    const int priority = (family == AF_INET ? 3 : 1) + (i->ifa_name == default_interface ? 1 : 0);
    if (priority <= best.first) continue;
    if (family == AF_INET) {
      best = {priority,
              FormatIpAddress(family, &reinterpret_cast<sockaddr_in*>(i->ifa_addr)->sin_addr)};
    } else if (family == AF_INET6 && allow_ipv6) {
      const in6_addr* ipv6_address = &reinterpret_cast<sockaddr_in6*>(i->ifa_addr)->sin6_addr;
      if (!IN6_IS_ADDR_LINKLOCAL(ipv6_address)) {
        best = {priority, FormatIpAddress(family, ipv6_address)};
      }
    }
  }
  return best.second;
}

// Returns the hosts in the certificate's order, with this machine's name replacing a wildcard.
std::vector<std::string> ReadCertificateHosts(const Path& certificate_path) {
  const std::unique_ptr<BIO, int (*)(BIO*)> file(BIO_new_file(certificate_path.c_str(), "r"),
                                                 BIO_free);
  const std::unique_ptr<X509, void (*)(X509*)> x509(
      file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr, X509_free);
  if (!x509) return {};
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(x509.get(), NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  std::vector<std::string> hosts;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    int type = 0;
    const auto* value = static_cast<const ASN1_STRING*>(
        GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), i), &type));
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const unsigned char* bytes = ASN1_STRING_get0_data(value);
    const int size = ASN1_STRING_length(value);
    if (type == GEN_DNS) {
      hosts.emplace_back(bytes, bytes + size);
    } else if (size == 4 || size == 16) {
      hosts.push_back(FormatIpAddress(size == 4 ? AF_INET : AF_INET6, bytes));
    }
  }
  std::array<char, 256> text{};
  if (hosts.empty() && X509_NAME_get_text_by_NID(X509_get_subject_name(x509.get()), NID_commonName,
                                                 text.data(), text.size()) > 0) {
    hosts.emplace_back(text.data());
  }
  gethostname(text.data(), text.size() - 1);
  const std::string hostname = text.data();
  for (std::string& host : hosts) {
    if (host.starts_with("*.")) host.replace(0, 1, hostname.substr(0, hostname.find('.')));
  }
  return hosts;
}

}  // namespace

std::string ResolvePublicAddress(const std::string& address, const Path& certificate_path) {
  const std::string host = address.substr(0, address.rfind(':'));
  const std::string port = address.substr(host.size());
  const auto certificate_hosts = certificate_path.empty() ? std::vector<std::string>()
                                                          : ReadCertificateHosts(certificate_path);
  if (std::ranges::contains(certificate_hosts, host)) return address;
  for (const std::string& name : certificate_hosts) {
    if (IsLoopback(name + port) == IsLoopback(address)) return name + port;
  }
  if (host != "0.0.0.0" && host != "[::]") return address;
  if (!certificate_hosts.empty()) return certificate_hosts.front() + port;
  const char* public_host = std::getenv("HANNAN_PUBLIC_HOST");
  return (public_host != nullptr && *public_host != '\0' ? public_host
                                                         : FindLocalIpAddress(host == "[::]")) +
         port;
}

}  // namespace hannan
