"""What only a browser shows of serving: reloads, duplicates, a real proxy and a silent link."""

import shutil

import numpy as np
import pytest

from tests.browser.driver import Tab, free_port, running, serving
from tests.conftest import need

NGINX = """
daemon off; pid {folder}/pid; error_log stderr; master_process off;
events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location /rbm/ {{
      proxy_pass http://127.0.0.1:{app};
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection "upgrade";
      proxy_set_header Host $http_host;
      proxy_buffering off;
    }}
  }}
}}"""


def test_a_run_outlives_a_reload_and_a_duplicate_is_a_copy(tab, site):
    tab.open(site, steps=30).type(tab.page.locator(".typed-lam input"), 0.25)
    tab.until(lambda: "lam=0.25" in tab.page.url)
    step, filters = tab.pause(), tab.image("filters.images")
    tab.follow("Concepts")
    tab.until(lambda: tab.text("worked"))
    tab.follow("Explore")
    tab.until(lambda: tab.frame()["step"] == step)
    tab.page.reload()
    tab.until(lambda: tab.frame()["step"] == step)
    assert np.array_equal(tab.image("filters.images"), filters) and tab.text("notice") == ""

    with tab.page.expect_popup() as opened:  # which copies the tab's storage, as Duplicate does
        tab.page.evaluate("open(location.href)")
    copy = Tab(None, page=opened.value)
    copy.until(lambda: copy.frame()["step"] == step)
    copy.press("Step")
    copy.until(lambda: copy.frame()["step"] == step + 1)
    assert tab.frame()["step"] == step and not tab.page.locator("#banner").inner_text()


@pytest.mark.slow
def test_a_page_whose_origin_is_refused_says_why(tab, site, tmp_path):
    nginx = need(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx is not installed")
    port, app = free_port(), site.rpartition(":")[2]
    hiding_its_address = NGINX.replace("proxy_set_header Host $http_host;", "").replace(
        "/rbm/", "/"
    )
    (tmp_path / "nginx.conf").write_text(
        hiding_its_address.format(folder=tmp_path, port=port, app=app)
    )
    with running([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"], port) as proxy:
        tab.page.goto(proxy.url)
        tab.page.get_by_text(f"start it with --origin {proxy.url}").wait_for()


@pytest.mark.slow
def test_behind_nginx_with_a_prefix_a_password_and_a_silent_connection(tab, tmp_path):
    nginx = need(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx is not installed")
    port = free_port()
    with serving(
        "--prefix=rbm", f"--origin=127.0.0.1:{port}", "--password=sparse", "--workers=1"
    ) as server:
        (tmp_path / "nginx.conf").write_text(
            NGINX.format(folder=tmp_path, port=port, app=server.port)
        )
        command = [nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]
        with running(command, port) as proxy:
            tab.page.goto(f"{proxy.url}/rbm/?phi=0.3")
            tab.type(tab.page.get_by_label("Class password"), "dense")
            tab.page.get_by_role("alert").wait_for()
            tab.type(tab.page.get_by_label("Class password"), "sparse")
            tab.until(lambda: tab.frame().get("phi") == 0.3)
            tab.follow("Results")
            tab.until(
                lambda: tab.page.locator("figure img").first.evaluate(
                    "image => (image.scrollIntoView(), image.naturalWidth)"
                )
            )
            tab.follow("Explore")
            tab.until(lambda: tab.frame()["step"] > 0)
            tab.type(tab.page.locator(".typed-mu input"), 0.2)
            tab.until(lambda: "mu=0.2" in tab.page.url)
            step = tab.pause()

            proxy.process.suspend()  # the socket stays open, and nothing passes
            tab.type(tab.page.locator(".typed-mu input"), 0.1)
            tab.page.get_by_text("The connection was lost").wait_for()
            assert tab.page.locator("#page[inert]").count()
            proxy.process.resume()
            tab.page.locator("#page:not([inert])").wait_for()
            tab.until(lambda: (tab.frame()["step"], tab.frame()["mu"]) == (step, 0.1))
