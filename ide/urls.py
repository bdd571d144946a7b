from django.urls import include, path

from ide.health import healthz
from ide.metrics import metrics

urlpatterns = [
    path("api/v1/", include("ide.api.urls")),
    path("healthz", healthz),
    path("metrics", metrics),
    path("", include("ide.accounts.urls")),
    path("", include("ide.admin.urls")),
    path("", include("ide.classrooms.urls")),
    path("", include("ide.embeds.urls")),
    path("", include("ide.workbench.urls")),
]
