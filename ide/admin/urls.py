from django.urls import path

from ide.admin import views

urlpatterns = [
    # People is the area's first tab. Of two routes with one name, links use the last.
    path("people", views.area, name="admin"),
    path("admin", views.area, name="admin"),
]
