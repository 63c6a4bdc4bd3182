opgrid_library(base
  SOURCES digest.cc error.cc files.cc locations.cc signal.cc text.cc turnstile.cc units.cc
          user_file.cc
  LINKS absl::strings absl::time Boost::headers OpenSSL::Crypto re2::re2)
