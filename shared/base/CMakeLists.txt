opgrid_library(base
  SOURCES digest.cc error.cc files.cc locations.cc signal.cc text.cc turnstile.cc units.cc
          user_file.cc
  LINKS Boost::headers OpenSSL::Crypto absl::strings absl::time re2::re2)
