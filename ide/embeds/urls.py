from django.urls import path

from ide.embeds import frames, oembed

urlpatterns = [
    path("e/<str:embed_id>", frames.page, name="embed"),
    path("e/<str:embed_id>/notebook-frame", frames.notebook_frame, name="embed_notebook_frame"),
    path("oembed", oembed.oembed, name="oembed"),
]
