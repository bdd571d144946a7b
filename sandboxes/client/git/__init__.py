"""Git, which runs only inside the sandbox, as its user. Here are its commands and their parsers."""
