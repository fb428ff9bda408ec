"""Headless Firefox, with everything that would call out switched off. Pages are opened from files."""

import os
import sys

from selenium import webdriver

PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}


def start_firefox(home, dark=False):
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true", no_proxy="localhost,127.0.0.1")
    options = webdriver.FirefoxOptions()
    options.binary_location = f"{sys.prefix}/bin/FirefoxApp/firefox"
    options.add_argument("--headless")
    for name, value in {**PREFERENCES, "layout.css.prefers-color-scheme.content-override": int(not dark)}.items():
        options.set_preference(name, value)
    # conda-forge's Firefox is Mozilla's own build, which does not look for GTK in the environment.
    variables = {"HOME": str(home), "LD_LIBRARY_PATH": f"{sys.prefix}/lib", "MOZ_CRASHREPORTER_DISABLE": "1"}
    variables["LD_PRELOAD"] = ""  # It has an allocator of its own, and does not start with ASan's.
    service = webdriver.FirefoxService(f"{sys.prefix}/bin/geckodriver", env={**os.environ, **variables})
    firefox = webdriver.Firefox(options, service)
    firefox.set_window_size(1200, 900)
    return firefox
