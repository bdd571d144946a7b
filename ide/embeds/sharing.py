"""The lines that put an embed in a page."""

from django.utils.html import format_html

from forkyard.config import config
from ide.embeds.models import Embed

WIDTH, HEIGHT = 800, 480


def iframe(embed: Embed, query: str = "", width: int | None = None, height: int = HEIGHT) -> str:
    return format_html(
        '<iframe src="{}" title="{}" width="{}" height="{}" loading="lazy" style="border:0" '
        'allow="clipboard-write; fullscreen"></iframe>',
        f"{embed.url}?{query}" if query else embed.url,
        embed.name,
        width or "100%",
        height,
    )


def script(embed: Embed) -> str:
    source = f"{config().url}/embed.js"
    return format_html('<script src="{}" data-embed="{}" defer></script>', source, embed.id)


def badge(embed: Embed) -> str:
    return f"[![Open in Forkyard]({config().url}/badge.svg)]({embed.url}/open)"
