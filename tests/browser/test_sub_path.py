"""The app behind a reverse proxy that serves it under /medqu/."""

import shutil
import subprocess

from playwright.sync_api import expect

from tests.fixtures.models import PAIRS
from tests.fixtures.pages import download, get_started, rate
from tests.fixtures.servers import App, free_port

NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/nginx.log;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port};
        location /medqu/ {{
            proxy_pass {upstream}/;
            proxy_buffering off;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}
}}
"""


def test_every_page_works_under_a_sub_path(tmp_path, tiny_model, new_page, require):
    nginx = require(shutil.which("nginx", path="/usr/sbin:/usr/bin:/usr/local/bin"), "nginx")
    port = free_port()
    public = f"http://127.0.0.1:{port}/medqu"
    app = App(tmp_path, ("--model", tiny_model, "--baseline", "missing"), MEDQU_PUBLIC_URL=public)
    (tmp_path / "nginx.conf").write_text(NGINX.format(folder=tmp_path, port=port, upstream=app.url))
    with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as proxy:
        try:
            with app:
                link = app.lab.create(2).links["ann"]
                assert link.startswith(f"{public}/rate/#")
                rate(get_started(new_page(link)), "1111")
                owner = new_page(app.owner_link)
                assert download(owner, "Raw ratings as csv").read_text().count("R1") == 4
                owner.get_by_role("link", name="Try it").click()
                owner.get_by_label("A patient's question").fill(PAIRS[0][0])
                owner.get_by_role("button", name="Summarize").click()
                expect(owner.locator("#summary .summary")).to_have_text(PAIRS[0][1])
                spec = owner.request.get(f"{public}/api/v1/openapi.json").json()
                assert spec["servers"] == [{"url": "/medqu"}]
        finally:
            proxy.terminate()
