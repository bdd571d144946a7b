from django.urls import path

from ide.classrooms import views

_CLASSROOM = "classrooms/<str:classroom_id>"

urlpatterns = [
    path("classrooms", views.classrooms, name="classrooms"),
    path(_CLASSROOM, views.classroom),
    path(f"{_CLASSROOM}/assignments/<str:assignment_id>", views.assignment),
    path("c", views.enter_code, name="classroom_code"),
    path("c/<str:code>", views.join, name="join_classroom"),
]
