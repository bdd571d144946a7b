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

        def edit(data):
            if self.carries_edits and route in self._routes:
                server.send(data)
            elif route in self._routes:
                self._held.append((server, data))

        def answer(data):
            if self.carries_answers and route in self._routes:
                route.send(data)

        route.on_message(edit)
        server.on_message(answer)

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
        # First, because the page may connect again while these are being closed.
        self.carries_edits = self.carries_answers = True
        for route in routes:
            route.close(code=4503)
