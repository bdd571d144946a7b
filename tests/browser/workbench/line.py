"""A page's connection to its documents, with the faults that a network has."""


class Line:
    """Make it before the page is visited. It acts only while Playwright is being called."""

    def __init__(self, page):
        self.carries_edits = self.carries_answers = True
        self._routes = []
        self._held = []
        page.route_web_socket("**/document?*", self._connect)

    def _connect(self, route):
        self._routes.append(route)
        if not self.carries_answers:
            return
        server = route.connect_to_server()
        self._routes.append(server)
        route.on_message(
            lambda data: (
                server.send(data) if self.carries_edits else self._held.append((server, data))
            )
        )
        server.on_message(lambda data: route.send(data) if self.carries_answers else None)

    def silence(self):
        """Nothing passes, and neither end is told."""
        self.carries_edits = self.carries_answers = False

    def catch_up(self):
        """Delivers the edits that it held back."""
        self.carries_edits = True
        while self._held:
            server, data = self._held.pop(0)
            server.send(data)

    def reconnect(self):
        """Loses what it held back."""
        routes, self._routes, self._held = self._routes, [], []
        for route in routes:
            route.close(code=4503)
        self.carries_edits = self.carries_answers = True
