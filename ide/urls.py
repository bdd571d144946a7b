from django.urls import include, path

from ide.health import healthz

urlpatterns = [
    path("api/v1/", include("ide.api.urls")),
    path("healthz", healthz),
    path("", include("ide.accounts.urls")),
    path("", include("ide.classrooms.urls")),
    path("", include("ide.embeds.urls")),
    path("", include("ide.workbench.urls")),
]
