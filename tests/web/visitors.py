"""Use the pages as a browser without scripts does: open one, fill in its form, press a button."""

import json
import re
import ssl
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser

import httpx

from app.web.server import Server

PASSWORD = "correct horse battery"
# Spares each client the loading of certificates that it will not use.
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@contextmanager
def serving(database, settings):
    server = Server(database, settings, "127.0.0.1", 0)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


@dataclass
class Form:
    attributes: dict
    values: list = field(default_factory=list)
    names: set = field(default_factory=set)
    buttons: dict = field(default_factory=dict)


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.url, self.html = response.status_code, response.url, response.text
        self.forms, self.links, self.charts, self.faults = [], {}, [], {}
        self._words, self._open = [], None
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag not in ("b", "strong", "a", "span"):
            self._words.append(" ")
        if tag == "form":
            self.forms.append(Form(given))
        elif tag in ("input", "select", "textarea") and "name" in given:
            form = self.forms[-1]
            form.names.add(given["name"])
            if given.get("type") not in ("checkbox", "radio", "file") or "checked" in given:
                form.values.append(
                    [given["name"], None if tag == "select" else given.get("value", "")]
                )
        elif tag == "option" and "value" in given:
            chosen = self.forms[-1].values[-1]
            if "selected" in given or chosen[1] is None:
                chosen[1] = given["value"]
        if tag in ("a", "button", "script", "style") or given.get("class") == "fault":
            self._open = (tag, given, len(self._words))

    def handle_data(self, data):
        self._words.append(data)

    def handle_endtag(self, tag):
        if not self._open or self._open[0] != tag:
            return
        (_, given, start), self._open = self._open, None
        words = "".join(self._words[start:]).strip()
        if tag == "a":
            self.links.setdefault(words, given["href"])
        elif tag == "button":
            self.forms[-1].buttons.setdefault(words, given)
        elif tag in ("script", "style"):
            self.charts += [json.loads(words)] if words and tag == "script" else []
            del self._words[start:]
        else:
            self.faults[given["id"].removesuffix("-note")] = words

    def value(self, name):
        return next(value for form in self.forms for key, value in form.values if key == name)

    def records(self):
        return re.findall(r'name="record" value="([^"]+)"', self.html)


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(
            base_url=url,
            follow_redirects=True,
            trust_env=False,
            timeout=60,
            verify=_NO_TLS,
            **options,
        )

    def open(self, path, **query):
        return Page(self.get(path, params=query or None))

    def submit(self, page, words, fields=None, files=None):
        """Only fields that the button's form really has can be filled in."""
        page, fields = self.open(page) if isinstance(page, str) else page, fields or {}
        form = next(form for form in page.forms if words in form.buttons)
        assert fields.keys() <= form.names, fields.keys() - form.names
        button, data = form.buttons[words], {}
        for name, value in form.values:
            data.setdefault(name, []).append(value)
        data |= fields | ({button["name"]: button["value"]} if "name" in button else {})
        address = page.url.join(button.get("formaction") or form.attributes.get("action", ""))
        if form.attributes.get("method") == "post":
            return self.post(address, data=data, files=files)
        return self.get(address, params=data)

    def press(self, page, words, fields=None, files=None):
        return Page(self.submit(page, words, fields, files))

    def upload(self, content, name="lab.csv", **fields):
        return self.press("/lab/upload", "Preview", fields, [("files", (name, content))])

    def log_in(self, name, password=PASSWORD):
        return self.press("/login", "Log in", {"name": name, "password": password})
