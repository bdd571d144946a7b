from django.urls import path

from ide.previews.entering import open_preview
from ide.workbench import views

urlpatterns = [
    path("", views.dashboard, name="dashboard"),
    path("s/<str:sandbox_id>", views.workbench, name="workbench"),
    path("s/<str:sandbox_id>/preview/<int:port>", open_preview, name="open_preview"),
    path("share/<str:token>", views.share_link, name="share_link"),
    path("notebook-frame", views.notebook_frame, name="notebook_frame"),
    path("templates", views.templates, name="templates"),
    path("docs/api", views.api_reference, name="api_reference"),
]
