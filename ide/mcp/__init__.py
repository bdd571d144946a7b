"""The MCP server. Its tools are callers of the REST routes."""
