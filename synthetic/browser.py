"""A headless Chromium that stays off the network, for tests and benchmarks to press keys in."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

IS_INSTALLED = bool(shutil.which("chromium") and shutil.which("chromedriver"))
PATIENCE = 120
"""Seconds. Only a failure waits this long."""
_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking"
    " disable-component-update disable-sync disable-dev-shm-usage no-proxy-server"
    " disable-smooth-scrolling window-size=1400,900"
)


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in _FLAGS.split() + ["no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        # Given the driver's path, Selenium downloads and reports nothing.
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def open(self, address):
        """Load afresh, even if only the fragment differs."""
        self.get("about:blank")
        self.get(address)

    def one(self, selector):
        return self.find_element("css selector", selector)

    def value(self, expression):
        return self.execute_script(f"return {expression}")

    def text(self, selector):
        return self.execute_script(
            "return document.querySelector(arguments[0]).innerText", selector
        )

    def press(self, *keys):
        webdriver.ActionChains(self, duration=0).send_keys(*keys).perform()

    def wait_until(self, condition):
        """`condition` is a function, or an expression in JavaScript."""
        check = condition if callable(condition) else lambda: self.value(condition)
        WebDriverWait(self, PATIENCE, 0.05).until(lambda _: check(), f"Never true: {condition}")

    def wait_for_text(self, selector, text):
        self.wait_until(lambda: text in self.text(selector))

    def script_errors(self):
        """Since the last call. A refused request is no error of the script."""
        return [entry for entry in self.get_log("browser") if entry["source"] != "network"]


@contextmanager
def labelling_server(*words):
    """Yield the process of `group-behavior label`, and the address that it prints."""
    command = [sys.executable, "-m", "group_training.cli", "label", "--no-browser"]
    with subprocess.Popen(
        [*command, *map(str, words)], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()
