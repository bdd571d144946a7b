"""Embeds: a published disk that anybody may fork, from a frame in another site."""
