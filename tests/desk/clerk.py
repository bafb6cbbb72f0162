"""Uses the desk through Flask's test client, as its script does."""

import html
import io
import re


class Clerk:
    def __init__(self, app):
        self.client = app.test_client()
        self.url, self.html = "/", ""

    def open(self, url):
        """Returns the page's text, without markup."""
        response = self.client.get(url, follow_redirects=True)
        assert response.status_code == 200, response.text
        self.url, self.html = response.request.full_path, response.text
        main = re.search(r"<main.*?</main>", self.html, re.DOTALL)[0]
        inline = re.sub(r"</?(?:a|bdi|strong)\b[^>]*>", "", main)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())

    def post(self, url, files=(), **fields):
        uploads = {"files": [(io.BytesIO(data), name) for name, data in files]} if files else {}
        headers = {"X-Requested-With": "fetch", "Referer": f"http://localhost{self.url}"}
        return self.client.post(url, data=fields | uploads, headers=headers)

    def send(self, url, files=(), **fields):
        """Returns the text of the page that follows."""
        response = self.post(url, files, **fields)
        assert response.status_code == 204, response.text
        return self.open(response.location)

    def refused(self, url, files=(), **fields):
        response = self.post(url, files, **fields)
        assert response.status_code in (400, 404)
        return response.text

    def value(self, name):
        return re.search(rf'name="{name}" value="([^"]*)"', self.html)[1]

    def action(self, path):
        """The address of the last page's form, with the token of what the page showed."""
        return html.unescape(re.search(rf'action="({path}(\?[^"]*)?)"', self.html)[1])

    def pictures(self):
        return re.findall(r'<img src="(/(?:enrol|images)/[^"]+)"', self.html)

    def saved(self):
        """The file that the last page saves."""
        return self.client.get(re.search(r'href="([^"]+)" download', self.html)[1]).data
