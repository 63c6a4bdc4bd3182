"""An HTML report in a browser."""

from urllib.parse import urlencode

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, reports, **choice):
        self.browser.get("about:blank")
        self.browser.get(f"{reports.page}#{urlencode(choice)}")
        assert not self.all("#no-script")

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def rows(self):
        return self.texts(".row:not(.nested) .label b")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
