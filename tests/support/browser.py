"""Headless Chromium, from the system's packages. Nothing is downloaded."""

import shutil

from selenium import webdriver

from support.dependencies import missing


def start_browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        missing("Chromium with chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    # Chromium's sandbox refuses root, which is what containers run as.
    for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    # Each test of TLS makes a certificate of its own.
    options.accept_insecure_certs = True
    options.add_argument("--window-size=1400,1100")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(executable_path=driver))
