from django.urls import path

from ide.classrooms import views

_CLASSROOM = "classrooms/<str:classroom_id>"

urlpatterns = [
    # One name for all three, so that the navigation marks its link on each.
    path("classrooms", views.classrooms, name="classrooms"),
    path(_CLASSROOM, views.classroom, name="classrooms"),
    path(f"{_CLASSROOM}/assignments/<str:assignment_id>", views.assignment, name="classrooms"),
    path("c", views.enter_code, name="classroom_code"),
    path("c/<str:code>", views.join, name="join_classroom"),
]
