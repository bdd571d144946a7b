from django.urls import path

from ide.embeds import code_blocks, frames, oembed, views

urlpatterns = [
    path("e/<str:embed_id>", frames.page, name="embed"),
    path("e/<str:embed_id>/notebook-frame", frames.notebook_frame, name="embed_notebook_frame"),
    path("e/<str:embed_id>/open", views.open_embed, name="open_embed"),
    path("e/<str:embed_id>/access", code_blocks.access, name="embed_access"),
    path("embed.js", code_blocks.script, name="embed_script"),
    path("embeds", views.embeds, name="embeds"),
    path("badge.svg", views.badge, name="badge"),
    path("oembed", oembed.oembed, name="oembed"),
]
