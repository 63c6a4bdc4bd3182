opgrid_library(LINKS absl::strings absl::time Boost::headers OpenSSL::Crypto re2::re2)
