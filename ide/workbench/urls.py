from django.urls import path

from ide.workbench import views

urlpatterns = [
    path("", views.dashboard, name="dashboard"),
    path("s/<str:sandbox_id>", views.workbench, name="workbench"),
    path("docs/api", views.api_reference, name="api_reference"),
]
